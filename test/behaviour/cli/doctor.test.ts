import { expect } from "@effect/vitest"
import { Effect, Layer, Option } from "effect"
import { Job, Step, WorkerPool } from "millrace"
import type { Database } from "../../support/database.ts"
import { startProcess } from "../../support/process.ts"
import { onEachStore, until } from "../../support/stores.ts"
import { cli, json, openApp, rawSql } from "../../support/cli.ts"
import { Entry, Mail, Order, stuckWorker, Sync, work } from "./jobs.ts"

const findings = (db: Database, check: string, ...args: Array<string>) =>
  Effect.map(cli(db, ["doctor", "--json", ...args]), ({ stdout }) =>
    (JSON.parse(stdout).findings as Array<{ check: string; level: string; message: string; advice: string }>).filter(
      (finding) => finding.check === check
    )
  )

const saying = (level: string, text: string) => ({ level, message: expect.stringContaining(text) })

const three = (key: string) => [1, 2, 3].map((n) => ({ key, n }))

onEachStore("millrace doctor", ({ kind, live }) => {
  live("finds nothing wrong with a queue at work, paused groups included", function* (db) {
    const { queue, run } = yield* openApp(db)
    yield* run(Effect.all([Mail.enqueue({ to: "nobody" }), Entry.enqueueMany(three("a")), work]))
    yield* queue.pauseGroup("sync", "paused")
    yield* run(Effect.all([Sync.enqueueMany([...three("a"), ...three("paused")]), Layer.build(stuckWorker)]))
    yield* until(queue.stats(), ({ running }) => running === 1)
    const { code, stdout } = yield* cli(db, ["doctor"])
    expect([code, stdout.match(/^\w+(?= +ok$)/gm)]).toEqual([
      0,
      [...(kind === "postgres" ? ["server"] : []), "schema", "counts", "keys", "workers", "jobs", "schedules"]
    ])
  })

  live("names every index, column and table that is gone, and its SQL brings the indexes back", function* (db) {
    yield* openApp(db)
    const indexes = yield* rawSql(
      db,
      kind === "sqlite"
        ? "SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
        : `SELECT CAST(indexname AS TEXT) AS name FROM pg_indexes WHERE schemaname = current_schema()
           AND indexname NOT IN (SELECT conname FROM pg_constraint)`
    )
    for (const { name } of indexes) yield* rawSql(db, `DROP INDEX ${String(name)}`)
    const found = yield* findings(db, "schema")
    expect(found.map(({ message }) => message.split(" ")[2]!).sort()).toEqual(
      indexes.map(({ name }) => String(name)).sort()
    )
    for (const { advice } of found) yield* rawSql(db, advice.split(";")[1]!)
    expect(yield* json(db, ["doctor"])).toMatchObject({ ok: true })

    yield* rawSql(db, "DROP TABLE @joins")
    yield* rawSql(db, "ALTER TABLE @logs DROP COLUMN message")
    expect(yield* findings(db, "schema")).toMatchObject([
      saying("problem", "_logs.message"),
      saying("problem", "_joins")
    ])
  })

  live("finds wrong counts and stranded keys, and --fix mends them", function* (db) {
    const { queue, run } = yield* openApp(db)
    yield* run(Effect.all([Entry.enqueueMany(three("line")), Sync.enqueueMany(three("team"))]))
    // As someone might clear a queue by hand: the heads of both keys go, and nothing admits the jobs behind them.
    yield* rawSql(db, "DELETE FROM @jobs WHERE state = 'ready'")

    expect(yield* cli(db, ["doctor"])).toMatchObject({
      code: 6,
      stdout: expect.stringContaining("millrace doctor --fix")
    })
    expect(yield* findings(db, "counts")).toMatchObject(Array(2).fill(saying("problem", "is 1 too high")))
    expect(yield* findings(db, "keys")).toMatchObject([
      saying("problem", `order key "line"`),
      saying("problem", `group key "team"`)
    ])

    expect(yield* findings(db, "keys", "--fix")).toEqual([])
    expect(yield* queue.stats()).toMatchObject({ ready: 2, blocked: 2 })
    expect(yield* run(work)).toMatchObject({ completed: 4 })
    expect(yield* json(db, ["doctor"])).toMatchObject({ findings: [] })
  })

  live("knows a killed worker for dead without waiting for its lease, as export does", function* (db) {
    const { queue, run } = yield* openApp(db)
    yield* run(Sync.enqueue({ key: "a", n: 1 }))
    const worker = yield* startProcess(new URL("worker.ts", import.meta.url), { args: [JSON.stringify(db)] })
    yield* until(queue.stats(), ({ running }) => running === 1)
    yield* Effect.andThen(worker.kill(), worker.exit)
    const found = yield* until(Effect.delay(findings(db, "workers"), 200), ({ length }) => length > 0)
    expect(found).toMatchObject([saying("problem", "is dead")])
    expect(yield* cli(db, ["export"])).toMatchObject({ code: 0 })
  })

  live("names the failed job that holds an order key, and its advice frees the key", function* (db) {
    const { run } = yield* openApp(db)
    const [failed] = yield* run(Entry.enqueueMany([-1, 2].map((n) => ({ key: "a", n }))))
    yield* run(work)
    expect(yield* findings(db, "keys")).toMatchObject([
      { level: "warning", advice: expect.stringContaining(`cancel ${failed!.id}`) }
    ])
    yield* json(db, ["cancel", failed!.id, "--yes"])
    expect(yield* run(work)).toMatchObject({ completed: 1 })
  })

  live("warns of workflows whose compensations have failed", function* (db) {
    const { run } = yield* openApp(db)
    const Pay = Job.make("pay", { attempts: 1, backoff: 0 })
    const charge = Step.run("charge", Effect.void, { compensate: () => Effect.die("refund down") })
    const handler = Pay.toLayer(() => Effect.andThen(charge, Effect.die("declined")))
    yield* run(Effect.andThen(Pay.enqueue(), Effect.provide(WorkerPool.drain({ jobs: [Pay] }), handler)))
    expect(yield* findings(db, "jobs")).toMatchObject([saying("warning", "pay has 1 workflow whose compensations")])
    expect(yield* json(db, ["list", "--error", "CompensationFailed"])).toMatchObject({ items: [{ name: "pay" }] })
  })

  live("counts pull consumers as handlers, and warns when they have gone quiet", function* (db) {
    const { run } = yield* openApp(db)
    const Pulled = Job.make("pulled")
    yield* run(Effect.all([Pulled.enqueue(), Pulled.enqueue()]))
    const claim = Option.getOrThrow(yield* run(Pulled.take({ ttl: "1 hour" })))
    expect(yield* findings(db, "jobs")).toEqual([])
    yield* run(claim.ack())
    expect(yield* findings(db, "jobs")).toEqual([])
    yield* rawSql(db, "UPDATE @consumers SET asked_at = asked_at - 7200000")
    expect(yield* findings(db, "jobs")).toMatchObject([
      saying("warning", "No pull consumer has asked for pulled in 2h")
    ])
  })

  live("finds jobs that no worker handles, silent workers, pauses and schedules that nothing fires", function* (db) {
    const { queue, run, scheduler } = yield* openApp(db)
    yield* run(Effect.all([Order.enqueue(), work, Layer.build(stuckWorker)]))
    yield* run(Job.make("retired").enqueue())
    yield* run(Job.make("sync", { version: 2 }).enqueue())
    yield* queue.pause("post")
    yield* scheduler.upsert(Order.schedule({ cron: "@daily" }))
    expect(yield* findings(db, "schedules")).toMatchObject([saying("warning", "no Scheduler is firing")])
    yield* rawSql(db, "UPDATE @schedules SET due_at = 1000")
    yield* rawSql(
      db,
      `INSERT INTO @workers (id, pid, slots, busy_slots, threads, busy_threads, lease, locked, beat, started_at, beat_at, host, names)
       VALUES ('frozen', 7, 1, 0, 0, 0, 600000, 0, 1, 0, 0, 'far-away', '["retired"]')`
    )

    const jobs = yield* findings(db, "jobs")
    expect(jobs.toSorted((a, b) => (a.message < b.message ? -1 : 1))).toMatchObject([
      saying("warning", "No live worker handles order"),
      { ...saying("problem", "No live worker handles retired"), advice: expect.stringContaining("ever published") },
      saying("warning", "The queue post is paused"),
      saying("problem", "1 unfinished job of version 2, which no live worker handles")
    ])
    expect(yield* findings(db, "workers")).toMatchObject([saying("warning", "pid 7 on far-away is silent")])
    expect(yield* findings(db, "schedules")).toMatchObject([saying("problem", "has not fired")])
  })
})
