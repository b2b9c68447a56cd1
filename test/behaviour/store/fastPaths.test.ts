/**
 * The fast paths repeat rules of the model in SQL. The same seeded script is played on two databases, once through them
 * and once through the general path, and everything that either writes or answers must be equal after every step.
 */
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { TestClock } from "effect/testing"
import type { CycleRequest, Ended } from "#core/internal/model/cycle"
import { endOfTime } from "#core/internal/model/retention"
import type { ClaimedJob, Draft, Rules } from "#core/internal/model/rows"
import type { Outcome } from "#core/internal/model/transitions"
import { Store } from "#core/internal/store/Store"
import { type Database, testQueueLayer } from "../../support/database.ts"
import { demandFor, draftOf, workerRow as worker } from "../../support/drafts.ts"
import { range, seeded } from "../../support/seeded.ts"
import { epoch, freshDatabase, onEachStore } from "../../support/stores.ts"

type Random = ReturnType<typeof seeded>

const stepCount = 48
const names = ["a", "b", "c"]
const queueOf = (name: string) => (name === "c" ? "other" : "default")
const texts = ["1", `{"a":[null]}`, JSON.stringify("zoë 😀 \0 \u001e \\ \ud800"), `""`]
const keeps: ReadonlyArray<Rules> = [
  { keep: { completed: { age: 5000 } } },
  { keep: { completed: { age: 0 } }, dated: true }
]

/** Each of these is one way in which two drafts can differ. */
const variations = ({ below, pick }: Random, now: number): ReadonlyArray<Partial<Draft>> => {
  const name = pick(names)
  return [
    { name, queue: queueOf(name) },
    { priority: pick([-1, 1]) },
    { at: now - below(5000) },
    { delay: below(300) },
    { maxAttempts: 7 },
    { timeout: 1000 },
    { correlationId: "zoë" },
    { envelope: `{"scheduledAt":1}` },
    { rules: JSON.stringify(pick(keeps)) },
    { scope: 2 },
    { hold: true }
  ]
}

/** The worker's definitions have no group, as when a deploy adds one and the enqueuers get it first. */
const keyed = ({ below, pick }: Random): Partial<Draft> =>
  below(2) === 0
    ? { orderKey: pick(["x", "y"]), priority: 2, hold: false }
    : { groupKey: pick(["x", "y"]), rules: JSON.stringify({ group: pick([{}, { rate: { limit: 3, per: 400 } }]) }) }

const batchOf = (random: Random, now: number, withKeys: boolean): ReadonlyArray<Draft> => {
  const { below, pick } = random
  const name = pick(names)
  const common = { name, queue: queueOf(name), ...pick(variations(random, now)), ...(withKeys && keyed(random)) }
  const odd = below(2) === 0 ? {} : pick(variations(random, now))
  return range(2 + below(5)).map((index) => draftOf({ ...common, ...(index === 1 && odd), payload: pick(texts) }))
}

const outcomeOf = ({ below, pick }: Random): Outcome =>
  below(12) > 0
    ? { _tag: "Completed", result: pick([null, ...texts]) }
    : pick<Outcome>([{ _tag: "Released" }, { _tag: "Snoozed", delay: 50, holdGroup: false }])

/** A worker's completions skip `conclude` unless the attempt spawned a child. */
const throughConclude = ({ job, outcome }: Ended): Ended => ({
  job,
  outcome: outcome._tag === "Completed" ? { ...outcome, spawned: true } : outcome
})

/** An enqueue skips `create` for each row unless it has a key. An idempotency key leaves no mark on the job's row. */
const throughCreate = (drafts: ReadonlyArray<Draft>, step: number): ReadonlyArray<Draft> =>
  drafts.map((draft, index) => ({
    ...draft,
    reservations: [{ kind: "idempotency", key: `${step}:${index}`, for: 1, onConflict: "fail" }]
  }))

const withoutToken = (job: object) => ({ ...job, token: undefined })
const sorted = (rows: ReadonlyArray<unknown>) => rows.map((row) => JSON.stringify(row)).sort()

const readState = Effect.fnUntraced(function* ({ prefix }: Database) {
  const [sql, store] = [yield* SqlClient, yield* Store]
  const jobs = yield* sql.unsafe<{ token: string }>(`SELECT * FROM ${prefix}_jobs ORDER BY seq`)
  const batches = yield* sql.unsafe<{ batch: string }>(`DELETE FROM ${prefix}_events RETURNING batch`)
  const events = batches.flatMap(({ batch }): Array<[string, string]> => JSON.parse(batch))
  return {
    jobs: jobs.map(withoutToken),
    counts: sorted((yield* store.inspection.counts).filter(({ count }) => count !== 0)),
    events: sorted(events.map(([type, id, ...rest]) => [type, parseInt(id), id.split("-")[1]!.length, ...rest])),
    starts: yield* sql.unsafe(`SELECT count(*) AS n FROM ${prefix}_starts`)
  }
})

const play = Effect.fnUntraced(function* (database: Database, seed: number, fastPath: boolean) {
  const [sql, store, random] = [yield* SqlClient, yield* Store, seeded(seed)]
  const { below, pick } = random
  const observed = new Map<string, number>()
  store.observers.add((seen) => {
    if (seen._tag !== "Jobs") return
    observed.set(`${seen.name} ${seen.type}`, (observed.get(`${seen.name} ${seen.type}`) ?? 0) + seen.count)
  })
  yield* store.liveness.beat(worker)
  let [running, finished]: [Array<ClaimedJob>, Array<Ended>] = [[], []]
  let claimedInOneStatement = 0

  const cycle = Effect.fnUntraced(function* () {
    const ended = running.filter(() => below(4) > 0).map((job) => ({ job, outcome: outcomeOf(random) }))
    const stale = finished.length > 0 && below(4) === 0 ? [pick(finished)] : []
    running = running.filter((job) => !ended.some((end) => end.job === job))
    finished = [...finished, ...ended]
    const request: CycleRequest = {
      claimant: { worker: worker.id },
      ended: [...ended, ...stale].map((end) => (fastPath ? end : throughConclude(end))),
      demands: names.map((name) => demandFor(name, { queue: queueOf(name), pool: below(2), room: 1 + below(4) })),
      pools: [below(5), below(4)],
      room: 1 + below(5),
      roomForSuspect: true,
      fastPath
    }
    // The two paths may admit a group's next job before or after the same cycle's claim, so these are kept apart.
    const apart = ended.some(({ job }) => job.groupKey !== null)
    const first = yield* store.claiming.cycle(apart ? { ...request, demands: [] } : request)
    let last = first
    // A fast path that declines claims nothing, and the worker follows it with a full cycle.
    for (let tries = 0; last.claimed.length === 0 && tries < 2; tries++)
      last = yield* store.claiming.cycle({ ...request, ended: [], fastPath: fastPath && last.fastPath && tries === 0 })
    if (last.rated === undefined) claimedInOneStatement += last.claimed.length
    running.push(...last.claimed)
    return {
      recorded: sorted([...first.recorded]),
      claimed: last.claimed.map(withoutToken),
      rated: [...(last.rated ?? [])]
    }
  })

  const steps: Array<unknown> = []
  for (const step of range(stepCount)) {
    // SQLite has a fast enqueue only while nobody listens, so the script has a part of each kind.
    if (step === 20)
      yield* sql.unsafe(`INSERT INTO ${database.prefix}_listeners (id, expires_at) VALUES ('l', ${endOfTime})`)
    if (step % 16 === 10 || step % 16 === 13)
      yield* store.queueing.configureQueue("other", { paused: step % 16 === 10 ? 1 : 0 })
    const drafts = batchOf(random, yield* store.now, step > stepCount / 2 && below(2) === 0)
    const enqueued = yield* store.queueing.enqueue(fastPath ? drafts : throughCreate(drafts, step))
    yield* TestClock.adjust(below(100))
    const answer = yield* cycle()
    const ids = enqueued.map(({ id }) => parseInt(id))
    steps.push({ ids, answer, observed: sorted([...observed]), ...(yield* readState(database)) })
  }
  return { steps, claimedInOneStatement }
})

const playOn = (database: Database, seed: number, fastPath: boolean) =>
  TestClock.setTime(epoch).pipe(
    Effect.andThen(Effect.provide(play(database, seed, fastPath), testQueueLayer(database))),
    Effect.provide(TestClock.layer())
  )

onEachStore("the fast paths", ({ kind, live, test }) => {
  test("share between lanes by due time, and count the start of a job whose group the worker lacks", function* () {
    const store = yield* Store
    yield* store.liveness.beat(worker)
    const grouped = draftOf({ groupKey: "k", rules: JSON.stringify({ group: { rate: { limit: 9, per: 1000 } } }) })
    yield* store.queueing.enqueue([{ ...grouped, at: epoch - 2 }, draftOf({ name: "b", at: epoch - 1 })])
    const demands = [demandFor("a"), demandFor("b")]
    const request = { claimant: { worker: worker.id }, ended: [], demands, pools: [1], room: 1, roomForSuspect: true }
    const first = yield* store.claiming.cycle({ ...request, fastPath: true })
    const { claimed, rated } =
      first.claimed.length > 0 ? first : yield* store.claiming.cycle({ ...request, fastPath: first.fastPath })
    expect([claimed.map(({ name }) => name), rated?.size]).toEqual([["a"], 1])
  })

  test("claim the most urgent jobs of many lanes, however unevenly those are spread", function* () {
    const { claiming, liveness, queueing } = yield* Store
    const { below } = seeded(1)
    yield* liveness.beat(worker)
    // The names with low numbers have most of the jobs, and the oldest.
    const drafts = range(900).map((index) => {
      const name = below(1 + below(40))
      return draftOf({
        name: `n${name}`,
        priority: Number(below(50) === 0),
        at: epoch - 500 + 10 * name + below(100),
        payload: `${index}`
      })
    })
    yield* queueing.enqueue(drafts)
    const inOrder = drafts.toSorted((a, b) => b.priority - a.priority || a.at! - b.at!).map(({ payload }) => payload)
    for (const [index, room] of [100, 100, 1, 1, 30, 30, 200, 200].entries()) {
      const demands = range(40).map((name) => demandFor(`n${name}`, { room }))
      const request = { claimant: { worker: worker.id }, ended: [], demands, pools: [room], room, roomForSuspect: true }
      const { claimed } = yield* claiming.cycle({ ...request, fastPath: index % 2 === 0 })
      expect(claimed.map(({ payload }) => payload)).toEqual(inOrder.splice(0, room))
    }
  })

  test("delete a job that is not kept with all its rows, unless it has gained a reader", function* ({ prefix }) {
    const [sql, { claiming, liveness, output, queueing }] = [yield* SqlClient, yield* Store]
    yield* liveness.beat(worker)
    yield* queueing.enqueue(range(2).map(() => draftOf({ rules: JSON.stringify(keeps[1]) })))
    const request = {
      claimant: { worker: worker.id },
      demands: [demandFor("a")],
      pools: [2],
      room: 2,
      roomForSuspect: true
    }
    const cycle = (ended: ReadonlyArray<Ended>, fastPath: boolean) => claiming.cycle({ ...request, ended, fastPath })
    const { claimed } = yield* cycle([], true)
    const lines = [{ at: epoch, attempt: 1, level: "Info" as const, message: "hello" }]
    for (const { claim, seq } of claimed) yield* claiming.note({ claim, seq, logs: { lines, keep: 1 } })
    yield* output.append(claimed[1]!, [{ position: 1, total: 1, ordinal: 0, step: "", value: "1" }])

    const first = yield* cycle(
      claimed.map((job) => ({ job, outcome: { _tag: "Completed", result: null } })),
      true
    )
    expect(first.postponed?.map(({ job }) => job)).toEqual(kind === "postgres" ? [claimed[1]] : undefined)
    yield* cycle(first.postponed ?? [], first.fastPath)
    expect(yield* sql.unsafe(`SELECT state FROM ${prefix}_jobs`)).toEqual([{ state: "completed" }])
    expect(yield* sql.unsafe(`SELECT 1 FROM ${prefix}_logs`)).toHaveLength(1)
  })

  for (const seed of range(Number(process.env.MILLRACE_TEST_SEEDS ?? 1))) {
    live(`enqueue, claim and complete just as the model does, seed ${seed}`, function* (database) {
      const fast = yield* playOn(database, seed, true)
      const general = yield* playOn(yield* freshDatabase(kind), seed, false)
      for (const step of range(stepCount)) expect(fast.steps[step], `step ${step}`).toEqual(general.steps[step])
      expect([fast.claimedInOneStatement > 20, general.claimedInOneStatement]).toEqual([kind === "postgres", 0])
    })
  }
})
