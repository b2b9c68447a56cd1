/**
 * Runs the workloads on millrace and its peers in alternating rounds, and prints medians as Markdown.
 *
 * npm run bench -- [--store sqlite|postgres] [--rounds 3] [--alone] [--floor] [--chart FILE.svg] [workload...]
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Array as Arr, Effect, Schema, Scope } from "effect"
import { execFile, execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { cpus } from "node:os"
import { join } from "node:path"
import { parseArgs, promisify } from "node:util"
import { installRuntimes, programOf, runtimeEnvironment } from "../support/runtimes.ts"
import { chart } from "./chart.ts"
import * as Places from "./places.ts"
import { plan, type StoreName, type Trial, withFloor } from "./plan.ts"
import { type Result, type Sample, summarize, table } from "./report.ts"
import { servers } from "./servers.ts"
import { type Workload, type WorkloadName, workloads } from "./workloads.ts"

const text = { type: "string" } as const
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    store: text,
    rounds: { ...text, default: "3" },
    alone: { type: "boolean" },
    floor: { type: "boolean" },
    chart: text
  }
})
const flags = Schema.decodeUnknownSync(
  Schema.Struct({
    store: Schema.optional(Schema.Literals(["sqlite", "postgres"])),
    rounds: Schema.FiniteFromString.check(Schema.isInt(), Schema.isGreaterThan(0)),
    alone: Schema.optional(Schema.Boolean),
    floor: Schema.optional(Schema.Boolean),
    chart: Schema.optional(Schema.String),
    workloads: Schema.Array(Schema.Literals(Object.keys(workloads) as Array<WorkloadName>))
  })
)({ ...values, workloads: positionals })

const run = (phase: string, { system, workload }: Trial, { location }: Places.Place) =>
  Effect.promise(async (signal): Promise<Sample> => {
    const args = [join(import.meta.dirname, "measure.ts"), phase, workload, system.replace("-redis", ""), location]
    const runtime = system === "bunqueue" ? programOf("bun") : process.execPath
    const env = { ...process.env, ...runtimeEnvironment }
    const { stdout } = await promisify(execFile)(runtime, args, { env, signal, timeout: 900_000 })
    return JSON.parse(stdout.trim().split("\n").at(-1)!)
  })

const measureStore = Effect.fnUntraced(function* (store: StoreName) {
  const places = store === "sqlite" ? Places.sqlite : yield* Places.postgres
  const scope = yield* Effect.scope
  const kept = new Map<Workload["prepare"], Places.Place>()

  const prepare = Effect.fnUntraced(function* (trial: Trial) {
    const place = yield* servers[trial.system] ?? places
    if ("prepare" in workloads[trial.workload]) yield* Effect.andThen(run("prepare", trial, place), place.settle)
    return place
  })

  const sample = Effect.fnUntraced(function* (trial: Trial) {
    const { distance, lasting, prepare: filling }: Workload = workloads[trial.workload]
    if (lasting && !kept.has(filling)) kept.set(filling, yield* Scope.provide(prepare(trial), scope))
    const place = kept.get(filling) ?? (yield* prepare(trial))
    return yield* run("measure", trial, distance === undefined ? place : yield* Places.distant(place, distance))
  }, Effect.scoped)

  const rows = plan[store]
    .filter(({ workload }) => flags.workloads.length === 0 || flags.workloads.includes(workload))
    .map(({ rivals, workload }) => [
      { workload, system: "millrace" },
      ...rivals.filter(({ system }) => !flags.alone || system === "millrace"),
      ...(flags.floor && withFloor.has(workload) ? [{ workload, system: "floor" }] : [])
    ])
  const results: Array<Result> = []
  // The machine's speed drifts, so each row measures its own baseline beside it.
  for (const trials of rows) {
    console.error(`${store}: ${trials[0]!.workload}`)
    const rounds = yield* Effect.replicateEffect(Effect.forEach(trials, sample), flags.rounds)
    const [own, ...rivals] = trials.map((trial, index) =>
      summarize(
        trial,
        rounds.map((round) => round[index]!)
      )
    )
    results.push({ store, own: own!, rivals })
  }
  console.log(`\n${table(store, results)}`)
  return results
}, Effect.scoped)

const installPeers = () => {
  installRuntimes()
  execFileSync(
    "npm",
    ["install", "--ignore-scripts", "--no-package-lock", "--prefer-offline", "--no-audit", "--loglevel=error"],
    {
      cwd: join(import.meta.dirname, "peers"),
      stdio: ["ignore", 2, 2]
    }
  )
}

NodeRuntime.runMain(
  Effect.gen(function* () {
    if (!flags.alone) installPeers()
    const { node, sqlite } = process.versions
    console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${node}, SQLite ${sqlite}.`)
    console.log(`Medians of ${flags.rounds}. A ratio above 1 is in favour of the first figure.`)
    const stores = flags.store ? [flags.store] : (["sqlite", "postgres"] as const)
    const results = Arr.flatten(yield* Effect.forEach(stores, measureStore))
    if (flags.chart) writeFileSync(flags.chart, chart(results))
  })
)
