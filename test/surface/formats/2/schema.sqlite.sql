CREATE TABLE millrace_meta (version INTEGER NOT NULL, compatible_with INTEGER NOT NULL, retired INTEGER NOT NULL, importing TEXT);

INSERT INTO millrace_meta (version, compatible_with, retired) VALUES (0, 0, 0);

CREATE TABLE millrace_jobs (
  seq INTEGER PRIMARY KEY,
  lane INTEGER NOT NULL,
  scope INTEGER NOT NULL,
  version INTEGER NOT NULL,
  priority INTEGER NOT NULL,
  run_at INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  max_attempts INTEGER NOT NULL,
  crashes INTEGER NOT NULL,
  claim INTEGER NOT NULL,
  enqueued_at INTEGER NOT NULL,
  has_children INTEGER NOT NULL,
  generation INTEGER NOT NULL,
  timeout INTEGER,
  turn INTEGER,
  wake_at INTEGER,
  started_at INTEGER,
  finished_at INTEGER,
  expires_at INTEGER,
  line INTEGER,
  parent INTEGER,
  state TEXT NOT NULL,
  token TEXT NOT NULL,
  name TEXT NOT NULL,
  queue TEXT NOT NULL,
  worker TEXT,
  correlation_id TEXT,
  unique_key TEXT,
  group_key TEXT,
  order_key TEXT,
  address TEXT,
  undo TEXT,
  rules TEXT,
  envelope TEXT,
  progress TEXT,
  failure TEXT,
  result TEXT,
  payload TEXT NOT NULL
);

CREATE INDEX millrace_jobs_ready ON millrace_jobs (lane, priority DESC, turn, seq) WHERE state = 'ready';

CREATE INDEX millrace_jobs_running ON millrace_jobs (worker) WHERE state = 'running';

CREATE INDEX millrace_jobs_listed ON millrace_jobs (lane, state, seq) WHERE state <> 'running';

CREATE INDEX millrace_jobs_due ON millrace_jobs (wake_at, seq) WHERE wake_at IS NOT NULL;

CREATE INDEX millrace_jobs_expiring ON millrace_jobs (expires_at) WHERE expires_at IS NOT NULL;

CREATE INDEX millrace_jobs_line ON millrace_jobs (scope, order_key, line, seq) WHERE line IS NOT NULL;

CREATE INDEX millrace_jobs_group ON millrace_jobs (scope, group_key, state, priority DESC, run_at, seq)
  WHERE group_key IS NOT NULL AND finished_at IS NULL AND coalesce(line, 0) = 0;

CREATE INDEX millrace_jobs_unique ON millrace_jobs (scope, unique_key, seq) WHERE unique_key IS NOT NULL AND finished_at IS NULL;

CREATE INDEX millrace_jobs_family ON millrace_jobs (parent, finished_at, seq) WHERE parent IS NOT NULL AND expires_at IS NULL;

CREATE INDEX millrace_jobs_by_address ON millrace_jobs (address, seq) WHERE address IS NOT NULL;

CREATE INDEX millrace_jobs_by_correlation_id ON millrace_jobs (correlation_id, seq) WHERE length(correlation_id) > 0;

CREATE INDEX millrace_jobs_by_unique_key ON millrace_jobs (unique_key, seq) WHERE length(unique_key) > 0;

CREATE INDEX millrace_jobs_by_group_key ON millrace_jobs (group_key, seq) WHERE length(group_key) > 0;

CREATE INDEX millrace_jobs_by_order_key ON millrace_jobs (order_key, seq) WHERE length(order_key) > 0;

CREATE TABLE millrace_attempts (
  seq INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  finished_at INTEGER NOT NULL,
  failure TEXT NOT NULL
);

CREATE INDEX millrace_attempts_job ON millrace_attempts (job, seq);

CREATE TABLE millrace_failures (
  job INTEGER NOT NULL PRIMARY KEY,
  kind INTEGER NOT NULL,
  failed_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  error TEXT NOT NULL
);

CREATE INDEX millrace_failures_listed ON millrace_failures (kind, job);

CREATE INDEX millrace_failures_seen ON millrace_failures (kind, failed_at, job);

CREATE TABLE millrace_failure_counts (
  seq INTEGER PRIMARY KEY,
  kind INTEGER NOT NULL,
  count INTEGER NOT NULL,
  name TEXT NOT NULL,
  error TEXT NOT NULL
);

CREATE TABLE millrace_activity (
  width INTEGER NOT NULL,
  at INTEGER NOT NULL,
  subject INTEGER NOT NULL,
  completed INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  waited INTEGER NOT NULL,
  ran INTEGER NOT NULL,
  max_waited INTEGER NOT NULL,
  max_ran INTEGER NOT NULL,
  name TEXT NOT NULL,
  queue TEXT NOT NULL,
  PRIMARY KEY (width, at, subject)
) WITHOUT ROWID;

CREATE TABLE millrace_logs (
  seq INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  at INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  level TEXT NOT NULL,
  message TEXT NOT NULL
);

CREATE INDEX millrace_logs_job ON millrace_logs (job, seq);

CREATE TABLE millrace_reports (
  seq INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  worker TEXT,
  token TEXT NOT NULL,
  name TEXT NOT NULL,
  queue TEXT NOT NULL,
  correlation_id TEXT,
  envelope TEXT,
  failure TEXT NOT NULL,
  payload TEXT NOT NULL
);

CREATE INDEX millrace_reports_name ON millrace_reports (name, worker);

CREATE INDEX millrace_reports_worker ON millrace_reports (worker) WHERE worker IS NOT NULL;

CREATE INDEX millrace_reports_expiring ON millrace_reports (expires_at);

CREATE TABLE millrace_steps (
  job INTEGER NOT NULL,
  position INTEGER NOT NULL,
  compensable INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  deadline INTEGER,
  finished_at INTEGER,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  value TEXT,
  PRIMARY KEY (job, name)
);

CREATE TABLE millrace_joins (
  job INTEGER NOT NULL,
  child INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  fail_fast INTEGER NOT NULL,
  PRIMARY KEY (job, child, ordinal)
) WITHOUT ROWID;

CREATE INDEX millrace_joins_ordinal ON millrace_joins (job, ordinal);

CREATE TABLE millrace_signals (
  seq INTEGER PRIMARY KEY,
  job INTEGER,
  scope INTEGER,
  sent_at INTEGER NOT NULL,
  expires_at INTEGER,
  taken INTEGER NOT NULL,
  address TEXT,
  name TEXT NOT NULL,
  digest TEXT,
  value TEXT NOT NULL
);

CREATE INDEX millrace_signals_job ON millrace_signals (job, taken, name, seq) WHERE job IS NOT NULL;

CREATE INDEX millrace_signals_address ON millrace_signals (scope, address) WHERE job IS NULL;

CREATE INDEX millrace_signals_expiring ON millrace_signals (expires_at) WHERE expires_at IS NOT NULL;

CREATE UNIQUE INDEX millrace_signals_digest ON millrace_signals (digest) WHERE digest IS NOT NULL;

CREATE TABLE millrace_reservations (
  key TEXT NOT NULL PRIMARY KEY,
  job_id TEXT,
  expires_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE INDEX millrace_reservations_expiring ON millrace_reservations (expires_at);

CREATE TABLE millrace_groups (
  seq INTEGER PRIMARY KEY,
  scope INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  key TEXT NOT NULL,
  UNIQUE (scope, key)
);

CREATE INDEX millrace_groups_expiring ON millrace_groups (expires_at);

CREATE TABLE millrace_starts (
  seq INTEGER PRIMARY KEY,
  expires_at INTEGER NOT NULL,
  count INTEGER NOT NULL,
  subject TEXT NOT NULL
);

CREATE INDEX millrace_starts_subject ON millrace_starts (subject, expires_at, count);

CREATE INDEX millrace_starts_expiring ON millrace_starts (expires_at);

CREATE TABLE millrace_markers (
  seq INTEGER PRIMARY KEY,
  subject INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  key TEXT NOT NULL
);

CREATE INDEX millrace_markers_due ON millrace_markers (due_at, seq);

CREATE UNIQUE INDEX millrace_markers_timed ON millrace_markers (kind, subject, key) WHERE due_at > 0;

CREATE TABLE millrace_queues (name TEXT NOT NULL PRIMARY KEY, paused INTEGER NOT NULL, limits TEXT) WITHOUT ROWID;

CREATE TABLE millrace_definitions (name TEXT NOT NULL PRIMARY KEY, version INTEGER NOT NULL, spec TEXT NOT NULL);

CREATE TABLE millrace_workers (
  id TEXT NOT NULL PRIMARY KEY,
  pid INTEGER NOT NULL,
  slots INTEGER NOT NULL,
  busy_slots INTEGER NOT NULL,
  threads INTEGER NOT NULL,
  busy_threads INTEGER NOT NULL,
  lease INTEGER NOT NULL,
  locked INTEGER NOT NULL,
  beat INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  beat_at INTEGER NOT NULL,
  host TEXT NOT NULL,
  version TEXT,
  names TEXT NOT NULL
);

CREATE TABLE millrace_schedules (
  name TEXT NOT NULL PRIMARY KEY,
  paused INTEGER NOT NULL,
  next_at INTEGER,
  due_at INTEGER,
  last_job INTEGER,
  job TEXT NOT NULL,
  problem TEXT,
  timing TEXT NOT NULL,
  draft TEXT NOT NULL
);

CREATE INDEX millrace_schedules_due ON millrace_schedules (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE millrace_executions (
  seq INTEGER PRIMARY KEY,
  scheduled_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  manual INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  job INTEGER,
  started_at INTEGER,
  finished_at INTEGER,
  schedule TEXT NOT NULL,
  state TEXT NOT NULL,
  skip_reason TEXT,
  token TEXT,
  failure TEXT
);

CREATE INDEX millrace_executions_schedule ON millrace_executions (schedule, seq);

CREATE INDEX millrace_executions_job ON millrace_executions (job) WHERE job IS NOT NULL;

CREATE INDEX millrace_executions_expiring ON millrace_executions (expires_at);

CREATE TABLE millrace_listeners (id TEXT NOT NULL PRIMARY KEY, expires_at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE millrace_events (seq INTEGER PRIMARY KEY, listener TEXT NOT NULL, batch TEXT NOT NULL);

CREATE INDEX millrace_events_listener ON millrace_events (listener, seq);

CREATE TABLE millrace_counts (
        state TEXT NOT NULL,
        lane INTEGER NOT NULL,
        count INTEGER NOT NULL,
        version INTEGER NOT NULL,
        name TEXT NOT NULL,
        queue TEXT NOT NULL,
        PRIMARY KEY (state, lane)
      ) WITHOUT ROWID;

CREATE TABLE millrace_requests (
  key TEXT NOT NULL PRIMARY KEY,
  expires_at INTEGER NOT NULL,
  held_until INTEGER,
  fingerprint TEXT NOT NULL,
  holder TEXT,
  progress TEXT,
  mentions TEXT,
  response TEXT
);

CREATE INDEX millrace_requests_expiring ON millrace_requests (expires_at);

CREATE TABLE millrace_rescues (
  lane INTEGER NOT NULL PRIMARY KEY,
  rescued_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  queue TEXT NOT NULL
);

ALTER TABLE millrace_workers ADD COLUMN handlers TEXT;

ALTER TABLE millrace_workers ADD COLUMN processes INTEGER;

ALTER TABLE millrace_workers ADD COLUMN busy_processes INTEGER;

ALTER TABLE millrace_workers ADD COLUMN batches TEXT;

ALTER TABLE millrace_workers ADD COLUMN steps TEXT;

CREATE TABLE millrace_consumers (name TEXT NOT NULL, version INTEGER NOT NULL, asked_at INTEGER NOT NULL, PRIMARY KEY (name, version));

ALTER TABLE millrace_steps ADD COLUMN pinned INTEGER;

ALTER TABLE millrace_steps ADD COLUMN ordinal INTEGER;

ALTER TABLE millrace_steps ADD COLUMN activity INTEGER;

ALTER TABLE millrace_steps ADD COLUMN optional INTEGER;

ALTER TABLE millrace_steps ADD COLUMN attempts INTEGER;

CREATE INDEX millrace_steps_late ON millrace_steps (job, position) WHERE position >= 32;

CREATE INDEX millrace_steps_waiting ON millrace_steps (kind, job) WHERE state = 'waiting';

ALTER TABLE millrace_signals ADD COLUMN problem TEXT;

ALTER TABLE millrace_signals ADD COLUMN wait TEXT;

ALTER TABLE millrace_signals ADD COLUMN kept_until INTEGER;

CREATE INDEX millrace_steps_awaiting ON millrace_steps (job) WHERE kind = 'signal' AND state = 'waiting';

CREATE TABLE millrace_signal_schemas (
  seq INTEGER PRIMARY KEY,
  scope INTEGER NOT NULL,
  version INTEGER NOT NULL,
  name TEXT NOT NULL,
  schema TEXT NOT NULL
);

CREATE INDEX millrace_signal_schemas_name ON millrace_signal_schemas (scope, name);

CREATE TABLE millrace_published (
  job INTEGER NOT NULL,
  generation INTEGER NOT NULL,
  outcomes INTEGER NOT NULL,
  calls INTEGER NOT NULL,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (job, name)
);

CREATE INDEX millrace_jobs_by_parent ON millrace_jobs (parent, seq) WHERE parent + 0 > 0;

CREATE TABLE millrace_declarations (
  id TEXT NOT NULL PRIMARY KEY,
  app TEXT,
  fires INTEGER NOT NULL,
  digest INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  names TEXT NOT NULL
);

ALTER TABLE millrace_schedules ADD COLUMN origin TEXT;

ALTER TABLE millrace_schedules ADD COLUMN anchor INTEGER;

ALTER TABLE millrace_meta ADD COLUMN clock_seen INTEGER;

ALTER TABLE millrace_meta ADD COLUMN clock_peak INTEGER;

ALTER TABLE millrace_meta ADD COLUMN encryption TEXT;

ALTER TABLE millrace_jobs ADD COLUMN enqueue_key TEXT;

CREATE INDEX millrace_jobs_by_enqueue_key ON millrace_jobs (enqueue_key, seq) WHERE length(enqueue_key) > 0;

CREATE INDEX millrace_reservations_job ON millrace_reservations (job_id) WHERE job_id IS NOT NULL;

CREATE TABLE millrace_readers (job INTEGER NOT NULL, reader INTEGER NOT NULL, PRIMARY KEY (job, reader));

CREATE TABLE millrace_enqueue_times (block INTEGER NOT NULL PRIMARY KEY, earliest INTEGER NOT NULL, latest INTEGER NOT NULL);

CREATE TABLE millrace_limits (
  scope INTEGER NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  declared TEXT NOT NULL,
  override TEXT
);

CREATE TABLE millrace_limit_uses (
  seq INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  scope INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  claim INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  priority INTEGER NOT NULL,
  run_at INTEGER NOT NULL,
  lapses_at INTEGER,
  tenant INTEGER,
  turn INTEGER,
  state TEXT NOT NULL,
  step TEXT NOT NULL,
  key TEXT NOT NULL
);

CREATE INDEX millrace_limit_uses_line ON millrace_limit_uses (scope, state, key, priority DESC, run_at, job);

CREATE INDEX millrace_limit_uses_turns ON millrace_limit_uses (lane, scope, key, priority, turn, job) WHERE turn IS NOT NULL;

CREATE INDEX millrace_limit_uses_tenant ON millrace_limit_uses (tenant, turn) WHERE tenant IS NOT NULL;

CREATE INDEX millrace_limit_uses_job ON millrace_limit_uses (job);

CREATE INDEX millrace_limit_uses_kept ON millrace_limit_uses (job) WHERE state = 'kept';

CREATE TABLE millrace_outputs (
  job INTEGER NOT NULL,
  position INTEGER NOT NULL,
  total INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  generation INTEGER NOT NULL,
  starts_over INTEGER NOT NULL,
  at INTEGER NOT NULL,
  step TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (job, position)
);

CREATE INDEX millrace_outputs_step ON millrace_outputs (job, step, ordinal);

CREATE TABLE millrace_follow_tokens (digest TEXT NOT NULL PRIMARY KEY, expires_at INTEGER NOT NULL, job_id TEXT NOT NULL);

CREATE INDEX millrace_follow_tokens_expiring ON millrace_follow_tokens (expires_at);

ALTER TABLE millrace_failures ADD COLUMN cause INTEGER;

ALTER TABLE millrace_failures ADD COLUMN thrown TEXT;

CREATE INDEX millrace_failures_ungrouped ON millrace_failures (job) WHERE cause IS NULL;

ALTER TABLE millrace_jobs ADD COLUMN audit TEXT;

CREATE TABLE millrace_tags (tag TEXT NOT NULL, job INTEGER NOT NULL, PRIMARY KEY (tag, job)) WITHOUT ROWID;

CREATE INDEX millrace_tags_job ON millrace_tags (job);

INSERT INTO millrace_tags (tag, job)
SELECT '	schedule:' || e.schedule, e.job FROM millrace_executions AS e JOIN millrace_jobs AS j ON j.seq = e.job
WHERE true ON CONFLICT (tag, job) DO NOTHING;

ALTER TABLE millrace_schedules ADD COLUMN tags TEXT;

ALTER TABLE millrace_executions ADD COLUMN tags TEXT;

ALTER TABLE millrace_reports ADD COLUMN rules TEXT;

UPDATE millrace_jobs SET expires_at = NULL
  WHERE seq IN (SELECT job FROM millrace_failures) AND undo IN ('armed', 'failed', 'cancelled');

CREATE TABLE millrace_inbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  inserted_at INTEGER NOT NULL DEFAULT (round((julianday('now') - 2440587.5) * 86400000)),
  priority INTEGER CHECK (priority BETWEEN -2147483648 AND 2147483647 AND priority = round(priority)),
  name TEXT NOT NULL CHECK (length(name) BETWEEN 1 AND 512) CHECK (typeof(name) <> 'blob'),
  run_at TEXT CHECK (typeof(run_at) <> 'blob'),
  idempotency_key TEXT CHECK (typeof(idempotency_key) <> 'blob'),
  tags TEXT CHECK (typeof(tags) <> 'blob'),
  payload TEXT CHECK (length(payload) <= 67108864) CHECK (typeof(payload) <> 'blob')
);

CREATE INDEX millrace_inbox_name ON millrace_inbox (name, seq);
