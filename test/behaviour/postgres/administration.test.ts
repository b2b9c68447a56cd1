/** What a database's administrator can leave undone: grants and sequences. */
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { cli, json } from "../../support/cli.ts"
import type { Database } from "../../support/database.ts"
import { Echo, onPostgres, openClient, openQueue, startEchoing } from "../../support/postgres.ts"

/** The tables, and a role that may use their schema and nothing else. */
const withRole = Effect.fnUntraced(function* (database: Database) {
  const { prefix } = database
  const owner = yield* openQueue(database)
  const sql = yield* openClient(database)
  const run = (statements: string) =>
    Effect.forEach(
      statements.split(";").filter((text) => text.trim()),
      (text) => sql.unsafe(text)
    )
  yield* Effect.acquireRelease(run(`CREATE ROLE ${prefix} LOGIN PASSWORD 'pw'`), () =>
    Effect.orDie(run(`DROP OWNED BY ${prefix}; DROP ROLE ${prefix}`))
  )
  yield* run(
    `GRANT USAGE ON SCHEMA ${prefix} TO ${prefix}; REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ${prefix} FROM PUBLIC`
  )
  const location = Object.assign(new URL(database.location), { username: prefix, password: "pw" }).href
  const grant = (rights: string, on: string) => run(`GRANT ${rights} ON ALL ${on} IN SCHEMA ${prefix} TO ${prefix}`)
  const grantAll = Effect.all([grant("SELECT, INSERT, UPDATE, DELETE", "TABLES"), grant("USAGE", "SEQUENCES")])
  return { owner, run, grant, grantAll, app: { ...database, location } }
})

const findings = (database: Database) =>
  Effect.map(cli(database, ["doctor", "--json"]), ({ stdout }) =>
    (JSON.parse(stdout).findings as Array<Record<"check" | "level" | "message" | "advice", string>>).filter(
      ({ check }) => check === "server"
    )
  )

const sqlIn = (text: string) => text.slice(text.indexOf("owner: ") + "owner: ".length)

onPostgres("a role", (test) => {
  test("with no rights fails at start, with SQL that is enough to run jobs", function* (database) {
    const { app, run } = yield* withRole(database)
    const error = yield* Effect.flip(openQueue(app))
    expect(error).toMatchObject({ reason: "CannotOpen" })
    yield* run(sqlIn(error.message))
    const queue = yield* openQueue(app)
    yield* queue.run(startEchoing())
    expect(yield* queue.run(Echo.execute({ text: "granted" }))).toBe("granted")
    expect(yield* findings(app)).toEqual([])
    expect(yield* Effect.flip(openQueue(app, { prefix: "absent" }))).toMatchObject({
      reason: "CannotOpen",
      message: expect.stringMatching(/permission denied.*millrace migrate/)
    })
  })

  test("that may only read can look, cannot start a worker, and learns why from doctor", function* (database) {
    const { app, grant, grantAll, run } = yield* withRole(database)
    yield* grant("SELECT", "TABLES")
    const reader = yield* openQueue(app)
    expect(yield* reader.queue.count()).toBe(0)
    expect(yield* Effect.flip(reader.run(startEchoing()))).toMatchObject({ reason: "CannotOpen" })

    yield* Effect.andThen(grantAll, run(`REVOKE UPDATE ON ${app.prefix}_steps FROM ${app.prefix}`))
    expect((yield* Effect.flip(reader.run(startEchoing()))).message).toMatch(/GRANT UPDATE ON TABLE \S+_steps/)
    const found = yield* findings(app)
    expect(found).toMatchObject([
      { level: "warning", message: expect.stringContaining("EXECUTE") },
      { level: "problem", message: expect.stringMatching(/UPDATE on \S+_steps/) }
    ])
    for (const { advice } of found) yield* run(sqlIn(advice))
    expect(yield* findings(app)).toEqual([])
  })

  test("that may not execute functions still runs jobs", function* (database) {
    const { app, grantAll } = yield* withRole(database)
    yield* grantAll
    const { run } = yield* openQueue(app)
    const worker = yield* run(startEchoing())
    for (const text of ["a", "b", "c"]) expect(yield* run(Echo.execute({ text }))).toBe(text)
    expect(worker.errors).toEqual([])
  })

  test("that loses the right to execute functions while it runs a job still records it", function* (database) {
    const { app, grant, grantAll, run } = yield* withRole(database)
    yield* Effect.andThen(grantAll, grant("EXECUTE", "FUNCTIONS"))
    const queue = yield* openQueue(app)
    const worker = yield* queue.run(startEchoing())
    const { id } = yield* queue.run(Echo.enqueue({ text: "wait" }))
    yield* worker.gate.reached
    yield* run(`REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ${app.prefix} FROM ${app.prefix}`)
    yield* worker.gate.open
    expect([yield* queue.run(Echo.result(id)), yield* queue.run(Echo.execute({ text: "b" }))]).toEqual(["wait", "b"])
    expect(worker.runs).toEqual(["wait", "b"])
  })
})

onPostgres("a sequence that is behind its rows", (test) => {
  const copied = Effect.fnUntraced(function* (database: Database) {
    const setting = yield* withRole(database)
    yield* setting.grantAll
    yield* setting.owner.run(Echo.enqueueMany(Array.from({ length: 50 }, () => ({ text: "" }))))
    const rewind = setting.run(`ALTER SEQUENCE ${database.prefix}_jobs_seq_seq RESTART`)
    const nextNumber = ({ run }: typeof setting.owner) =>
      Effect.map(run(Echo.enqueue({ text: "" })), ({ id }) => parseInt(id))
    return { ...setting, rewind, nextNumber }
  })

  test("is advanced at start, or at the first collision, by a role that may not set it too", function* (database) {
    const { app, nextNumber, owner, rewind, run } = yield* copied(database)
    // No collision would reveal it, and the new job would come before the older ones.
    yield* Effect.andThen(run(`DELETE FROM ${app.prefix}_jobs WHERE seq < 10`), rewind)
    expect(yield* nextNumber(yield* openQueue(app))).toBe(51)
    yield* run(`SELECT setval('${app.prefix}_jobs_seq_seq', 20)`)
    expect(yield* nextNumber(owner)).toBeGreaterThan(51)
  })

  test("is named by doctor and mended by --fix, and stops a start that cannot mend it", function* (database) {
    const { app, rewind, run } = yield* copied(database)
    yield* rewind
    expect(yield* findings(database)).toMatchObject([
      { level: "problem", message: expect.stringMatching(/_jobs is at 0, .* reach 50/) }
    ])
    yield* cli(database, ["doctor", "--fix"])
    expect(yield* findings(database)).toEqual([])

    yield* run(`UPDATE ${app.prefix}_jobs SET seq = 1000000000 WHERE seq = 1`)
    const error = yield* Effect.flip(openQueue(app))
    expect(error).toMatchObject({ reason: "CannotOpen" })
    yield* run(sqlIn(error.message))
    expect(yield* json(app, ["stats"])).toMatchObject({ ready: 50 })
  })
})
