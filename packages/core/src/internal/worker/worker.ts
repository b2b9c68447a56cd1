/** One worker: its loops, and the order in which they start and stop. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { InvalidInput, StoreError } from "../../Errors.ts"
import { declaredBy } from "../client/limitUses.ts"
import { toPublished } from "../client/published.ts"
import type { PoolLoad, Runtime } from "../client/Runtime.ts"
import { reviseSignalSchemas } from "../client/signalSchemas.ts"
import type { Ended } from "../model/cycle.ts"
import { isolated } from "../platform/asyncContext.ts"
import { Platform, realSleep } from "../platform/Platform.ts"
import { makeWaker } from "../platform/Waker.ts"
import { scopeClosingWithin } from "../platform/within.ts"
import { bindRunners } from "./bindRunners.ts"
import { Capacity } from "./capacity.ts"
import { type Dispatcher, makeDispatcher } from "./dispatcher.ts"
import { makeHeartbeat } from "./heartbeat.ts"
import { makeInboxReader } from "./inbox.ts"
import type { PoolSettings } from "./options.ts"
import { makePace } from "./pace.ts"
import { makePruning } from "./pruning.ts"
import { makeErrorReporter, reportFailures } from "./reports.ts"
import { makeRescuer } from "./rescuer.ts"
import type { MakeRunners } from "./Runner.ts"
import { shutDown } from "./shutdown.ts"
import { makeSlowStepReport } from "./slowSteps.ts"

const pruneEvery = 5000
/** Closing threads, processes and connections gets at least this long, even when the shutdown has used up its time. */
const minCloseTime = 50

export interface Worker {
  readonly id: string
  readonly load: () => PoolLoad
  readonly dispatcher: Dispatcher
  /** Waits until no other worker is about to be found dead. */
  readonly rescued: Effect.Effect<void>
  /** Reports the failures that are waiting, and prunes what has expired. */
  readonly housekeeping: Effect.Effect<void, StoreError>
}

/** A short-lived worker, which runs the jobs that are ready and leaves, reports what it did through these. */
export interface DrainObserver {
  readonly onRecorded: (ended: Ended) => void
  readonly onRescued: (jobs: number) => void
}

export const startWorker = Effect.fnUntraced(function* (
  runtime: Runtime,
  pool: PoolSettings,
  makeRunners: MakeRunners,
  short?: DrainObserver
): Effect.fn.Return<Worker, InvalidInput | StoreError, Scope.Scope> {
  const { settings, store } = runtime
  const { token } = yield* Platform
  // Each claim writes the id into a row and an index, so it is kept short.
  const id = token().slice(-12)
  let closeTime = 1000
  const owned = Scope.provide(yield* scopeClosingWithin(() => Math.max(minCloseTime, closeTime)))
  const onError = yield* owned(makeErrorReporter(pool.onError))
  const runners = yield* bindRunners(runtime, pool, yield* owned(makeRunners(onError)), onError)
  const definitions = runners.map(({ definition }) => definition)
  const names = [...new Set(definitions.flatMap(({ names }) => names))]
  const capacity = new Capacity(runners, pool)
  const load = (): PoolLoad => capacity.load

  // Jobs that are enqueued by name take the newest version.
  const newest = new Map(definitions.toSorted((a, b) => a.version - b.version).map((each) => [each.name, each]))
  for (const [name, definition] of newest) runtime.definitions.set(name, definition)
  for (const name of names) runtime.handled.add(name)
  yield* store.queueing.publish(Array.from(newest.values(), (definition) => toPublished(definition, settings)))
  yield* store.limits.declare(declaredBy([...newest.values()].flatMap(({ limits }) => limits)))
  yield* reviseSignalSchemas(store, definitions)

  const pace = yield* makePace
  const dispatcher = yield* owned(
    makeDispatcher({
      id,
      store,
      capacity,
      // A job may wait for its batch after its claim, so it counts against the rate for that much longer.
      rate: pool.rate && {
        ...pool.rate,
        per: pool.rate.per + Math.max(0, ...runners.map(({ batching }) => batching?.wait ?? 0))
      },
      onWork: pace.stir,
      onRecorded: short?.onRecorded,
      onError
    })
  )
  const { jobs } = dispatcher
  const rescuer = makeRescuer(store, {
    maxCrashes: pool.maxCrashes,
    shortLived: short !== undefined,
    onRescued: short?.onRescued ?? (() => {})
  })
  const keys = runtime.keyring?.ids
  const handlers = keys
    ? capacity.handlers.map(([name, version, traits]) => [name, version, { ...traits, keys }] as const)
    : capacity.handlers
  const batches = runners.flatMap(({ batching, definition: { name } }) =>
    batching ? [{ name, size: batching.size }] : []
  )
  const heartbeat = yield* owned(
    makeHeartbeat({
      id,
      store,
      names,
      handlers,
      batches,
      version: pool.version,
      lease: pool.lease,
      load,
      rescuer,
      onWork: pace.stir,
      isThrottled: dispatcher.isThrottled
    })
  )
  const inbox = yield* owned(makeInboxReader(runtime, newest.values(), onError))
  const reportsDue = makeWaker()
  yield* owned(store.watch("reports", reportsDue.wake))

  const report = (yield* Semaphore.make(1)).withPermit(reportFailures(store, id, names, pool.onFailure))
  const prune = yield* makePruning(store)
  const flushLogs = Effect.suspend(() =>
    Effect.forEach(
      [...jobs.running].flatMap(({ logs }) => logs ?? []),
      (logs) => logs.flush,
      { concurrency: "unbounded", discard: true }
    )
  )
  const reportSteps = makeSlowStepReport(store, id, jobs.running)
  const every = (wait: Effect.Effect<void>, task: Effect.Effect<unknown, unknown>) =>
    Effect.forever(Effect.andThen(wait, Effect.catchCause(task, onError)))

  const loops: Array<Fiber.Fiber<unknown, unknown>> = []
  const shutdown = Effect.gen(function* () {
    const shortLived = short !== undefined
    if (!shortLived) runtime.draining.add(id)
    closeTime = yield* shutDown({
      id,
      store,
      dispatcher,
      loops,
      report,
      onError,
      shortLived,
      timeout: pool.shutdownTimeout
    })
    runtime.pools.delete(load)
    runtime.draining.delete(id)
  })

  let undecided = false
  const beat = Effect.map(heartbeat.beat, (waiting) => void (undecided = waiting))
  yield* Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      yield* Effect.addFinalizer(() =>
        Effect.interruptible(shutdown).pipe(Effect.forkDetach, Effect.flatMap(Fiber.await))
      )
      yield* restore(beat)
      yield* restore(store.steps.wakeSetAside(names))
      yield* Effect.annotateLogs(Effect.logDebug("Worker started"), { workerId: id })
      runtime.pools.add(load)
      reportsDue.wake()
      for (const loop of [
        dispatcher.loop,
        inbox.loop,
        every(pace.sleep(heartbeat.interval, pool.lease / 4), beat),
        every(pace.sleep(1000), Effect.all([Effect.sync(dispatcher.audit), flushLogs, reportSteps])),
        every(Effect.raceFirst(reportsDue.wait(), pace.sleep(pruneEvery)), report),
        Effect.andThen(Effect.catchCause(store.checkClock, onError), every(pace.sleep(pruneEvery), prune))
      ]) {
        loops.push(yield* Effect.forkDetach(isolated(loop)))
      }
    })
  )

  return {
    id,
    load,
    dispatcher: { ...dispatcher, idle: inbox.emptiedBy(dispatcher.idle) },
    rescued: Effect.whileLoop({
      while: () => undecided,
      body: () => realSleep(heartbeat.interval / 2),
      step: () => {}
    }),
    housekeeping: Effect.andThen(report, prune)
  }
})
