/** What differs between the SQL of SQLite and of PostgreSQL. Outside `dialects/`, this package is SQL that both run alike. */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { SqlError } from "effect/sql/SqlError"
import type { Compiler, Constructor, Fragment } from "effect/sql/Statement"
import type { StoreError } from "#core/Errors"
import type { CycleRequest } from "#core/internal/model/cycle"
import type { ClaimedJob } from "#core/internal/model/rows"
import type { CountRow } from "#core/internal/model/totalRows"
import type { Op, Topic } from "#core/internal/store/Store"
import type { Session } from "./Session.ts"
import type { SqlType } from "./shapes.ts"
import type { StoredJson } from "./text.ts"

export interface Syntax {
  /** Locks the selected rows, waiting for those that are taken. */
  readonly forUpdate: Fragment
  /** Locks the selected rows that are free, and leaves out the others. */
  readonly skipLocked: Fragment
  /** Keeps the selected rows from being deleted. */
  readonly forKeyShare: Fragment
  /** Goes after a table's name, and makes the planner use the named index. */
  readonly using: (index: string) => Fragment
  /** Goes after a column, and tests it against a subquery with one index probe for each of the subquery's rows. */
  readonly among: (subquery: Fragment) => Fragment
  /** Turns a JSON array into a table with a row for each element. */
  readonly elements: (rows: StoredJson) => Fragment
  /** The SQL that reads one field of a row of `elements`. */
  readonly field: (index: number, type: SqlType) => string
}

export interface Dialect {
  readonly name: "sqlite" | "postgres"
  readonly compiler: Compiler
  readonly syntax: (sql: Constructor, prefix: string) => Syntax
  readonly begin: string
  /** Rewrites a statement's text just before it is sent. */
  readonly phrase: (text: string) => string
  readonly bindNumber: (value: number) => unknown
  /** Turns an error into a `StoreError`. `committing` says that the statement would have made a write permanent. */
  readonly classify: (error: SqlError, committing: boolean) => StoreError
  readonly settings: (concurrentWrites: boolean, lockWait: "usual" | "brief") => string
}

/** A driver's facts together with its dialect's rules. */
export interface Link extends Pick<Dialect, "begin" | "phrase" | "bindNumber" | "classify"> {
  /** Decides how a statement is spelled. Locking and remoteness do not follow from it: PGlite has neither. */
  readonly dialect: Dialect["name"]
  /** Whether write transactions overlap. Otherwise one shuts out all others. */
  readonly concurrentWrites: boolean
  readonly remote: boolean
  /** Extra columns that millrace's own transactions select first, in order to change the session's settings. */
  readonly settings: Fragment
  /** The same for a transaction that many calls share, which must not keep them all waiting for the lock of one. */
  readonly impatientSettings: Fragment
  /** Runs after an operation has failed, while its connection is still held, to help the next attempt succeed. */
  readonly recover?: ((session: Session, error: StoreError) => Effect.Effect<void>) | undefined
}

export interface Primitives {
  /** Makes the transaction the only one that admits jobs and spends limits, until it ends. */
  readonly lock: (session: Session) => Op<void>
  /** Returns ascending numbers for new jobs, above any that a committed job has had. */
  readonly allocate: (session: Session, count: number) => Op<ReadonlyArray<number>>
  /** Names the open transactions that have taken numbers for new jobs, and so may still commit jobs under them. */
  readonly openEnqueues: (session: Session) => Op<ReadonlyArray<string>>
  /** Records the highest number among deleted jobs, so that it is never given out again. */
  readonly retire: (session: Session, seq: number) => Op<void>
  /** Adds these differences to the stored job counts. */
  readonly count: (session: Session, deltas: ReadonlyArray<CountRow>) => Op<void>
}

/** Wake-ups between processes. */
export interface Notifier {
  readonly send: (topics: Iterable<Topic>) => void
  /**
   * Calls `receive` at each wake-up until the scope closes. A call without topics means that anything may have changed.
   */
  readonly listen: (receive: (topics?: ReadonlyArray<Topic>) => void) => Effect.Effect<void, never, Scope.Scope>
}

/** Database-specific statements for the most common operations, which the general path would make too slow. */
export interface Shortcuts {
  /**
   * Inserts and counts a copy of `job` for each token and payload, or returns undefined if the general path must do it.
   * On SQLite it runs inside a transaction.
   */
  readonly insertAlike: (
    session: Session,
    job: ClaimedJob,
    tokens: ReadonlyArray<string>,
    payloads: ReadonlyArray<string>
  ) => Op<Inserted | undefined>
  /** Inserts jobs that have no keys and no number yet, with their counts and events. */
  readonly insert?: (session: Session, jobs: ReadonlyArray<ClaimedJob>) => Op<Inserted>
  /**
   * Completes jobs that affect no other job, and claims from plain lanes. The result says whether the next cycle can
   * take the fast path too.
   */
  readonly cycle?: (
    session: Session,
    request: CycleRequest & { readonly claimant: { readonly worker: string } },
    completions: ReadonlyArray<Completion>,
    now: number
  ) => Op<{
    readonly recorded: ReadonlySet<number>
    readonly claimed: ReadonlyArray<ClaimedJob>
    readonly nextAt: number
    readonly fastPath: boolean
    readonly listening: boolean
  }>
  /**
   * Runs a write in one statement with the check of its claims, and gives the numbers that it returns. `write` gets the
   * jobs that passed as a subquery. A job is left out if its claim has ended, if it has failed attempts, or if its row is locked.
   */
  readonly whileClaimed?: (
    session: Session,
    claims: ReadonlyArray<ClaimCheck>,
    write: (held: Fragment) => Fragment
  ) => Op<ReadonlyArray<number>>
}

export interface ClaimCheck {
  readonly seq: number
  readonly claim: number
  readonly token: string | null
  /** With 1, the job must already be marked as having steps to undo. */
  readonly mustBeArmed: number
}

export interface Inserted {
  readonly seqs: ReadonlyArray<number>
  /** Whether events were written for a listener. */
  readonly listening: boolean
}

export interface Completion {
  readonly seq: number
  readonly claim: number
  readonly result: string | null
  readonly expiresAt: number | null
}
