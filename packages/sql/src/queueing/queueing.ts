/** The store's operations for enqueuing jobs, changing them and configuring queues. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Decide } from "#core/internal/model/operations"
import { endOfTime, rulesOf } from "#core/internal/model/retention"
import type { DefinitionRow, JobRow } from "#core/internal/model/rows"
import type { Change } from "#core/internal/model/transitions"
import type { JobOutcome, Queueing } from "#core/internal/store/Queueing"
import { closeGroups, openGroup } from "../admission/groups.ts"
import { overwriting } from "../driver/Session.ts"
import { definitionRow, int, raw, shape, text } from "../driver/shapes.ts"
import { shareLookups } from "../driver/sharedRead.ts"
import type { Engine } from "../Engine.ts"
import { findReaders } from "../jobs/readers.ts"
import { freeKeys } from "../jobs/reservations.ts"
import { lockJobs, save } from "../jobs/save.ts"
import type { WriteTransaction } from "../jobs/WriteTransaction.ts"
import { blankErrors } from "../jobs/blankErrors.ts"
import { makeEnqueue } from "./enqueue.ts"
import { prune } from "./prune.ts"
import { resumeFamilies, withoutConflicts } from "./retries.ts"

const outcomeRow = shape<JobOutcome>({
  seq: int,
  token: text,
  name: text,
  state: text,
  parent: int,
  undo: text,
  finishedAt: int,
  result: text,
  failure: text
})

/** Decides each job's change, oldest first. A workflow that is removed here no longer holds on to its children. */
const decideEach = Effect.fnUntraced(function* (tx: WriteTransaction, jobs: ReadonlyArray<JobRow>, decide: Decide) {
  const readers = yield* findReaders(tx.session, jobs)
  const removed = new Set<number>()
  return jobs.flatMap((job): ReadonlyArray<Change> => {
    const decision = decide(job, tx.now, readers.get(job.seq)?.filter(({ seq }) => !removed.has(seq)) ?? [])
    if (decision === undefined || decision.type === "refused") return []
    if (decision.after === undefined) removed.add(job.seq)
    return [decision]
  })
})

/** The rows are sorted by name, so that workers which start together lock them in the same order. */
const newestOfEachName = (definitions: ReadonlyArray<DefinitionRow>): ReadonlyArray<DefinitionRow> =>
  definitions
    .toSorted((a, b) => (a.name === b.name ? b.version - a.version : a.name < b.name ? -1 : 1))
    .filter(({ name }, index, sorted) => name !== sorted[index - 1]?.name)

export const makeQueueing = Effect.fnUntraced(function* (
  engine: Engine
): Effect.fn.Return<Queueing, never, Scope.Scope> {
  const { db, write } = engine
  const { sql, syntax, t } = db
  return {
    enqueue: yield* makeEnqueue(engine),

    change: (seqs, decide) =>
      write(
        Effect.fnUntraced(function* (tx) {
          const jobs = yield* lockJobs(tx.session, seqs, syntax.forUpdate)
          const { allowed, conflicts } = yield* withoutConflicts(tx, yield* decideEach(tx, jobs, decide))
          if (allowed.some(({ before }) => before.state === "running")) tx.summary.topics.add("revoked")
          yield* save(tx, allowed)
          yield* resumeFamilies(tx, allowed)
          const removed = allowed.flatMap(({ after, before }) => (after === undefined ? [before] : []))
          const scheduled = removed.filter((job) => rulesOf(job).scheduled).map(({ seq }) => seq)
          if (scheduled.length > 0) yield* blankErrors(tx.session, sql`job ${tx.session.oneOf(scheduled)}`)
          // A completed job keeps its keys, so that tidying up cannot let a repeated call do its work a second time.
          yield* freeKeys(
            tx,
            removed.filter(({ state }) => state !== "completed")
          )
          return { changed: allowed.length, conflicts }
        })
      ),

    outcomes: yield* shareLookups(
      db,
      (seqs) =>
        db.direct((session) =>
          session.select(outcomeRow, sql`SELECT ${outcomeRow.list} FROM ${t.jobs} WHERE seq ${session.oneOf(seqs)}`)
        ),
      ({ seq }) => seq
    ),

    configureQueue: (name, { limits, paused }, replacing) =>
      write(
        Effect.fnUntraced(function* ({ session, summary }) {
          summary.topics.add("jobs")
          const column = raw(paused === undefined ? "limits" : "paused")
          // This makes the row or locks it, so that the limits which it returns stay until the commit.
          const [present] = yield* session.column<string | null>(sql`
            INSERT INTO ${t.queues} (name, paused) VALUES (${name}, 0)
            ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING limits`)
          const fits = replacing === undefined || replacing === present
          if (fits)
            yield* session.run(sql`UPDATE ${t.queues} SET ${column} = ${paused ?? limits ?? null} WHERE name = ${name}`)
          yield* session.run(sql`DELETE FROM ${t.queues} WHERE name = ${name} AND paused = 0 AND limits IS NULL`)
          return fits
        })
      ),

    pauseGroup: (scope, key, paused) =>
      write((tx) =>
        paused ? closeGroups(tx, [{ kind: "group", subject: scope, key, until: endOfTime }]) : openGroup(tx, scope, key)
      ),

    publish: (definitions) =>
      db.direct((session) =>
        session.insert(
          t.definitions,
          definitionRow,
          newestOfEachName(definitions),
          // A worker of an older version may restart after a deploy, and must not take the newer definition back.
          sql`${overwriting(definitionRow, "name")} WHERE excluded.version >= ${t.definitions}.version`
        )
      ),

    prune: prune(engine)
  }
})
