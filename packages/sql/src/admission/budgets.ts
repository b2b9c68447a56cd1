/** Reads the state of shared limits' budgets, and stores who uses them. Only the holder of the admission lock does either. */
import * as Effect from "effect/Effect"
import type { Fragment } from "effect/sql/Statement"
import type { StoreError } from "#core/Errors"
import type { Marker } from "#core/internal/model/admission"
import { type Budget, budgetId, capacityOf, effectiveLimit, limitScope } from "#core/internal/model/budgets"
import type { DeclaredLimit, LimitRow, UseRow } from "#core/internal/model/rows"
import type { Op } from "#core/internal/store/Store"
import type { Language, Session } from "../driver/Session.ts"
import { int, raw, type Shape, shape, text } from "../driver/shapes.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import { recentStarts } from "./rates.ts"

export type BudgetKey = Pick<UseRow, "scope" | "key">

export const limitRow: Shape<LimitRow> = shape<LimitRow>({ scope: int, name: text, declared: text, override: text })

export const useRow: Shape<UseRow> = shape<UseRow>({
  job: int,
  step: text,
  scope: int,
  key: text,
  state: text,
  cost: int,
  claim: int,
  lane: int,
  priority: int,
  runAt: int,
  lapsesAt: int,
  tenant: int,
  turn: int
})

const askedRow = shape<BudgetKey & { readonly capacity: number }>({ scope: int, key: text, capacity: int })
const useKeyRow = shape<Pick<UseRow, "job" | "step" | "scope">>({ job: int, step: text, scope: int })

export const budgetMarker = ({ key, scope }: BudgetKey): Marker => ({ kind: "budget", subject: scope, key })

export const inLineOrder: Fragment = raw("ORDER BY priority DESC, run_at, job")

/** Selects the uses of the budget `d` that are in one state. */
const usesOf = ({ sql, syntax, t }: Language, state: UseRow["state"]): Fragment => sql`
  FROM ${t.limit_uses} ${syntax.using("limit_uses_line")} WHERE scope = d.scope AND state = ${state} AND key = d.key`

export const readLimitRows = (session: Session, scopes: ReadonlyArray<number>): Op<ReadonlyArray<LimitRow>> =>
  session.select(
    limitRow,
    session.sql`SELECT ${limitRow.list} FROM ${session.t.limits} WHERE scope ${session.oneOf([...new Set(scopes)])}`
  )

export const toLimitRow = ({ limit, name }: DeclaredLimit): LimitRow => ({
  scope: limitScope(name),
  name,
  declared: JSON.stringify(limit),
  override: null
})

/** Reads the budgets, indexed by `budgetId`. `limits` has a row for each of their scopes. */
export const readBudgets = Effect.fnUntraced(function* (
  { now, session }: WriteTransaction,
  keys: ReadonlyArray<BudgetKey>,
  limits: ReadonlyArray<LimitRow>
): Effect.fn.Return<ReadonlyMap<string, Budget>, StoreError> {
  const { sql, t } = session
  const limitOf = new Map(limits.map((row) => [row.scope, effectiveLimit(row)]))
  const asked = Array.from(new Map(keys.map((key) => [budgetId(key), key])).values(), ({ key, scope }) => ({
    scope,
    key,
    capacity: capacityOf(limitOf.get(scope)!)
  }))
  const total = (state: UseRow["state"]) =>
    sql`(SELECT CAST(coalesce(sum(cost), 0) AS BIGINT) ${usesOf(session, state)})`
  const first = (column: string) =>
    sql`(SELECT ${raw(column)} ${usesOf(session, "waiting")} AND cost <= d.capacity ${inLineOrder} LIMIT 1)`
  const rows = yield* session.query<[number, string, number | null, number, number, number | null, number, number]>(sql`
    SELECT d.scope, d.key,
      (SELECT max(expires_at) FROM ${t.groups} WHERE scope = d.scope AND key IN (d.key, '') AND expires_at + 0 > ${now}),
      ${total("running")}, ${total("called")} + ${total("kept")}, ${first("job")}, ${first("priority")}, ${first("run_at")}
    FROM ${session.source(askedRow.columns, asked)} AS d`)
  const rated = asked.flatMap((key) => {
    const { rate } = limitOf.get(key.scope)!
    return rate ? [{ subject: budgetId(key), rate }] : []
  })
  const starts = yield* recentStarts(session, rated, now)
  return new Map(
    rows.map(([scope, key, heldUntil, running, reserved, job, priority, runAt]): [string, Budget] => {
      const id = budgetId({ scope, key })
      const { count: started = 0, expiresAt: refillsAt = Infinity } = starts.get(id) ?? {}
      const first = job === null ? undefined : { job, priority, runAt }
      return [id, { scope, key, limit: limitOf.get(scope)!, heldUntil, refillsAt, running, started, reserved, first }]
    })
  )
})

export const readUses = (session: Session, jobs: ReadonlyArray<number>): Op<ReadonlyArray<UseRow>> =>
  session.select(
    useRow,
    session.sql`SELECT ${useRow.list} FROM ${session.t.limit_uses} WHERE job ${session.oneOf([...new Set(jobs)])}`
  )

const deleteUses = (session: Session, uses: ReadonlyArray<UseRow>): Op<void> => {
  if (uses.length === 0) return Effect.void
  const { sql, syntax, t } = session
  const named = sql`
    SELECT u.seq FROM ${session.source(useKeyRow.columns, uses)} AS d CROSS JOIN ${t.limit_uses} AS u
    WHERE u.job = d.job AND u.step = d.step AND u.scope + 0 = d.scope`
  return session.run(sql`DELETE FROM ${t.limit_uses} WHERE seq ${syntax.among(named)}`)
}

export const replaceUses = (session: Session, old: ReadonlyArray<UseRow>, uses: ReadonlyArray<UseRow>): Op<void> =>
  Effect.andThen(deleteUses(session, old), session.insert(session.t.limit_uses, useRow, uses))

/** Ends the uses, and has their budgets looked at again. */
export const dropUses = (tx: WriteTransaction, uses: ReadonlyArray<UseRow>): Op<void> => {
  for (const use of uses) tx.mark(budgetMarker(use))
  return deleteUses(tx.session, uses)
}
