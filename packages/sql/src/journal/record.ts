/** Writes the rows of a journal, provided that the attempt's claim still stands. */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import { isProgress, renewAttempts } from "#core/internal/model/journal"
import type { StepRow } from "#core/internal/model/journalRows"
import type { Claim, JobRow } from "#core/internal/model/rows"
import type { Op } from "#core/internal/store/Store"
import { chunks, overwriting, type Session } from "../driver/Session.ts"
import { int, ofJob, raw, shape, stepRow, text } from "../driver/shapes.ts"
import type { Engine } from "../Engine.ts"
import { lockClaimed, lockJobs } from "../jobs/save.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"

/** The rows that an attempt adds to its job's journal. */
export interface Recording {
  readonly claim: Claim & { readonly token?: string }
  readonly steps: ReadonlyArray<StepRow>
}

type StepOfJob = StepRow & { readonly job: number }

const stepOfJob = ofJob(stepRow)
const pinnedStep = shape<StepOfJob & { readonly pinned: number }>({ ...stepOfJob.types, pinned: int })
const overwritingStep = overwriting(stepOfJob, "job", "name")

/** A record needs no more of its job, whose payload may be large. */
const recordingJob = shape<Pick<JobRow, "attempts" | "claim" | "seq" | "token" | "undo">>({
  seq: int,
  token: text,
  claim: int,
  attempts: int,
  undo: text
})

const [seqColumn, ...renewedColumns] = shape<Pick<JobRow, "maxAttempts" | "rules" | "seq">>({
  seq: int,
  maxAttempts: int,
  rules: text
}).columns

/** Has jobs that have made progress start their count of failed attempts again. It reads their rules as they are now. */
export const renew = Effect.fnUntraced(function* (
  session: Session,
  seqs: ReadonlyArray<number>
): Effect.fn.Return<void, StoreError> {
  const jobs = yield* lockJobs(session, seqs, raw(""))
  const renewed = jobs.map(renewAttempts).filter((job, index) => job !== jobs[index])
  yield* session.update(session.t.jobs, seqColumn!, renewedColumns, renewed)
})

/** One statement cannot write a row twice, so only the last state of each step is kept. */
const rowsOf = (steps: ReadonlyArray<StepOfJob>) => [
  ...new Map(steps.map((step) => [`${step.job}:${step.name}`, { ...step, pinned: 1 }])).values()
]

export const writeSteps = (session: Session, steps: ReadonlyArray<StepOfJob>): Op<void> =>
  session.insert(
    session.t.steps,
    pinnedStep,
    rowsOf(steps),
    session.sql`${overwritingStep} WHERE ${session.t.steps}.state <> 'completed' OR ${session.t.steps}.ordinal = excluded.ordinal`
  )

const stepsOf = ({ claim, steps }: Recording): ReadonlyArray<StepOfJob> =>
  steps.map((step) => ({ ...step, job: claim.seq }))

/** Whether the job may have nothing left to undo: a step that was recorded as started has failed, or steps have become final. */
const mayDisarm = ({ steps }: Recording): boolean =>
  steps.some(({ kind, state }) => state === "failed" || kind === "commit")

const recordInTransaction = Effect.fnUntraced(function* (
  { session }: WriteTransaction,
  calls: ReadonlyArray<Recording>
) {
  const held = yield* lockClaimed(
    session,
    calls.map(({ claim }) => claim),
    recordingJob
  )
  const steps = calls.filter(({ claim }) => held(claim)).flatMap(stepsOf)
  yield* writeSteps(session, steps)
  const retried = calls.flatMap(({ claim, steps }) =>
    held(claim)?.attempts && steps.some(isProgress) ? [claim.seq] : []
  )
  if (retried.length > 0) yield* renew(session, retried)
  const armed = steps.filter((step) => step.compensable === 1).map((step) => step.job)
  if (armed.length > 0) {
    yield* session.run(
      session.sql`UPDATE ${session.t.jobs} SET undo = 'armed' WHERE seq ${session.oneOf(armed)} AND undo IS NULL`
    )
  }
  const failed = calls.flatMap((call) =>
    held(call.claim)?.undo === "armed" && mayDisarm(call) ? [call.claim.seq] : []
  )
  if (failed.length > 0) {
    yield* session.run(session.sql`
      UPDATE ${session.t.jobs} AS j SET undo = NULL WHERE seq ${session.oneOf(failed)}
        AND NOT EXISTS (SELECT 1 FROM ${session.t.steps} AS s WHERE s.job = j.seq AND s.compensable = 1)`)
  }
  return calls.map(({ claim }) => held(claim) !== undefined)
})

/**
 * Records the simplest calls in one statement, where the dialect can, and gives those that it wrote. The statement commits
 * by itself, so a copy that the network held up can arrive after its retry and after later writes. It therefore only adds
 * a row or completes one that waits, which such a copy cannot do a second time.
 */
const recordPlain = Effect.fnUntraced(function* ({ db, shortcuts }: Engine, calls: ReadonlyArray<Recording>) {
  const { whileClaimed } = shortcuts
  if (whileClaimed === undefined || (yield* db.inTransaction)) return []
  // The statement tells rows apart by their job, and may write some and not others, so it takes one row for a job.
  const plain = [...Map.groupBy(calls, ({ claim }) => claim.seq).values()].flatMap((own) =>
    own.length === 1 && own[0]!.steps.length === 1 && !mayDisarm(own[0]!) ? own : []
  )
  const rows = rowsOf(plain.flatMap(stepsOf))
  if (chunks(rows, ({ value }) => value?.length ?? 0).length !== 1) return []
  const claims = plain.map(({ claim: { claim, seq, token = null }, steps }) => ({
    seq,
    claim,
    token,
    mustBeArmed: steps[0]!.compensable
  }))
  const { sql, t } = db
  const forwardOnly = sql`${overwritingStep} WHERE ${t.steps}.state = 'waiting' AND excluded.state = 'completed'`
  const seqs = yield* db.direct((session) =>
    whileClaimed(session, claims, (held) =>
      session.insertion(t.steps, pinnedStep, rows, sql`AND job IN ${held} ${forwardOnly} RETURNING job`)
    )
  )
  const written = new Set(seqs)
  return plain.filter(({ claim }) => written.has(claim.seq))
})

/** Says for each call whether its claim stood. A call that fails is sent again whole, so the batch need not be atomic. */
export const record = Effect.fnUntraced(function* (
  engine: Engine,
  calls: ReadonlyArray<Recording>
): Effect.fn.Return<ReadonlyArray<boolean>, StoreError> {
  const recorded = new Set(yield* recordPlain(engine, calls))
  const rest = calls.filter((call) => !recorded.has(call))
  const stood = rest.length === 0 ? [] : yield* engine.write((tx) => recordInTransaction(tx, rest))
  let next = 0
  return calls.map((call) => recorded.has(call) || stood[next++]!)
})
