import { expect } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Job, Limit, Step } from "millrace"
import { TestQueue } from "millrace/testing"
import { range } from "../../support/seeded.ts"
import { onEachStore } from "../../support/stores.ts"

const Provider = Limit.make("provider", { rate: { limit: 2, per: "1 second" } })
const limits = [Provider.use()]
const byTenant = { payload: Schema.String, group: { key: (tenant: string) => tenant } }
const times = (count: number, tenant: string) => range(count).map(() => tenant)

onEachStore("group keys in the line of a shared limit", ({ test }) => {
  for (const where of ["job", "step"] as const) {
    const setUp = () => {
      const Pay = Job.make("pay", { ...byTenant, ...(where === "job" && { limits }) })
      const Plain = Job.make("plain", { limits })
      const ran: Array<string> = []
      const note = (who: string) => Effect.sync(() => void ran.push(who))
      const handlers = Layer.merge(
        Pay.toLayer((tenant) => Step.run("pay", note(tenant), where === "step" ? { limits } : {})),
        Plain.toLayer(() => note("plain"))
      )
      const advance = (seconds: number) =>
        Effect.provide(TestQueue.advance(seconds * 1000, { jobs: [Pay, Plain] }), handlers)
      return { advance, Pay, Plain, ran }
    }

    test(`take turns, with the limit on the ${where}`, function* () {
      const { advance, Pay, ran } = setUp()
      yield* Pay.enqueueMany(times(80, "big"))
      yield* advance(1)
      yield* Pay.enqueueMany([...times(3, "small"), "tiny"])
      yield* advance(4)
      expect(ran.slice(0, 4)).toEqual(times(4, "big"))
      const seconds = range(4).map((second) => ran.slice(4 + 2 * second, 6 + 2 * second).sort())
      expect(seconds.map(String)).toEqual(["big,big", "small,tiny", "big,small", "big,small"])
    })

    test(`starve nobody when new ones keep coming, with the limit on the ${where}`, function* () {
      const { advance, Pay, Plain, ran } = setUp()
      yield* Pay.enqueueMany(times(6, "big"))
      yield* advance(0.5)
      yield* Plain.enqueue()
      for (const second of range(8)) {
        yield* advance(0.5)
        yield* Pay.enqueueMany([`a${second}`, `b${second}`])
        yield* advance(0.5)
      }
      expect(ran.filter((who) => who === "big")).toHaveLength(6)
      expect(ran).toContain("plain")
    })
  }
})
