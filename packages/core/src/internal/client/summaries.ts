/** Builds the dashboard's summaries: recent activity, groups of failures, and the progress of workflows. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { ActivityPeriod } from "../../Model.ts"
import { jobStates } from "../../types/members.ts"
import * as Input from "../codec/input.ts"
import { compensationFailed, otherCauses } from "../model/cause.ts"
import { idOf } from "../model/identity.ts"
import { oldestPeriod, periods } from "../model/periods.ts"
import type { ActivityRow } from "../model/totalRows.ts"
import type { StoreService } from "../store/Store.ts"
import { filterFields, fingerprintOf, parseSeqCursor, toQuery } from "./filter.ts"
import type { QueueReads } from "./Service.ts"
import { stateOfStep } from "./timeline.ts"
import { failureOrNone, time, timeOrNone } from "./views.ts"

const maxGroups = 200

const { error, fingerprint, name, queue } = filterFields
const parseFailures = Input.parser("failures: filter", Schema.Struct({ name, error, fingerprint }))
const parseWorkflows = Input.parser(
  "workflows: options",
  Schema.Struct({
    ...Input.PageFields,
    name,
    state: Schema.optional(Schema.Literals(jobStates)),
    version: Schema.optional(Input.Count),
    signal: Schema.optional(Input.Name),
    awaitsSignal: Schema.optional(Schema.Boolean)
  })
)
const parseActivity = Input.parser(
  "activity: options",
  Schema.Struct({ name, queue, range: Schema.optional(Schema.Literals(["hour", "day", "week"])) })
)

const periodOf = (at: number, row: ActivityRow | undefined): ActivityPeriod => ({
  at: time(at),
  completed: row?.completed ?? 0,
  retried: row?.retried ?? 0,
  failed: row?.failed ?? 0,
  waitTime: row?.runs ? { mean: row.waited / row.runs, max: row.maxWaited } : undefined,
  runTime: row?.runs ? { mean: row.ran / row.runs, max: row.maxRan } : undefined
})

export const makeSummaries = (store: StoreService): Pick<QueueReads, "activity" | "failures" | "workflows"> => ({
  workflows: Effect.fnUntraced(function* (input = {}) {
    const { awaitsSignal, cursor, limit = Input.defaultPageSize, ...filter } = yield* parseWorkflows(input)
    const { next, rows } = yield* store.diagnosis.workflows(
      { ...filter, signal: filter.signal ?? (awaitsSignal || undefined) },
      (yield* parseSeqCursor(cursor)) ?? Number.MAX_SAFE_INTEGER,
      limit
    )
    return {
      items: rows.map(({ job, latestSteps, signals, stepCount }) => ({
        id: idOf(job),
        name: job.name,
        version: job.version,
        state: job.state,
        enqueuedAt: time(job.enqueuedAt),
        finishedAt: timeOrNone(job.finishedAt),
        awaitedSignals: stateOfStep(job, { state: "waiting" }) === "waiting" ? signals : [],
        stepCount,
        latestSteps: latestSteps.map((step) => ({ name: step.name, state: stateOfStep(job, step) }))
      })),
      nextCursor: next?.toString()
    }
  }),

  activity: Effect.fnUntraced(function* (input = {}) {
    const { range = "hour", ...query } = yield* parseActivity(input)
    const { count, width } = periods[range]
    const from = oldestPeriod(periods[range], yield* store.now)
    const rows = new Map((yield* store.activity.read(width, from, query)).map((row) => [row.at, row]))
    return Array.from({ length: count }, (_, index) => from + index * width).map((at) => periodOf(at, rows.get(at)))
  }),

  failures: Effect.fnUntraced(function* (input = {}) {
    const groups = yield* store.inspection.failureGroups(toQuery(yield* parseFailures(input)), maxGroups)
    return groups.map(({ cause, count, firstAt, last, lastAt, name, thrown }) => {
      const failure = failureOrNone("failed", last.failure)
      const own = thrown === compensationFailed.name ? compensationFailed : failure?.cause
      return {
        name,
        fingerprint: fingerprintOf(cause),
        cause:
          cause === otherCauses(thrown)
            ? { name: thrown, message: "<other causes>" }
            : (own ?? { name: thrown, message: failure?.message ?? "" }),
        error: thrown,
        count,
        firstSeenAt: time(firstAt),
        lastSeenAt: time(lastAt),
        lastJobId: idOf(last),
        lastMessage: failure?.message ?? ""
      }
    })
  })
})
