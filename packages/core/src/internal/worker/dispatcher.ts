/** The loop that records outcomes and claims jobs. It is the only one that does, so what the worker holds is never in doubt. */
import type * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../../Errors.ts"
import type { CycleRequest, CycleResult, Ended } from "../model/cycle.ts"
import type { StoredLimit } from "../model/rows.ts"
import { unclaim } from "../model/transitions.ts"
import { Platform, realSleep } from "../platform/Platform.ts"
import { makeWaker } from "../platform/Waker.ts"
import type { Op, StoreService } from "../store/Store.ts"
import type { Capacity } from "./capacity.ts"
import { ClaimedJobs, maxSlotWait } from "./ClaimedJobs.ts"
import { FastPath } from "./FastPath.ts"
import { refused } from "./retries.ts"
import { makeStartLog } from "./startLog.ts"
import { makeSuspectTurn } from "./suspectTurn.ts"

/** A claim of at least this many jobs is worth overlapping with the next. */
const overlapFrom = 100
/** How many milliseconds of starting jobs may pass before an overlapping cycle gets a turn. */
const startSlice = 0.3
/** How long outcomes gather, in milliseconds, while jobs that were claimed ahead keep the slots full. */
const gatherTime = 5
/** A worker claims further ahead by the time that its last cycle took, up to this many milliseconds. */
const maxLead = 20

export interface Dispatcher {
  readonly jobs: ClaimedJobs
  readonly loop: Effect.Effect<never>
  /** Has the next cycle compare its claims with the store's, and look at everything. */
  readonly audit: () => void
  /** Whether the pool's own rate has no room. */
  readonly isThrottled: (now: number) => boolean
  readonly stopClaiming: () => void
  /** Waits until the worker holds no job and nothing can be claimed, and gives the time at which that may next change. */
  readonly idle: Effect.Effect<number>
  /** Waits until the worker holds no job. */
  readonly empty: Effect.Effect<void>
}

export const makeDispatcher = Effect.fnUntraced(function* (options: {
  readonly id: string
  readonly store: StoreService
  readonly capacity: Capacity
  readonly rate: StoredLimit["rate"]
  /** Is called at each cycle but an audit that finds nothing. */
  readonly onWork: () => void
  readonly onRecorded: ((ended: Ended) => void) | undefined
  readonly onError: (cause: Cause.Cause<unknown>) => Effect.Effect<void>
}): Effect.fn.Return<Dispatcher, never, Scope.Scope> {
  const { capacity, id, onError, onRecorded, onWork, store } = options
  const { elapsed } = yield* Platform
  const waker = makeWaker()
  const jobs = new ClaimedJobs(capacity, store.observers, elapsed, yield* Clock.Clock, waker.wake)
  const starts = makeStartLog(options.rate)
  const suspectTurn = yield* makeSuspectTurn
  const emptied = Latch.makeUnsafe(true)
  const awaitingIdle = new Set<(nextAt: number) => void>()
  const fastPath = new FastPath()
  let [claiming, limited, auditing, revoked] = [true, false, false, false]
  let failures = 0
  let overlapping = false
  /** How many milliseconds the last cycle took. */
  let cycleTime = 0

  const audit = (): void => {
    auditing = true
    waker.wake()
  }
  yield* store.watch("jobs", waker.wake)
  yield* store.watch("finished", () => limited && waker.wake())
  yield* store.watch("revoked", () => {
    revoked ||= !jobs.isEmpty
    if (revoked) waker.wake()
  })

  /** Hands back the claims that only the store knows of. They come from a commit whose reply was lost. */
  const reconcile = Effect.flatMap(store.claiming.claims(id), (claims) => {
    const orphans = new Map(jobs.reconcile(claims).map(({ claim, seq }) => [seq, claim]))
    return orphans.size === 0
      ? Effect.void
      : Effect.asVoid(
          store.queueing.change([...orphans.keys()], (job, now) =>
            orphans.get(job.seq) === job.claim ? unclaim(job, now) : undefined
          )
        )
  })

  const send = (request: CycleRequest): Op<CycleResult> =>
    Effect.map(store.claiming.cycle(request), (result) => {
      if (onRecorded) for (const end of request.ended) if (result.recorded.has(end.job.seq)) onRecorded(end)
      jobs.ended.push(...(result.postponed ?? []))
      return result
    })

  /** After a refused batch, sends its outcomes one by one. One that the store will not take fails its job. */
  const sendEach = (request: CycleRequest): Op<void> =>
    Effect.forEach(
      request.ended,
      (end) => {
        const alone = (ended: Ended) => send({ ...request, ended: [ended], demands: [], fastPath: false })
        return Effect.catchIf(alone(end), isRejection, (error) =>
          alone({
            job: end.job,
            outcome: refused("InvalidResult", `${end.job.name}: its outcome could not be stored. ${error.message}`)
          })
        )
      },
      { discard: true }
    )

  /** Starts the claimed jobs after the next request has been sent. It works in slices, so that a cycle of several statements moves on between them. */
  const startSoon: Effect.Effect<void> = Effect.flatMap(Effect.yieldNow, () =>
    jobs.startWaiting(startSlice) ? startSoon : Effect.void
  )

  const cycle = Effect.fnUntraced(function* () {
    const thorough = auditing
    const askers = [...awaitingIdle]
    const checking = thorough || revoked
    auditing = revoked = false
    if (thorough) fastPath.recheck()
    if (overlapping) yield* Effect.forkChild(startSoon)
    if (checking) yield* reconcile
    // A cycle on a local store holds the event loop, so no job starts meanwhile.
    const lead = store.isRemote ? Math.min(cycleTime, maxLead) : 0
    // Handing a job back and claiming it again takes two cycles, so a job may wait that much longer here.
    jobs.handBack(claiming ? maxSlotWait + 2 * lead : 0)

    const now = options.rate ? yield* store.now : 0
    const room = claiming ? capacity.request(jobs.batches.spare, lead) : { demands: [], pools: [], room: 0 }
    const request: CycleRequest = {
      ...room,
      claimant: { worker: id },
      ended: jobs.ended.slice(),
      room: Math.min(room.room, starts.room(now)),
      roomForSuspect: !jobs.hasSuspect && suspectTurn.take(),
      fastPath: fastPath.allowed && askers.length === 0,
      audit: thorough || fastPath.needsCheck(room.demands)
    }
    const sentAt = elapsed()
    const result = yield* Effect.catchIf(send(request), isRejection, (error) =>
      request.ended.length === 0
        ? Effect.fail(error)
        : Effect.andThen(sendEach(request), send({ ...request, ended: [] }))
    )
    cycleTime = elapsed() - sentAt
    jobs.ended.splice(0, request.ended.length)
    limited = result.limited
    fastPath.note(request.demands, result.fastPath)
    starts.add(result.now, result.claimed.length)
    if (overlapping) jobs.startWaiting()
    jobs.accept(result.claimed, (seq) => options.rate !== undefined || result.rated?.has(seq) === true)
    // When quick jobs come in large batches, each batch runs while the server works on the next cycle.
    overlapping = store.isRemote && claiming && result.claimed.length >= overlapFrom && capacity.isAhead
    if (!claiming) jobs.handBack(0)
    else if (!overlapping) jobs.startWaiting()

    const nextAt = Math.min(result.nextAt, starts.nextAt())
    const more =
      overlapping ||
      jobs.ended.length > (result.postponed?.length ?? 0) ||
      (result.claimed.length > 0 && (result.claimed.length >= request.room || !result.fastPath))
    if (!thorough || more || !jobs.isEmpty || request.ended.length > 0) onWork()
    if (jobs.isEmpty) emptied.openUnsafe()
    else emptied.closeUnsafe()
    if (jobs.isEmpty && !more && nextAt > result.now) for (const resume of askers) resume(nextAt)
    return more ? 0 : Math.min(nextAt - result.now, jobs.batches.dueIn)
  })

  const loop = Effect.matchCauseEffect(Effect.suspend(cycle), {
    onSuccess: (due) => {
      if (!jobs.hasSuspect) suspectTurn.release()
      failures = 0
      const next = waker.wait(jobs.hasWaiting ? maxSlotWait : Infinity, due)
      // A cycle on a local store holds the event loop, which would delay the jobs that were claimed ahead, so outcomes gather first.
      return capacity.isAhead && !store.isRemote ? Effect.andThen(realSleep(gatherTime), next) : next
    },
    onFailure: (cause) => {
      if (!jobs.hasSuspect) suspectTurn.release()
      auditing = true
      // The fast path itself may be what fails, as when the right to call its function has been revoked.
      fastPath.allowed = false
      return Effect.andThen(onError(cause), realSleep(Math.min(1000, 25 * 2 ** failures++)))
    }
  }).pipe(Effect.forever({ disableYield: true }))

  return {
    jobs,
    loop,
    audit,
    isThrottled: (now) => starts.room(now) <= 0,
    stopClaiming: () => {
      claiming = false
      jobs.handBack(0)
      emptied.closeUnsafe()
      waker.wake()
    },
    idle: Effect.callback<number>((resume) => {
      const asker = (nextAt: number): void => {
        if (awaitingIdle.delete(asker)) resume(Effect.succeed(nextAt))
      }
      awaitingIdle.add(asker)
      waker.wake()
      return Effect.sync(() => void awaitingIdle.delete(asker))
    }),
    empty: emptied.await
  }
})

const isRejection = (error: StoreError): boolean => error.reason === "Rejected"
