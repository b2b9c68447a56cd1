/** PostgreSQL records most steps in one statement, which must do just what the general transaction does. */
import { expect, vi } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { TestClock } from "effect/testing"
import type { Ended } from "#core/internal/model/cycle"
import { engineFailure } from "#core/internal/model/failure"
import type { StepRow } from "#core/internal/model/journalRows"
import { Store } from "#core/internal/store/Store"
import { Session } from "#sql/driver/Session"
import { type Database, testQueueLayer } from "../../support/database.ts"
import { demandFor, draftOf, workerRow } from "../../support/drafts.ts"
import { range, seeded } from "../../support/seeded.ts"
import { statementsOf } from "../../support/statements.ts"
import { epoch, freshDatabase, onEachStore } from "../../support/stores.ts"

const stepOf = (fields: Partial<StepRow>): StepRow => ({
  name: "a",
  kind: "run",
  state: "completed",
  position: 0,
  value: "1",
  compensable: 0,
  startedAt: epoch,
  deadline: null,
  finishedAt: epoch,
  ordinal: 0,
  activity: null,
  optional: null,
  attempts: null,
  ...fields
})

const failure = { _tag: "Failed", failure: engineFailure("Timeout", "no"), retryIn: 0, compensate: true } as const

const cycle = (ended: ReadonlyArray<Ended>) =>
  Store.use(({ claiming }) => {
    const request = { claimant: { worker: workerRow.id }, demands: [demandFor("a")], pools: [10], room: 10 }
    return claiming.cycle({ ...request, ended, roomForSuspect: false, fastPath: false })
  }).pipe(Effect.map(({ claimed }) => claimed))

const claimJobs = Effect.fnUntraced(function* (count: number) {
  const { liveness, queueing } = yield* Store
  yield* liveness.beat(workerRow)
  yield* queueing.enqueue(range(count).map(() => draftOf({ maxAttempts: 100 })))
  return yield* cycle([])
})

/** Inside `atomically`, a record always takes the general path. */
const play = Effect.fnUntraced(function* ({ prefix }: Database, seed: number, general: boolean) {
  const [sql, store, { below, pick }] = [yield* SqlClient, yield* Store, seeded(seed)]
  const claims = [...(yield* claimJobs(4))]
  const randomStep = () =>
    stepOf({
      name: `zoë \0 ${below(20)}`,
      kind: below(10) === 0 ? "commit" : "run",
      state: pick(["completed", "completed", "waiting", "waiting", "failed"] as const),
      compensable: below(5) === 0 ? 1 : 0,
      value: pick([null, `${below(100)}`])
    })
  const seen: Array<unknown> = []
  for (const round of range(40)) {
    if (round % 8 === 7) {
      const job = claims.findLast(({ seq }) => seq === 1 + (round % 3))!
      claims.push(...(yield* cycle([{ job, outcome: failure }])))
    }
    // A claim that has ended is among these, and so is one whose number a failover has given to another job.
    const calls = [...new Set(range(2 + below(5)).map(() => pick(claims)))].map((job) => {
      const claim = below(8) === 0 ? { ...job, token: "another" } : job
      return store.steps.record(claim, range(pick([1, 1, 1, 2])).map(randomStep))
    })
    seen.push({
      stood: yield* general ? store.atomically(Effect.all(calls)) : Effect.all(calls, { concurrency: "unbounded" }),
      steps: yield* sql.unsafe(`SELECT * FROM ${prefix}_steps ORDER BY job, name`),
      jobs: yield* sql.unsafe(`SELECT undo, max_attempts, rules FROM ${prefix}_jobs ORDER BY seq`)
    })
  }
  return seen
})

const playOn = (database: Database, seed: number, general: boolean) =>
  TestClock.setTime(epoch).pipe(
    Effect.andThen(Effect.provide(play(database, seed, general), testQueueLayer(database))),
    Effect.provide(TestClock.layer())
  )

onEachStore("the record of a step", ({ kind, live, test }) => {
  if (kind === "postgres")
    test("takes one statement, as does that of a step with a compensation once the job has one", function* () {
      const [{ steps }, [job]] = [yield* Store, yield* claimJobs(1)]
      const record = (fields: Partial<StepRow>) =>
        Effect.map(statementsOf(steps.record(job!, [stepOf(fields)])), (sent) =>
          sent.filter((text) => /_(steps|jobs)\b/.test(text))
        )
      expect(yield* record({ name: "plain" })).toHaveLength(1)
      expect((yield* record({ name: "first", compensable: 1 })).at(-1)).toContain("SET undo = 'armed'")
      expect(yield* record({ name: "second", compensable: 1 })).toHaveLength(1)
      expect((yield* steps.journal(job!.seq)).map(({ name }) => name).sort()).toEqual(["first", "plain", "second"])
    })

  const overtaken = {
    "has failed": [{ state: "waiting", compensable: 1 }, { state: "failed" }],
    "has become final": [{ compensable: 1 }, { compensable: 0 }]
  } as const
  for (const [what, [first, later]] of kind === "postgres" ? Object.entries(overtaken) : []) {
    test(`changes nothing if a copy of it arrives once the step ${what}`, function* () {
      const [{ steps }, [job]] = [yield* Store, yield* claimJobs(1)]
      yield* steps.record(job!, [stepOf({ name: "earlier", compensable: 1 })])
      const spy = vi.spyOn(Session.prototype, "query")
      yield* steps.record(job!, [stepOf(first)])
      const place = spy.mock.calls.findIndex(([, commits]) => commits)
      const [session, statement] = [spy.mock.contexts[place] as Session, spy.mock.calls[place]![0]]
      spy.mockRestore()
      yield* steps.record(job!, [stepOf(later)])
      const journal = yield* steps.journal(job!.seq)
      expect(journal).toContainEqual(stepOf(later))
      yield* Effect.scoped(
        Effect.flatMap((yield* SqlClient).reserve, (connection) =>
          new Session(session, connection, "none").query(statement)
        )
      )
      expect(yield* steps.journal(job!.seq)).toEqual(journal)
    })
  }

  test("of an attempt that has lost its job is refused, beside that of the next attempt", function* () {
    const [{ steps }, [lost]] = [yield* Store, yield* claimJobs(1)]
    const [next] = yield* cycle([{ job: lost!, outcome: { _tag: "Released" } }])
    const calls = [steps.record(lost!, [stepOf({ name: "lost" })]), steps.record(next!, [stepOf({ name: "next" })])]
    expect(yield* Effect.all(calls, { concurrency: "unbounded" })).toEqual([false, true])
    expect(yield* steps.journal(lost!.seq)).toMatchObject([{ name: "next" }])
  })

  test("renews the attempts of a job that has failed, and notes when nothing is left to undo", function* ({ prefix }) {
    const [sql, { steps }, [failing, undoing]] = [yield* SqlClient, yield* Store, yield* claimJobs(2)]
    const [retried] = yield* cycle([{ job: failing!, outcome: failure }])
    yield* steps.record(retried!, [stepOf({})])
    yield* steps.record(undoing!, [stepOf({ state: "waiting", compensable: 1 })])
    yield* steps.record(undoing!, [stepOf({ state: "failed" })])
    expect(
      yield* sql.unsafe(`SELECT CAST(max_attempts AS TEXT) AS most, undo FROM ${prefix}_jobs ORDER BY seq`)
    ).toEqual([
      { most: "101", undo: null },
      { most: "100", undo: null }
    ])
  })

  for (const seed of range(Number(process.env.MILLRACE_TEST_SEEDS ?? 1))) {
    live(`writes and answers the same on either path, seed ${seed}`, function* (database) {
      expect(yield* playOn(database, seed, false)).toEqual(yield* playOn(yield* freshDatabase(kind), seed, true))
    })
  }
})
