/** A worker's slots: which claimed jobs may start, and how many more to claim. */
import type { Definition } from "../client/definition.ts"
import type { PoolLoad } from "../client/Runtime.ts"
import { covers } from "../model/claims.ts"
import type { Demand } from "../model/cycle.ts"
import type { JobRow } from "../model/rows.ts"
import type { HandlerEntry } from "../model/versions.ts"
import type { BoundRunner } from "./bindRunners.ts"
import type { PoolSettings } from "./options.ts"
import type { Batching, Runner } from "./Runner.ts"

/** Jobs are claimed ahead only as far as they will start within this many milliseconds of the claim's arrival. */
const claimAheadWindow = 10
/** This bounds one cycle's claim, and with it the time for which the event loop is held. */
const maxClaim = 500
const smoothing = 0.1

export const demandOf = (
  { group, limit, limits, names, queue, scope, version }: Definition,
  pool: number,
  room: number,
  above: ReadonlyArray<number> = []
): Demand => ({
  names,
  queue,
  version,
  above,
  scope,
  limit,
  grouped: group !== undefined,
  sharesLimits: limits.length > 0,
  pool,
  room
})

interface SlotCount {
  readonly size: number
  running: number
  /** Claimed and not yet started. A batch counts as one. */
  waiting: number
}

/** One job type's share of a pool, and how fast it has been. */
export interface JobTypeSlots extends SlotCount {
  readonly runner: BoundRunner
  /** The jobs that go to it. */
  readonly takes: Pick<Demand, "above" | "names" | "version">
  readonly pool: SlotCount
  /** Runs that ended since the last claim, and between that and the one before. */
  ended: number
  endedBefore: number
  /** Moving averages, in milliseconds, of a whole run and of the part that held the event loop at its start. */
  runTime: number | undefined
  busyTime: number
  /** Whether its last claim counted against a rate limit. Such jobs are not claimed ahead, since handing one back would waste that start. */
  rated: boolean
}

const average = (old: number, sample: number): number => old + (sample - old) * smoothing

const emptySlots = (size: number): SlotCount => ({ size, running: 0, waiting: 0 })

const freeSlots = ({ running, size, waiting }: SlotCount): number => size - running - waiting

/** Whether its jobs may be claimed ahead. One whose runs have stopped ending is stuck, however quick they used to be. */
const isQuick = ({ ended, endedBefore, rated, runner, running, runTime = Infinity }: JobTypeSlots): boolean =>
  runTime <= claimAheadWindow && !rated && !runner.batching && (running === 0 || ended + endedBefore > 0)

/** How many milliseconds a quick job holds up the next, when they have this many slots. */
const costOf = ({ busyTime, runTime }: JobTypeSlots, slots: number): number => Math.max(runTime! / slots, busyTime)

interface PoolRoom {
  /** The slots that are free, or will be once the quick jobs that wait have passed through. */
  readonly free: number
  /** How many quick jobs may wait. It grows only while runs keep ending, so a worker whose slots are stuck claims nothing ahead. */
  readonly ahead: number
  readonly room: number
}

const roomIn = (pool: SlotCount, quick: ReadonlyArray<JobTypeSlots>, window: number): PoolRoom => {
  let [ended, endedBefore, time, waiting] = [0, 0, 0, 0]
  for (const slots of quick) {
    ended += slots.ended
    endedBefore += slots.endedBefore
    time += (slots.ended + slots.endedBefore) * costOf(slots, pool.size)
    waiting += slots.waiting
  }
  const inWindow = time === 0 ? Infinity : Math.floor((window * (ended + endedBefore)) / time)
  const ahead = Math.min(2 * Math.max(ended, endedBefore), inWindow)
  return { free: freeSlots(pool) + waiting, ahead, room: Math.max(0, freeSlots(pool) + ahead) }
}

/** A slow job is asked for while quick ones wait, or a backlog of those would keep it from ever being claimed. */
const roomFor = (slots: JobTypeSlots, { ahead, free, room }: PoolRoom, window: number): number => {
  const own = isQuick(slots) ? Math.floor(window / costOf(slots, Math.min(slots.size, slots.pool.size))) : 0
  return Math.min(maxClaim, room, Math.min(freeSlots(slots), free) + Math.min(ahead, own))
}

/** Asks for whole batches, so that the bound on a claim does not start one that more jobs were ready to fill. */
const batchDemand = (
  slots: JobTypeSlots,
  { size, wait }: Batching,
  spare: number,
  pool: PoolRoom
): Required<Pick<Demand, "batch" | "room">> => {
  const withinClaim = Math.floor((Math.max(maxClaim, size) - spare) / size)
  const free = Math.max(0, Math.min(freeSlots(slots), pool.free, pool.room, withinClaim))
  return { room: spare + free * size, batch: { size, spare, slots: free, wait } }
}

export class Capacity {
  readonly #pools: readonly [fibers: SlotCount, threads: SlotCount, processes: SlotCount]
  readonly #jobTypes: ReadonlyArray<JobTypeSlots>
  readonly #byName: ReadonlyMap<string, ReadonlyArray<JobTypeSlots>>

  constructor(runners: ReadonlyArray<BoundRunner>, { concurrency, processes, threads }: PoolSettings) {
    const ifUsed = (kind: Runner["capacity"], size: number): SlotCount =>
      emptySlots(runners.some(({ capacity }) => capacity === kind) ? size : 0)
    const pools = {
      fibers: ifUsed("fibers", concurrency),
      threads: ifUsed("threads", threads.max),
      processes: ifUsed("processes", processes.max)
    }
    this.#pools = [pools.fibers, pools.threads, pools.processes]
    const byName = Map.groupBy(
      runners.flatMap(({ definition: { names, version } }) => names.map((name) => ({ name, version }))),
      ({ name }) => name
    )
    const takenBy = ({ names, version }: Definition): JobTypeSlots["takes"] => ({
      names,
      version,
      above: names.map((name) =>
        Math.max(...byName.get(name)!.map((other) => (other.version < version ? other.version : 0)))
      )
    })
    this.#jobTypes = runners.map((runner) => ({
      runner,
      takes: takenBy(runner.definition),
      pool: pools[runner.capacity],
      size: runner.concurrency,
      running: 0,
      waiting: 0,
      ended: 0,
      endedBefore: 0,
      runTime: undefined,
      busyTime: 0,
      rated: false
    }))
    const named = new Map<string, Array<JobTypeSlots>>([...byName.keys()].map((name) => [name, []]))
    for (const slots of this.#jobTypes) for (const name of slots.takes.names) named.get(name)!.push(slots)
    this.#byName = named
  }

  get load(): PoolLoad {
    const [fibers, threads, processes] = this.#pools
    return {
      slots: { busy: fibers.running, total: fibers.size },
      threads: { busy: threads.running, total: threads.size },
      processes: { busy: processes.running, total: processes.size }
    }
  }

  /** Describes each handler, so that any process can tell whether this worker has room for a job. */
  get handlers(): ReadonlyArray<HandlerEntry> {
    return this.#jobTypes.flatMap(({ pool, runner: { batching, definition }, size }) => {
      const demand = demandOf(definition, this.#pools.indexOf(pool), Math.min(size, pool.size))
      const isUsual = demand.pool === 0 && size >= pool.size && demand.limit === undefined
      const traits = { ...(!isUsual && { demand }), ...(batching && { batchSize: batching.size }) }
      return definition.names.map((name) => [name, definition.version, traits] as const)
    })
  }

  get hasFreeSlot(): boolean {
    return this.#pools.some((pool) => pool.running < pool.size && pool.waiting > 0)
  }

  /** Whether more jobs wait than there are slots for, as only claiming ahead brings about. */
  get isAhead(): boolean {
    return this.#pools.some((pool) => freeSlots(pool) < 0)
  }

  /**
   * What to ask the store for now. `spare` gives the room in the batch that a job type is gathering, and `lead` the
   * milliseconds for which jobs will go on starting before the answer is here.
   */
  request(
    spare: (slots: JobTypeSlots) => number,
    lead = 0
  ): {
    readonly demands: ReadonlyArray<Demand>
    readonly pools: ReadonlyArray<number>
    readonly room: number
  } {
    const window = claimAheadWindow + lead
    const quick = Map.groupBy(this.#jobTypes.filter(isQuick), ({ pool }) => pool)
    const rooms = this.#pools.map((pool) => roomIn(pool, quick.get(pool) ?? [], window))
    const demands = this.#jobTypes.flatMap((slots) => {
      const pool = this.#pools.indexOf(slots.pool)
      const { batching, definition } = slots.runner
      const batched = batching && batchDemand(slots, batching, spare(slots), rooms[pool]!)
      const room = batched?.room ?? roomFor(slots, rooms[pool]!, window)
      slots.endedBefore = slots.ended
      slots.ended = 0
      if (room <= 0) return []
      const demand = demandOf(definition, pool, room, slots.takes.above)
      return [batched ? { ...demand, ...batched } : demand]
    })
    const pools = rooms.map(({ room }) => room)
    return { demands, pools, room: demands.reduce((most, { room }) => Math.max(most, room), maxClaim) }
  }

  slotsOf(job: JobRow): JobTypeSlots {
    const versions = this.#byName.get(job.name)!
    return versions.length === 1 ? versions[0]! : versions.find(({ takes }) => covers(takes, job))!
  }

  /** Counts a claimed job, or a new batch, as waiting. */
  claimed(slots: JobTypeSlots, rated = false): void {
    slots.rated = rated
    slots.waiting++
    slots.pool.waiting++
  }

  dropped(slots: JobTypeSlots): void {
    slots.waiting--
    slots.pool.waiting--
  }

  /** Moves a waiting job into a slot, if there is one for it. */
  tryStart(slots: JobTypeSlots): boolean {
    if (slots.running >= slots.size || slots.pool.running >= slots.pool.size) return false
    this.dropped(slots)
    slots.running++
    slots.pool.running++
    return true
  }

  heldLoop(slots: JobTypeSlots, millis: number): void {
    slots.busyTime = average(slots.busyTime, millis)
  }

  vacated(slots: JobTypeSlots): void {
    slots.running--
    slots.pool.running--
  }

  ended(slots: JobTypeSlots, millis: number): void {
    this.vacated(slots)
    slots.ended++
    slots.runTime = average(slots.runTime ?? millis, millis)
  }
}
