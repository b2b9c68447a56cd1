/** What is measured on each store, and against what. */
import type { WorkloadName } from "./workloads.ts"

/** One workload on one system. */
export interface Trial {
  readonly workload: WorkloadName
  readonly system: string
}

/** A line of the report: a workload on millrace, and the trials that it is compared with. */
export interface Row {
  readonly workload: WorkloadName
  readonly rivals: ReadonlyArray<Trial>
}

const against = (workloads: ReadonlyArray<WorkloadName>, ...peers: Array<string>): Array<Row> =>
  workloads.map((workload) => ({ workload, rivals: peers.map((system) => ({ workload, system })) }))

/** Compares millrace with itself under an easier workload. */
const beside = (base: WorkloadName, ...workloads: Array<WorkloadName>): Array<Row> =>
  workloads.map((workload) => ({ workload, rivals: [{ workload: base, system: "millrace" }] }))

const queueing = ["enqueue1", "enqueue100", "bulk", "drain1", "drain100"] as const
const latency = ["latency-p50", "latency-p99"] as const

const own: ReadonlyArray<Row> = [
  ...beside("drain100", "keys-10", "keys-100000", "metrics", "traced", "encrypted", "crowded", "names-1000"),
  ...(["drain100", "workflows"] as const).map((base): Row => ({
    workload: `promise-${base}`,
    rivals: ([`${base}-async`, base] as const).map((workload) => ({ workload, system: "millrace" }))
  })),
  ...beside("stats", "stats-crowded"),
  ...beside("scrape", "scrape-crowded"),
  ...beside("list", "list-crowded"),
  ...beside("processes-1", "processes-4"),
  ...beside("cpu-1", "cpu-2"),
  ...against(["latency-across", "loop-hold", "idle", "parked"])
]

export const plan = {
  sqlite: [
    ...against(queueing, "plainjob", "bunqueue", "bullmq-redis"),
    ...against(["enqueue1-normal", "enqueue1-full", "bulk-full", "deep", ...latency, "latency-p99-full"], "plainjob"),
    ...against(["due-at-once"], "plainjob", "bullmq-redis"),
    ...against(["retry-storm"], "bullmq-redis"),
    ...against(["workflows"], "openworkflow", "temporal", "restate"),
    ...against(["workflows-normal"], "openworkflow"),
    ...against(["activities-normal", "activities-full"], "effect-cluster"),
    ...against(["threads"], "bullmq-redis"),
    ...own
  ],
  postgres: [
    ...against(queueing, "graphile-worker", "pg-boss", "bullmq"),
    ...against(["drain100-unkept", "deep", ...latency, "wal"], "graphile-worker"),
    ...beside("server-cpu", "old-snapshot"),
    ...against(["far-1", "far-30", "due-at-once"], "graphile-worker", "pg-boss", "bullmq"),
    // graphile-worker always waits some seconds before a retry.
    ...against(["retry-storm"], "pg-boss", "bullmq"),
    ...beside("far-1", "far-30"),
    ...beside("far-1-keyed", "far-30-keyed"),
    // Absurd's package does not have its schema, so it runs only when it is given that file.
    ...against(["workflows"], "dbos", ...(process.env.ABSURD_SQL ? ["absurd"] : [])),
    ...against(["threads"], "bullmq"),
    ...own
  ]
} satisfies Record<string, ReadonlyArray<Row>>

/** The workloads that `floor.ts` can run. */
export const withFloor: ReadonlySet<WorkloadName> = new Set([
  ...queueing,
  "enqueue1-full",
  "bulk-full",
  "drain100-unkept",
  "latency-p99",
  "latency-p99-full",
  "workflows",
  "wal"
] as const)

export type StoreName = keyof typeof plan
