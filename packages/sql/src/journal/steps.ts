/** Reads and writes a workflow's journal, which is the record of its steps. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { isProgress } from "#core/internal/model/journal"
import type { StepRow } from "#core/internal/model/journalRows"
import type { Claim, Draft, JobRow } from "#core/internal/model/rows"
import type { CheckedSignal, Steps } from "#core/internal/store/Steps"
import type { Op } from "#core/internal/store/Store"
import { shareCommits } from "../driver/sharedCommit.ts"
import type { Engine } from "../Engine.ts"
import { lockClaimed } from "../jobs/save.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import { shareWrites } from "../sharedWrite.ts"
import { readJournals, readNamed, readWaits } from "./reads.ts"
import { record, type Recording, renew, writeSteps } from "./record.ts"
import { sendSignals } from "./sendSignal.ts"
import { wakeSetAside } from "./setAside.ts"
import { receive } from "./signals.ts"
import { insertChildren } from "./spawn.ts"

/** A journal can be long, so one read takes fewer of them than a batch has room for. */
const journalWeight = 5

interface Decision {
  readonly claim: Claim
  readonly step: StepRow
}

/**
 * Decides steps' outcomes, each provided that its claim is still valid. A step that is already completed is returned
 * unchanged, which makes it safe to repeat a call after a commit's reply was lost.
 */
const decideOnce = Effect.fnUntraced(function* <Call extends Decision, E>(
  { session }: WriteTransaction,
  calls: ReadonlyArray<Call>,
  decide: (open: ReadonlyArray<Call & { job: JobRow; stored: StepRow | undefined }>) => Op<ReadonlyArray<StepRow>, E>
) {
  const held = yield* lockClaimed(
    session,
    calls.map(({ claim }) => claim)
  )
  const named = yield* readNamed(
    session,
    calls.map(({ claim, step }) => ({ job: claim.seq, names: [step.name] }))
  )
  const answers = calls.map(({ claim }, place) => held(claim) && named[place]![0])
  const open = calls.flatMap((call, place) => {
    const [job, stored] = [held(call.claim), answers[place]]
    return job === undefined || stored?.state === "completed" ? [] : { ...call, job, stored, place }
  })
  const decided = yield* decide(open)
  const changed = open.flatMap(({ job, place, stored }, index) => {
    const step = (answers[place] = decided[index]!)
    return step === stored ? [] : { job, step }
  })
  yield* writeSteps(
    session,
    changed.map(({ job, step }) => ({ ...step, job: job.seq }))
  )
  yield* renew(
    session,
    changed.flatMap(({ job, step }) => (job.attempts > 0 && isProgress(step) ? job.seq : []))
  )
  return answers
})

const receiveAll = (tx: WriteTransaction, calls: ReadonlyArray<Decision & { readonly checked: CheckedSignal }>) =>
  decideOnce(tx, calls, (open) =>
    receive(
      tx,
      open.map((call) => ({ ...call, waiting: call.stored! }))
    )
  )

const spawnAll = (
  tx: WriteTransaction,
  calls: ReadonlyArray<
    Decision & { readonly children: ReadonlyArray<Draft>; readonly toValue: (ids: ReadonlyArray<string>) => string }
  >
) =>
  decideOnce(tx, calls, (open) =>
    Effect.map(insertChildren(tx, open), (ids) =>
      open.map(({ step, toValue }, index) => ({ ...step, value: toValue(ids[index]!) }))
    )
  )

export const makeSteps = Effect.fnUntraced(function* (engine: Engine): Effect.fn.Return<Steps, never, Scope.Scope> {
  const { db, now } = engine
  const journal = yield* shareCommits(
    db,
    (calls: Parameters<typeof readJournals>[1]) => db.direct((session) => readJournals(session, calls)),
    () => journalWeight
  )
  const waits = yield* shareCommits(db, (calls: Parameters<typeof readWaits>[1]) =>
    Effect.flatMap(now, (now) => db.direct((session) => readWaits(session, calls, now)))
  )
  const recording = yield* shareCommits(db, (calls: ReadonlyArray<Recording>) => record(engine, calls))
  const receiving = yield* shareWrites(engine, receiveAll)
  const spawning = yield* shareWrites(engine, spawnAll, ({ children }) => Math.max(1, children.length))

  return {
    journal: (job, part) => journal({ job, part }),
    waits: (job, names) => waits({ job, names }),
    wakeSetAside: (names) => wakeSetAside(engine, names),
    record: (claim, steps) => recording({ claim, steps }),
    receive: (claim, step, checked) => receiving({ claim, step, checked }),
    spawn: (claim, step, child) => spawning({ claim, step, children: [child], toValue: ([id]) => id! }),
    spawnAll: (claim, step, children) => spawning({ claim, step, children, toValue: JSON.stringify }),
    signal: yield* shareWrites(engine, sendSignals)
  }
})
