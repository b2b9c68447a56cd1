/**
 * A worker's cycle records the attempts that ended, moves the jobs that are due, runs admission and claims new jobs,
 * all in one transaction.
 */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import { affectsOtherJobs } from "#core/internal/model/admission"
import { runOrder } from "#core/internal/model/claims"
import type { CycleRequest, CycleResult, Ended } from "#core/internal/model/cycle"
import { isOverdue } from "#core/internal/model/expiry"
import { fallDue, unclaim } from "#core/internal/model/transitions"
import type { Op } from "#core/internal/store/Store"
import { handleMarkers, settle, takeMarkers } from "../admission/settle.ts"
import type { Completion } from "../driver/Dialect.ts"
import type { Session } from "../driver/Session.ts"
import { jobRow } from "../driver/shapes.ts"
import type { Engine } from "../Engine.ts"
import { ChangeSummary } from "../jobs/ChangeSummary.ts"
import { lockClaimed, save } from "../jobs/save.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import { claim, planClaim } from "./claim.ts"
import { asCompletion, recordOutcomes } from "./outcomes.ts"

const dueBatch = 500
/** How soon to look again at due rows that another transaction has locked. */
const lockedRetry = 50

/**
 * With at least this many completions, the completions and the claim are sent on two connections at once, so that the
 * server can use two cores.
 */
const splitFrom = 100

const none: ReadonlySet<number> = new Set()

/**
 * Reads when the next job and the next marker are due, and whether the worker is still registered. A worker that was
 * declared dead must not claim, because nothing would rescue its jobs.
 */
const readDueTimes = (session: Session, { claimant }: CycleRequest, locking: boolean) => {
  const { sql, syntax, t } = session
  const registered =
    "worker" in claimant
      ? sql`(SELECT 1 FROM ${t.workers} WHERE id = ${claimant.worker} ${locking ? syntax.forKeyShare : sql``})`
      : sql`1`
  return Effect.map(
    session.query<[jobs: number | null, markers: number | null, registered: 1 | null]>(sql`
      SELECT (SELECT wake_at FROM ${t.jobs} ${syntax.using("jobs_due")} WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1),
        (SELECT min(due_at) FROM ${t.markers}), ${registered}`),
    ([row]) => ({ jobsAt: row![0] ?? Infinity, markersAt: row![1] ?? Infinity, registered: row![2] === 1 })
  )
}

const promoteDue = Effect.fnUntraced(function* (tx: WriteTransaction) {
  const { now, session } = tx
  const { sql, syntax, t } = session
  const jobs = yield* session.select(
    jobRow,
    sql`
      SELECT ${jobRow.list} FROM ${t.jobs} ${syntax.using("jobs_due")}
      WHERE wake_at <= ${now} ORDER BY wake_at, seq LIMIT ${dueBatch} ${syntax.skipLocked}`
  )
  yield* save(
    tx,
    jobs.map((job) => fallDue(job, now))
  )
  return jobs.length
})

const fullCycle = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  request: CycleRequest
): Effect.fn.Return<CycleResult, StoreError> {
  const { now, session } = tx
  // The worker's row is locked before any job's row. A rescuer uses the same order, which prevents a deadlock.
  const found = yield* readDueTimes(session, request, true)
  const recorded = yield* recordOutcomes(tx, request.ended)
  // An app's transaction that acknowledges a pulled job skips this work, since it would lock other jobs until it ends.
  const promoted = tx.mayLock && found.jobsAt <= now ? yield* promoteDue(tx) : 0
  const marked = tx.mayLock && found.markersAt <= now ? yield* takeMarkers(tx) : 0
  yield* handleMarkers(tx)
  const { claimed, limited, nextAt, rated, fastPath } = yield* claim(
    tx,
    found.registered ? request : { ...request, room: 0 }
  )
  // A late marker may still free a job. With nothing claimed, no other cycle is sure to follow, so one is requested.
  if (claimed.length === 0 && tx.lateMarkers.size > 0) tx.summary.nextAt = now
  yield* settle(tx)

  const left = promoted + marked > 0 ? yield* readDueTimes(session, request, false) : found
  const dueAt = Math.min(left.jobsAt, left.markersAt)
  const stuck = dueAt <= now && promoted + marked === 0
  return {
    now,
    claimed,
    rated,
    recorded,
    limited,
    fastPath,
    nextAt: Math.min(nextAt, tx.summary.nextAt, stuck ? now + lockedRetry : dueAt)
  }
})

/** Reads what a cycle would find. It gives that cycle's result if there is nothing to write. */
const lookAhead = Effect.fnUntraced(function* (
  session: Session,
  request: CycleRequest,
  now: number
): Effect.fn.Return<{ readonly fastPath: boolean; readonly idle?: CycleResult }, StoreError> {
  if (request.ended.length > 0) return yield* planClaim(session, request, now)
  const { jobsAt, markersAt } = yield* readDueTimes(session, request, false)
  const dueAt = Math.min(jobsAt, markersAt)
  if (dueAt <= now) return { fastPath: false }
  const { lanes, limited, nextAt, fastPath } = yield* planClaim(session, request, now)
  if (lanes.length > 0) return { fastPath }
  return { fastPath, idle: { now, claimed: [], recorded: none, limited, fastPath, nextAt: Math.min(nextAt, dueAt) } }
})

/**
 * Ends the claimed jobs that have expired. The fast path claims nothing while an expiry's marker is due, but it can
 * claim a job that commits, already late, between its look at the markers and its claim.
 */
const withoutOverdue = (engine: Engine, result: CycleResult): Op<CycleResult> => {
  const { claimed, now } = result
  const overdue = claimed.filter((job) => isOverdue(job, now))
  if (overdue.length === 0) return Effect.succeed(result)
  const expiring = engine.write((tx) =>
    Effect.flatMap(lockClaimed(tx.session, overdue), (held) =>
      save(
        tx,
        overdue.flatMap((claim) => held(claim) ?? []).map((job) => unclaim(job, now))
      )
    )
  )
  return Effect.as(expiring, { ...result, claimed: claimed.filter((job) => !overdue.includes(job)), nextAt: now })
}

/** Runs the cycle as the dialect's single statement. It returns undefined when the fast path does not apply. */
const fastCycle = (engine: Engine, request: CycleRequest, now: number): Op<CycleResult> | undefined => {
  const { claimant, ended } = request
  const { cycle } = engine.shortcuts
  if (cycle === undefined || !request.fastPath || !("worker" in claimant)) return undefined
  const completions = ended.flatMap((end) => (affectsOtherJobs(end.job) ? [] : (asCompletion(end, now) ?? [])))
  const size = completions.reduce((sum, { result }) => sum + (result?.length ?? 0), 0)
  if (completions.length < ended.length || size > 8_000_000) return undefined
  const send = (demands: CycleRequest["demands"], completions: ReadonlyArray<Completion>) =>
    engine.db.direct((session) => cycle(session, { ...request, claimant, demands }, completions, now))
  // Either statement may fail without the other. The worker finds claims whose reply it missed, and a completion that
  // is sent twice is ignored because its claim has ended.
  const reply =
    completions.length >= splitFrom && request.demands.length > 0
      ? Effect.zipWith(
          send([], completions),
          send(request.demands, []),
          ({ recorded }, claims) => ({ ...claims, recorded }),
          { concurrent: true }
        )
      : send(request.demands, completions)
  return Effect.flatMap(reply, ({ claimed, listening, nextAt, recorded, fastPath }) => {
    const summary = new ChangeSummary()
    const postponed: Array<Ended> = []
    ended.forEach((end, index) => {
      const [{ job }, isKept] = [end, completions[index]!.expiresAt !== now]
      if (recorded.has(job.seq)) {
        summary.move("completed", job, "running", job, "completed")
        if (!isKept) summary.move("removed", job, "completed", undefined, undefined)
      } else if (!isKept) postponed.push(end)
    })
    // The statement deletes no job that has keys, output or a reader. A full cycle follows for those.
    const staysFast = fastPath && postponed.length === 0
    for (const job of claimed) summary.move("started", job, "ready", job, "running")
    if (listening && recorded.size + claimed.length > 0) summary.topics.add("events")
    const result = {
      now,
      claimed: claimed.toSorted(runOrder),
      recorded,
      postponed,
      limited: false,
      fastPath: staysFast,
      nextAt: staysFast ? nextAt : now
    }
    return Effect.andThen(engine.announce(summary), withoutOverdue(engine, result))
  })
}

export const cycle: (engine: Engine, request: CycleRequest) => Op<CycleResult> = Effect.fnUntraced(function* (
  engine: Engine,
  request: CycleRequest
): Effect.fn.Return<CycleResult, StoreError> {
  const now = yield* engine.now
  const fast = fastCycle(engine, request, now)
  if (fast !== undefined && !request.audit) return yield* fast
  if (fast !== undefined || request.ended.length === 0) {
    const { fastPath, idle } = yield* engine.db.direct((session) => lookAhead(session, request, now))
    if (idle !== undefined) return idle
    if (fast !== undefined && fastPath) return yield* cycle(engine, { ...request, audit: false })
  }
  return yield* engine.write((tx) => fullCycle(tx, request))
})
