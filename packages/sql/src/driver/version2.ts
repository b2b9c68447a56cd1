import type { Vocabulary } from "./schema.ts"

/** Indexes by their schedules the jobs that version 1 made. `before` is what goes before a table's own name. */
export const indexScheduledJobs = (before: string): string => `
  INSERT INTO ${before}tags (tag, job)
  SELECT '\tschedule:' || e.schedule, e.job FROM ${before}executions AS e JOIN ${before}jobs AS j ON j.seq = e.job
  WHERE true ON CONFLICT (tag, job) DO NOTHING`

/**
 * What schema version 2 adds to version 1. Each new column is nullable, so that an export of version 1 still imports and
 * a process of version 1 can still write.
 */
export const version2 = (p: string, { int, keyed, serial, text }: Vocabulary): ReadonlyArray<string> => [
  // Each row is an HTTP request that came with an idempotency key. It commits together with what the request wrote.
  `CREATE TABLE ${p}_requests (
    key ${text} NOT NULL PRIMARY KEY,
    expires_at ${int} NOT NULL,
    held_until ${int},
    fingerprint ${text} NOT NULL,
    holder ${text},
    progress ${text},
    mentions ${text},
    response ${text}
  )`,
  `CREATE INDEX ${p}_requests_expiring ON ${p}_requests (expires_at)`,

  // Each row says when a job of this lane was last taken back from a dead worker.
  `CREATE TABLE ${p}_rescues (
    lane ${int} NOT NULL PRIMARY KEY,
    rescued_at ${int} NOT NULL,
    name ${text} NOT NULL,
    queue ${text} NOT NULL
  )`,

  `ALTER TABLE ${p}_workers ADD COLUMN handlers ${text}`,
  `ALTER TABLE ${p}_workers ADD COLUMN processes ${int}`,
  `ALTER TABLE ${p}_workers ADD COLUMN busy_processes ${int}`,
  `ALTER TABLE ${p}_workers ADD COLUMN batches ${text}`,
  // This lists the slow steps that the worker is running. Heartbeats neither write it nor read it.
  `ALTER TABLE ${p}_workers ADD COLUMN steps ${text}`,

  // Each row says when a pull consumer of one version of a job last asked for work.
  `CREATE TABLE ${p}_consumers (name ${text} NOT NULL, version ${int} NOT NULL, asked_at ${int} NOT NULL, PRIMARY KEY (name, version))`,

  // A step that millrace 1.0 recorded first has no `pinned`, and its job may go on under any newer version.
  `ALTER TABLE ${p}_steps ADD COLUMN pinned ${int}`,
  ...["ordinal", "activity", "optional", "attempts"].map(
    (column) => `ALTER TABLE ${p}_steps ADD COLUMN ${column} ${int}`
  ),
  // A short workflow that does not wait is in neither of these.
  `CREATE INDEX ${p}_steps_late ON ${p}_steps (job, position) WHERE position >= 32`,
  `CREATE INDEX ${p}_steps_waiting ON ${p}_steps (kind, job) WHERE state = 'waiting'`,
  // A signal that did not fit its wait's Schema has `taken` 2, and `problem` says why.
  `ALTER TABLE ${p}_signals ADD COLUMN problem ${text}`,
  // `wait` names the only step that may take a signal. A signal that was sent to the address of a failed job goes to a
  // new job with that address instead, if one is enqueued before `kept_until`.
  `ALTER TABLE ${p}_signals ADD COLUMN wait ${text}`,
  `ALTER TABLE ${p}_signals ADD COLUMN kept_until ${int}`,

  `CREATE INDEX ${p}_steps_awaiting ON ${p}_steps (job) WHERE kind = 'signal' AND state = 'waiting'`,

  // Each row is a Schema that one version of a job has waited for a signal with.
  `CREATE TABLE ${p}_signal_schemas (
    seq ${serial},
    scope ${int} NOT NULL,
    version ${int} NOT NULL,
    name ${text} NOT NULL,
    schema ${text} NOT NULL
  )`,
  `CREATE INDEX ${p}_signal_schemas_name ON ${p}_signal_schemas (scope, name)`,

  `CREATE TABLE ${p}_published (
    job ${int} NOT NULL,
    generation ${int} NOT NULL,
    outcomes ${int} NOT NULL,
    calls ${int} NOT NULL,
    name ${text} NOT NULL,
    value ${text} NOT NULL,
    PRIMARY KEY (job, name)
  )`,

  // Only the reads of a job's children repeat this condition, so the planner uses the index for no other statement.
  `CREATE INDEX ${p}_jobs_by_parent ON ${p}_jobs (parent, seq) WHERE parent + 0 > 0`,

  // Each row is the `schedules` list of one Scheduler, with `names` as a JSON array.
  `CREATE TABLE ${p}_declarations (
    id ${text} NOT NULL PRIMARY KEY,
    app ${text},
    fires ${int} NOT NULL,
    digest ${int} NOT NULL,
    expires_at ${int} NOT NULL,
    names ${text} NOT NULL
  )`,
  `ALTER TABLE ${p}_schedules ADD COLUMN origin ${text}`,
  `ALTER TABLE ${p}_schedules ADD COLUMN anchor ${int}`,

  // These hold the last time and the highest time that the store's clock was seen to show.
  `ALTER TABLE ${p}_meta ADD COLUMN clock_seen ${int}`,
  `ALTER TABLE ${p}_meta ADD COLUMN clock_peak ${int}`,

  // This is an `EncryptionMode`, or null for `off`.
  `ALTER TABLE ${p}_meta ADD COLUMN encryption ${text}`,

  `ALTER TABLE ${p}_jobs ADD COLUMN enqueue_key ${text}`,
  `CREATE INDEX ${p}_jobs_by_enqueue_key ON ${p}_jobs (enqueue_key, seq) WHERE length(enqueue_key) > 0`,
  `CREATE INDEX ${p}_reservations_job ON ${p}_reservations (job_id) WHERE job_id IS NOT NULL`,

  // Each row says that the workflow `reader` spawned a job which a key folded into `job`, and so may read its outcome.
  `CREATE TABLE ${p}_readers (job ${int} NOT NULL, reader ${int} NOT NULL, PRIMARY KEY (job, reader))`,

  // Each row gives the range of `enqueued_at` within one block of job numbers.
  `CREATE TABLE ${p}_enqueue_times (block ${int} NOT NULL PRIMARY KEY, earliest ${int} NOT NULL, latest ${int} NOT NULL)`,

  // Each row is a limit that several job names share. Its holds are rows of `groups`, and its starts rows of `starts`.
  `CREATE TABLE ${p}_limits (
    scope ${int} NOT NULL PRIMARY KEY,
    name ${text} NOT NULL,
    declared ${text} NOT NULL,
    override ${text}
  )`,
  `CREATE TABLE ${p}_limit_uses (
    seq ${serial},
    job ${int} NOT NULL,
    scope ${int} NOT NULL,
    cost ${int} NOT NULL,
    claim ${int} NOT NULL,
    lane ${int} NOT NULL,
    priority ${int} NOT NULL,
    run_at ${int} NOT NULL,
    lapses_at ${int},
    tenant ${int},
    turn ${int},
    state ${text} NOT NULL,
    step ${text} NOT NULL,
    key ${text} NOT NULL
  )`,
  `CREATE INDEX ${p}_limit_uses_line ON ${p}_limit_uses (scope, state, key, priority DESC, run_at, job)`,
  // Only the uses of grouped jobs have a turn, and only while they wait.
  `CREATE INDEX ${p}_limit_uses_turns ON ${p}_limit_uses (lane, scope, key, priority, turn, job) WHERE turn IS NOT NULL`,
  `CREATE INDEX ${p}_limit_uses_tenant ON ${p}_limit_uses (tenant, turn) WHERE tenant IS NOT NULL`,
  `CREATE INDEX ${p}_limit_uses_job ON ${p}_limit_uses (job)`,
  `CREATE INDEX ${p}_limit_uses_kept ON ${p}_limit_uses (job) WHERE state = 'kept'`,

  // Each row is a value that a handler has emitted. `total` is the size of the job's output up to and with it.
  `CREATE TABLE ${p}_outputs (
    job ${int} NOT NULL,
    position ${int} NOT NULL,
    total ${int} NOT NULL,
    ordinal ${int} NOT NULL,
    attempt ${int} NOT NULL,
    generation ${int} NOT NULL,
    starts_over ${int} NOT NULL,
    at ${int} NOT NULL,
    step ${text} NOT NULL,
    value ${text} NOT NULL,
    PRIMARY KEY (job, position)
  )`,
  `CREATE INDEX ${p}_outputs_step ON ${p}_outputs (job, step, ordinal)`,

  `CREATE TABLE ${p}_follow_tokens (digest ${text} NOT NULL PRIMARY KEY, expires_at ${int} NOT NULL, job_id ${text} NOT NULL)`,
  `CREATE INDEX ${p}_follow_tokens_expiring ON ${p}_follow_tokens (expires_at)`,

  // `cause` is a hash of why the job failed, and goes into `kind` too. It is null in a row that millrace 1.0 wrote, until
  // it has been worked out. `thrown` is the name of the error that an `UnknownError` wraps.
  `ALTER TABLE ${p}_failures ADD COLUMN cause ${int}`,
  `ALTER TABLE ${p}_failures ADD COLUMN thrown ${text}`,
  `CREATE INDEX ${p}_failures_ungrouped ON ${p}_failures (job) WHERE cause IS NULL`,

  // This is a JSON array of who changed the job, when and why.
  `ALTER TABLE ${p}_jobs ADD COLUMN audit ${text}`,

  // Each row is one tag of a job, or one of the other entries that `jobs/tags.ts` describes.
  `CREATE TABLE ${p}_tags (tag ${text} NOT NULL, job ${int} NOT NULL, PRIMARY KEY (tag, job))${keyed}`,
  `CREATE INDEX ${p}_tags_job ON ${p}_tags (job)`,
  indexScheduledJobs(`${p}_`),
  // These rows can outlive their job, and erasure finds them by these columns.
  `ALTER TABLE ${p}_schedules ADD COLUMN tags ${text}`,
  `ALTER TABLE ${p}_executions ADD COLUMN tags ${text}`,
  `ALTER TABLE ${p}_reports ADD COLUMN rules ${text}`,

  // Retention must not take a failed workflow whose compensations have yet to run.
  `UPDATE ${p}_jobs SET expires_at = NULL
    WHERE seq IN (SELECT job FROM ${p}_failures) AND undo IN ('armed', 'failed', 'cancelled')`
]
