import pg from "pg"
import type { Setup } from "../System.ts"
import { anyUnfinished, finish, firstReady, insertJobs, insertSteps, start, type Tables } from "./Tables.ts"

const now = "$1::bigint"

export const openPostgres = async ({ location, unkept }: Setup): Promise<Tables> => {
  const settings = ["seqscan", "bitmapscan", "hashjoin", "mergejoin", "sort"].map((plan) => `-c enable_${plan}=off`)
  const options = [...settings, "-c jit=off -c plan_cache_mode=force_generic_plan"].join(" ")
  const pool = new pg.Pool({ connectionString: location, options })
  const statement =
    (name: string, text: string) =>
    async (...values: Array<unknown>) =>
      (await pool.query({ name, text, values: [Date.now(), ...values], rowMode: "array" })).rows

  const insert = statement(
    "insert",
    `WITH added AS (
      ${insertJobs(now)} * FROM unnest(string_to_array($2, chr(30)), string_to_array($3, chr(30))) RETURNING seq
    ) SELECT json_agg(seq) FROM added`
  )
  const claim = statement(
    "claim",
    `WITH moved AS (
      ${start(now)} WHERE seq = ANY (ARRAY(${firstReady("seq", "$2")} FOR UPDATE SKIP LOCKED)) RETURNING seq, payload
    ) SELECT json_agg(json_build_array(seq, payload)) FROM moved`
  )
  const complete = statement(
    "complete",
    `${unkept ? "DELETE FROM millrace_jobs USING" : `${finish(now)}, result = d ->> 1 FROM`} jsonb_array_elements($2) AS d
    WHERE seq = (d -> 0)::bigint AND claim = 1 AND started_at <= ${now}`
  )
  const record = statement(
    "record",
    `${insertSteps(now)} seq, d ->> 1, d ->> 2 FROM jsonb_array_elements($2) AS d,
      LATERAL (SELECT seq FROM millrace_jobs WHERE seq = (d -> 0)::bigint AND claim = 1 FOR UPDATE) AS held`
  )

  return {
    insert: async (payloads) =>
      (await insert(payloads.map(() => crypto.randomUUID()).join("\u001e"), payloads.join("\u001e")))[0]![0],
    claim: async (count) => (await claim(count))[0]![0] ?? [],
    complete: (completions) => complete(JSON.stringify(completions)),
    record: (steps) => record(JSON.stringify(steps)),
    // The server syncs each commit.
    sync: async () => {},
    drained: async () => (await pool.query(anyUnfinished)).rowCount === 0
  }
}
