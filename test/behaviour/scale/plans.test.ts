/** The indexes through which a worker's hot statements reach the jobs table. */
import { expect, vi } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { Statement } from "effect/sql/Statement"
import { Job, Queue } from "millrace"
import { definitionOf } from "#core/internal/client/definition"
import { runtimeOf } from "#core/internal/client/Runtime"
import type { ClaimedJob } from "#core/internal/model/rows"
import { demandOf } from "#core/internal/worker/capacity"
import { Session } from "#sql/driver/Session"
import type { Database } from "../../support/database.ts"
import { startPool } from "../../support/pool.ts"
import { range } from "../../support/seeded.ts"
import { onEachStore } from "../../support/stores.ts"

/** Each way in which a plan reads the jobs table: an index's name, `pkey`, or `scan`. */
const routes = ({ kind, prefix }: Database, plan: string): Array<string> => {
  const reads =
    kind === "sqlite"
      ? plan.matchAll(new RegExp(`(SCAN|SEARCH) (?:${prefix}_jobs|j|r)\\b.*?(?:${prefix}_jobs_(\\w+)|$)`, "gm"))
      : plan.matchAll(
          new RegExp(`(Seq|Index|Only) Scan (?:Backward )?(?:using ${prefix}_jobs_(\\w+)|on ${prefix}_jobs)`, "g")
        )
  return [...new Set(Array.from(reads, ([, how, index]) => index ?? (how === "SEARCH" ? "pkey" : "scan")))].sort()
}

/** Has each of a fiber's statements that name the jobs table explained on its own connection, just before it runs. */
const explaining = (database: Database, plans: Array<string>, fiberId: number) => {
  // oxlint-disable-next-line typescript/unbound-method
  const { query } = Session.prototype
  // Makes each level of an index dear, as a large table does, which tempts PostgreSQL to read a shorter one whole.
  const tempt = (session: Session) =>
    database.kind === "postgres" ? query.call(session, "SET LOCAL cpu_operator_cost = 0.1") : Effect.void
  const explain = (session: Session, statement: Statement<unknown>) =>
    Effect.map(
      query.call(
        session,
        session.sql`${session.sql.literal(database.kind === "sqlite" ? "EXPLAIN QUERY PLAN" : "EXPLAIN")} ${statement}`
      ),
      (rows) => plans.push(routes(database, rows.map((row) => row.at(-1)).join("\n")).join(" "))
    )
  return Effect.acquireRelease(
    Effect.sync(() =>
      vi.spyOn(Session.prototype, "query").mockImplementation(function (this: Session, statement, ...rest) {
        const run = query.call(this, statement, ...rest)
        const hot = typeof statement !== "string" && statement.compile()[0].includes(`${database.prefix}_jobs`)
        return Effect.withFiber(({ id }) =>
          hot && id === fiberId ? Effect.all([tempt(this), explain(this, statement)]).pipe(Effect.andThen(run)) : run
        )
      })
    ),
    (spy) => Effect.sync(() => spy.mockRestore())
  )
}

/** The plans of a cycle that completes one batch and claims the next, with statistics from before any job ran. */
const plansOfCycle = Effect.fnUntraced(function* <Name extends string>(
  database: Database,
  job: Job.Job<Name, number, void, never, never>
) {
  const { store } = runtimeOf(yield* Queue)
  const pool = yield* startPool(
    { jobs: [] },
    Job.make("none").toLayer(() => Effect.void)
  )
  yield* job.enqueueMany(range(1000))
  yield* SqlClient.use((sql) => sql.unsafe(`ANALYZE ${database.prefix}_jobs`))
  const cycle = (done: ReadonlyArray<ClaimedJob>) =>
    store.claiming.cycle({
      claimant: { worker: pool.id },
      ended: done.map((job) => ({ job, outcome: { _tag: "Completed", result: null } })),
      demands: [demandOf(definitionOf(job), 0, 50)],
      pools: [50],
      room: 50,
      roomForSuspect: false,
      fastPath: false
    })
  const { claimed } = yield* cycle([])
  const plans: Array<string> = []
  yield* explaining(database, plans, yield* Effect.fiberId)
  yield* cycle(claimed)
  return plans
})

const payload = Schema.Number
const key = (n: number) => `${n % 10}`

onEachStore("the plans of a cycle", ({ test }) => {
  test("of plain jobs read the due, primary and ready indexes", function* (database) {
    const plans = yield* plansOfCycle(database, Job.make("plain", { payload }))
    expect(plans).toEqual(["due", "pkey", "pkey ready"])
  })

  test("of grouped jobs count and admit through the group index alone", function* (database) {
    const plans = yield* plansOfCycle(database, Job.make("grouped", { payload, group: { key } }))
    expect(plans).toEqual(["due", "pkey", "pkey ready", "group pkey", "group pkey", "pkey"])
  })

  test("of ordered jobs find each successor through the line index", function* (database) {
    const plans = yield* plansOfCycle(database, Job.make("ordered", { payload, order: key }))
    expect(plans).toEqual(["due", "pkey", "line pkey", "pkey", "pkey", "pkey ready"])
  })
})
