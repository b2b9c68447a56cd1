/** Assembles the Store on a driver that speaks PostgreSQL's SQL. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "#core/Errors"
import { ForDiagnosis } from "#core/internal/store/Maintenance"
import type { StoreService } from "#core/internal/store/Store"
import type { Driver } from "#core/types/Driver"
import { clockOf } from "../../adapters/clock.ts"
import { withDurability } from "../../adapters/durability.ts"
import { whileLogWorks } from "../../adapters/log.ts"
import { presenceOf } from "../../adapters/presence.ts"
import { notifierOf } from "../../adapters/wakeUps.ts"
import { makeDatabase } from "../../driver/Database.ts"
import { languageOf, type StoreOptions } from "../../driver/link.ts"
import { tablesIn } from "../../driver/schemaName.ts"
import { makeStore } from "../../makeStore.ts"
import { dialect } from "./dialect.ts"
import { makeRepairs } from "./failover.ts"
import { findMissingGrants } from "./grants.ts"
import { makeJoin } from "./joining/join.ts"
import { makePrimitives } from "./primitives.ts"
import { defaultSchema } from "./schema.ts"
import { checkWritable, readServerState } from "./serverState.ts"
import { makeShortcuts } from "./shortcuts.ts"
import { checkServer, demandGrants, prepareTables } from "./start.ts"
import { withWorkerCalls } from "./workerCalls.ts"

export const makePostgresStore = Effect.fnUntraced(function* (
  driver: Driver,
  options: StoreOptions
): Effect.fn.Return<StoreService, StoreError, Scope.Scope> {
  const { busyTimeout, prefix } = options
  const language = languageOf(driver, dialect, prefix)
  const server = yield* makeDatabase(driver, language, busyTimeout)
  yield* server.direct(checkServer)
  const schema = options.schema ?? (yield* server.direct((session) => defaultSchema(session, prefix)))
  const namespace = { prefix, schema }

  const repairs = makeRepairs(language.driver, namespace)
  const connected = yield* makeDatabase(
    driver,
    { ...language, t: tablesIn(schema, prefix), driver: { ...language.driver, recover: repairs.recover } },
    busyTimeout
  )
  const db = whileLogWorks(connected, driver)
  const missingGrants = yield* prepareTables(db, namespace, options.migrate)
  if (!(yield* ForDiagnosis)) yield* repairs.watch(db)

  const primitives = yield* makePrimitives(db, namespace)
  const { cycle, ...statements } = makeShortcuts(db, namespace, primitives.counted)
  const presence = presenceOf(driver, db)
  const notifier = yield* notifierOf({ ...driver, wakeUps: repairs.following(driver.wakeUps) }, namespace)
  const store = yield* makeStore(
    {
      db,
      primitives,
      now: yield* clockOf(db, "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"),
      backUp: driver.backUp,
      // The one right that is not required is that to execute the cycle's function.
      shortcuts: cycle && missingGrants.every(({ required }) => required) ? { ...statements, cycle } : statements,
      notifier,
      // This comes after the notifier, so that it closes first and its last commits are still announced.
      join: yield* makeJoin(db)
    },
    {
      ...presence,
      // A worker that may not write would start, and then fail at every cycle.
      hold: (worker) =>
        db
          .direct((session) => findMissingGrants(session, namespace))
          .pipe(Effect.flatMap(demandGrants), Effect.andThen(presence.hold(worker)))
    }
  )
  const checked: StoreService = {
    ...store,
    maintenance: {
      ...store.maintenance,
      server: {
        checkWritable: db.direct(checkWritable),
        state: db.direct((session) => readServerState(session, namespace))
      }
    }
  }
  return withDurability(driver.concurrentWrites ? withWorkerCalls(db, busyTimeout, checked) : checked, driver)
})
