/**
 * Clears deleted rows out of a SQLite file and its log. Their bytes stay in free pages and in the unused parts of other
 * pages, from every earlier update too, and only writing the file anew reaches them all.
 */
import * as Effect from "effect/Effect"
import type { StoreError } from "#core/Errors"
import { realSleep } from "#core/internal/platform/Platform"
import type { Op } from "#core/internal/store/Store"
import type { NotErased } from "#core/Model"
import type { Database } from "../../driver/Database.ts"
import type { Session } from "../../driver/Session.ts"

/** Other processes' reads are short, so a checkpoint waits this many times for them. */
const checkpointTries = 20
const checkpointPause = 25

const memory = 2

/** Moves the log into the file and cuts it to nothing. It returns false while a reader needs the log. */
const emptyLog = Effect.fnUntraced(function* (db: Database): Effect.fn.Return<boolean, StoreError> {
  const checkpoint = db.direct((session) => session.query<[busy: number]>("PRAGMA wal_checkpoint(TRUNCATE)"))
  // An app's client waits by itself, for as long as its busy timeout.
  const [timeout] = yield* db.direct((session) => session.query<[number]>("PRAGMA busy_timeout"))
  for (let tries = timeout![0] > 0 ? 1 : checkpointTries; ; tries--) {
    const [row] = yield* checkpoint
    if (row![0] === 0 || tries === 1) return row![0] === 0
    yield* realSleep(checkpointPause)
  }
})

/** The copy is built on disk, as it may not fit in memory. Changing that setting would drop an app's temporary tables. */
const vacuum = Effect.fnUntraced(function* (session: Session): Effect.fn.Return<void, StoreError> {
  const [place] = yield* session.query<[number]>("PRAGMA temp_store")
  const temporary = yield* session.query("SELECT 1 FROM sqlite_temp_schema LIMIT 1")
  if (place![0] !== memory || temporary.length > 0) return yield* session.run("VACUUM")
  yield* session.run("PRAGMA temp_store = FILE")
  yield* Effect.ensuring(session.run("VACUUM"), Effect.ignore(session.run("PRAGMA temp_store = MEMORY")))
})

export const scrub = (db: Database, file: string): Op<NotErased | undefined> => {
  const left = (why: string): NotErased => ({
    type: "file",
    subject: file,
    reason: `The rows are deleted, but their bytes remain. ${why}`
  })
  const held = left("A reader, such as a backup or an open transaction, holds the log. Let it finish.")
  return Effect.gen(function* () {
    const mode = (yield* db.direct((session) => session.query<[string]>("PRAGMA journal_mode")))[0]![0]
    const emptied = mode === "wal" ? emptyLog(db) : Effect.succeed(true)
    // Behind a reader, the new file would only be added to the log.
    if (!(yield* emptied)) return held
    yield* db.direct(vacuum)
    if (!(yield* emptied)) return held
    return mode === "persist" ? left("The journal mode PERSIST keeps old pages. Use WAL.") : undefined
  }).pipe(Effect.catch(({ message }) => Effect.succeed(left(`The file could not be rewritten. ${message}`))))
}
