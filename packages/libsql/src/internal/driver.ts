/** Makes a driver of a client of `@effect/sql-libsql`. */
import type { LibsqlClient, LibsqlClientConfig } from "@effect/sql-libsql/LibsqlClient"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import type { SqlClient } from "effect/sql/SqlClient"
import { SqlError, UnknownError } from "effect/sql/SqlError"
import { setTimeout } from "node:timers/promises"
import type { StoreError } from "#core/Errors"
import { classify, type Connection, type Driver } from "#driver/index"
import { cannotOpen, inWalMode, journalOf, markAsLibsql, notLocal } from "./file.ts"

type Sdk = LibsqlClientConfig.Live["liveClient"]
type Transaction = Awaited<ReturnType<Sdk["transaction"]>>

/** Takes a read lock, and keeps it until the transaction ends. */
const lockForReading = "BEGIN DEFERRED; SELECT 1 FROM sqlite_schema LIMIT 1"

/** A commit that meets readers shuts new ones out for as long as it keeps trying. One that gave up at once could starve. */
const commit = (transaction: Transaction, triesLeft = 200): Promise<void> =>
  transaction.executeMultiple("COMMIT").catch((error: { readonly code?: string }) => {
    if (error.code !== "SQLITE_BUSY" || triesLeft === 0) throw error
    return setTimeout(2).then(() => commit(transaction, triesLeft - 1))
  })

/**
 * libSQL never resets a prepared statement that has met a lock. Its connection then keeps its own locks, and reports later
 * writes as done without committing them. So locks are taken only by `executeMultiple`, which cleans up after itself, and
 * every prepared statement runs in a transaction that has its lock already.
 */
const connectionOn = Effect.fnUntraced(function* (sdk: Sdk) {
  let transaction: Transaction | undefined
  const rollBack = (): void => {
    transaction?.close()
    transaction = undefined
  }
  yield* Effect.addFinalizer(() => Effect.sync(rollBack))

  const run = async (sql: string, parameters: ReadonlyArray<unknown> = []): Promise<Array<Array<unknown>>> => {
    if (sql === "ROLLBACK") rollBack()
    else if (sql === "COMMIT") await commit(transaction!).finally(rollBack)
    // VACUUM cannot run in a transaction.
    else if (sql === "VACUUM") await sdk.executeMultiple(sql)
    else if (sql.startsWith("BEGIN")) {
      // This first transaction takes no lock, and only borrows a connection from the client's pool.
      transaction = await sdk.transaction("deferred")
      await transaction
        .executeMultiple(`ROLLBACK; ${sql === "BEGIN IMMEDIATE" ? sql : lockForReading}`)
        .catch((error) => {
          rollBack()
          throw error
        })
    } else if (transaction !== undefined) {
      const { rows } = await transaction.execute({ sql, args: parameters as Array<string | number | null> })
      return rows.map((row) => Array.from(row))
    } else {
      try {
        await run(/^\s*(SELECT|PRAGMA)\b/.test(sql) ? "BEGIN DEFERRED" : "BEGIN IMMEDIATE")
        const rows = await run(sql, parameters)
        await run("COMMIT")
        return rows
      } finally {
        rollBack()
      }
    }
    return []
  }
  const execute: Connection["executeValues"] = (text, parameters) =>
    Effect.tryPromise({
      try: () => run(text, parameters),
      catch: (cause) => new SqlError({ reason: new UnknownError({ cause }) })
    }).pipe(Effect.uninterruptible)
  return { executeValues: execute, executeValuesUnprepared: execute }
})

const describe = `
  SELECT file, journal_mode, synchronous FROM pragma_database_list, pragma_journal_mode, pragma_synchronous
  WHERE name = 'main'`

/** The value of `PRAGMA synchronous` from which a commit waits for the disk. */
const synchronousFull = 2

export const makeDriver = Effect.fnUntraced(function* (
  client: SqlClient,
  busyTimeout: number
): Effect.fn.Return<Driver, StoreError> {
  if (client.driver !== "libsql")
    return yield* cannotOpen(`LibsqlStore needs a client of @effect/sql-libsql, and got one of "${client.driver}".`)
  // The client's type leaves out `sdk`, which is the only way to begin a transaction outside `withTransaction`.
  const { config, sdk } = client as SqlClient & LibsqlClient & { readonly sdk: Sdk }
  if (sdk.protocol !== "file" || ("syncUrl" in config && config.syncUrl !== undefined)) return yield* notLocal()

  // Reserving takes the client's turn, which keeps the app's own statements and transactions out meanwhile.
  const connect = Effect.andThen(client.reserve, connectionOn(sdk))
  const [row] = yield* Effect.flatMap(connect, (connection) => connection.executeValues(describe, [])).pipe(
    Effect.scoped,
    Effect.mapError((error) => classify("sqlite", error)),
    Effect.retry({ while: ({ reason }) => reason === "Busy", schedule: Schedule.spaced(10), times: busyTimeout / 10 })
  )
  const [file, journalMode, synchronous] = row as [string, string, unknown]
  if (typeof synchronous === "string")
    return yield* cannotOpen(`LibsqlStore cannot use a client with intMode "string".`)
  const driver = { connect, concurrentWrites: false, remote: false, client }
  if (file === "") return driver

  if (journalMode === "wal") return yield* cannotOpen(inWalMode(file))
  if (Number(synchronous) < synchronousFull || journalMode === "off" || journalMode === "memory")
    return yield* cannotOpen(
      "A crash could lose this client's commits. Leave journal_mode and synchronous at their defaults."
    )
  yield* markAsLibsql(file)
  return { ...driver, file, log: journalOf(file) }
})
