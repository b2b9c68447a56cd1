/** What a worker asks of the store in one cycle, and what it gets back. */
import type { ClaimedJob, JobRow, StoredLimit } from "./rows.ts"
import type { Outcome } from "./transitions.ts"

/** One job type that a worker has free slots for. */
export interface Demand {
  /** The job's name, followed by its former names. */
  readonly names: ReadonlyArray<string>
  readonly queue: string
  readonly version: number
  /** For each of `names`, the highest version that the worker has an older handler for, or 0. */
  readonly above: ReadonlyArray<number>
  readonly scope: number
  readonly limit: StoredLimit | undefined
  readonly grouped: boolean
  /** Whether its definition takes from shared limits. */
  readonly sharesLimits?: boolean
  /** The ids of the worker's encryption keys. */
  readonly keys?: ReadonlyArray<string> | undefined
  /** An index into `CycleRequest.pools`. */
  readonly pool: number
  readonly room: number
  readonly batch?: BatchRoom
}

/** A batch handler's room: `spare` jobs fit in the batch that it is gathering, and `size` in each of its free `slots`. */
export interface BatchRoom {
  readonly size: number
  readonly spare: number
  readonly slots: number
  /** How long a job may wait for its batch once it is claimed, in milliseconds. */
  readonly wait: number
}

export interface Ended {
  readonly job: JobRow
  readonly outcome: Outcome
}

export interface CycleRequest {
  /** Who claims: a registered worker, or a pull consumer whose claims last `ttl` milliseconds. */
  readonly claimant: { readonly worker: string } | { readonly ttl: number }
  readonly ended: ReadonlyArray<Ended>
  readonly demands: ReadonlyArray<Demand>
  /** The number of free slots in each pool. */
  readonly pools: ReadonlyArray<number>
  readonly room: number
  readonly roomForSuspect: boolean
  /** Whether the last cycle allowed the fast path. False forces a full cycle. */
  readonly fastPath: boolean
  /** Has the store check that the fast path misses nothing, such as jobs of a former name or an older version. */
  readonly audit?: boolean
}

export interface CycleResult {
  readonly now: number
  /** The claimed jobs, in the order in which to start them. */
  readonly claimed: ReadonlyArray<ClaimedJob>
  /** The ended jobs whose outcome was recorded, because their claim was still valid. */
  readonly recorded: ReadonlySet<number>
  /**
   * Ended jobs whose outcomes could not be recorded yet, as when another transaction has locked their rows. The worker
   * must send them again.
   */
  readonly postponed?: ReadonlyArray<Ended>
  /** The claimed jobs whose start counts against a rate limit. Handing such a job back does not refund its start. */
  readonly rated?: ReadonlySet<number>
  /** The time at which to cycle again even if nothing else happens, such as when a scheduled job falls due. */
  readonly nextAt: number
  /** Whether a limit held jobs back, in which case the end of any job is a reason to cycle again. */
  readonly limited: boolean
  /** Whether only plain jobs were ready, which lets the store take the fast path in the next cycle. */
  readonly fastPath: boolean
}
