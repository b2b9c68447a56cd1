/** Handles the markers of shared limits: it ends the uses that no longer stand, and calls those in line who now fit. */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import type { Marker } from "#core/internal/model/admission"
import {
  type Budget,
  budgetId,
  callLapsesAfter,
  capacityOf,
  isStalled,
  roomIn,
  stands,
  toCall
} from "#core/internal/model/budgets"
import { isLinedLane, laneOf } from "#core/internal/model/identity"
import type { JobRow, UseRow } from "#core/internal/model/rows"
import { type Change, handBack } from "#core/internal/model/transitions"
import type { Op } from "#core/internal/store/Store"
import { raw } from "../driver/shapes.ts"
import { lockJobs, save } from "../jobs/save.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import {
  type BudgetKey,
  budgetMarker,
  dropUses,
  inLineOrder,
  readBudgets,
  readLimitRows,
  readUses,
  replaceUses,
  useRow
} from "./budgets.ts"
import { inTurn } from "./lineTurns.ts"
import { retryAfter, tryLockJobs } from "./tryLockJobs.ts"

/** At most this many of one line are moved in one go. */
const batchSize = 500

const jobMarker = ({ job }: UseRow): Marker => ({ kind: "limit", subject: job, key: "" })

const leaveLine = (job: JobRow, now: number): ReadonlyArray<Change> => {
  // A parked job returns to its old place in the queue, so that a backlog cannot make it miss its call.
  if (job.state === "waiting") return [handBack(job, now)]
  if (!isLinedLane(job.lane) || job.finishedAt !== null) return []
  return [{ type: "updated", before: job, after: { ...job, lane: laneOf(job, job.crashes) } }]
}

/** Lets workers claim the jobs of these uses again, and returns the uses whose jobs no other transaction had locked. */
const summon = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  uses: ReadonlyArray<UseRow>,
  marker: (use: UseRow) => Marker
) {
  const jobs = yield* tryLockJobs(tx, new Map(uses.map((use) => [use.job, marker(use)])))
  yield* save(
    tx,
    jobs.flatMap((job) => leaveLine(job, tx.now))
  )
  const locked = new Set(jobs.map(({ seq }) => seq))
  return uses.filter(({ job }) => locked.has(job))
})

/** Brings the uses of jobs that have changed up to date. */
export const reviewUses = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  markers: ReadonlyArray<Marker>
): Effect.fn.Return<void, StoreError> {
  const { session } = tx
  const seqs = markers.map(({ subject }) => subject)
  const uses = yield* readUses(session, seqs)
  if (uses.length === 0) return
  const jobs = new Map((yield* lockJobs(session, seqs, raw(""))).map((job) => [job.seq, job]))
  const standing = new Set(uses.filter((use) => stands(use, jobs.get(use.job))))
  yield* dropUses(
    tx,
    uses.filter((use) => !standing.has(use))
  )

  const moved = [...standing].filter((use) => use.state === "waiting" && use.priority !== jobs.get(use.job)!.priority)
  for (const use of moved) tx.mark(budgetMarker(use))
  yield* replaceUses(
    session,
    moved,
    moved.map((use) => ({ ...use, priority: jobs.get(use.job)!.priority }))
  )

  // A step can be called after it last asked and before its job parks.
  const missed = [...standing].filter((use) => use.state === "called" && jobs.get(use.job)!.state === "waiting")
  yield* summon(tx, missed, jobMarker)
})

/** Reads the first uses of a budget that are in one state and meet a condition. */
const firstUses = (
  { session }: WriteTransaction,
  { key, scope }: BudgetKey,
  state: UseRow["state"],
  condition: ReturnType<typeof raw>,
  limit: number
): Op<ReadonlyArray<UseRow>> =>
  session.select(
    useRow,
    session.sql`
      SELECT ${useRow.list} FROM ${session.t.limit_uses} ${session.syntax.using("limit_uses_line")}
      WHERE scope = ${scope} AND state = ${state} AND key = ${key} AND ${condition} ${inLineOrder} LIMIT ${limit}`
  )

/**
 * Takes back the room of those who were called and did not come, as when their queue is paused or their workers are
 * gone. The rest of their lane would not come either, so it leaves the line too, and joins again when a worker asks.
 * It returns false if it has changed the budget, which is then marked again.
 */
const reviewCalls = Effect.fnUntraced(function* (tx: WriteTransaction, budget: Budget) {
  const { now, session } = tx
  const { sql } = session
  const called = yield* firstUses(tx, budget, "called", raw("true"), batchSize)
  const nextAt = Math.min(...called.map(({ lapsesAt }) => (lapsesAt! > now ? lapsesAt! : Infinity)))
  if (nextAt < Infinity) tx.markAt(budgetMarker(budget), nextAt)
  const absent = called.filter(({ lapsesAt }) => lapsesAt! <= now)
  for (const [lane, late] of Map.groupBy(absent, (use) => use.lane)) {
    const inTheWay = (yield* firstUses(tx, budget, "waiting", sql`lane <> ${lane}`, 1)).length > 0
    // A step's job may be running and have no more need of the step.
    const lapsed = late.filter(({ step }) => inTheWay || step !== "")
    if (lapsed.length === 0) continue
    const rest = inTheWay ? yield* firstUses(tx, budget, "waiting", sql`lane = ${lane}`, batchSize) : []
    const gone = [...(yield* summon(tx, rest, budgetMarker)), ...(rest.length < batchSize ? lapsed : [])]
    const all = yield* readUses(
      session,
      gone.map(({ job }) => job)
    )
    const steps = new Set(gone.map(({ job, step }) => `${job}:${step}`))
    yield* dropUses(
      tx,
      all.filter(({ job, step }) => steps.has(`${job}:${step}`))
    )
    return false
  }
  return true
})

const callLine = Effect.fnUntraced(function* (tx: WriteTransaction, budget: Budget) {
  const { now, session } = tx
  const marker = budgetMarker(budget)
  if (budget.heldUntil !== null) return tx.markAt(marker, budget.heldUntil)
  if (budget.first === undefined || (budget.reserved > 0 && !(yield* reviewCalls(tx, budget)))) return
  const fitting = session.sql`cost <= ${capacityOf(budget.limit)}`
  const places = yield* firstUses(tx, budget, "waiting", fitting, Math.max(1, Math.min(batchSize, roomIn(budget) + 1)))
  const line = yield* inTurn(session, places, fitting)
  const due = toCall(budget, line)
  if (due.length < line.length && budget.refillsAt < Infinity) tx.markAt(marker, budget.refillsAt)
  if (due.length === 0) return
  if (due.length === line.length) tx.markAt(marker, now + retryAfter)

  const lapsesAt = now + callLapsesAfter
  tx.markAt(marker, lapsesAt)
  const steps = new Set((yield* summon(tx, due, budgetMarker)).map(({ job, step }) => `${job}:${step}`))
  // What they keep in other budgets lapses with this call.
  const uses = (yield* readUses(
    session,
    due.map(({ job }) => job)
  )).filter(({ job, step }) => steps.has(`${job}:${step}`))
  for (const use of uses) if (use.state === "kept") tx.markAt(budgetMarker(use), lapsesAt)
  yield* replaceUses(
    session,
    uses,
    uses.map((use): UseRow => ({ ...use, state: "called", lapsesAt, tenant: null, turn: null }))
  )
})

/** Frees the room that is kept in other budgets for those who wait in a budget that has stalled. */
const freeStalled = Effect.fnUntraced(function* (tx: WriteTransaction, budgets: ReadonlyMap<string, Budget>) {
  const { session } = tx
  const { sql, syntax, t } = session
  const keepers = yield* session.column(
    sql`SELECT job FROM ${t.limit_uses} ${syntax.using("limit_uses_kept")} WHERE state = 'kept'`
  )
  if (keepers.length === 0) return
  const stalled = (use: UseRow): boolean => {
    const budget = use.state === "waiting" ? budgets.get(budgetId(use)) : undefined
    return budget !== undefined && isStalled(budget, use.cost)
  }
  const byStep = Map.groupBy(yield* readUses(session, keepers), ({ job, step }) => `${job}:${step}`)
  yield* dropUses(
    tx,
    [...byStep.values()].flatMap((uses) => (uses.some(stalled) ? uses.filter(({ state }) => state === "kept") : []))
  )
})

export const callLines = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  markers: ReadonlyArray<Marker>
): Effect.fn.Return<void, StoreError> {
  const limits = yield* readLimitRows(
    tx.session,
    markers.map(({ subject }) => subject)
  )
  const keys = markers.flatMap(({ key, subject }) =>
    limits.some(({ scope }) => scope === subject) ? [{ scope: subject, key }] : []
  )
  if (keys.length === 0) return
  const budgets = yield* readBudgets(tx, keys, limits)
  yield* freeStalled(tx, budgets)
  for (const budget of budgets.values()) yield* callLine(tx, budget)
})
