/** Describes the rows of jobs, and of what runs and limits them. Times are epoch milliseconds, and users' values are JSON text. */
import type { FinalState, JobState } from "../../Model.ts"

export type Flag = 0 | 1

/** A job without its large values. */
export interface JobRow {
  readonly seq: number
  /**
   * A random value that never changes. It is the job's idempotency key, and its end is part of the id, which tells
   * apart two jobs with a reused `seq`.
   */
  readonly token: string
  readonly name: string
  readonly queue: string
  readonly version: number
  /** See `laneOf`. */
  readonly lane: number
  readonly state: JobState
  readonly priority: number
  readonly runAt: number
  /**
   * The job's position among ready jobs of one priority: its due time in microseconds or, in a group, its key's turn.
   */
  readonly turn: number | null
  /**
   * When the job next changes state by itself: the due time if it is scheduled, a deadline if it is waiting, or the end
   * of the lease if it was pulled.
   */
  readonly wakeAt: number | null
  /** The number of attempts that have failed. */
  readonly attempts: number
  readonly maxAttempts: number
  readonly timeout: number | null
  readonly crashes: number
  /**
   * The fencing token. It rises when a run starts and when it ends, so only the current run can write with the current
   * value.
   */
  readonly claim: number
  readonly worker: string | null
  readonly enqueuedAt: number
  readonly startedAt: number | null
  readonly finishedAt: number | null
  /**
   * When retention removes the job. It is null while the job is unfinished, or while a parent or an order key needs it.
   */
  readonly expiresAt: number | null
  readonly correlationId: string | null
  /** The namespace of the keys below: a hash of the job's original name, so that keys survive a rename. */
  readonly scope: number
  readonly uniqueKey: string | null
  readonly groupKey: string | null
  readonly orderKey: string | null
  /** 0 while the job holds its order key, 1 while it waits for it. */
  readonly waitsForOrderKey: Flag | null
  readonly address: string | null
  readonly parent: number | null
  readonly hasChildren: Flag
  /** How often the workflow was started afresh. */
  readonly generation: number
  /**
   * The progress of compensation. It is `armed` once a step with a compensation is recorded. While compensations run,
   * it is the state that the job will end in, and afterwards it is `done`.
   */
  readonly undo: "armed" | "failed" | "cancelled" | "done" | null
  /** `Rules` as JSON. Null when all are the defaults. */
  readonly rules: string | null
}

/** The large values of a job. */
export interface JobBody {
  readonly payload: string
  /** An `Envelope` as JSON. */
  readonly envelope: string | null
  readonly result: string | null
  /** A `StoredFailure` as JSON. */
  readonly failure: string | null
  readonly progress: string | null
}

export interface StoredJob extends JobRow, JobBody {
  /** The `unique` key of the enqueue that made the job. It is stored only so that the job can be found by it. */
  readonly enqueueKey: string | null
}

/** A job that the caller is to run. */
export type ClaimedJob = JobRow & Pick<JobBody, "payload" | "envelope">

/** The two parts of a job's id. */
export interface JobRef {
  readonly seq: number
  /** The end of the token. */
  readonly check: string
}

/** Identifies one run of a job. */
export type Claim = Pick<JobRow, "seq" | "claim">

/** What travels from the enqueuer to the handler, beside the payload. */
export interface Envelope {
  readonly context?: Readonly<Record<string, unknown>>
  readonly trace?: {
    readonly traceId: string
    readonly spanId: string
    readonly sampled: boolean
    /** The value of W3C's `tracestate` header. */
    readonly state?: string
  }
  readonly scheduledAt?: number
  readonly schedule?: string
}

export interface StoredLimit {
  readonly concurrency?: number
  readonly rate?: { readonly limit: number; readonly per: number }
}

/** A limit that several job names share, as the code declares it. */
export interface DeclaredLimit {
  readonly name: string
  readonly limit: StoredLimit
}

/** What one job or step takes from a shared limit. The key is empty where it has none. */
export interface StoredUse extends DeclaredLimit {
  readonly key: string
  readonly cost: number
}

export interface LimitRow {
  /** See `limitScope`. */
  readonly scope: number
  readonly name: string
  /** These two are a `StoredLimit` as JSON: what the code says, and the parts that an operator has changed. */
  readonly declared: string
  readonly override: string | null
}

/** A job's or a step's part in one budget of a shared limit. */
export interface UseRow extends Pick<JobRow, "claim" | "lane" | "priority" | "runAt"> {
  readonly job: number
  /** Empty for the job itself. */
  readonly step: string
  readonly scope: number
  readonly key: string
  /** Room is reserved for one that was `called` from the line, and is `kept` for it while it waits in another line. */
  readonly state: "waiting" | "called" | "kept" | "running"
  readonly cost: number
  /** When a call may be taken back. */
  readonly lapsesAt: number | null
  /** For a grouped job that waits: a hash of its group key and this line, and its turn among the keys there. */
  readonly tenant: number | null
  readonly turn: number | null
}

export interface KeepRule {
  readonly age: number
  readonly count?: number
}

export type KeepRules = { readonly [State in FinalState]?: KeepRule }

/** Options that are copied onto a job, so that a process without its definition can still apply them. */
export interface Rules {
  readonly keep?: KeepRules
  readonly group?: StoredLimit
  /** What each run takes from shared limits, in the order of taking. */
  readonly limits?: ReadonlyArray<StoredUse>
  /** One of the job's steps has asked a shared limit. */
  readonly stepLimits?: true
  /** The id of an encryption key. The job is in a lane that only workers with that key claim from. */
  readonly key?: string
  readonly tags?: ReadonlyArray<string>
  /** The payload came from a caller without the definition, so a worker has yet to add the tags that it gives. */
  readonly awaitsTags?: true
  /** The job has emitted output, which must be deleted with it. */
  readonly emitted?: true
  /** The time at which the job expires. It is dropped when the job's first run ends, so retries and wake-ups ignore it. */
  readonly startBy?: number
  /** The job was given a date to run at, and not a delay, so a correction of the clock leaves it alone. */
  readonly dated?: true
  /** The job keeps its order key when it fails for good. */
  readonly holdOnFailure?: true
  /** The job's unique key is held for a time window, and not for as long as the job is unfinished. */
  readonly windowed?: true
  /** The job is not cancelled when its parent is. */
  readonly detached?: true
  /** The job is detached, but its parent has joined it and so needs its outcome. */
  readonly joined?: true
  /** The running workflow is cancelled as soon as it parks, so that no step of it is cut off. */
  readonly cancelWhenParked?: true
  /** An `execute` call will read its outcome. */
  readonly awaited?: true
  /** The workflow began on this version. While that is the job's version, the job is in a lane that no newer handler takes. */
  readonly pinned?: number
  /** How often each step's result was dropped by a retry from an earlier step. Its idempotency key changes each time. */
  readonly reruns?: Readonly<Record<string, number>>
  /** This many failed attempts came before the workflow's latest progress, and `maxAttempts` was raised by as many. */
  readonly forgiven?: number
  /** The children up to this `seq` were spawned before `continueWith`, so the job can no longer join them. */
  readonly formerChildren?: number
  /** How often an operator has edited the job. */
  readonly edits?: number
  /** The first step that was undone. Earlier ones were made final by `Step.commit`, so a plain retry must not start afresh. */
  readonly retryFrom?: string
  /** The id of the completed job that this one runs again. */
  readonly rerunOf?: string
  /** A schedule's history refers to it. */
  readonly scheduled?: true
  /** A key folded someone else's enqueue or spawn into the job, so it no longer works for its parent alone. */
  readonly shared?: true
  /** This replaces the token as the idempotency key once the payload is edited after a run. */
  readonly idempotencyKey?: string
}

/** A key that a new job must be the only one to hold. */
export interface Reservation {
  readonly kind: "idempotency" | "unique" | "address"
  readonly key: string
  /** How long the key is held, whatever becomes of the job. Null holds it for as long as the job is unfinished. */
  readonly for: number | null
  readonly onConflict: "ignore" | "replace" | "fail"
  /** With `replace`: the job runs no later than this long after the first enqueue. */
  readonly maxWait?: number
}

/** A job to enqueue. */
export interface Draft extends Pick<
  ClaimedJob,
  | "name"
  | "queue"
  | "version"
  | "priority"
  | "maxAttempts"
  | "timeout"
  | "correlationId"
  | "scope"
  | "uniqueKey"
  | "groupKey"
  | "orderKey"
  | "address"
  | "rules"
  | "payload"
  | "envelope"
> {
  /** The idempotency key that a job migrated from another system already had. */
  readonly token?: string
  /** See `StoredJob`. */
  readonly enqueueKey?: string
  readonly delay: number
  readonly at: number | null
  /** When the job expires unless it has started: at a time, or some time after it is due. */
  readonly expiry?: { readonly at: number } | { readonly delay: number }
  readonly hold: boolean
  readonly reservations: ReadonlyArray<Reservation>
}

export interface AttemptRow {
  readonly attempt: number
  readonly startedAt: number
  readonly finishedAt: number
  readonly failure: string
}

export interface LogRow {
  readonly at: number
  readonly attempt: number
  readonly level: string
  readonly message: string
}

export interface WorkerRow {
  readonly id: string
  readonly host: string
  readonly pid: number
  readonly version: string | null
  /** A JSON array of the job names that it claims. */
  readonly names: string
  /** A JSON array with a `HandlerEntry` for each name of each handler. A worker of millrace 1.0 has none. */
  readonly handlers: string | null
  readonly slots: number
  readonly busySlots: number
  readonly threads: number
  readonly busyThreads: number
  /** These three are null for a worker of millrace 1.0. `batches` is a JSON array with the `name` and `size` of each batch handler. */
  readonly processes: number | null
  readonly busyProcesses: number | null
  readonly batches: string | null
  readonly lease: number
  /** Whether the worker holds a lock that is released when its process dies. */
  readonly locked: Flag
  /**
   * A counter that rises with every heartbeat. Other workers watch it change, so they need no shared clock to detect a
   * dead worker.
   */
  readonly beat: number
  readonly startedAt: number
  readonly beatAt: number
}

export interface QueueRow {
  readonly name: string
  readonly paused: Flag
  /** A `StoredLimit` as JSON. */
  readonly limits: string | null
}

export interface DefinitionRow {
  readonly name: string
  readonly version: number
  /** A `Published` as JSON. */
  readonly spec: string
}

/** A report of a job that failed for good. It is kept until a worker has passed it to the app's hook. */
export interface ReportRow extends Pick<
  StoredJob,
  "token" | "name" | "queue" | "attempts" | "correlationId" | "payload"
> {
  readonly seq: number
  readonly job: number
  readonly envelope: string | null
  readonly failure: string
}
