import { Absurd } from "absurd-sdk"
import { readFileSync } from "node:fs"
import pg from "pg"

export const open = async ({ location }) => {
  const db = new pg.Pool({ connectionString: location, max: 25 })
  await db.query(readFileSync(process.env.ABSURD_SQL, "utf8"))
  const app = new Absurd({ db })
  await app.createQueue()
  app.registerTask({ name: "flow" }, async (n, context) => {
    for (const name of ["a", "b", "c"]) n = await context.step(name, async () => n + 1)
    return n
  })
  return {
    workflows: async (concurrency) => {
      await app.startWorker({ concurrency, pollInterval: 0.01 })
      return async (n) => (await app.awaitTaskResult((await app.spawn("flow", n)).taskID)).result
    }
  }
}
