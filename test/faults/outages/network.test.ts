import { expect } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { Job } from "millrace"
import type { Database } from "../../support/database.ts"
import { startProcess } from "../../support/process.ts"
import { startProxy } from "../../support/proxy.ts"
import { until } from "../../support/stores.ts"
import {
  countWakeUps,
  Echo,
  heartbeats,
  onPostgres,
  openClient,
  openQueue,
  startEchoing
} from "../../support/postgres.ts"

const Ordered = Job.make("ordered", { payload: { key: Schema.String }, order: ({ key }) => key })
const Unique = Job.make("unique", { payload: { key: Schema.String }, unique: { key: ({ key }) => key } })

/** One queue behind the proxy, and one with a line of its own. */
const twoSides = Effect.fnUntraced(function* (database: Database) {
  const near = yield* openQueue(database)
  const proxy = yield* startProxy(database.location)
  return { near, proxy, far: yield* openQueue(database, { url: proxy.url }) }
})

onPostgres("a network that fails", (test) => {
  test("keeps an outcome through a cut, and records it afterwards", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const worker = yield* far.run(startEchoing())
    const { id } = yield* near.run(Echo.enqueue({ text: "wait" }))
    yield* worker.gate.reached
    yield* proxy.cut
    yield* worker.gate.open
    yield* until(
      Effect.sync(() => worker.errors.length),
      (count) => count > 0
    )
    expect((yield* near.queue.get(id)).state).toBe("running")

    yield* proxy.restore
    expect(yield* near.run(Echo.result(id))).toBe("wait")
    expect(worker.runs).toEqual(["wait"])
    expect(worker.errors[0]).toMatchObject({ _tag: "StoreError" })
  })

  test("leaves a live worker its job when its connections are reset, with a rescuer watching", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const worker = yield* far.run(startEchoing())
    const { id } = yield* near.run(Echo.enqueue({ text: "wait" }))
    yield* worker.gate.reached
    const rival = yield* near.run(startEchoing())
    yield* Effect.andThen(proxy.cut, proxy.restore)
    yield* heartbeats(yield* openClient(database), database, rival.id, 9)

    yield* worker.gate.open
    expect(yield* near.run(Echo.result(id))).toBe("wait")
    expect(rival.runs).toEqual([])
  })

  test("gives a job to another worker while its own is cut off, and interrupts the first run", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const worker = yield* far.run(startEchoing())
    const { id } = yield* near.run(Echo.enqueue({ text: "wait" }))
    yield* worker.gate.reached
    const rival = yield* near.run(startEchoing())
    yield* proxy.cut
    yield* rival.gate.reached
    yield* proxy.restore
    yield* worker.gate.interrupted

    yield* rival.gate.open
    expect(yield* near.run(Echo.result(id))).toBe("wait")
    yield* rival.stop
    expect(yield* near.run(Echo.execute({ text: "next" }))).toBe("next")
  })

  test("refuses an enqueue while the server cannot be reached, and writes nothing", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    yield* proxy.cut
    yield* Effect.flip(far.queue.stats())
    for (const enqueue of [Echo.enqueue({ text: "lost" }), Ordered.enqueue({ key: "lost" })]) {
      expect(yield* Effect.flip(far.run(enqueue))).toMatchObject({ _tag: "StoreError", reason: "Unavailable" })
    }
    yield* proxy.restore
    yield* far.run(Echo.enqueue({ text: "kept" }))
    expect((yield* near.queue.list()).items.map((job) => job.payload)).toEqual([{ text: "kept" }])
  })

  test("fails every waiting enqueue after one stall, and not batch after batch", function* (database) {
    const { far, proxy } = yield* twoSides(database)
    yield* proxy.stall
    const batch = Echo.enqueueMany(Array.from({ length: 600 }, () => ({ text: "lost" })))
    const errors = yield* Effect.all(
      Array.from({ length: 12 }, () => Effect.flip(far.run(batch))),
      { concurrency: "unbounded" }
    )
    expect(errors.map((error) => error._tag)).toEqual(Array(12).fill("StoreError"))
    expect(errors.filter((error) => error.message.includes("Nothing was written"))).toHaveLength(11)
  })

  test("finds out that its connections have gone silent, and works and listens on new ones", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const wakeUps = yield* far.run(countWakeUps)
    const worker = yield* far.run(startEchoing())
    const { id } = yield* near.run(Echo.enqueue({ text: "wait" }))
    yield* worker.gate.reached
    yield* wakeUps.after(Effect.all([proxy.stall, proxy.restore, worker.gate.open]))

    expect(yield* near.run(Echo.result(id))).toBe("wait")
    yield* wakeUps.after(near.run(Ordered.enqueue({ key: "heard" })))
    expect(worker.runs).toEqual(["wait"])
  })

  test("tries again when a new connection times out, as it does under a blocked event loop", function* (database) {
    const proxy = yield* startProxy(database.location)
    yield* proxy.stall
    const opening = yield* Effect.forkScoped(openQueue(database, { url: proxy.url }))
    yield* until(proxy.attempts, (attempts) => attempts > 0)
    yield* proxy.restore
    expect(yield* (yield* Fiber.join(opening)).queue.count()).toBe(0)
  })

  test("backs off while it reconnects", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const clock = yield* near.run(startEchoing())
    const wakeUps = yield* far.run(countWakeUps)
    const [before, since] = [yield* proxy.attempts, performance.now()]
    yield* proxy.cut
    yield* heartbeats(yield* openClient(database), database, clock.id, 6)
    const attempts = (yield* proxy.attempts) - before
    expect(attempts).toBeGreaterThan(1)
    // The waits double from 25 ms to at least 500 ms. A slow machine only makes for fewer tries.
    expect(attempts).toBeLessThan(8 + (performance.now() - since) / 500)
    yield* wakeUps.after(proxy.restore)
  })

  test("finds the jobs of an enqueue whose reply was lost, and gives their ids", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const { lost } = yield* proxy.loseReplyTo("first")
    const enqueued = yield* far.run(Echo.enqueueMany([{ text: "first" }, { text: "second" }]))
    yield* lost
    const { items } = yield* near.queue.list({ order: "oldest" })
    expect(items.map(({ id, payload }) => [id, payload])).toEqual([
      [enqueued[0]!.id, { text: "first" }],
      [enqueued[1]!.id, { text: "second" }]
    ])
    expect((yield* near.queue.stats()).ready).toBe(2)
  })

  test("never sends an enqueue again when it cannot tell what became of it", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const unknown = { _tag: "StoreError", reason: "UnknownOutcome", message: expect.stringContaining("may exist") }
    yield* proxy.loseRequest("unsent")
    expect(yield* Effect.flip(far.run(Echo.enqueue({ text: "unsent" })))).toMatchObject(unknown)
    expect(yield* near.queue.count()).toBe(0)

    yield* proxy.loseReplyTo("unanswered")
    const enqueue = far.run(Unique.enqueue({ key: "unanswered" }))
    expect(yield* Effect.flip(enqueue)).toMatchObject(unknown)
    expect(yield* enqueue).toMatchObject({ duplicate: true })
    expect(yield* near.queue.count()).toBe(1)
  })

  test("tries a transaction again when its connection broke before the commit", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const { lost } = yield* proxy.loseRequest("halfway")
    yield* far.run(Ordered.enqueue({ key: "halfway" }))
    yield* lost
    expect(yield* near.queue.count()).toBe(1)
  })

  test("runs a job once when the reply to its claim is lost", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const { id } = yield* near.run(Echo.enqueue({ text: "claimed" }))
    const { lost } = yield* proxy.loseReplyTo("_cycle($1")
    const worker = yield* far.run(startEchoing())
    yield* lost
    expect(yield* near.run(Echo.result(id))).toBe("claimed")
    expect(worker.runs).toEqual(["claimed"])
    expect((yield* near.queue.get(id)).errors).toEqual([])
  })

  test("records a job once, and runs the next, when the reply to its outcome is lost", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const worker = yield* far.run(startEchoing({ concurrency: 1 }))
    const ids = yield* near.run(Echo.enqueueMany([{ text: "wait" }, { text: "next" }]))
    yield* worker.gate.reached
    const { lost } = yield* proxy.loseReplyTo("wait")
    yield* Effect.andThen(worker.gate.open, lost)
    expect(yield* near.run(Effect.forEach(ids, ({ id }) => Echo.result(id)))).toEqual(["wait", "next"])
    expect(worker.runs).toEqual(["wait", "next"])
    expect(yield* near.queue.stats()).toMatchObject({ completed: 2, running: 0, ready: 0 })
  })

  test("gives a result that was awaited across a cut", function* (database) {
    const { far, near, proxy } = yield* twoSides(database)
    const worker = yield* near.run(startEchoing())
    const { id } = yield* far.run(Echo.enqueue({ text: "wait" }))
    const waiting = yield* Effect.forkScoped(far.run(Echo.result(id)), { startImmediately: true })
    yield* worker.gate.reached
    yield* Effect.andThen(proxy.cut, worker.gate.open)
    yield* heartbeats(yield* openClient(database), database, worker.id, 4)
    yield* proxy.restore
    expect(yield* Fiber.join(waiting)).toBe("wait")
  })
})

onPostgres("closing the scope while the database is gone", (test) => {
  for (const [fault, client] of [
    ["cut", "private"],
    ["stall", "private"],
    ["stall", "shared"]
  ] as const) {
    test(`ends with no handle left after a ${fault}, on a ${client} client`, function* (database) {
      const proxy = yield* startProxy(database.location)
      const child = yield* startProcess(new URL("./closing.ts", import.meta.url), {
        args: [JSON.stringify({ ...database, location: proxy.url }), client]
      })
      yield* child.line("running")
      yield* proxy[fault]
      yield* child.kill("SIGUSR2")
      expect(yield* child.exit).toMatchObject({ code: 0, stdout: "running\nclosed, holding []\n" })
    })
  }
})
