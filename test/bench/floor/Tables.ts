/** The bare statements of a job's life on millrace's tables, and the parts of them that both stores spell alike. */
export type Claimed = [seq: number, payload: string]
export type Completion = [seq: number, result: string | null]
export type StepRecord = [seq: number, name: string, value: string]

export interface Tables {
  readonly insert: (payloads: Array<string>) => Promise<Array<number>>
  readonly claim: (count: number) => Promise<Array<Claimed>>
  readonly complete: (completions: Array<Completion>) => Promise<unknown>
  readonly record: (steps: Array<StepRecord>) => Promise<unknown>
  /** Waits until what is committed is on disk. */
  readonly sync: () => Promise<void>
  readonly drained: () => Promise<boolean>
}

const lane = 2 ** 47

/** It ends where the token and the payload go. */
export const insertJobs = (now: string) => `
  INSERT INTO millrace_jobs (lane, scope, version, priority, run_at, attempts, max_attempts, crashes, claim, enqueued_at,
    has_children, generation, timeout, turn, state, name, queue, token, payload)
  SELECT ${lane}, ${lane}, 1, 0, ${now}, 0, 5, 0, 0, ${now}, 0, 0, 600000, ${now} * 1000, 'ready', 'email', 'default',`

/** It ends where the job, the name and the value go. */
export const insertSteps = (now: string) => `
  INSERT INTO millrace_steps (position, compensable, started_at, finished_at, kind, state, job, name, value)
  SELECT 0, 0, ${now}, ${now}, 'run', 'completed',`

export const firstReady = (columns: string, count: string) =>
  `SELECT ${columns} FROM millrace_jobs WHERE state = 'ready' AND lane = ${lane} ORDER BY priority DESC, turn, seq LIMIT ${count}`

export const start = (now: string) =>
  `UPDATE millrace_jobs SET state = 'running', claim = claim + 1, worker = '0123456789ab', started_at = ${now}`

export const finish = (now: string) => `
  UPDATE millrace_jobs SET state = 'completed', claim = claim + 1, worker = NULL, turn = NULL, finished_at = ${now},
    expires_at = ${now} + 604800000`

export const anyUnfinished = `
  SELECT 1 WHERE EXISTS (SELECT 1 FROM millrace_jobs WHERE state = 'running') OR EXISTS (${firstReady("1", "1")})`
