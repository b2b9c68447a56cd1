/** How much a worker asks for decides how many jobs each round trip brings. */
import { expect, it } from "@effect/vitest"
import { Job } from "millrace"
import { definitionOf } from "#core/internal/client/definition"
import type { JobRow } from "#core/internal/model/rows"
import type { BoundRunner } from "#core/internal/worker/bindRunners"
import { Capacity } from "#core/internal/worker/capacity"
import type { PoolSettings } from "#core/internal/worker/options"
import { range } from "../../support/seeded.ts"

const poolOf = (names: number) => {
  const runners = range(names).map(
    (n) => ({ definition: definitionOf(Job.make(`n${n}`)), concurrency: Infinity, capacity: "fibers" }) as BoundRunner
  )
  const capacity = new Capacity(runners, {
    concurrency: 100,
    threads: { max: 1 },
    processes: { max: 1 }
  } as PoolSettings)
  const claim = (n: number) => {
    const slots = capacity.slotsOf({ name: `n${n}` } as JobRow)
    capacity.claimed(slots)
    return slots
  }
  const run = (n: number, millis: number) => {
    const slots = claim(n)
    capacity.tryStart(slots)
    capacity.ended(slots, millis)
  }
  const ask = (lead?: number) => {
    const { demands, pools } = capacity.request(() => 0, lead)
    return { inAll: pools[0], byName: Object.fromEntries(demands.map(({ names, room }) => [names[0], room])) }
  }
  return { ask, capacity, claim, run }
}

it.each([1, 30])("asks for twice as many quick jobs as have ended, over %i names", (names) => {
  const { ask, run } = poolOf(names)
  for (const n of range(150)) run(n % names, 0.01)
  expect(ask()).toMatchObject({ inAll: 400, byName: { n0: 400 } })
})

it("asks for a slow job while a backlog of quick ones waits, and only for the slots that there are", () => {
  const { ask, claim, run } = poolOf(2)
  run(1, 1000)
  for (const _ of range(500)) run(0, 0.01)
  for (const _ of range(500)) claim(0)
  expect(ask().byName).toEqual({ n0: 500, n1: 100 })
})

it("asks for no more than will start within 10 ms", () => {
  const { ask, run } = poolOf(30)
  for (const n of range(600)) run(n % 30, 5)
  expect(ask().inAll).toBe(100 + 200)
})

it("asks for as many more as will start while the claim is on its way", () => {
  const { ask, run } = poolOf(30)
  for (const n of range(600)) run(n % 30, 5)
  expect(ask(20).inAll).toBe(100 + 600)
})

it("asks for nothing ahead once its runs have stopped ending", () => {
  const { ask, capacity, claim, run } = poolOf(2)
  for (const n of range(200)) run(n % 2, 0.01)
  for (const _ of range(100)) capacity.tryStart(claim(0))
  expect([ask().inAll, ask().inAll, ask()]).toEqual([400, 400, { inAll: 0, byName: {} }])
})
