import { open } from "node:fs/promises"
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite"
import type { Setup } from "../System.ts"
import { anyUnfinished, finish, firstReady, insertJobs, insertSteps, start, type Tables } from "./Tables.ts"

export const openSqlite = async ({ location }: Setup): Promise<Tables> => {
  const db = new DatabaseSync(location, { returnArrays: true, timeout: 5000 })
  db.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA cache_size = -16384")
  db.exec("PRAGMA temp_store = MEMORY")
  const log = await open(`${location}-wal`)
  const statements = new Map<string, StatementSync>()
  const prepared = (text: string) => statements.get(text) ?? statements.set(text, db.prepare(text)).get(text)!
  const run = (text: string, ...values: Array<SQLInputValue>) => prepared(text).run(Date.now(), ...values)
  const rows = (count: number, row: string) => `(VALUES ${Array.from({ length: count }, () => row).join()})`

  return {
    insert: async (payloads) => {
      const values = payloads.flatMap((payload) => [crypto.randomUUID(), payload])
      const { lastInsertRowid } = run(`${insertJobs("?1")} * FROM ${rows(payloads.length, "(?, ?)")}`, ...values)
      return payloads.map((_, index) => Number(lastInsertRowid) - payloads.length + 1 + index)
    },
    claim: async (count) =>
      prepared(`${start("?1")} WHERE seq IN (${firstReady("seq", `${count}`)}) RETURNING seq, payload`).all(
        Date.now()
      ) as never,
    complete: async (completions) =>
      run(
        `${finish("?1")}, result = d.value ->> 1 FROM json_each(?) AS d WHERE seq = d.value ->> 0 AND claim = 1`,
        JSON.stringify(completions)
      ),
    record: async (steps) =>
      run(
        `${insertSteps("?1")} seq, d.value ->> 1, d.value ->> 2
        FROM json_each(?) AS d CROSS JOIN millrace_jobs WHERE seq = d.value ->> 0 AND claim = 1`,
        JSON.stringify(steps)
      ),
    sync: () => log.datasync(),
    drained: async () => prepared(anyUnfinished).all().length === 0
  }
}
