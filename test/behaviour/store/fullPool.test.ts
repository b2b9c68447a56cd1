/** A cycle looks only at the job types that have room, so it proves nothing about the others. */
import { expect, vi } from "@effect/vitest"
import { Effect, Layer, Queue as Channel } from "effect"
import { Job } from "millrace"
import { Store } from "#core/internal/store/Store"
import { startPool } from "../../support/pool.ts"
import { range } from "../../support/seeded.ts"
import { onEachStore, until } from "../../support/stores.ts"

const Former = Job.make("former")
const Renamed = Job.make("renamed", { formerNames: ["former"] })
const Other = Job.make("other")

onEachStore("an urgent job of a former name", ({ test }) => {
  for (const [what, concurrency] of Object.entries({ "the pool": 1, "its handler": 2 })) {
    test(`takes the next slot, although ${what} was full at the audit`, function* () {
      const [started, ends] = [yield* Channel.unbounded<string>(), yield* Channel.unbounded<void>()]
      const handler = (_: void, { name }: { name: string }) =>
        Effect.andThen(Channel.offer(started, name), Channel.take(ends))
      const cycles = vi.spyOn((yield* Store).claiming, "cycle").mock
      yield* Renamed.enqueueMany(range(5).map(() => undefined))
      yield* startPool(
        { jobs: [Renamed, Other], concurrency },
        Layer.merge(
          Renamed.toLayer(handler, { concurrency: 1 }),
          Other.toLayer(() => Effect.void)
        )
      )
      expect(yield* Channel.take(started)).toBe("renamed")

      yield* Former.enqueue(undefined, { priority: 1 })
      const before = cycles.calls.length
      yield* until(Effect.void, () => cycles.calls.slice(before).some(([{ audit }]) => audit))
      yield* Channel.offer(ends, undefined)
      expect(yield* Channel.take(started)).toBe("former")
    })
  }
})
