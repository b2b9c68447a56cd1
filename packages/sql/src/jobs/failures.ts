/**
 * Sorts failed jobs by name, error and cause. Each job has a row in `failures` while it is failed. The size of each such
 * kind is stored as rows of increments that are merged later, so that no transaction waits for another over a counter.
 */
import * as Effect from "effect/Effect"
import type { Fragment } from "effect/sql/Statement"
import type { StoreError } from "#core/Errors"
import {
  causeOf,
  compensationFailed,
  errorName,
  type FailureLabel,
  otherCauses,
  thrownName
} from "#core/internal/model/cause"
import { isEncrypted, readablePart } from "#core/internal/model/encrypted"
import { readFailure } from "#core/internal/model/failure"
import { fingerprint } from "#core/internal/model/identity"
import type { JobRow } from "#core/internal/model/rows"
import type { FailureCount } from "#core/internal/model/totalRows"
import { isCompensating } from "#core/internal/model/transitions"
import type { JobQuery } from "#core/internal/store/Inspection"
import type { Op } from "#core/internal/store/Store"
import type { Database } from "../driver/Database.ts"
import { chunks, type Language, type Session } from "../driver/Session.ts"
import { int, raw, shape, text } from "../driver/shapes.ts"

type Delta = Pick<FailureCount, "kind" | "name" | "error" | "count">

type Member = Omit<FailureCount, "count"> & { readonly job: number; readonly failedAt: number }

const member = shape<Member>({ job: int, kind: int, failedAt: int, name: text, error: text, cause: int, thrown: text })
const delta = shape<Delta>({ kind: int, name: text, error: text, count: int })
const failureCount = shape<FailureCount>({ ...delta.types, cause: int, thrown: text })

const summed = (deltas: ReadonlyArray<Delta>): Array<Delta> =>
  [...Map.groupBy(deltas, (row) => row.kind).values()]
    .map((rows) => ({ ...rows[0]!, count: rows.reduce((sum, row) => sum + row.count, 0) }))
    .filter((row) => row.count !== 0)

/** This is all that is stored of a failure beside the failure itself. Only `cause` depends on a message. */
const classify = (stored: string | null): Pick<Member, "error" | "thrown" | "cause"> => {
  const failure = stored === null ? { name: "Error", message: "" } : readFailure(stored)
  if (isEncrypted(stored)) {
    const { cause = "", thrown = "Error" }: Partial<FailureLabel> = JSON.parse(readablePart(stored!))
    return { error: errorName(failure), thrown, cause: fingerprint(cause) }
  }
  const { message, name } = causeOf(failure)
  return { error: errorName(failure), thrown: thrownName(failure), cause: fingerprint(JSON.stringify([name, message])) }
}

const notUndone = { thrown: compensationFailed.name, cause: fingerprint(compensationFailed.name) }

/** Selects the failure that ended the job `j`. That of a compensation is only in its history. */
export const lastFailure = ({ sql, t }: Language): Fragment => sql`
  coalesce((SELECT failure FROM ${t.attempts} WHERE job = j.seq AND j.undo IN ('failed', 'cancelled') ORDER BY seq DESC LIMIT 1), j.failure)`

/** Adds jobs that were just written as `failed` to their groups. */
export const addToFailureGroups = Effect.fnUntraced(function* (
  session: Session,
  seqs: ReadonlyArray<number>,
  areRare: boolean = false
): Effect.fn.Return<void, StoreError> {
  if (seqs.length === 0) return
  const { sql, t } = session
  const jobs = yield* session.query<
    [seq: number, name: string, failedAt: number, failure: string | null, undo: JobRow["undo"]]
  >(
    sql`SELECT seq, name, coalesce(finished_at, enqueued_at), failure, undo FROM ${t.jobs} WHERE seq ${session.oneOf(seqs)}`
  )
  const rows = jobs.map(([job, name, failedAt, failure, undo]) => {
    const { cause: own, error, thrown } = { ...classify(failure), ...(isCompensating({ undo }) && notUndone) }
    const cause = areRare ? otherCauses(thrown) : own
    const kind = fingerprint(JSON.stringify([name, error, thrown, cause]))
    return { job, kind, failedAt, name, error, cause, thrown, count: 1 }
  })
  yield* session.insert(t.failures, member, rows)
  yield* session.insert(t.failure_counts, delta, summed(rows))
})

/** Takes jobs that are retried, cancelled or removed out of their groups. */
export const removeFromFailureGroups = Effect.fnUntraced(function* (
  session: Session,
  seqs: ReadonlyArray<number>
): Effect.fn.Return<void, StoreError> {
  if (seqs.length === 0) return
  const { sql, t } = session
  const rows = yield* session.select(
    delta,
    sql`DELETE FROM ${t.failures} WHERE job ${session.oneOf(seqs)} RETURNING kind, name, error, -1`
  )
  yield* session.insert(t.failure_counts, delta, summed(rows))
})

const batchSize = 500

/** Sorts the first of these jobs anew, as many as one read may take, and says whether it could sort any. */
const regroup = (
  db: Database,
  found: ReadonlyArray<readonly [seq: number, size: number]>,
  areRare: boolean
): Op<boolean> => {
  const { sql, syntax, t } = db
  const [batch] = chunks(found, ([, size]) => size)
  if (batch === undefined) return Effect.succeed(false)
  return db.transact(
    Effect.fnUntraced(function* (session) {
      // The jobs' own locks keep them failed meanwhile.
      const seqs = yield* session.column(sql`
        SELECT seq FROM ${t.jobs} WHERE seq ${session.oneOf(batch.map(([seq]) => seq))} AND state || '' = 'failed' ${syntax.skipLocked}`)
      yield* removeFromFailureGroups(session, seqs)
      yield* addToFailureGroups(session, seqs, areRare)
      return seqs.length > 0
    })
  )
}

/** Works out the causes of one batch of the failures that millrace 1.0 recorded, and says whether more may be left. */
export const groupOldFailures = Effect.fnUntraced(function* (db: Database): Effect.fn.Return<boolean, StoreError> {
  const { sql, syntax, t } = db
  const found = yield* db.planned((session) =>
    session.query<[seq: number, size: number]>(sql`
      SELECT f.job, coalesce((SELECT octet_length(failure) FROM ${t.jobs} WHERE seq = f.job), 0)
      FROM ${t.failures} AS f ${syntax.using("failures_ungrouped")} WHERE f.cause IS NULL ORDER BY f.job LIMIT ${batchSize}`)
  )
  return yield* regroup(db, found, false)
})

/** Returns the kinds that a query's `name`, `error` and `cause` select, largest first. */
export const readFailureCounts = (session: Session, { cause, error, name }: JobQuery): Op<Array<FailureCount>> => {
  const { sql, syntax, t } = session
  // The increments do not hold these columns, because millrace 1.0 would drop them when it merges increments.
  const ofAnyMember = (column: string) => sql`(
    SELECT ${raw(column)} FROM ${t.failures} ${syntax.using("failures_listed")} WHERE kind = d.kind ORDER BY kind, job LIMIT 1)`
  return Effect.map(
    session.select(
      failureCount,
      sql`
        SELECT d.kind, d.name, d.error, d.size, coalesce(${ofAnyMember("cause")}, d.kind), coalesce(${ofAnyMember("thrown")}, d.error)
        FROM (
          SELECT kind, max(name) AS name, max(error) AS error, CAST(sum(count) AS BIGINT) AS size FROM ${t.failure_counts}
          WHERE ${name === undefined ? raw("true") : sql`name = ${name}`} GROUP BY kind HAVING sum(count) > 0
        ) AS d`
    ),
    (rows) =>
      rows
        .filter((row) => (cause ?? row.cause) === row.cause && [undefined, row.error, row.thrown].includes(error))
        .sort((a, b) => b.count - a.count || a.kind - b.kind)
  )
}

/** Every read of the groups goes through all kinds, so messages that defeat the masking must not make one for each job. */
const maxKinds = 1000

/** Moves one batch of the jobs with the rarest causes to their errors' shared groups, and says whether more may be left. */
export const mergeRareCauses = Effect.fnUntraced(function* (db: Database): Effect.fn.Return<boolean, StoreError> {
  const { sql, syntax, t } = db
  const found = yield* db.planned(
    Effect.fnUntraced(function* (session) {
      const beyond = yield* session.query(sql`SELECT 1 FROM ${t.failure_counts} LIMIT 1 OFFSET ${maxKinds}`)
      if (beyond.length === 0) return []
      const kinds = (yield* readFailureCounts(session, {})).filter(({ cause, thrown }) => cause !== otherCauses(thrown))
      const rarest = kinds
        .slice(maxKinds)
        .slice(-batchSize)
        .map(({ kind }) => kind)
      if (rarest.length === 0) return []
      return yield* session.query<[seq: number, size: number]>(sql`
        SELECT f.job, coalesce((SELECT octet_length(failure) FROM ${t.jobs} WHERE seq = f.job), 0)
        FROM ${t.failures} AS f ${syntax.using("failures_listed")} WHERE f.kind ${session.oneOf(rarest)} LIMIT ${batchSize}`)
    })
  )
  return yield* regroup(db, found, true)
})

/** How many extra increment rows may pile up before they are merged. */
const maxExtraRows = 64

/** Replaces the increment rows with their sums. It reads before it writes, so an idle database is never locked. */
export const foldFailureCounts = Effect.fnUntraced(function* (
  db: Database,
  allowed: number = maxExtraRows
): Effect.fn.Return<void, StoreError> {
  const { sql, syntax, t } = db
  const [excess = 0] = yield* db.direct((session) =>
    session.column(sql`
      SELECT CAST(coalesce(sum(extra), 0) AS BIGINT) FROM (
        SELECT count(*) - CASE WHEN sum(count) = 0 THEN 0 ELSE 1 END AS extra FROM ${t.failure_counts} GROUP BY kind
      ) AS d`)
  )
  if (excess <= allowed) return
  yield* db.transact(
    Effect.fnUntraced(function* (session) {
      const unmerged = sql`SELECT kind FROM ${t.failure_counts} GROUP BY kind HAVING count(*) > 1 OR sum(count) = 0`
      const free = syntax.among(
        sql`SELECT seq FROM ${t.failure_counts} WHERE kind IN (${unmerged}) ${syntax.skipLocked}`
      )
      const rows = yield* session.select(
        delta,
        sql`DELETE FROM ${t.failure_counts} WHERE seq ${free} RETURNING ${delta.list}`
      )
      yield* session.insert(t.failure_counts, delta, summed(rows))
    })
  )
})
