/** Locks job rows for a change, and writes the changes that the model decided. */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Fragment } from "effect/sql/Statement"
import type { StoreError } from "#core/Errors"
import { awaitedFor, rulesOf } from "#core/internal/model/retention"
import type { Claim, JobRow } from "#core/internal/model/rows"
import type { Change, JobUpdate } from "#core/internal/model/transitions"
import type { Op } from "#core/internal/store/Store"
import type { Session } from "../driver/Session.ts"
import { attemptRow, type Column, jobRow, ofJob, type Shape, storedJob } from "../driver/shapes.ts"
import { recordAudit } from "./audit.ts"
import { addToFailureGroups, lastFailure, removeFromFailureGroups } from "./failures.ts"
import { findReaders } from "./readers.ts"
import { sealKeys } from "./reservations.ts"
import { dropTags, reindexTags } from "./tags.ts"
import type { WriteTransaction } from "./WriteTransaction.ts"

/**
 * How long a failure report waits for a worker. After this long, it is assumed that no worker handles the job's name.
 */
const reportTtl = 30 * 86_400_000

const [key, ...columns] = storedJob.columns as unknown as Arr.NonEmptyReadonlyArray<Column<JobUpdate>>
const attemptOfJob = ofJob(attemptRow)

const lockRows = <Row>(
  session: Session,
  row: Shape<Row>,
  seqs: ReadonlyArray<number>,
  locking: Fragment
): Op<Array<Row>> =>
  seqs.length === 0
    ? Effect.succeed([])
    : session.select(
        row,
        session.sql`SELECT ${row.list} FROM ${session.t.jobs} WHERE seq ${session.oneOf(seqs)} ORDER BY seq ${locking}`
      )

/**
 * Reads and locks jobs in order of their numbers, which prevents deadlocks. `locking` is one of the dialect's locking
 * clauses.
 */
export const lockJobs = (session: Session, seqs: ReadonlyArray<number>, locking: Fragment): Op<Array<JobRow>> =>
  lockRows(session, jobRow, seqs, locking)

/** Writes changes to locked jobs, together with their attempt history, failure reports and deletions. */
export const save = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  changes: ReadonlyArray<Change>
): Effect.fn.Return<void, StoreError> {
  if (changes.length === 0) return
  const { now, session } = tx
  const { sql, t } = session

  // Jobs whose changes touch the same columns share a statement.
  const updates = new Map<string, { readonly columns: Array<Column<JobUpdate>>; readonly rows: Array<JobUpdate> }>()
  for (const { after, before, expired, type } of changes) {
    tx.record(type, before, after)
    if (expired) tx.summary.count("expired", before)
    if (after === undefined) continue
    const changed = columns.filter(({ field }) => after[field] !== (before as JobUpdate)[field])
    const signature = changed.map((column) => column.name).join()
    if (!updates.has(signature)) updates.set(signature, { columns: changed, rows: [] })
    updates.get(signature)!.rows.push(after)
  }
  updates.delete("")
  for (const { columns, rows } of updates.values()) yield* session.update(t.jobs, key, columns, rows)
  yield* reindexTags(session, changes)

  if (changes.some(({ audit }) => audit !== undefined)) yield* recordAudit(session, changes, now)

  const attempts = changes.flatMap(({ before, failure }) =>
    failure === undefined
      ? []
      : [
          {
            job: before.seq,
            attempt: before.attempts + 1,
            startedAt: before.startedAt ?? now,
            finishedAt: now,
            failure
          }
        ]
  )
  yield* session.insert(t.attempts, attemptOfJob, attempts)

  const seqsWhere = (test: (change: Change) => boolean): Array<number> =>
    changes.filter(test).map(({ before }) => before.seq)

  const failed = seqsWhere(({ type }) => type === "failed")
  if (failed.length > 0) {
    tx.summary.topics.add("reports")
    yield* session.run(sql`
      INSERT INTO ${t.reports} (job, attempts, expires_at, token, name, queue, correlation_id, rules, envelope, failure, payload)
      SELECT seq, attempts, ${now + reportTtl}, token, name, queue, correlation_id, rules, envelope,
        ${lastFailure(session)}, payload
      FROM ${t.jobs} AS j WHERE seq ${session.oneOf(failed)}`)
  }

  yield* addToFailureGroups(
    session,
    seqsWhere(({ after, before }) => before.state !== "failed" && after?.state === "failed")
  )
  yield* removeFromFailureGroups(
    session,
    seqsWhere(({ after, before }) => before.state === "failed" && after !== undefined && after.state !== "failed")
  )

  const restarted = seqsWhere(({ after, before }) => after !== undefined && after.generation !== before.generation)
  if (restarted.length > 0) yield* session.run(sql`DELETE FROM ${t.steps} WHERE job ${session.oneOf(restarted)}`)

  const afresh = seqsWhere(
    ({ after, before }) => before.finishedAt !== null && after !== undefined && after.generation !== before.generation
  )
  if (afresh.length > 0) yield* session.run(sql`DELETE FROM ${t.published} WHERE job ${session.oneOf(afresh)}`)

  yield* deleteJobs(
    tx,
    changes.flatMap(({ after, before }) => (after === undefined ? [before] : []))
  )
  yield* expire(
    tx,
    changes.flatMap(({ after }) => (after?.expiresAt != null && after.expiresAt <= now ? [after] : []))
  )
})

/**
 * Removes locked jobs whose retention has ended, and returns their number. A job whose outcome a workflow or an `execute`
 * call has yet to read expires a little later instead.
 */
export const expire = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  jobs: ReadonlyArray<JobRow>
): Effect.fn.Return<number, StoreError> {
  if (jobs.length === 0) return 0
  const { now, session } = tx
  const readers = yield* findReaders(session, jobs)
  const isNeeded = (job: JobRow): boolean =>
    readers.has(job.seq) || (rulesOf(job).awaited === true && job.finishedAt! + awaitedFor > now)
  const postponed = jobs.filter((job) => isNeeded(job) && job.expiresAt! <= now).map((job) => job.seq)
  if (postponed.length > 0) {
    yield* session.run(
      session.sql`UPDATE ${session.t.jobs} SET expires_at = ${now + awaitedFor} WHERE seq ${session.oneOf(postponed)}`
    )
  }
  const expired = jobs.filter((job) => !isNeeded(job))
  for (const job of expired) tx.record("removed", job, undefined)
  yield* deleteJobs(tx, expired)
  return expired.length
})

const deleteJobs = Effect.fnUntraced(function* (tx: WriteTransaction, jobs: ReadonlyArray<JobRow>) {
  if (jobs.length === 0) return
  const { now, primitives, session } = tx
  const { sql, t } = session
  const scheduled = jobs.filter((job) => rulesOf(job).scheduled).map((job) => job.seq)
  if (scheduled.length > 0) {
    yield* session.run(sql`
      UPDATE ${t.executions} AS e SET (state, attempts, started_at, finished_at, failure) = (
        SELECT CASE WHEN j.finished_at IS NULL THEN 'cancelled' ELSE j.state END,
          j.attempts, j.started_at, coalesce(j.finished_at, ${now}), j.failure
        FROM ${t.jobs} AS j WHERE j.seq = e.job
      ) WHERE e.job ${session.oneOf(scheduled)}`)
  }
  yield* removeFromFailureGroups(
    session,
    jobs.filter((job) => job.state === "failed").map((job) => job.seq)
  )
  const emitters = jobs.filter((job) => rulesOf(job).emitted).map((job) => job.seq)
  if (emitters.length > 0) yield* session.run(sql`DELETE FROM ${t.outputs} WHERE job ${session.oneOf(emitters)}`)
  const shared = jobs.filter((job) => rulesOf(job).shared).map((job) => job.seq)
  if (shared.length > 0) yield* session.run(sql`DELETE FROM ${t.readers} WHERE job ${session.oneOf(shared)}`)
  yield* dropTags(session, jobs)
  const seqs = session.oneOf(jobs.map((job) => job.seq))
  for (const table of [t.attempts, t.logs, t.steps, t.joins, t.signals, t.published]) {
    yield* session.run(sql`DELETE FROM ${table} WHERE job ${seqs}`)
  }
  yield* session.run(sql`DELETE FROM ${t.jobs} WHERE seq ${seqs}`)
  yield* sealKeys(tx, jobs)
  yield* primitives.retire(
    session,
    jobs.reduce((highest, job) => Math.max(highest, job.seq), 0)
  )
})

/**
 * Locks the claimed jobs, and returns a function that finds a job only if the given claim on it is still valid. A token
 * is compared too, because a failover that loses the last commits gives their numbers to other jobs.
 */
export const lockClaimed = <Row extends Pick<JobRow, "claim" | "seq" | "token"> = JobRow>(
  session: Session,
  claims: ReadonlyArray<Claim>,
  row = jobRow as unknown as Shape<Row>
): Op<(claim: Claim) => Row | undefined> =>
  Effect.map(lockRows(session, row, [...new Set(claims.map(({ seq }) => seq))], session.syntax.forUpdate), (rows) => {
    const jobs = new Map(rows.map((job) => [job.seq, job]))
    return ({ claim, seq, token }: Claim & { readonly token?: string }) => {
      const job = jobs.get(seq)
      return job?.claim === claim && job.token === (token ?? job.token) ? job : undefined
    }
  })
