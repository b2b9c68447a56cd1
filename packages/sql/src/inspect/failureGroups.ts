/** Reads the groups of failed jobs. A group joins the kinds that have one job name and one cause. */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import { abridge } from "#core/internal/model/cause"
import type { FailureCount, FailureGroupRow } from "#core/internal/model/totalRows"
import type { JobQuery } from "#core/internal/store/Inspection"
import { chunks, type Session } from "../driver/Session.ts"
import { int, raw, shape, text } from "../driver/shapes.ts"
import { lastFailure, readFailureCounts } from "../jobs/failures.ts"

interface Ends {
  readonly kind: number
  readonly firstAt: number
  readonly lastAt: number
  readonly seq: number
  readonly token: string
  readonly size: number
}

const ends = shape<Ends>({ kind: int, firstAt: int, lastAt: int, seq: int, token: text, size: int })

/** Reads each kind's first and last failure. That takes three index lookups for a kind of any size. */
const readEnds = (session: Session, kinds: ReadonlyArray<FailureCount>) => {
  const { sql, syntax, t } = session
  const end = (column: string, order: string) => sql`(
    SELECT ${raw(column)} FROM ${t.failures} ${syntax.using("failures_seen")}
    WHERE kind = d.kind ORDER BY failed_at ${raw(order)}, job ${raw(order)} LIMIT 1)`
  return session.select(
    ends,
    sql`
      SELECT d.kind, ${end("failed_at", "ASC")}, coalesce(j.finished_at, j.enqueued_at), j.seq, j.token,
        coalesce(octet_length(${lastFailure(session)}), 0)
      FROM ${session.source(shape<Pick<FailureCount, "kind">>({ kind: int }).columns, kinds)} AS d CROSS JOIN ${t.jobs} AS j
      WHERE j.seq = ${end("job", "DESC")}`
  )
}

/** Reads the failures a few megabytes at a time, and keeps only the start of each message. */
const readAbridged = Effect.fnUntraced(function* (session: Session, jobs: ReadonlyArray<Ends>) {
  const abridged = new Map<number, string>()
  for (const run of chunks(jobs, ({ size }) => size)) {
    const rows = yield* session.query<[seq: number, failure: string | null]>(
      session.sql`SELECT seq, ${lastFailure(session)} FROM ${session.t.jobs} AS j WHERE seq ${session.oneOf(run.map(({ seq }) => seq))}`
    )
    for (const [seq, failure] of rows) if (failure !== null) abridged.set(seq, abridge(failure))
  }
  return abridged
})

export const readFailureGroups = Effect.fnUntraced(function* (
  session: Session,
  query: JobQuery,
  limit: number
): Effect.fn.Return<ReadonlyArray<FailureGroupRow>, StoreError> {
  const counts = yield* readFailureCounts(session, query)
  const largest = [...Map.groupBy(counts, ({ cause, name }) => `${cause} ${name}`).values()]
    .map((kinds) => ({ kinds, count: kinds.reduce((sum, kind) => sum + kind.count, 0) }))
    .sort((a, b) => b.count - a.count)
    .slice(0, limit)
  if (largest.length === 0) return []
  const found = yield* readEnds(
    session,
    largest.flatMap(({ kinds }) => kinds)
  )
  const endsOf = new Map(found.map((row) => [row.kind, row]))
  const groups = largest.flatMap(({ count, kinds }) => {
    const seen = kinds
      .flatMap((kind) => (endsOf.has(kind.kind) ? { ...kind, ...endsOf.get(kind.kind)! } : []))
      .sort((a, b) => b.lastAt - a.lastAt || b.seq - a.seq)
    return seen[0] ? { ...seen[0], count, firstAt: Math.min(...seen.map(({ firstAt }) => firstAt)) } : []
  })
  const abridged = yield* readAbridged(session, groups)
  return groups.map(({ cause, count, firstAt, lastAt, name, seq, thrown, token }) => {
    return { name, thrown, cause, count, firstAt, lastAt, last: { seq, token, failure: abridged.get(seq) ?? null } }
  })
})
