import * as LibsqlClient from "@effect/sql-libsql/LibsqlClient"
import { afterAll, describe, expect, it } from "@effect/vitest"
import { Context, Effect, Latch, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Job, Queue } from "millrace"
import { driverTests } from "millrace/driver/testing"
import { LibsqlStore } from "millrace/libsql"
import { connect } from "millrace/promise"
import { connectForTest } from "millrace/promise/testing"
import { SqliteStore } from "millrace/sqlite"
import { TestQueue } from "millrace/testing"
import fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { inject, vi } from "vitest"
import { clientLayer } from "../../support/database.ts"
import { runProcess, startProcess } from "../../support/process.ts"
import { longTest, until } from "../../support/stores.ts"

const Task = Job.make("task", { payload: Schema.Number })
const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "millrace-")))
afterAll(() => fs.rmSync(folder, { recursive: true, force: true }))

const newFile = () => join(folder, `${crypto.randomUUID()} #?%.db`)
const onQueue = (filename: string) => Effect.provide(Layer.provide(Queue.layer(), LibsqlStore.layer({ filename })))
const refusal = <E extends Error>(layer: Layer.Layer<never, E>) =>
  Effect.map(Effect.flip(Effect.scoped(Layer.build(layer))), ({ message }) => message)

describe("the behaviour suite", () => {
  const tests = driverTests({
    joinsTransactions: true,
    store: ({ prefix }) =>
      Layer.provideMerge(LibsqlStore.layerFromClient(), LibsqlClient.layer({ url: `file:${join(folder, prefix)}` }))
  })
  const particular = /^(transactions|wake-ups):|any text/
  for (const { name, run } of tests) if (inject("all") || particular.test(name)) it(name, run)
})

it.live("syncs the folder before it acknowledges a job, and says so if it cannot", () =>
  Effect.gen(function* () {
    const open = yield* Effect.acquireRelease(
      Effect.sync(() => vi.spyOn(fs.promises, "open")),
      (spy) => Effect.sync(() => spy.mockRestore())
    )
    yield* Task.enqueue(1)
    expect(open.mock.calls).toEqual([[folder]])
    open.mockRejectedValueOnce(new Error("EIO"))
    expect(yield* Effect.flip(Task.enqueue(2))).toMatchObject({ reason: "UnknownOutcome" })
  }).pipe(onQueue(newFile()))
)

it.live("loses no write and keeps no lock after it has met another connection's lock", () =>
  Effect.gen(function* () {
    const filename = join(folder, "contended.db")
    const open = Layer.build(Layer.provide(Queue.layer(), LibsqlStore.layer({ filename, busyTimeout: 20 })))
    const [app, ours] = [yield* Layer.build(LibsqlClient.layer({ url: `file:${filename}` })), yield* open]
    const sql = Context.get(app, SqlClient)
    const queue = Context.get(ours, Queue)
    const writes = [Effect.provide(Task.enqueue(1), ours), queue.pause("default")] as const
    const locked = Latch.makeUnsafe()
    const refused = Effect.andThen(
      locked.await,
      Effect.forEach(writes, (write) => Effect.flip<unknown, unknown, never>(write))
    )
    const errors = yield* Effect.raceFirst(sql.withTransaction(Effect.andThen(locked.open, Effect.never)), refused)
    expect(errors).toMatchObject([{ reason: "Busy" }, { reason: "Busy" }])
    yield* Effect.all(writes)
    yield* sql`CREATE TABLE own (id)`
    expect(yield* sql`SELECT count(*), (SELECT paused FROM millrace_queues) FROM millrace_jobs`.values).toEqual([
      [1, 1]
    ])
  })
)

it.live("leaves none of an erased job's bytes in the file, and writes on afterwards", () => {
  const filename = newFile()
  const Note = Job.make("note", { payload: Schema.String })
  return Effect.gen(function* () {
    yield* Note.enqueueMany(Array(50).fill("secret ".repeat(100)), { tags: ["ada"] })
    expect(yield* Queue.use((queue) => queue.erase({ tag: "ada" }))).toMatchObject({ jobs: 50, remaining: [] })
    yield* Note.enqueue("later")
    expect(["secret", "later"].map((text) => fs.readFileSync(filename).includes(text))).toEqual([false, true])
  }).pipe(onQueue(filename))
})

it.live("refuses a server, without contacting it or quoting its token", () =>
  Effect.gen(function* () {
    const onClient = Layer.provide(LibsqlStore.layerFromClient(), LibsqlClient.layer({ url: "http://127.0.0.1:1" }))
    for (const message of [
      yield* refusal(LibsqlStore.layer({ filename: "https://127.0.0.1:1?authToken=secret" })),
      yield* refusal(onClient),
      yield* Effect.promise(() => connect({ db: "libsql://127.0.0.1:1?authToken=secret" }).then(String, String))
    ]) {
      expect(message).toContain("A remote libSQL server")
      expect(message).not.toContain("secret")
    }
  })
)

it.live("never shares a file with SqliteStore, whichever came first", () =>
  Effect.gen(function* () {
    const [ours, theirs] = [newFile(), newFile()]
    yield* Layer.build(LibsqlStore.layer({ filename: ours }))
    expect(yield* refusal(SqliteStore.layer({ filename: ours }))).toContain("belongs to LibsqlStore")
    const whileOpen = refusal(LibsqlStore.layer({ filename: theirs }))
    expect(yield* Effect.provide(whileOpen, SqliteStore.layer({ filename: theirs }))).toContain("WAL mode")
    expect(yield* refusal(LibsqlStore.layer({ filename: theirs }))).toContain("WAL mode")
  })
)

it.live("stops writing once the app has switched the file to WAL", () =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    yield* Effect.andThen(sql`PRAGMA journal_mode = WAL`, sql`SELECT 1 FROM millrace_jobs`)
    expect((yield* Effect.flip(Task.enqueue(1))).message).toContain("WAL mode")
  }).pipe(
    Effect.provide(
      Layer.provideMerge(TestQueue.layerFromClient(), LibsqlClient.layer({ url: `file:${folder}/wal.db` }))
    )
  )
)

it.live("names a wrong client or path", () =>
  Effect.gen(function* () {
    const sqlite = clientLayer({ kind: "sqlite", location: ":memory:", prefix: "" })
    expect(yield* refusal(Layer.provide(LibsqlStore.layerFromClient(), sqlite))).toContain("@effect/sql-libsql")
    const libsql = LibsqlClient.layer({ url: ":memory:" })
    expect(yield* refusal(Layer.provide(SqliteStore.layerFromClient(), libsql))).toContain("Use LibsqlStore")
    expect(yield* refusal(LibsqlStore.layer({ filename: join(folder, "no/jobs.db") }))).toContain("folder exists")
  })
)

it("opens in memory for a test of the Promise API", async () => {
  await using millrace = await connectForTest({ db: "libsql::memory:" })
  expect(await millrace.queue.count()).toBe(0)
  await expect(connectForTest({ db: "jobs.db" as never })).rejects.toThrow("db: Expected")
})

longTest(
  "runs each job once when three processes share the file, and lets the CLI read it",
  () =>
    Effect.gen(function* () {
      const filename = newFile()
      const workers = yield* Effect.forEach(["0", "100", "200"], (from) =>
        startProcess(new URL("worker.ts", import.meta.url), { args: [`libsql:${filename}`, from] })
      )
      const stats = Queue.use((queue) => queue.stats())
      yield* until(stats, ({ completed }) => completed === 60, 150_000).pipe(onQueue(filename))
      const ran = () => workers.flatMap((worker) => worker.lines("ran "))
      yield* until(Effect.sync(ran), (lines) => lines.length >= 60)
      expect([ran().length, new Set(ran()).size]).toEqual([60, 60])
      const cli = new URL("../../../packages/cli/src/bin.ts", import.meta.url)
      const { stdout } = yield* runProcess(cli, { args: ["stats", "--json", "--db", filename] })
      expect([JSON.parse(stdout).completed, fs.existsSync(`${filename}-wal`)]).toEqual([60, false])
    }),
  200_000
)
