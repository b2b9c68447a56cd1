/**
 * Has group keys take turns in the line of a shared limit. The line's order still decides how many places each lane gets,
 * and the turns decide which of the lane's jobs fill them. So one tenant's backlog holds up no other tenant, and grouped
 * jobs gain nothing over the rest.
 */
import * as Effect from "effect/Effect"
import type { Fragment } from "effect/sql/Statement"
import type { StoreError } from "#core/Errors"
import { fingerprint } from "#core/internal/model/identity"
import type { UseRow } from "#core/internal/model/rows"
import type { Session } from "../driver/Session.ts"
import { int, raw, shape, text } from "../driver/shapes.ts"
import { useRow } from "./budgets.ts"

/** The uses that take turns with each other. */
type Round = Pick<UseRow, "lane" | "scope" | "key" | "priority">

const round = shape<Round>({ lane: int, scope: int, key: text, priority: int })
const tenantInRound = shape<Round & Pick<UseRow, "tenant">>({ ...round.types, tenant: int })

const roundId = ({ key, lane, priority, scope }: Round): string => `${lane}:${scope}:${priority}:${key}`

export const tenantOf = (use: Round, groupKey: string): number => fingerprint(JSON.stringify([roundId(use), groupKey]))

const oneOfEach = (uses: ReadonlyArray<UseRow>, idOf: (use: UseRow) => unknown): ReadonlyArray<UseRow> => [
  ...new Map(uses.map((use) => [idOf(use), use])).values()
]

/** Selects the uses of the round `d`. */
const ofRound = ({ sql, syntax, t }: Session): Fragment => sql`
  FROM ${t.limit_uses} ${syntax.using("limit_uses_turns")}
  WHERE turn IS NOT NULL AND lane = d.lane AND scope = d.scope AND key = d.key AND priority = d.priority`

/**
 * Gives a turn to each use that joins a line: the one after its key's last, and never before the one after the round's
 * first. A new key thus waits for about one job of each other key, and a stream of new keys starves nobody.
 */
export const withTurns = Effect.fnUntraced(function* (
  session: Session,
  uses: ReadonlyArray<UseRow>
): Effect.fn.Return<ReadonlyArray<UseRow>, StoreError> {
  const { sql, syntax, t } = session
  const joins = ({ tenant, turn }: UseRow): boolean => tenant !== null && turn === null
  const tenants = oneOfEach(uses.filter(joins), ({ tenant }) => tenant)
  if (tenants.length === 0) return uses
  const found = yield* session.query<[tenant: number, first: number | null, last: number | null]>(sql`
    SELECT d.tenant, (SELECT turn ${ofRound(session)} ORDER BY turn LIMIT 1),
      (SELECT turn FROM ${t.limit_uses} ${syntax.using("limit_uses_tenant")} WHERE tenant = d.tenant ORDER BY turn DESC LIMIT 1)
    FROM ${session.source(tenantInRound.columns, tenants)} AS d`)
  const latest = new Map(found.map(([tenant, first, last]) => [tenant, Math.max(first ?? 0, last ?? 0)]))
  return uses.map((use) => {
    if (!joins(use)) return use
    const turn = latest.get(use.tenant!)! + 1
    latest.set(use.tenant!, turn)
    return { ...use, turn }
  })
})

/** Fills the first places of a line. Each that a grouped job has goes to the next of its round that meets `condition`. */
export const inTurn = Effect.fnUntraced(function* (
  session: Session,
  places: ReadonlyArray<UseRow>,
  condition: Fragment
): Effect.fn.Return<ReadonlyArray<UseRow>, StoreError> {
  const { sql, syntax, t } = session
  const grouped = places.filter(({ turn }) => turn !== null)
  if (grouped.length === 0) return places
  const first = sql`SELECT seq ${ofRound(session)} AND ${condition} ORDER BY turn, job LIMIT ${grouped.length}`
  const found = yield* session.select(
    useRow,
    sql`
      SELECT ${raw(useRow.columns.map(({ name }) => `u.${name}`).join(", "))}
      FROM ${session.source(round.columns, oneOfEach(grouped, roundId))} AS d CROSS JOIN ${t.limit_uses} AS u
      WHERE u.seq ${syntax.among(first)}`
  )
  const lastFirst = Map.groupBy(
    found.sort((a, b) => b.turn! - a.turn! || b.job - a.job),
    roundId
  )
  return places.map((place) => (place.turn === null ? place : (lastFirst.get(roundId(place))?.pop() ?? place)))
})
