/** One phase of one workload on one system, in a process of its own. It prints the figure and its peak memory. */
import type { Open } from "./System.ts"
import { type Workload, type WorkloadName, workloads } from "./workloads.ts"

type Phase = "prepare" | "measure" | "assist"
const [phase, name, system, location] = process.argv.slice(2) as [Phase, WorkloadName, string, string]
const workload: Workload = workloads[name]
const own: Partial<Record<string, string>> = { millrace: `./${workload.setup?.api ?? system}.ts`, floor: "./floor.ts" }
const module = own[system] ?? `./peers/${system}.js`
const { open }: { open: Open } = await import(module)
const value = await workload[phase]!(await open({ ...workload.setup, location }), location)
console.log(JSON.stringify({ value, megabytes: process.resourceUsage().maxRSS / 1024 }))
process.exit(0)
