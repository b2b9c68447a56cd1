/** Takes from shared limits for the jobs and steps that are about to start, and puts those that do not fit in line. */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import { budgetId, budgetOf, isReserved, limitScope, take } from "#core/internal/model/budgets"
import { laneOf } from "#core/internal/model/identity"
import type { JobRow, StoredUse, UseRow } from "#core/internal/model/rows"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import { budgetMarker, limitRow, readBudgets, readLimitRows, readUses, replaceUses, toLimitRow } from "./budgets.ts"
import { tenantOf, withTurns } from "./lineTurns.ts"
import { logStarts, type NewStarts } from "./rates.ts"

export interface Taker {
  /** It is locked, and is either ready or running the step. */
  readonly job: JobRow
  /** Empty for the job itself. */
  readonly step: string
  readonly uses: ReadonlyArray<StoredUse>
  /** How long after this transaction it may start, as the jobs of a batch do. */
  readonly delay?: number | undefined
}

/** Reads the takers' limits. One that no worker has declared is stored as the job has it. */
const limitsOf = Effect.fnUntraced(function* ({ session }: WriteTransaction, uses: ReadonlyArray<StoredUse>) {
  const wanted = Array.from(new Map(uses.map((use) => [use.name, use])).values(), toLimitRow)
  const stored = yield* readLimitRows(
    session,
    wanted.map(({ scope }) => scope)
  )
  const missing = wanted.filter(({ scope }) => !stored.some((row) => row.scope === scope))
  yield* session.insert(session.t.limits, limitRow, missing)
  return [...stored, ...missing]
})

/**
 * Decides on the takers in order, until as many of each lane have passed as `rooms` allows. Those that pass must start.
 * The caller must keep the refused jobs from being claimed.
 */
export const takeLimits = Effect.fnUntraced(function* (
  tx: WriteTransaction,
  takers: ReadonlyArray<Taker>,
  rooms?: ReadonlyMap<number, number>
): Effect.fn.Return<{ readonly passed: ReadonlyArray<Taker>; readonly refused: ReadonlyArray<Taker> }, StoreError> {
  const [passed, refused]: [Array<Taker>, Array<Taker>] = [[], []]
  if (takers.length === 0) return { passed, refused }
  const { now, session } = tx
  yield* tx.lock
  const wanted = takers.flatMap(({ uses }) => uses)
  const budgets = yield* readBudgets(tx, wanted.map(budgetOf), yield* limitsOf(tx, wanted))
  const stored = yield* readUses(
    session,
    takers.map(({ job }) => job.seq)
  )
  const storedByJob = Map.groupBy(stored, ({ job }) => job)

  const [old, rows, spent]: [Array<UseRow>, Array<UseRow>, Array<NewStarts>] = [[], [], []]
  const left = new Map(rooms)
  for (const taker of takers) {
    const { delay, job, step, uses } = taker
    const room = left.get(job.lane) ?? Infinity
    if (room <= 0) continue
    const own = storedByJob.get(job.seq)?.filter((use) => use.step === step) ?? []
    const place = { job: job.seq, priority: job.priority, runAt: step === "" ? job.runAt : (own[0]?.runAt ?? now) }
    const wants = uses.map(({ cost, key, name }) => ({
      budget: budgets.get(budgetId({ scope: limitScope(name), key }))!,
      cost,
      reserved: own.some(
        (use) => isReserved(use) && use.scope === limitScope(name) && use.key === key && use.cost === cost
      )
    }))
    const states = take(place, wants)
    const starts = states[0] === "running"
    ;(starts ? passed : refused).push(taker)
    if (starts) left.set(job.lane, room - 1)
    old.push(...own)
    // The claim that is about to start the job raises its number.
    const claim = starts && step === "" ? job.claim + 1 : job.claim
    wants.forEach(({ budget, cost }, index) => {
      const [{ key, limit, scope }, state] = [budget, states[index]]
      if (state === undefined) return
      const use = { ...place, step, scope, key, state, cost, claim, lane: laneOf(job, job.crashes), lapsesAt: null }
      const tenant = state === "waiting" && job.groupKey !== null ? tenantOf(use, job.groupKey) : null
      rows.push({ ...use, tenant, turn: own.find((before) => before.tenant === tenant)?.turn ?? null })
      if (starts && limit.rate) spent.push({ subject: budgetId(budget), rate: limit.rate, count: cost, delay })
      if (!starts || budget.first !== undefined) tx.mark(budgetMarker(budget))
    })
    for (const use of own) if (!starts || use.state !== "called") tx.mark(budgetMarker(use))
  }
  yield* replaceUses(session, old, yield* withTurns(session, rows))
  if (spent.length > 0) yield* logStarts(tx, spent)
  return { passed, refused }
})
