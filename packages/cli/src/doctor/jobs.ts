/** Finds the unfinished jobs that nothing will run. The engine gives the reasons, which are those of `waitingFor`. */
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import {
  type CountRow,
  isFinal,
  isPinnedLane,
  keyOfLane,
  liveWorkers,
  type NoWorker,
  Store,
  whyNoWorker
} from "#core/extension"
import { count, span } from "../terminal/text.ts"
import { type Finding, problem, warning } from "./findings.ts"

const sum = (rows: ReadonlyArray<Pick<CountRow, "count">>): number => rows.reduce((total, row) => total + row.count, 0)

/** Jobs of one name that lack a worker for the same reason. */
interface Unhandled {
  readonly name: string
  readonly why: NoWorker
  readonly pinned: boolean
  readonly published: boolean
  readonly unfinished: number
  /** How many of them would run now. */
  readonly ready: number
}

const aboutUnhandled = (
  { name, pinned, published, ready, unfinished, why }: Unhandled,
  now: number
): ReadonlyArray<Finding> => {
  const found = (message: string, advice: string) => [(ready > 0 ? problem : warning)("jobs", message, advice)]
  switch (why.type) {
    case "consumer": {
      const silence = span(now - DateTime.toEpochMillis(why.askedAt))
      const message = `No pull consumer has asked for ${name} in ${silence}, and it has ${count(ready, "ready job")}.`
      return why.active || ready === 0 ? [] : [warning("jobs", message, "Check that its consumers are running.")]
    }
    case "worker":
      return found(
        `No live worker handles ${name}, which has ${count(unfinished, "unfinished job")}.`,
        published
          ? "Start a worker that lists it in its jobs."
          : `No worker has ever published this name. Deploy one or a pull consumer, or run "millrace cancel --name" on it if it is obsolete.`
      )
    case "encryptionKey":
      return found(
        `${name} has ${count(unfinished, "unfinished job")} encrypted with key ${why.keyId}, which none of its workers has.`,
        "Add that key to their encryption keys."
      )
    case "version":
      return found(
        `${name} has ${pinned ? `${count(unfinished, "workflow")} that began on` : `${count(unfinished, "unfinished job")} of`} version ${why.version}, which no live worker handles.`,
        pinned ? "List that version in a pool's jobs, beside the newer one." : "Deploy the newer workers."
      )
  }
}

export const examineJobs = Effect.fnUntraced(function* (
  counts: ReadonlyArray<CountRow>
): Effect.fn.Return<ReadonlyArray<Finding>, StoreError, Store> {
  const store = yield* Store
  const live = yield* liveWorkers(store)
  const published = new Set((yield* store.inspection.definitions()).map(({ name }) => name))
  const paused = (yield* store.inspection.queues).filter(({ paused }) => paused).map(({ name }) => name)
  const pending = counts.filter(({ state }) => !isFinal(state) && state !== "running")

  const lacking: Array<CountRow & Pick<Unhandled, "why" | "pinned">> = []
  for (const row of pending) {
    const why = yield* whyNoWorker(store, live, row, isPinnedLane(row))
    if (why !== undefined) lacking.push({ ...row, why, pinned: why.type === "version" && isPinnedLane(row) })
  }
  const now = yield* store.now
  const groups = Map.groupBy(lacking, ({ name, pinned, why }) => JSON.stringify([name, pinned, why]))
  const unhandled = [...groups.values()].flatMap((rows) => {
    const ready = sum(rows.filter(({ queue, state }) => state === "ready" && !paused.includes(queue)))
    return aboutUnhandled({ ...rows[0]!, published: published.has(rows[0]!.name), unfinished: sum(rows), ready }, now)
  })

  const setAside = (yield* store.workflows.misfits(1)).map(({ name, total, version }) =>
    problem(
      "jobs",
      `${name} has ${count(total, "workflow")} of version ${version} set aside, which the deployed code does not fit.`,
      `Run "millrace versions" for the reasons, and deploy code that fits their journals.`
    )
  )
  const notUndone = yield* store.inspection.failureCounts({ error: "CompensationFailed" })
  const compensations = Array.from(
    Map.groupBy(notUndone, ({ name }) => name),
    ([name, kinds]) =>
      warning(
        "jobs",
        `${name} has ${count(sum(kinds), "workflow")} whose compensations ran out of attempts.`,
        `Fix the cause, which "millrace failures" shows, and go on with "millrace retry --error CompensationFailed".`
      )
  )
  const pauses = paused.map((name) =>
    warning(
      "jobs",
      `The queue ${name} is paused, with ${count(sum(pending.filter(({ queue }) => queue === name)), "unfinished job")}.`,
      `Run "millrace resume" on it when it may go on.`
    )
  )
  const plain = (yield* store.encryption.mode) === "off" ? [] : counts.filter((row) => keyOfLane(row) === undefined)
  const exposed = warning(
    "jobs",
    `The database is encrypted, but holds ${count(sum(plain), "job")} in plain text.`,
    `Give every process the keys, and then run "millrace encrypt".`
  )
  return [...unhandled, ...setAside, ...compensations, ...pauses, ...(sum(plain) > 0 ? [exposed] : [])]
})
