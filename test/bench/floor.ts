/**
 * The least that a queue with millrace's tables and promises must do: validate each payload, run each handler on a fiber,
 * send the bare statements, and answer a caller only after a sync. It has no counts, limits, timeouts, recovery or
 * replay, so its figure bounds what tuning millrace's own code can reach.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { setImmediate } from "node:timers/promises"
import { payload } from "./email.ts"
import { openPostgres } from "./floor/postgres.ts"
import { openSqlite } from "./floor/sqlite.ts"
import type { Claimed, Completion } from "./floor/Tables.ts"
import * as Millrace from "./millrace.ts"
import type { Open, System } from "./System.ts"

const codec = Schema.toCodecJson(Schema.Struct(payload))
const [encode, decode] = [Schema.encodeUnknownSync(codec), Schema.decodeUnknownSync(codec)]

/** Sends together the calls that arrive while the last batch is under way. Each gets the batch's answer, and its place in it. */
const shared = <Input, Answer>(send: (inputs: Array<Input>) => Promise<Answer>) => {
  let waiting: Array<[Input, (answer: [Answer, number]) => void]> = []
  let last: Promise<unknown> = Promise.resolve()
  const flush = async () => {
    await setImmediate()
    const calls = waiting
    waiting = []
    const answer = await send(calls.map(([input]) => input))
    calls.forEach(([, resolve], index) => resolve([answer, index]))
  }
  return (input: Input) =>
    new Promise<[answer: Answer, place: number]>((resolve) => {
      if (waiting.push([input, resolve]) === 1) last = last.then(flush)
    })
}

export const open: Open = async (setup) => {
  // Opening millrace makes the tables. It starts no worker, and is not used again.
  await Millrace.open(setup)
  const tables = await (setup.location.startsWith("postgres:") ? openPostgres : openSqlite)(setup)
  let woken = Promise.withResolvers<void>()

  const insert = async (payloads: Array<string>) => {
    const seqs = await tables.insert(payloads)
    woken.resolve()
    await tables.sync()
    return seqs
  }
  const enqueue = shared(insert)
  const record = shared(tables.record)

  /** Each claim is under way while the jobs of the last one run. */
  const claimForever = async (run: (job: Claimed) => void) => {
    for (let jobs: Array<Claimed> = []; ;) {
      woken = Promise.withResolvers()
      const next = tables.claim(500)
      jobs.forEach(run)
      jobs = await next
      if (jobs.length === 0) await woken.promise
      else if (jobs.length < 500) jobs.splice(0).forEach(run)
      await setImmediate()
    }
  }

  const system: Pick<System, "drained" | "enqueue" | "enqueueMany" | "work" | "workflows"> = {
    enqueue: (payload) => enqueue(JSON.stringify(encode(payload))),
    enqueueMany: (payloads) => insert(payloads.map((payload) => JSON.stringify(encode(payload)))),
    drained: tables.drained,

    work: async (_, handler) => {
      const complete = shared(tables.complete)
      void claimForever(([seq, payload]) => {
        const handle = Effect.sync(() => (decode(JSON.parse(payload)), handler()))
        Effect.runFork(handle).addObserver(() => void complete([seq, null]))
      })
    },

    workflows: async () => {
      const results = new Map<number, PromiseWithResolvers<unknown>>()
      const resultOf = (seq: number) => results.get(seq) ?? results.set(seq, Promise.withResolvers()).get(seq)!
      const complete = shared((completions: Array<Completion>) => tables.complete(completions).then(tables.sync))
      const flow = Effect.fnUntraced(function* ([seq, payload]: Claimed) {
        let n: number = JSON.parse(payload)
        for (const name of ["a", "b", "c"]) yield* Effect.promise(() => record([seq, name, `${++n}`]))
        yield* Effect.promise(() => complete([seq, `${n}`]))
        resultOf(seq).resolve(n)
      })
      void claimForever((job) => Effect.runFork(flow(job)))
      return async (n) => {
        const [seqs, place] = await enqueue(`${n}`)
        const seq = seqs[place]!
        return resultOf(seq).promise.finally(() => results.delete(seq))
      }
    }
  }
  return system as System
}
