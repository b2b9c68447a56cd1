/** The single statements that do a plain enqueue, a fast-path cycle and the record of a step in one round trip each. */
import * as Effect from "effect/Effect"
import { currentLane, isPlain } from "#core/internal/model/claims"
import type { Database } from "../../driver/Database.ts"
import type { ClaimCheck, Shortcuts } from "../../driver/Dialect.ts"
import { claimedJob, int, raw, shape, text } from "../../driver/shapes.ts"
import { fromStored, rowsParameter } from "../../driver/text.ts"
import { type Bookmark, Bookmarks } from "./Bookmarks.ts"
import { claimedColumns } from "./cycleFunction.ts"
import { lockTimeouts } from "./dialect.ts"
import { makeInserts } from "./inserts.ts"
import { type Namespace, qualify, searchPathOf } from "./schema.ts"

const claimed = shape(
  Object.fromEntries(
    claimedColumns
      .map((name) => claimedJob.columns.find((column) => column.name === name)!)
      .map(({ field, type }) => [field, type])
  ) as typeof claimedJob.types
) as typeof claimedJob

type CycleReply = [
  recorded: Array<number> | null,
  numbers: Array<Array<unknown>> | null,
  texts: Array<Array<string | null>> | null,
  nextAt: number | null,
  fastPath: boolean,
  listening: boolean,
  open: Array<[lane: number, ...rest: Array<unknown>]> | null,
  passed: number
]

const makeCycle = (namespace: Namespace, counted: Effect.Effect<void>): NonNullable<Shortcuts["cycle"]> => {
  const bookmarks = new Bookmarks()
  return (session, { claimant, pools, room, demands }, completions, now) => {
    const ended = rowsParameter(completions.map(({ claim, expiresAt, result, seq }) => [seq, claim, expiresAt, result]))
    const lanes = demands.map(currentLane)
    const marks = lanes.map((lane) => bookmarks.get(lane, now))
    const wants = rowsParameter(
      demands.map((demand, index) => [
        lanes[index],
        demand.queue,
        Number(isPlain(demand)),
        demand.room,
        demand.pool,
        pools[demand.pool],
        ...(marks[index]?.first ?? [])
      ])
    )
    // The function's body names no schema. The setting lasts for this one statement, which is its own transaction.
    const statement = session.sql`
      SELECT ${raw(qualify(namespace, "cycle"))}(${claimant.worker}, ${now}, ${ended}, ${wants}, ${room})
      FROM set_config('search_path', ${searchPathOf(namespace)}, true)`
    return Effect.flatMap(session.query<[CycleReply]>(statement, true), ([row]) => {
      const [recorded, numbers, texts, nextAt, fastPath, listening, open, passed] = row![0]
      for (const want of open ?? []) bookmarks.move(want[0], want.slice(-3) as unknown as Bookmark)
      lanes.forEach((lane, index) => marks[index] ?? bookmarks.scanned(lane, passed, now))
      return Effect.as(recorded === null && numbers === null ? Effect.void : counted, {
        recorded: new Set(recorded),
        claimed: (numbers ?? []).map((values, index) => {
          for (const stored of texts![index]!) values.push(stored && fromStored(stored))
          return claimed.decode(values)
        }),
        // A job may be hidden before a bookmark, so the worker looks again when that has run out.
        nextAt: marks.reduce((first, mark) => Math.min(first, mark?.until ?? Infinity), nextAt ?? Infinity),
        fastPath,
        listening
      })
    })
  }
}

const claimCheck = shape<ClaimCheck>({ seq: int, claim: int, token: text, mustBeArmed: int })

const whileClaimed: NonNullable<Shortcuts["whileClaimed"]> = (session, claims, write) => {
  const { sql, t } = session
  const statement = sql`
    WITH held AS (
      SELECT j.seq FROM set_config('lock_timeout', ${lockTimeouts.usual}, true), ${session.source(claimCheck.columns, claims)} AS c, LATERAL (
        SELECT seq FROM ${t.jobs}
        WHERE seq = c.seq AND claim = c.claim AND token = coalesce(c.token, token) AND attempts = 0
          AND (c.must_be_armed = 0 OR undo IS NOT NULL)
        FOR UPDATE SKIP LOCKED
      ) AS j
    )
    ${write(raw("(SELECT seq FROM held)"))}`
  return Effect.map(session.query<[seq: number]>(statement, true, true), (rows) => rows.flat())
}

export const makeShortcuts = (db: Database, namespace: Namespace, counted: Effect.Effect<void>): Shortcuts => ({
  ...makeInserts(db, namespace, counted),
  cycle: makeCycle(namespace, counted),
  whileClaimed
})
