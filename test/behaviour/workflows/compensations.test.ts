import { expect } from "@effect/vitest"
import { Deferred, Effect, Schema } from "effect"
import { TestClock } from "effect/testing"
import { Queue, Step } from "millrace"
import { makeGate } from "../../support/pool.ts"
import { onEachStore } from "../../support/stores.ts"
import {
  cancel,
  Declined,
  Double,
  failing,
  get,
  Go,
  makeTrail,
  reaches,
  retry,
  workflow
} from "../../support/workflows.ts"

const decline = Effect.fail(new Declined({ code: 1 }))

/** Runs the first effect once, and the second from then on. */
const atFirst = (first: Effect.Effect<unknown, unknown>, then: Effect.Effect<unknown, unknown> = Effect.void) => {
  let runs = 0
  return Effect.suspend(() => (runs++ === 0 ? first : then))
}

onEachStore("compensations", ({ test }) => {
  test("run last first once the workflow has failed for good, and not for the step that failed", function* () {
    const { step, trail, undoable } = makeTrail()
    const flow = workflow(
      function* () {
        yield* Effect.all([undoable("a"), step("plain"), undoable("b"), undoable("c", decline)])
      },
      { attempts: 2 }
    )
    const id = yield* flow.finish
    expect(trail).toEqual(["a", "plain", "b", "c", "c", "undo b", "undo a"])
    expect(yield* get(id)).toMatchObject({ state: "failed", compensation: "done", error: { name: "Declined" } })
  })

  test("do not run for a workflow that completes", function* () {
    const { trail, undoable } = makeTrail()
    const flaky = failing(1)
    const flow = workflow(function* () {
      yield* Effect.andThen(undoable("a"), flaky)
    })
    expect(yield* get(yield* flow.finish)).toMatchObject({ state: "completed", compensation: undefined })
    expect(trail).toEqual(["a"])
  })

  test("run for a parked workflow that is cancelled, which is unfinished until they have", function* () {
    const { step, trail, undoable } = makeTrail()
    const flow = workflow(function* () {
      yield* undoable("a")
      yield* Step.join(yield* Step.spawn("done", Double, 1))
      yield* undoable("b")
      yield* Step.spawn("pending", Double, 2, { delay: "1 day" })
      yield* Effect.ensuring(Step.waitFor(Go), step("finalizer"))
      yield* step("ship")
    })
    const id = yield* flow.start
    yield* cancel(id)
    expect(yield* get(id)).toMatchObject({ state: "ready", compensation: "pending" })
    for (const operation of ["cancel", "remove", "retry"] as const)
      expect((yield* Effect.flip(Queue.use((queue) => queue[operation](id))))._tag).toBe("InvalidJobState")
    yield* Effect.andThen(flow.job.signal(id, Go, 1), flow.drain)
    expect((yield* Effect.flip(flow.job.result(id)))._tag).toBe("JobCancelled")
    expect([trail, flow.doubled]).toEqual([["a", "b", "undo b", "undo a"], [1]])
  })

  test("are retried under one key of their own, and those that are done are not repeated", function* () {
    const { step, trail, undoable } = makeTrail()
    const keys: Array<string> = []
    const keep = Effect.map(Step.idempotencyKey, (key) => keys.push(key))
    const flaky = failing(2)
    const flow = workflow(
      function* () {
        yield* Effect.ensuring(
          Effect.all([
            Step.run("a", keep, { compensate: () => Effect.andThen(keep, flaky) }),
            undoable("b"),
            Step.waitFor(Go)
          ]),
          step("finalizer")
        )
      },
      { attempts: 1, retryable: () => false }
    )
    const id = yield* flow.start
    yield* Effect.andThen(cancel(id), flow.advance(0))
    expect(yield* get(id)).toMatchObject({ state: "scheduled", compensation: "pending" })
    yield* flow.drain
    expect(yield* get(id)).toMatchObject({ state: "cancelled", compensation: "done" })
    expect(trail).toEqual(["b", "undo b"])
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 1, 1])
  })

  test("that run out of attempts fail the job, and any retry goes on with them", function* () {
    const { trail, undoable } = makeTrail()
    const broken = failing(10)
    const flow = workflow(
      function* () {
        yield* Effect.all([
          undoable("a"),
          Step.run("b", Effect.void, { compensate: () => broken }),
          undoable("c"),
          decline
        ])
      },
      { attempts: 1 }
    )
    const id = yield* flow.finish
    expect(yield* Effect.flip(flow.job.result(id))).toMatchObject({ _tag: "JobFailed", reason: "CompensationFailed" })
    expect(trail).toEqual(["a", "c", "undo c"])
    yield* Effect.andThen(retry(id, { fresh: true }), flow.drain)
    expect(yield* get(id)).toMatchObject({ state: "failed", compensation: "done" })
    expect(trail).toEqual(["a", "c", "undo c", "undo a"])
  })

  test("that run out of attempts put the job in a group of failures apart, whose retry repeats no other job", function* () {
    const [queue, stuck] = [yield* Queue, new Set<string>()]
    const flow = workflow(
      function* ({ id }) {
        const refund = Effect.suspend(() => (stuck.has(id) ? Effect.die(new Error("refund down")) : Effect.void))
        yield* Step.run("charge", Effect.void, { compensate: () => refund })
        yield* Effect.andThen(Step.sleep("review", "1 day"), decline)
      },
      { attempts: 1 }
    )
    const [refunded, failed, cancelled] = [yield* flow.start, yield* flow.start, yield* flow.start]
    stuck.add(failed).add(cancelled)
    yield* Effect.andThen(cancel(cancelled), flow.drain)
    expect(yield* queue.failures()).toMatchObject([
      { count: 2, error: "CompensationFailed", cause: { name: "CompensationFailed" }, lastMessage: "refund down" },
      { count: 1, error: "Declined", lastJobId: refunded }
    ])
    stuck.clear()
    expect(yield* queue.retry({ error: "CompensationFailed" })).toBe(2)
    yield* flow.drain
    expect(yield* get(cancelled)).toMatchObject({ state: "cancelled", compensation: "done" })
    expect(yield* queue.failures()).toMatchObject([{ count: 2, error: "Declined" }])
  })

  test("make a retry start afresh with new keys, so that nothing ships on a refunded charge", function* () {
    const { note, trail } = makeTrail()
    const flaky = failing(1)
    const flow = workflow(
      function* () {
        const charge = yield* Step.run("charge", Schema.String, Step.idempotencyKey, { compensate: note })
        yield* Step.run("ship", flaky)
        return charge
      },
      { attempts: 1 }
    )
    const id = yield* flow.finish
    yield* Effect.andThen(retry(id), flow.drain)
    expect(trail).toHaveLength(1)
    expect(yield* get(id)).toMatchObject({ state: "completed", compensation: undefined })
    expect((yield* get(id)).result).not.toBe(trail[0])
  })

  test("leave a retry to resume when the only step that has one failed", function* () {
    const { step, trail, undoable } = makeTrail()
    const flaky = failing(1)
    const flow = workflow(
      function* () {
        yield* Effect.andThen(step("email"), undoable("charge", flaky))
      },
      { attempts: 1 }
    )
    const id = yield* flow.finish
    expect(yield* get(id)).toMatchObject({ state: "failed", compensation: undefined })
    yield* Effect.andThen(retry(id), flow.drain)
    expect(trail).toEqual(["email", "charge", "charge"])
  })

  test("are found behind a caught error that the workflow then fails with", function* () {
    const { trail, undoable } = makeTrail()
    const flaky = failing(1)
    const flow = workflow(
      function* () {
        yield* Effect.tapError(Step.run("charge", flaky), () => undoable("freeze"))
        yield* decline
      },
      { attempts: 2 }
    )
    expect((yield* get(yield* flow.finish)).compensation).toBe("done")
    expect(trail).toEqual(["freeze", "undo freeze"])
  })

  test("wait for a rollback when a deploy has dropped their step", function* () {
    const { trail, undoable } = makeTrail()
    const version = (names: ReadonlyArray<string>) =>
      workflow(function* () {
        yield* Effect.forEach(names, (name) => undoable(name))
        if (names.length > 1) yield* Step.waitFor(Go)
      })
    const id = yield* version(["a", "b"]).start
    yield* Effect.andThen(cancel(id), version(["a"]).advance(0))
    expect((yield* get(id)).errors[0]?.message).toContain('no longer reaches the step "b"')
    yield* version(["a", "b"]).drain
    expect(trail).toEqual(["a", "b", "undo b", "undo a"])
  })
})

onEachStore("a step that is cut off between its effect and its record", ({ test }) => {
  test("by a cancel runs again under the same key, and is undone", function* () {
    const gate = makeGate()
    const { note, step, trail, undoable } = makeTrail()
    const hang = atFirst(gate.pass)
    const flow = workflow(function* () {
      const charge = Step.idempotencyKey.pipe(Effect.flatMap(note), Effect.tap(hang))
      yield* undoable("reserve")
      yield* Step.run("charge", Schema.String, charge, { compensate: (key) => note(`refund ${key}`) })
      yield* step("ship")
    })
    const id = yield* flow.enqueue
    yield* flow.startPool()
    yield* Effect.all([gate.reached, cancel(id), gate.interrupted, reaches(id, "cancelled")])
    expect(trail).toEqual(["reserve", trail[1], trail[1], `refund ${trail[1]}`, "undo reserve"])
  })

  test("by the last attempt's timeout is undone", function* () {
    const gate = makeGate()
    const { trail, undoable } = makeTrail()
    const hang = atFirst(gate.pass)
    const flow = workflow(
      function* () {
        yield* undoable("charge", hang)
      },
      { attempts: 1, timeout: "1 minute" }
    )
    const id = yield* flow.enqueue
    yield* flow.startPool()
    yield* Effect.andThen(gate.reached, TestClock.adjust("1 minute"))
    expect(yield* reaches(id, "failed")).toMatchObject({ compensation: "done", error: { reason: "Timeout" } })
    expect(trail).toEqual(["charge", "charge", "undo charge"])
  })

  const besideFailure = (again: Effect.Effect<unknown, unknown>, attempts: number) => {
    const { step, trail, undoable } = makeTrail()
    const begun = Deferred.makeUnsafe<void>()
    const hang = atFirst(Effect.andThen(Deferred.succeed(begun, undefined), Effect.never), again)
    const flaky = failing(1)
    const flow = workflow(
      function* () {
        yield* step("email")
        const other = Step.run("other", Effect.andThen(Deferred.await(begun), flaky))
        yield* Effect.all([other, undoable("charge", hang)], { concurrency: 2 })
      },
      { attempts, retryable: () => false }
    )
    return { flow, trail }
  }

  test("by a sibling's failure is undone, with the attempts that the job has left", function* () {
    const { flow, trail } = besideFailure(failing(1), 3)
    expect(yield* get(yield* flow.finish)).toMatchObject({ state: "failed", compensation: "done" })
    expect(trail).toEqual(["email", "charge", "charge", "charge", "undo charge"])
  })

  test("and then fails has nothing to undo, so a retry resumes", function* () {
    const { flow, trail } = besideFailure(failing(1), 1)
    const id = yield* flow.finish
    expect(yield* get(id)).toMatchObject({ state: "failed", compensation: undefined })
    yield* Effect.andThen(retry(id), flow.drain)
    expect([(yield* get(id)).state, trail]).toEqual(["completed", ["email", "charge", "charge", "charge"]])
  })
})
