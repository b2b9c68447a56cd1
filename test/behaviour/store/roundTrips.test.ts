/** The statements that work takes must not grow with the number of job names, nor with the number of concurrent calls. */
import { expect } from "@effect/vitest"
import { Array as Arr, Effect, Exit, Fiber, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Job, Limit, Queue, Step } from "millrace"
import { TestQueue } from "millrace/testing"
import { inject } from "vitest"
import type { Demand, Ended } from "#core/internal/model/cycle"
import { engineFailure } from "#core/internal/model/failure"
import type { Draft } from "#core/internal/model/rows"
import { Store } from "#core/internal/store/Store"
import { demandFor, draftOf, workerRow } from "../../support/drafts.ts"
import { countsReads, pagesRead } from "../../support/meters.ts"
import { makeGate } from "../../support/pool.ts"
import { range } from "../../support/seeded.ts"
import { statementsOf } from "../../support/statements.ts"
import { onEachStore } from "../../support/stores.ts"
import { Go } from "../../support/workflows.ts"

const atOnce = { concurrency: "unbounded" } as const
const count = <E, R>(operation: Effect.Effect<unknown, E, R>) =>
  Effect.map(statementsOf(operation), ({ length }) => length)

/** The statements of one full cycle, which ends 60 jobs and claims 60 more from this many names. */
const cycleOver = Effect.fnUntraced(function* (names: number, draft: Partial<Draft>, demand: Partial<Demand>) {
  const { claiming, liveness, queueing } = yield* Store
  const nameOf = (index: number) => `${names}-${index % names}`
  yield* liveness.beat(workerRow)
  yield* queueing.enqueue(
    range(180).map((index) => draftOf({ name: nameOf(index), scope: names + (index % names), ...draft }))
  )
  const demands = range(names).map((index) => demandFor(nameOf(index), { room: 60, scope: names + index, ...demand }))
  const request = {
    claimant: { worker: workerRow.id },
    demands,
    pools: [60],
    room: 60,
    roomForSuspect: false,
    fastPath: false
  }
  const { claimed } = yield* claiming.cycle({ ...request, ended: [] })
  const ended = claimed.map((job): Ended => ({ job, outcome: { _tag: "Completed", result: null } }))
  const cycle = Effect.map(claiming.cycle({ ...request, ended }), ({ claimed }) => expect(claimed).toHaveLength(60))
  // PostgreSQL merges its counts in the background, in a transaction of its own.
  const sent = yield* statementsOf(cycle)
  return sent.filter((text) => !/^(BEGIN|COMMIT|SELECT 1 ,)|WITH folded/.test(text)).length
})

const Child = Job.make("child", { payload: Schema.Number })
const Seats = Limit.make("seats", { concurrency: 1000 })
const Plain = Job.make("plain", { payload: Schema.Number })

const calls: Record<string, (n: number) => Effect.Effect<unknown, unknown, Job.Attempt>> = {
  "report progress": (n) => Job.progress(n),
  "keep their logs": (n) => Effect.log(n),
  "run a step": (n) => Step.run("step", Schema.Number, Effect.succeed(n)),
  "run a step under a limit": (n) => Step.run("step", Schema.Number, Effect.succeed(n), { limits: [Seats.use()] }),
  "spawn and join a child": (n) =>
    Effect.flatMap(Step.spawn("child", Child, n, { unique: `${n}` }), (child) => Step.join(child)),
  "receive a signal": () => Step.waitFor(Go)
}

onEachStore("round trips", ({ kind, test }) => {
  const limits = [{ name: "shared", limit: { concurrency: 1000 }, cost: 1, key: "" }]
  const cycles: Record<string, [Partial<Draft>, Partial<Demand>]> = {
    plain: [{}, {}],
    grouped: [{ groupKey: "key", rules: JSON.stringify({ group: {} }) }, { grouped: true }],
    rated: [{}, { limit: { rate: { limit: 100_000, per: 60_000 } } }],
    limited: [{ rules: JSON.stringify({ limits }) }, { sharesLimits: true }]
  }
  for (const [name, [draft, demand]] of Object.entries(cycles)) {
    test(`a cycle of ${name} jobs takes at most two more for 30 names than for one`, function* () {
      const one = yield* cycleOver(1, draft, demand)
      expect(yield* cycleOver(30, draft, demand)).toBeLessThanOrEqual(one + 2)
    })
  }

  test("a claim from 100 names takes the oldest jobs, however unevenly the names hold them", function* () {
    const { claiming, liveness, queueing } = yield* Store
    yield* liveness.beat(workerRow)
    const owners = [...range(70).map(() => 0), ...range(20).map(() => 1), ...range(300).map((index) => index % 100)]
    yield* queueing.enqueue(owners.map((owner, index) => draftOf({ name: `n${owner}`, payload: `${index}` })))
    const demands = range(100).map((owner) => demandFor(`n${owner}`, { room: 120 }))
    const request = { claimant: { worker: workerRow.id }, demands, pools: [120], room: 120, roomForSuspect: false }
    const { claimed } = yield* claiming.cycle({ ...request, ended: [], fastPath: false })
    expect(claimed.map(({ payload }) => Number(payload))).toEqual(range(120))
  })

  test("an audit keeps to the fast path, unless that would miss a job", function* () {
    const { claiming, liveness, queueing } = yield* Store
    yield* liveness.beat(workerRow)
    yield* queueing.enqueue(range(3).map(() => draftOf()))
    const request = {
      claimant: { worker: workerRow.id },
      demands: [demandFor("a", { names: ["a", "former"], above: [0, 0] })],
      pools: [1],
      room: 1,
      roomForSuspect: false,
      fastPath: true,
      audit: true
    }
    let running: ReadonlyArray<Ended["job"]> = []
    const audit = Effect.suspend(() => {
      const ended = running.map((job): Ended => ({ job, outcome: { _tag: "Completed", result: null } }))
      return Effect.map(claiming.cycle({ ...request, ended }), ({ claimed }) => (running = claimed))
    })
    for (const _ of range(2)) {
      const sent = yield* statementsOf(audit)
      expect([running.length, sent.some((text) => text.includes("_cycle("))]).toEqual([1, kind === "postgres"])
    }
    yield* queueing.enqueue([draftOf({ name: "former", priority: 1 })])
    expect(yield* audit).toMatchObject([{ name: "former" }])
  })

  test("50 calls of queues() over 200 names share a few", function* () {
    const [queue, { queueing }] = [yield* Queue, yield* Store]
    yield* queueing.enqueue(range(200).map((index) => draftOf({ name: `n${index}` })))
    expect(yield* count(queue.queues())).toBeLessThan(15)
    expect(yield* count(Effect.forEach(range(50), () => queue.queues(), atOnce))).toBeLessThan(30)
  })

  test("a count by time takes a few for each 5,000 jobs", function* () {
    const [queue, { queueing }] = [yield* Queue, yield* Store]
    yield* queueing.enqueue(range(6000).map(() => draftOf()))
    const counting = Effect.map(queue.count({ from: new Date(0) }), (found) => expect(found).toBe(6000))
    expect(yield* count(counting)).toBeLessThan(25)
  })

  if (kind === "sqlite" && countsReads) {
    test("a page by error and queue reads none of that error's jobs in other queues", function* () {
      const [queue, { claiming, liveness, queueing }] = [yield* Queue, yield* Store]
      const payload = JSON.stringify("x".repeat(1000))
      yield* liveness.beat(workerRow)
      yield* queueing.enqueue(range(1000).map((n) => draftOf({ payload, queue: n === 0 ? "rare" : "default" })))
      const request = {
        claimant: { worker: workerRow.id },
        pools: [1000],
        room: 1000,
        roomForSuspect: false,
        fastPath: false
      }
      const { claimed } = yield* claiming.cycle({ ...request, ended: [], demands: [demandFor("a", { room: 1000 })] })
      const outcome = {
        _tag: "Failed",
        failure: engineFailure("InvalidPayload", "no"),
        retryIn: null,
        compensate: false
      } as const
      yield* claiming.cycle({ ...request, ended: claimed.map((job) => ({ job, outcome })), demands: [] })
      const { error } = (yield* queue.failures())[0]!
      const page = Effect.map(queue.list({ error, queue: "rare" }), ({ items }) => expect(items).toHaveLength(1))
      expect(yield* pagesRead(page)).toEqual([])
    })
  }

  test("200 keyed enqueues share a few, and only those that conflict fail", function* () {
    const enqueue = (n: number) => Effect.exit(Plain.enqueue(n, { unique: { key: `${n % 150}`, onConflict: "fail" } }))
    const enqueuing = Effect.map(Effect.forEach(range(200), enqueue, atOnce), (exits) => {
      const ids = exits.slice(0, 150).map((exit) => Exit.isSuccess(exit) && exit.value.id)
      expect(new Set(ids).size).toBe(150)
      expect(exits.slice(150)).toMatchObject(
        ids.slice(0, 50).map((id) => ({ cause: { reasons: [{ error: { id } }] } }))
      )
    })
    expect(yield* count(enqueuing)).toBeLessThan(30)
  })

  test("a batch that is refused writes nothing, and spares the calls beside it", function* () {
    const unique = (n: number) => ({ unique: { key: `${n}`, onConflict: "fail" as const } })
    yield* Plain.enqueue(0, unique(0))
    const enqueues = [
      Plain.enqueueMany([1], unique),
      Plain.enqueueMany([2, 0], unique),
      Plain.enqueueMany([2, 3], unique)
    ]
    const exits = yield* Effect.forEach(enqueues, Effect.exit, atOnce)
    expect(exits.map(Exit.isSuccess)).toEqual([true, false, true])
    expect(yield* Queue.use((queue) => queue.count())).toBe(4)
  })

  if (kind === "postgres") {
    test("a key that the app's transaction has locked holds up only its own caller", function* () {
      const [sql, gate] = [yield* SqlClient, makeGate()]
      const enqueue = (n: number) => Plain.enqueue(n, { unique: `${n}` })
      const app = yield* Effect.forkChild(sql.withTransaction(Effect.tap(enqueue(0), gate.pass)))
      yield* gate.reached
      const [blocked, ...others] = yield* Effect.forEach(range(5), (n) => Effect.forkChild(enqueue(n)))
      yield* Fiber.joinAll(others)
      yield* gate.open
      expect(yield* Fiber.join(blocked!)).toEqual({ id: (yield* Fiber.join(app)).id, duplicate: true })
    })
  }

  // Both stores send the same statements, so `npm test` counts them on one.
  for (const [name, call] of kind === "sqlite" || inject("all") ? Object.entries(calls) : []) {
    test(`200 jobs that ${name} share a few`, function* () {
      const Caller = Job.make("caller", { payload: Schema.Number, keepLogs: 5, attempts: 1 })
      const advance = TestQueue.advance(0, { jobs: [Caller, Child], concurrency: 200 }).pipe(
        Effect.provide([Caller.toLayer((n) => Effect.orDie(Effect.asVoid(call(n)))), Child.toLayer(() => Effect.void)])
      )
      const jobs = yield* Caller.enqueueMany(range(200))
      const signalAll = Effect.forEach(jobs, ({ id }) => Caller.signal(id, Go, 1, { idempotencyKey: "once" }), atOnce)
      const sent = yield* statementsOf(name.includes("signal") ? Effect.all([advance, signalAll, advance]) : advance)
      expect(yield* Queue.use((queue) => queue.count({ name: "caller", state: "completed" }))).toBe(200)
      // Any statement that was sent once for each job would show here.
      const repeats = Array.from(Map.groupBy(sent, (text) => text).values(), ({ length }) => length)
      expect(Math.max(...repeats)).toBeLessThan(100)
    })
  }

  test("signals that share a commit are decided in order", function* () {
    const Twice = Job.make("twice", { success: Schema.Array(Schema.Number) })
    const live = Twice.toLayer(() => Effect.map(Effect.all([Step.waitFor(Go), Step.waitFor(Go)], atOnce), Arr.getSomes))
    const advance = Effect.provide(TestQueue.advance(0, { jobs: [Twice] }), live)
    const { id } = yield* Effect.tap(Twice.enqueue(), advance)
    const send = (n: number) => Twice.signal(id, Go, n, { idempotencyKey: `${n}` })
    expect(yield* Effect.forEach([1, 1, 2, 3], send, atOnce)).toMatchObject([
      { duplicate: false, delivered: true },
      { duplicate: true, delivered: true },
      { duplicate: false, delivered: true },
      { duplicate: false, delivered: false }
    ])
    yield* advance
    const { result } = yield* Queue.use((queue) => queue.get(id))
    expect(new Set(result as Array<number>)).toEqual(new Set([1, 2]))
  })
})
