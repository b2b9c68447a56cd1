

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.millrace_cycle(_worker text, _now bigint, _completions jsonb, _wants jsonb, _room bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '1s'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    AS $$
  DECLARE
    _registered boolean;
    _listening boolean;
    _next_at bigint;
    _fast_path boolean;
    _recorded bigint[];
    _deleted bigint[];
    _busy bigint[];
    _passed bigint;
    _open jsonb[];
    _chosen jsonb[];
    _depths bigint[];
    _deeper boolean;
    _shares bigint[];
    _numbers bigint[];
    _texts text[];
  BEGIN
    SELECT
      EXISTS (SELECT FROM millrace_workers WHERE id = _worker FOR KEY SHARE),
      EXISTS (SELECT FROM millrace_listeners WHERE expires_at > _now),
      least((SELECT min(wake_at) FROM millrace_jobs WHERE wake_at IS NOT NULL), (SELECT min(due_at) FROM millrace_markers))
    INTO _registered, _listening, _next_at;

    IF jsonb_array_length(_completions) > 0 THEN 
  WITH moved AS (
    UPDATE millrace_jobs AS j SET state = 'completed', claim = j.claim + 1, worker = NULL, turn = NULL,
      finished_at = _now, expires_at = (c -> 2)::bigint, result = c ->> 3
    FROM jsonb_array_elements(_completions) AS c
    WHERE j.seq = (c -> 0)::bigint AND j.claim = (c -> 1)::bigint AND (c -> 2)::bigint <> _now
    RETURNING j.seq, j.token, j.lane, j.name, j.queue, j.version
  ), 
  counted AS (
    INSERT INTO millrace_counts (lane, state, name, queue, version, count)
    SELECT m.lane, s.state, m.name, m.queue, m.version, s.sign * m.count
    FROM (SELECT lane, name, queue, version, count(*) AS count FROM moved GROUP BY 1, 2, 3, 4) AS m,
      (VALUES ('running', -1), ('completed', 1)) AS s (state, sign)
  ), told AS (
    INSERT INTO millrace_events (listener, batch)
    SELECT l.id, (
      SELECT json_agg(json_build_array('completed', seq || '-' || right(token, 12), name, queue, 'completed', _now)) FROM moved
    )
    FROM millrace_listeners AS l WHERE _listening AND l.expires_at > _now AND EXISTS (SELECT FROM moved)
  )
  SELECT array_agg(seq) INTO _recorded FROM moved; END IF;
    IF _completions @> jsonb_build_array(jsonb_build_array(_now)) THEN 
  WITH gone AS (
    DELETE FROM millrace_jobs AS j USING jsonb_array_elements(_completions) AS c
    WHERE j.seq = (c -> 0)::bigint AND j.claim = (c -> 1)::bigint AND (c -> 2)::bigint = _now
      AND j.rules::jsonb - '{keep,key,startBy,forgiven,pinned,dated}'::text[] = '{}' AND coalesce(j.unique_key, j.address) IS NULL
      AND (SELECT true FROM millrace_reservations WHERE job_id = j.seq || '-' || right(j.token, 12) LIMIT 1) IS NULL
    RETURNING j.seq, j.token, j.lane, j.name, j.queue, j.version
  ), counted AS (
    INSERT INTO millrace_counts (lane, state, name, queue, version, count)
    SELECT lane, 'running', name, queue, version, -count(*) FROM gone GROUP BY lane, name, queue, version
  ), told AS (
    INSERT INTO millrace_events (listener, batch)
    SELECT l.id, (
      SELECT json_agg(json_build_array(type, seq || '-' || right(token, 12), name, queue, 'completed', _now) ORDER BY type)
      FROM gone, unnest(ARRAY['completed', 'removed']) AS type
    )
    FROM millrace_listeners AS l WHERE _listening AND l.expires_at > _now AND EXISTS (SELECT FROM gone)
  )
  SELECT array_agg(seq) INTO _deleted FROM gone;
  DELETE FROM millrace_attempts WHERE job = ANY (_deleted);
  DELETE FROM millrace_logs WHERE job = ANY (_deleted);
  DELETE FROM millrace_steps WHERE job = ANY (_deleted);
  DELETE FROM millrace_joins WHERE job = ANY (_deleted);
  DELETE FROM millrace_signals WHERE job = ANY (_deleted);
  DELETE FROM millrace_published WHERE job = ANY (_deleted);
  _recorded := _recorded || _deleted; END IF;

    
  IF jsonb_array_length(_wants) > 32 THEN
    _busy := ARRAY(SELECT lane FROM millrace_counts WHERE state = 'ready' GROUP BY lane HAVING sum(count) > 0);
  END IF;
  _passed := pg_stat_get_xact_tuples_returned('millrace_jobs_ready'::regclass);
  SELECT
    coalesce(bool_and((w -> 2)::int = 1 AND q.limits IS NULL), true) AND coalesce(_next_at > _now, true),
    array_agg(jsonb_build_array(w -> 0, w -> 1, w -> 2, w -> 3, w -> 4, w -> 5, head.priority, head.turn, head.seq)),
    array_agg(least((w -> 3)::bigint, (w -> 5)::bigint, _room))
  INTO _fast_path, _open, _shares
  FROM jsonb_array_elements(_wants) AS w
  LEFT JOIN millrace_queues AS q ON q.name = w ->> 1
  CROSS JOIN LATERAL (SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority > coalesce((w -> 6)::bigint, -9007199254740991)
      ORDER BY priority DESC, turn, seq LIMIT 1 
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority = (w -> 6)::bigint AND (turn, seq) >= ((w -> 7)::bigint, (w -> 8)::bigint)
      ORDER BY priority DESC, turn, seq LIMIT 1 
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority < (w -> 6)::bigint
      ORDER BY priority DESC, turn, seq LIMIT 1 
    ) AS part LIMIT 1) AS head
  WHERE coalesce(q.paused, 0) = 0 AND (_busy IS NULL OR (w -> 0)::bigint = ANY (_busy));
  _passed := pg_stat_get_xact_tuples_returned('millrace_jobs_ready'::regclass) - _passed - coalesce(cardinality(_open), 0);
    IF _fast_path AND _registered AND _open IS NOT NULL THEN
      _chosen := _open;
      IF cardinality(_open) > 1 THEN 
  _depths := ARRAY(SELECT least(share, 4 * share / cardinality(_open) + 1) FROM unnest(_shares) AS share);
  LOOP
    SELECT array_agg(_chosen[i]), array_agg(share), bool_or(share = depth AND depth < room),
      array_agg(CASE share WHEN depth THEN least(room, 4 * depth) ELSE depth END)
    INTO _chosen, _shares, _deeper, _depths FROM (
      SELECT i, depth, room, count(*) AS share FROM (
        SELECT i, depth, room FROM (
          SELECT i, depth, head.*, least((w -> 3)::bigint, (w -> 5)::bigint, _room) AS room, (w -> 5)::bigint AS pool_room,
            row_number() OVER (PARTITION BY (w -> 4)::int ORDER BY priority DESC, run_at, seq) AS place
          FROM unnest(_chosen, _depths) WITH ORDINALITY AS o (w, depth, i) CROSS JOIN LATERAL (SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority > coalesce((w -> 6)::bigint, -9007199254740991)
      ORDER BY priority DESC, turn, seq LIMIT depth 
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority = (w -> 6)::bigint AND (turn, seq) >= ((w -> 7)::bigint, (w -> 8)::bigint)
      ORDER BY priority DESC, turn, seq LIMIT depth 
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority < (w -> 6)::bigint
      ORDER BY priority DESC, turn, seq LIMIT depth 
    ) AS part LIMIT depth) AS head
        ) AS heads
        WHERE place <= pool_room ORDER BY priority DESC, run_at, seq LIMIT _room
      ) AS chosen GROUP BY i, depth, room
    ) AS shares;
    EXIT WHEN _deeper IS NOT TRUE;
  END LOOP; END IF;
      
  WITH picked AS (
    SELECT array_agg(head.seq) AS seqs, count(head.group_key) = 0 AS plain
    FROM unnest(_chosen, _shares) AS s (w, share) CROSS JOIN LATERAL (SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority > coalesce((w -> 6)::bigint, -9007199254740991)
      ORDER BY priority DESC, turn, seq LIMIT share FOR UPDATE SKIP LOCKED
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority = (w -> 6)::bigint AND (turn, seq) >= ((w -> 7)::bigint, (w -> 8)::bigint)
      ORDER BY priority DESC, turn, seq LIMIT share FOR UPDATE SKIP LOCKED
    ) AS part UNION ALL SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM millrace_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND priority < (w -> 6)::bigint
      ORDER BY priority DESC, turn, seq LIMIT share FOR UPDATE SKIP LOCKED
    ) AS part LIMIT share) AS head
  ), moved AS (
    UPDATE millrace_jobs SET state = 'running', claim = claim + 1, worker = _worker, started_at = _now
    WHERE seq = ANY (CAST((SELECT seqs FROM picked WHERE plain) AS bigint[]))
    RETURNING 
  seq, version, lane, priority, run_at, turn, wake_at, attempts, max_attempts, timeout, crashes, claim, enqueued_at,
  started_at, finished_at, expires_at, scope, line, parent, has_children, generation, 
  token, name, queue, state, worker, correlation_id, unique_key, group_key, order_key, address, undo, rules, payload,
  envelope
  ), 
  counted AS (
    INSERT INTO millrace_counts (lane, state, name, queue, version, count)
    SELECT m.lane, s.state, m.name, m.queue, m.version, s.sign * m.count
    FROM (SELECT lane, name, queue, version, count(*) AS count FROM moved GROUP BY 1, 2, 3, 4) AS m,
      (VALUES ('ready', -1), ('running', 1)) AS s (state, sign)
  ), told AS (
    INSERT INTO millrace_events (listener, batch)
    SELECT l.id, (
      SELECT json_agg(json_build_array('started', seq || '-' || right(token, 12), name, queue, 'running', _now)) FROM moved
    )
    FROM millrace_listeners AS l WHERE _listening AND l.expires_at > _now AND EXISTS (SELECT FROM moved)
  )
  SELECT array_agg(ARRAY[
  seq, version, lane, priority, run_at, turn, wake_at, attempts, max_attempts, timeout, crashes, claim, enqueued_at,
  started_at, finished_at, expires_at, scope, line, parent, has_children, generation]), array_agg(ARRAY[
  token, name, queue, state, worker, correlation_id, unique_key, group_key, order_key, address, undo, rules, payload,
  envelope]), (SELECT plain FROM picked)
  INTO _numbers, _texts, _fast_path FROM moved;
    END IF;

    RETURN json_build_array(_recorded, _numbers, _texts, _next_at, _fast_path, _listening, _open, _passed);
  END
  $$;

CREATE FUNCTION public.millrace_inbox_notify() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
    BEGIN PERFORM pg_catalog.pg_notify('millrace', 'trigger inbox'); RETURN NULL; END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.millrace_activity (
    width bigint NOT NULL,
    at bigint NOT NULL,
    subject bigint NOT NULL,
    completed bigint NOT NULL,
    retried bigint NOT NULL,
    failed bigint NOT NULL,
    runs bigint NOT NULL,
    waited bigint NOT NULL,
    ran bigint NOT NULL,
    max_waited bigint NOT NULL,
    max_ran bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_attempts (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    attempt bigint NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    failure text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE public.millrace_attempts ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_attempts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_consumers (
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    asked_at bigint NOT NULL
);

CREATE TABLE public.millrace_counts (
    lane bigint NOT NULL,
    count bigint NOT NULL,
    version bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE ONLY public.millrace_counts REPLICA IDENTITY FULL;

CREATE TABLE public.millrace_declarations (
    id text NOT NULL COLLATE pg_catalog."C",
    app text COLLATE pg_catalog."C",
    fires bigint NOT NULL,
    digest bigint NOT NULL,
    expires_at bigint NOT NULL,
    names text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_definitions (
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    spec text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_enqueue_times (
    block bigint NOT NULL,
    earliest bigint NOT NULL,
    latest bigint NOT NULL
);

CREATE TABLE public.millrace_events (
    seq bigint NOT NULL,
    listener text NOT NULL COLLATE pg_catalog."C",
    batch text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE public.millrace_events ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_executions (
    seq bigint NOT NULL,
    scheduled_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    manual bigint NOT NULL,
    attempts bigint NOT NULL,
    job bigint,
    started_at bigint,
    finished_at bigint,
    schedule text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    skip_reason text COLLATE pg_catalog."C",
    token text COLLATE pg_catalog."C",
    failure text COLLATE pg_catalog."C",
    tags text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='5000', autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

ALTER TABLE public.millrace_executions ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_executions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_failure_counts (
    seq bigint NOT NULL,
    kind bigint NOT NULL,
    count bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE public.millrace_failure_counts ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_failure_counts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_failures (
    job bigint NOT NULL,
    kind bigint NOT NULL,
    failed_at bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    cause bigint,
    thrown text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='5000', autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

CREATE TABLE public.millrace_follow_tokens (
    digest text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    job_id text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_groups (
    seq bigint NOT NULL,
    scope bigint NOT NULL,
    expires_at bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE public.millrace_groups ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_groups_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_inbox (
    seq bigint NOT NULL,
    inserted_at bigint DEFAULT floor((EXTRACT(epoch FROM clock_timestamp()) * (1000)::numeric)) NOT NULL,
    priority bigint,
    name text NOT NULL COLLATE pg_catalog."C",
    run_at text COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    tags text COLLATE pg_catalog."C",
    payload text COLLATE pg_catalog."C",
    CONSTRAINT millrace_inbox_name_check CHECK (((length(name) >= 1) AND (length(name) <= 512))),
    CONSTRAINT millrace_inbox_payload_check CHECK ((length(payload) <= 67108864)),
    CONSTRAINT millrace_inbox_priority_check CHECK ((((priority >= '-2147483648'::integer) AND (priority <= 2147483647)) AND ((priority)::double precision = round((priority)::double precision))))
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

ALTER TABLE public.millrace_inbox ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_inbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_jobs (
    seq bigint NOT NULL,
    lane bigint NOT NULL,
    scope bigint NOT NULL,
    version bigint NOT NULL,
    priority bigint NOT NULL,
    run_at bigint NOT NULL,
    attempts bigint NOT NULL,
    max_attempts bigint NOT NULL,
    crashes bigint NOT NULL,
    claim bigint NOT NULL,
    enqueued_at bigint NOT NULL,
    has_children bigint NOT NULL,
    generation bigint NOT NULL,
    timeout bigint,
    turn bigint,
    wake_at bigint,
    started_at bigint,
    finished_at bigint,
    expires_at bigint,
    line bigint,
    parent bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    worker text COLLATE pg_catalog."C",
    correlation_id text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    group_key text COLLATE pg_catalog."C",
    order_key text COLLATE pg_catalog."C",
    address text COLLATE pg_catalog."C",
    undo text COLLATE pg_catalog."C",
    rules text COLLATE pg_catalog."C",
    envelope text COLLATE pg_catalog."C",
    progress text COLLATE pg_catalog."C",
    failure text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    payload text NOT NULL COLLATE pg_catalog."C",
    enqueue_key text COLLATE pg_catalog."C",
    audit text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='10000', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false', fillfactor='45');

ALTER TABLE public.millrace_jobs ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_jobs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_joins (
    job bigint NOT NULL,
    child bigint NOT NULL,
    ordinal bigint NOT NULL,
    fail_fast bigint NOT NULL
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

CREATE TABLE public.millrace_limit_uses (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    scope bigint NOT NULL,
    cost bigint NOT NULL,
    claim bigint NOT NULL,
    lane bigint NOT NULL,
    priority bigint NOT NULL,
    run_at bigint NOT NULL,
    lapses_at bigint,
    tenant bigint,
    turn bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE public.millrace_limit_uses ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_limit_uses_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_limits (
    scope bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    declared text NOT NULL COLLATE pg_catalog."C",
    override text COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_listeners (
    id text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);

CREATE TABLE public.millrace_logs (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    at bigint NOT NULL,
    attempt bigint NOT NULL,
    level text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE public.millrace_logs ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_logs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_markers (
    seq bigint NOT NULL,
    subject bigint NOT NULL,
    due_at bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE public.millrace_markers ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_markers_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_meta (
    version bigint NOT NULL,
    compatible_with bigint NOT NULL,
    retired bigint NOT NULL,
    importing text COLLATE pg_catalog."C",
    earlier_schemas text,
    clock_seen bigint,
    clock_peak bigint,
    encryption text COLLATE pg_catalog."C"
);

ALTER TABLE ONLY public.millrace_meta REPLICA IDENTITY FULL;

CREATE TABLE public.millrace_outputs (
    job bigint NOT NULL,
    "position" bigint NOT NULL,
    total bigint NOT NULL,
    ordinal bigint NOT NULL,
    attempt bigint NOT NULL,
    generation bigint NOT NULL,
    starts_over bigint NOT NULL,
    at bigint NOT NULL,
    step text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_published (
    job bigint NOT NULL,
    generation bigint NOT NULL,
    outcomes bigint NOT NULL,
    calls bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_queues (
    name text NOT NULL COLLATE pg_catalog."C",
    paused bigint NOT NULL,
    limits text COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_readers (
    job bigint NOT NULL,
    reader bigint NOT NULL
);

CREATE TABLE public.millrace_reports (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    attempts bigint NOT NULL,
    expires_at bigint NOT NULL,
    worker text COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    correlation_id text COLLATE pg_catalog."C",
    envelope text COLLATE pg_catalog."C",
    failure text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL COLLATE pg_catalog."C",
    rules text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE public.millrace_reports ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_reports_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_requests (
    key text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    held_until bigint,
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    holder text COLLATE pg_catalog."C",
    progress text COLLATE pg_catalog."C",
    mentions text COLLATE pg_catalog."C",
    response text COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_rescues (
    lane bigint NOT NULL,
    rescued_at bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.millrace_reservations (
    key text NOT NULL COLLATE pg_catalog."C",
    job_id text COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
)
WITH (autovacuum_vacuum_threshold='5000', autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

CREATE TABLE public.millrace_schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    paused bigint NOT NULL,
    next_at bigint,
    due_at bigint,
    last_job bigint,
    job text NOT NULL COLLATE pg_catalog."C",
    problem text COLLATE pg_catalog."C",
    timing text NOT NULL COLLATE pg_catalog."C",
    draft text NOT NULL COLLATE pg_catalog."C",
    origin text COLLATE pg_catalog."C",
    anchor bigint,
    tags text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='5000', autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

CREATE TABLE public.millrace_signal_schemas (
    seq bigint NOT NULL,
    scope bigint NOT NULL,
    version bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    schema text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE public.millrace_signal_schemas ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_signal_schemas_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_signals (
    seq bigint NOT NULL,
    job bigint,
    scope bigint,
    sent_at bigint NOT NULL,
    expires_at bigint,
    taken bigint NOT NULL,
    address text COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    digest text COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    problem text COLLATE pg_catalog."C",
    wait text COLLATE pg_catalog."C",
    kept_until bigint
);

ALTER TABLE public.millrace_signals ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_signals_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_starts (
    seq bigint NOT NULL,
    expires_at bigint NOT NULL,
    count bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

ALTER TABLE public.millrace_starts ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_starts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.millrace_steps (
    job bigint NOT NULL,
    "position" bigint NOT NULL,
    compensable bigint NOT NULL,
    started_at bigint NOT NULL,
    deadline bigint,
    finished_at bigint,
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C",
    pinned bigint,
    ordinal bigint,
    activity bigint,
    optional bigint,
    attempts bigint
)
WITH (autovacuum_vacuum_threshold='5000', autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='false');

CREATE TABLE public.millrace_tags (
    tag text NOT NULL COLLATE pg_catalog."C",
    job bigint NOT NULL
);

CREATE TABLE public.millrace_workers (
    id text NOT NULL COLLATE pg_catalog."C",
    pid bigint NOT NULL,
    slots bigint NOT NULL,
    busy_slots bigint NOT NULL,
    threads bigint NOT NULL,
    busy_threads bigint NOT NULL,
    lease bigint NOT NULL,
    locked bigint NOT NULL,
    beat bigint NOT NULL,
    started_at bigint NOT NULL,
    beat_at bigint NOT NULL,
    host text NOT NULL COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    names text NOT NULL COLLATE pg_catalog."C",
    handlers text COLLATE pg_catalog."C",
    processes bigint,
    busy_processes bigint,
    batches text COLLATE pg_catalog."C",
    steps text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_threshold='500', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate='true');

COPY public.millrace_activity (width, at, subject, completed, retried, failed, runs, waited, ran, max_waited, max_ran, name, queue) FROM stdin;
60000	1767225600000	5374459007179	0	0	0	2	0	102	0	52	order	default
60000	1767225600000	84952215808960	1	0	0	1	0	0	0	1	grouped	default
60000	1767225600000	188114942241407	2	2	1	5	0	9	0	8	mail	default
60000	1767225600000	266288589221817	1	0	0	1	0	0	0	1	daily	default
900000	1767225600000	5374459007179	0	0	0	2	0	102	0	52	order	default
900000	1767225600000	84952215808960	1	0	0	1	0	0	0	1	grouped	default
900000	1767225600000	188114942241407	2	2	1	5	0	9	0	8	mail	default
900000	1767225600000	266288589221817	1	0	0	1	0	0	0	1	daily	default
7200000	1767225600000	5374459007179	0	0	0	2	0	102	0	52	order	default
7200000	1767225600000	84952215808960	1	0	0	1	0	0	0	1	grouped	default
7200000	1767225600000	188114942241407	2	2	1	5	0	9	0	8	mail	default
7200000	1767225600000	266288589221817	1	0	0	1	0	0	0	1	daily	default
\.

COPY public.millrace_attempts (seq, job, attempt, started_at, finished_at, failure) FROM stdin;
1	1	1	1767222000000	1767222000000	{"reason":"Error","name":"Bounced","message":"","stack":"Bounced","fields":{"_tag":"Bounced","to":"nobody, for good"},"declared":{"_tag":"Bounced","to":"nobody, for good"}}
2	1	2	1767225600000	1767225600000	{"reason":"Error","name":"Bounced","message":"","stack":"Bounced","fields":{"_tag":"Bounced","to":"nobody, for good"},"declared":{"_tag":"Bounced","to":"nobody, for good"}}
3	3	1	1767225600000	1767225600000	{"reason":"Error","name":"Bounced","message":"","stack":"Bounced","fields":{"_tag":"Bounced","to":"nobody, so far"},"declared":{"_tag":"Bounced","to":"nobody, so far"}}
\.

COPY public.millrace_consumers (name, version, asked_at) FROM stdin;
\.

COPY public.millrace_counts (lane, count, version, state, name, queue) FROM stdin;
176705256664554	1	1	failed	mail	default
258543062667072	1	1	scheduled	debounced	default
432959650880072	2	1	blocked	grouped	default
176705256664554	2	1	completed	mail	default
439482301840452	1	1	completed	daily	default
432959650880072	1	1	completed	grouped	default
59570018154348	2	1	waiting	order	default
176705256664554	3	1	scheduled	mail	default
176705256664554	1	1	ready	mail	default
176705256664554	-1	1	ready	mail	default
176705256664554	1	1	cancelled	mail	default
176705256664554	1	1	held	mail	default
451506786127246	1	1	ready	unique	default
487919626862010	2	1	blocked	ordered	default
487919626862010	1	1	ready	ordered	default
432959650880072	1	1	blocked	grouped	default
285322561894556	1	1	ready	echo	paused
28371036278326	1	1	ready	slow	default
28371036278326	-1	1	ready	slow	default
28371036278326	1	1	running	slow	default
\.

COPY public.millrace_declarations (id, app, fires, digest, expires_at, names) FROM stdin;
call	\N	1	0	1767229200000	[]
\.

COPY public.millrace_definitions (name, version, spec) FROM stdin;
daily	1	{"name":"daily","queue":"default","version":1,"scope":275335636549839,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":true,"makesTags":false,"needs":{"keys":true,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"key":{"type":"string"},"n":{"anyOf":[{"type":"number","allOf":[{}]},{"type":"string","enum":["Infinity","-Infinity","NaN"]}]}},"required":["key","n"],"additionalProperties":true},"definitions":{}},"success":null,"error":null}}
debounced	1	{"name":"debounced","queue":"default","version":1,"scope":98875045983207,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":true,"makesTags":false,"needs":{"keys":true,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"key":{"type":"string"},"n":{"anyOf":[{"type":"number","allOf":[{}]},{"type":"string","enum":["Infinity","-Infinity","NaN"]}]}},"required":["key","n"],"additionalProperties":true},"definitions":{}},"success":null,"error":null}}
echo	1	{"name":"echo","queue":"paused","version":1,"scope":49264523234722,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":false,"makesTags":false,"needs":{"keys":false,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"at":{"type":"string","pattern":"^[+-]?\\\\d{4,6}-\\\\d\\\\d-\\\\d\\\\d"},"big":{"type":"string","allOf":[{"pattern":"^-?\\\\d+$"}]},"bytes":{"type":"string","format":"byte","contentEncoding":"base64"},"text":{"type":"string"}},"required":["at","big","bytes","text"],"additionalProperties":true},"definitions":{}},"success":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"at":{"type":"string","pattern":"^[+-]?\\\\d{4,6}-\\\\d\\\\d-\\\\d\\\\d"},"big":{"type":"string","allOf":[{"pattern":"^-?\\\\d+$"}]},"bytes":{"type":"string","format":"byte","contentEncoding":"base64"},"text":{"type":"string"}},"required":["at","big","bytes","text"],"additionalProperties":true},"definitions":{}},"error":null}}
grouped	1	{"name":"grouped","queue":"default","version":1,"scope":98612584327315,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":true,"makesTags":false,"needs":{"keys":true,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"key":{"type":"string"},"n":{"anyOf":[{"type":"number","allOf":[{}]},{"type":"string","enum":["Infinity","-Infinity","NaN"]}]}},"required":["key","n"],"additionalProperties":true},"definitions":{}},"success":null,"error":null}}
mail	1	{"name":"mail","queue":"default","version":1,"scope":149137409571770,"priority":0,"attempts":2,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":false,"makesTags":false,"needs":{"keys":false,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"to":{"type":"string"}},"required":["to"],"additionalProperties":true},"definitions":{}},"success":{"dialect":"draft-2020-12","schema":{"type":"string"},"definitions":{}},"error":{"dialect":"draft-2020-12","schema":{"$ref":"#/$defs/BouncedEncoded"},"definitions":{"BouncedEncoded":{"type":"object","properties":{"_tag":{"type":"string","enum":["Bounced"]},"to":{"type":"string"}},"required":["_tag","to"],"additionalProperties":true}}}}}
order	1	{"name":"order","queue":"default","version":1,"scope":131941656662251,"priority":0,"attempts":1,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":false,"makesTags":false,"needs":{"keys":false,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"null"},"definitions":{}},"success":{"dialect":"draft-2020-12","schema":{"type":"string"},"definitions":{}},"error":null}}
ordered	1	{"name":"ordered","queue":"default","version":1,"scope":230006686764975,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":true,"makesTags":false,"needs":{"keys":true,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"key":{"type":"string"},"n":{"anyOf":[{"type":"number","allOf":[{}]},{"type":"string","enum":["Infinity","-Infinity","NaN"]}]}},"required":["key","n"],"additionalProperties":true},"definitions":{}},"success":null,"error":null}}
unique	1	{"name":"unique","queue":"default","version":1,"scope":197715895075291,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":true,"makesTags":false,"needs":{"keys":true,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"object","properties":{"key":{"type":"string"},"n":{"anyOf":[{"type":"number","allOf":[{}]},{"type":"string","enum":["Infinity","-Infinity","NaN"]}]}},"required":["key","n"],"additionalProperties":true},"definitions":{}},"success":null,"error":null}}
slow	1	{"name":"slow","queue":"default","version":1,"scope":276083364168237,"priority":0,"attempts":5,"timeout":600000,"keep":{},"requireTransaction":false,"needsCode":false,"makesTags":false,"needs":{"keys":false,"context":false},"schemas":{"payload":{"dialect":"draft-2020-12","schema":{"type":"null"},"definitions":{}},"success":null,"error":null}}
\.

COPY public.millrace_enqueue_times (block, earliest, latest) FROM stdin;
\.

COPY public.millrace_events (seq, listener, batch) FROM stdin;
\.

COPY public.millrace_executions (seq, scheduled_at, expires_at, manual, attempts, job, started_at, finished_at, schedule, state, skip_reason, token, failure, tags) FROM stdin;
1	1767225600000	1769817600000	1	0	11	\N	\N	mail	blocked	\N	c8e984e2-c018-45af-b4fc-efa4e38eeb7e	\N	\N
\.

COPY public.millrace_failure_counts (seq, kind, count, name, error) FROM stdin;
1	62158900210204	1	mail	Bounced
\.

COPY public.millrace_failures (job, kind, failed_at, name, error, cause, thrown) FROM stdin;
1	62158900210204	1767225600000	mail	Bounced	82014417766574	Bounced
\.

COPY public.millrace_follow_tokens (digest, expires_at, job_id) FROM stdin;
\.

COPY public.millrace_groups (seq, scope, expires_at, key) FROM stdin;
1	98612584327315	253402300799999	shut
\.

COPY public.millrace_inbox (seq, inserted_at, priority, name, run_at, idempotency_key, tags, payload) FROM stdin;
\.

COPY public.millrace_jobs (seq, lane, scope, version, priority, run_at, attempts, max_attempts, crashes, claim, enqueued_at, has_children, generation, timeout, turn, wake_at, started_at, finished_at, expires_at, line, parent, state, token, name, queue, worker, correlation_id, unique_key, group_key, order_key, address, undo, rules, envelope, progress, failure, result, payload, enqueue_key, audit) FROM stdin;
1	176705256664554	149137409571770	1	0	1767225600000	2	2	0	4	1767222000000	0	0	600000	\N	\N	1767225600000	1767225600000	1775001600000	\N	\N	failed	cd3c5cf6-ea12-42d7-8f80-b09aa0307305	mail	default	\N	failed	\N	\N	\N	\N	\N	\N	\N	\N	{"reason":"Error","name":"Bounced","message":"","stack":"Bounced","fields":{"_tag":"Bounced","to":"nobody, for good"},"declared":{"_tag":"Bounced","to":"nobody, for good"}}	\N	{"to":"nobody, for good"}	\N	\N
5	258543062667072	98875045983207	1	0	1767229200000	0	5	0	0	1767225600000	0	0	600000	\N	1767229200000	\N	\N	\N	0	\N	scheduled	c3a889b4-79e5-480d-aa3f-d6291361bb5a	debounced	default	\N	\N	a	\N	a	\N	\N	\N	\N	\N	\N	\N	{"key":"a","n":1}	\N	\N
2	176705256664554	149137409571770	1	0	1767225600000	0	2	0	2	1767225600000	0	0	600000	\N	\N	1767225600000	1767225600000	1767830400000	\N	\N	completed	07425847-7a5a-4130-bd60-1ffbeaabd927	mail	default	\N	completed	\N	\N	\N	\N	\N	\N	\N	\N	\N	"sent to ada"	{"to":"ada"}	once	\N
4	439482301840452	275335636549839	1	0	1767225600000	0	5	0	2	1767225600000	0	0	600000	\N	\N	1767225600000	1767225600000	1767830400000	\N	\N	completed	6266f556-dde7-48d1-b29f-1d8a3167ff12	daily	default	\N	\N	a	\N	\N	\N	\N	{"windowed":true}	\N	\N	\N	\N	{"key":"a","n":1}	\N	\N
3	176705256664554	149137409571770	1	0	1767229200000	1	2	0	2	1767225600000	0	0	600000	\N	1767229200000	1767225600000	\N	\N	\N	\N	scheduled	345f1852-0e8b-40a9-b9df-fd53d81a2970	mail	default	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"reason":"Error","name":"Bounced","message":"","stack":"Bounced","fields":{"_tag":"Bounced","to":"nobody, so far"},"declared":{"_tag":"Bounced","to":"nobody, so far"}}	\N	{"to":"nobody, so far"}	\N	\N
20	432959650880072	98612584327315	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	\N	\N	blocked	df51bd94-6794-4456-8107-957bd965234a	grouped	default	\N	\N	\N	shut	\N	\N	\N	{"group":{"concurrency":1,"rate":{"limit":1,"per":3600000}}}	\N	\N	\N	\N	{"key":"shut","n":1}	\N	\N
21	285322561894556	49264523234722	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	1767225600000000	\N	\N	\N	\N	\N	\N	ready	ecd00a51-fdd2-42cb-8654-e864292f08bd	echo	paused	\N	echo	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"at":"1970-01-01T00:00:00.000Z","big":"1180591620717411303424","bytes":"AP8=","text":"nul \\u0000, half \\ud800, 🌊"}	\N	\N
22	28371036278326	276083364168237	1	0	1767225600000	0	5	0	1	1767225600000	0	0	600000	1767225600000000	\N	1767225600000	\N	\N	\N	\N	running	d0045d29-6fd8-4423-8f5e-737e4d5bb4f9	slow	default	1f87dd0cfe48	running	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	null	\N	\N
7	432959650880072	98612584327315	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	\N	\N	blocked	31e8db9c-72b2-4c4f-99f5-b7bb28740922	grouped	default	\N	\N	\N	a	\N	\N	\N	{"group":{"concurrency":1,"rate":{"limit":1,"per":3600000}}}	\N	\N	\N	\N	{"key":"a","n":2}	\N	\N
8	432959650880072	98612584327315	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	\N	\N	blocked	179e48b2-99d3-4ba0-8e59-3b2776ef4532	grouped	default	\N	\N	\N	a	\N	\N	\N	{"group":{"concurrency":1,"rate":{"limit":1,"per":3600000}}}	\N	\N	\N	\N	{"key":"a","n":3}	\N	\N
6	432959650880072	98612584327315	1	0	1767225600000	0	5	0	2	1767225600000	0	0	600000	\N	\N	1767225600000	1767225600000	1767830400000	\N	\N	completed	32c69482-9f3c-4773-b023-9d1fd4db0828	grouped	default	\N	\N	\N	a	\N	\N	\N	{"group":{"concurrency":1,"rate":{"limit":1,"per":3600000}}}	\N	\N	\N	\N	{"key":"a","n":1}	\N	\N
11	176705256664554	149137409571770	1	0	1767225600000	0	2	0	2	1767225600000	0	0	600000	\N	\N	1767225600000	1767225600000	1767830400000	\N	\N	completed	c8e984e2-c018-45af-b4fc-efa4e38eeb7e	mail	default	\N	\N	\N	\N	schedule:mail	\N	\N	{"scheduled":true,"awaited":true}	{"schedule":"mail","scheduledAt":1767225600000}	\N	\N	"sent to cron"	{"to":"cron"}	\N	\N
9	59570018154348	131941656662251	1	0	1767225600000	0	1	0	2	1767225600000	1	0	600000	\N	1767232800000	1767225600000	\N	\N	\N	\N	waiting	81d37602-41b6-4cbb-a315-8c289f2b7498	order	default	\N	approved	\N	\N	\N	approved	armed	\N	\N	\N	\N	\N	null	\N	\N
10	59570018154348	131941656662251	1	0	1767225600000	0	1	0	2	1767225600000	1	0	600000	\N	1767232800000	1767225600000	\N	\N	\N	\N	waiting	e162c2e4-83b8-48c5-a695-d159a5c3e428	order	default	\N	\N	\N	\N	\N	declined	armed	\N	\N	\N	\N	\N	null	\N	\N
12	176705256664554	149137409571770	1	0	1767229200000	0	2	0	0	1767225600000	0	0	600000	\N	1767229200000	\N	\N	\N	\N	9	scheduled	afa2f16c-b7ce-4ee1-983b-5a455c2d31ed	mail	default	\N	approved	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"to":"buyer"}	\N	\N
13	176705256664554	149137409571770	1	0	1767229200000	0	2	0	0	1767225600000	0	0	600000	\N	1767229200000	\N	\N	\N	\N	10	scheduled	426e1967-18f4-4ca8-8dc1-b78016edaa8a	mail	default	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"to":"buyer"}	\N	\N
14	176705256664554	149137409571770	1	0	1767225600000	0	2	0	0	1767225600000	0	0	600000	\N	\N	\N	1767225600000	1767830400000	\N	\N	cancelled	ddf305cd-4ed8-496e-9cd3-8b3ff919597d	mail	default	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"to":"cancelled"}	\N	[{"action":"cancel","at":1767225600000}]
15	176705256664554	149137409571770	1	0	1767225600000	0	2	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	\N	\N	held	801de3ee-aa5b-4a22-bd10-8e28e8d5a791	mail	default	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"to":"held"}	\N	\N
16	451506786127246	197715895075291	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	1767225600000000	\N	\N	\N	\N	\N	\N	ready	f2ed3efd-405f-430c-9b5c-ff83a191c059	unique	default	\N	\N	a	\N	\N	\N	\N	\N	\N	\N	\N	\N	{"key":"a","n":1}	\N	\N
18	487919626862010	230006686764975	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	1	\N	blocked	8153d1f2-1d27-4860-a1d3-6e975bf047eb	ordered	default	\N	\N	\N	\N	a	\N	\N	\N	\N	\N	\N	\N	{"key":"a","n":2}	\N	\N
19	487919626862010	230006686764975	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	\N	\N	\N	\N	\N	1	\N	blocked	1d105c6d-1f97-4539-9021-58c3574441ca	ordered	default	\N	\N	\N	\N	a	\N	\N	\N	\N	\N	\N	\N	{"key":"a","n":3}	\N	\N
17	487919626862010	230006686764975	1	0	1767225600000	0	5	0	0	1767225600000	0	0	600000	1767225600000000	\N	\N	\N	\N	0	\N	ready	584d3226-ef58-46c1-b6c4-0185671bf5e8	ordered	default	\N	\N	\N	\N	a	\N	\N	\N	\N	\N	\N	\N	{"key":"a","n":1}	\N	\N
\.

COPY public.millrace_joins (job, child, ordinal, fail_fast) FROM stdin;
9	12	0	1
10	13	0	1
\.

COPY public.millrace_limit_uses (seq, job, scope, cost, claim, lane, priority, run_at, lapses_at, tenant, turn, state, step, key) FROM stdin;
\.

COPY public.millrace_limits (scope, name, declared, override) FROM stdin;
\.

COPY public.millrace_listeners (id, expires_at) FROM stdin;
\.

COPY public.millrace_logs (seq, job, at, attempt, level, message) FROM stdin;
\.

COPY public.millrace_markers (seq, subject, due_at, kind, key) FROM stdin;
1	98612584327315	1767229200000	group	a
\.

COPY public.millrace_meta (version, compatible_with, retired, importing, earlier_schemas, clock_seen, clock_peak, encryption) FROM stdin;
2	1	0	\N	\N	1767225600000	1767225600000	\N
\.

COPY public.millrace_outputs (job, "position", total, ordinal, attempt, generation, starts_over, at, step, value) FROM stdin;
\.

COPY public.millrace_published (job, generation, outcomes, calls, name, value) FROM stdin;
\.

COPY public.millrace_queues (name, paused, limits) FROM stdin;
paused	1	{"concurrency":2}
\.

COPY public.millrace_readers (job, reader) FROM stdin;
\.

COPY public.millrace_reports (seq, job, attempts, expires_at, worker, token, name, queue, correlation_id, envelope, failure, payload, rules) FROM stdin;
\.

COPY public.millrace_requests (key, expires_at, held_until, fingerprint, holder, progress, mentions, response) FROM stdin;
\.

COPY public.millrace_rescues (lane, rescued_at, name, queue) FROM stdin;
\.

COPY public.millrace_reservations (key, job_id, expires_at) FROM stdin;
~D7OMtJwJKO2NeDlkrD9NlBZLMJYX46jmOA0-xP0sSnM	\N	1767229200000
idempotency:149137409571770:once	2-1ffbeaabd927	1767312000000
~WcEPcZgWk_s4lGWCGO3-AAPQc5xQl61BlCOt0_IKERg	\N	1767229200000
unique:275335636549839:a	4-1d8a3167ff12	1767312000000
unique:98875045983207:a	\N	1767229200000
address:131941656662251:approved	\N	1767229200000
address:131941656662251:declined	\N	1767229200000
unique:197715895075291:a	\N	1767229200000
\.

COPY public.millrace_schedules (name, paused, next_at, due_at, last_job, job, problem, timing, draft, origin, anchor, tags) FROM stdin;
off	1	1767225660000	\N	\N	mail	\N	{"every":60000,"timeZone":"UTC","jitter":0,"overlap":"skip","missed":"latest","maxMissed":100}	{"name":"mail","queue":"default","version":1,"scope":149137409571770,"priority":0,"maxAttempts":2,"timeout":600000,"correlationId":null,"uniqueKey":null,"groupKey":null,"orderKey":null,"address":null,"rules":null,"payload":"{\\"to\\":\\"off\\"}","envelope":null,"delay":0,"at":null,"hold":false,"reservations":[]}	\N	1767225600000	\N
mail	0	1767236400000	1767236400000	11	mail	\N	{"cron":"0 12 * * *","timeZone":"Asia/Tokyo","jitter":0,"overlap":"skip","missed":"latest","maxMissed":100}	{"name":"mail","queue":"default","version":1,"scope":149137409571770,"priority":0,"maxAttempts":2,"timeout":600000,"correlationId":null,"uniqueKey":null,"groupKey":null,"orderKey":null,"address":null,"rules":null,"payload":"{\\"to\\":\\"cron\\"}","envelope":null,"delay":0,"at":null,"hold":false,"reservations":[]}	\N	1767225600000	\N
\.

COPY public.millrace_signal_schemas (seq, scope, version, name, schema) FROM stdin;
\.

COPY public.millrace_signals (seq, job, scope, sent_at, expires_at, taken, address, name, digest, value, problem, wait, kept_until) FROM stdin;
1	9	\N	1767225600000	\N	0	\N	tip	VpS6cCoXEBY0ZEPBNLS/0LmmKE/tghG4n6oOk1IH6NU=	5	\N	\N	\N
\.

COPY public.millrace_starts (seq, expires_at, count, subject) FROM stdin;
1	1767229200000	1	3600000:group:98612584327315:a
\.

COPY public.millrace_steps (job, "position", compensable, started_at, deadline, finished_at, name, kind, state, value, pinned, ordinal, activity, optional, attempts) FROM stdin;
9	1	1	1767225600000	\N	1767225600000	charge	run	completed	"receipt"	1	1	0	\N	\N
10	1	1	1767225600000	\N	1767225600000	charge	run	completed	"receipt"	1	1	0	\N	\N
9	2	0	1767225600000	\N	1767225600000	confirm	spawn	completed	12-5a455c2d31ed	1	2	0	\N	\N
10	2	0	1767225600000	\N	1767225600000	confirm	spawn	completed	13-b78016edaa8a	1	2	0	\N	\N
9	3	0	1767225600000	\N	\N	$join:2dysf3xmt9#1	join	waiting	\N	1	\N	\N	\N	\N
9	4	0	1767225600000	1767232800000	\N	cool-off	sleep	waiting	\N	1	\N	\N	\N	\N
10	3	0	1767225600000	\N	\N	$join:eyeymjnk#1	join	waiting	\N	1	\N	\N	\N	\N
10	4	0	1767225600000	1767232800000	\N	cool-off	sleep	waiting	\N	1	\N	\N	\N	\N
\.

COPY public.millrace_tags (tag, job) FROM stdin;
\tschedule:mail	11
\.

COPY public.millrace_workers (id, pid, slots, busy_slots, threads, busy_threads, lease, locked, beat, started_at, beat_at, host, version, names, handlers, processes, busy_processes, batches, steps) FROM stdin;
1f87dd0cfe48	25844	10	0	0	0	1000	1	1	1767225600000	1767225600000	worker-1	\N	["slow"]	[["slow",1,{}]]	0	0	[]	\N
\.

SELECT pg_catalog.setval('public.millrace_attempts_seq_seq', 3, true);

SELECT pg_catalog.setval('public.millrace_events_seq_seq', 1, false);

SELECT pg_catalog.setval('public.millrace_executions_seq_seq', 1, true);

SELECT pg_catalog.setval('public.millrace_failure_counts_seq_seq', 1, true);

SELECT pg_catalog.setval('public.millrace_groups_seq_seq', 1, true);

SELECT pg_catalog.setval('public.millrace_inbox_seq_seq', 1, false);

SELECT pg_catalog.setval('public.millrace_jobs_seq_seq', 22, true);

SELECT pg_catalog.setval('public.millrace_limit_uses_seq_seq', 1, false);

SELECT pg_catalog.setval('public.millrace_logs_seq_seq', 1, false);

SELECT pg_catalog.setval('public.millrace_markers_seq_seq', 2, true);

SELECT pg_catalog.setval('public.millrace_reports_seq_seq', 1, true);

SELECT pg_catalog.setval('public.millrace_signal_schemas_seq_seq', 1, false);

SELECT pg_catalog.setval('public.millrace_signals_seq_seq', 1, true);

SELECT pg_catalog.setval('public.millrace_starts_seq_seq', 1, true);

ALTER TABLE ONLY public.millrace_activity
    ADD CONSTRAINT millrace_activity_pkey PRIMARY KEY (width, at, subject);

ALTER TABLE ONLY public.millrace_attempts
    ADD CONSTRAINT millrace_attempts_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_consumers
    ADD CONSTRAINT millrace_consumers_pkey PRIMARY KEY (name, version);

ALTER TABLE ONLY public.millrace_declarations
    ADD CONSTRAINT millrace_declarations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.millrace_definitions
    ADD CONSTRAINT millrace_definitions_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.millrace_enqueue_times
    ADD CONSTRAINT millrace_enqueue_times_pkey PRIMARY KEY (block);

ALTER TABLE ONLY public.millrace_events
    ADD CONSTRAINT millrace_events_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_executions
    ADD CONSTRAINT millrace_executions_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_failure_counts
    ADD CONSTRAINT millrace_failure_counts_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_failures
    ADD CONSTRAINT millrace_failures_pkey PRIMARY KEY (job);

ALTER TABLE ONLY public.millrace_follow_tokens
    ADD CONSTRAINT millrace_follow_tokens_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY public.millrace_groups
    ADD CONSTRAINT millrace_groups_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_groups
    ADD CONSTRAINT millrace_groups_scope_key_key UNIQUE (scope, key);

ALTER TABLE ONLY public.millrace_inbox
    ADD CONSTRAINT millrace_inbox_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_jobs
    ADD CONSTRAINT millrace_jobs_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_joins
    ADD CONSTRAINT millrace_joins_pkey PRIMARY KEY (job, child, ordinal);

ALTER TABLE ONLY public.millrace_limit_uses
    ADD CONSTRAINT millrace_limit_uses_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_limits
    ADD CONSTRAINT millrace_limits_pkey PRIMARY KEY (scope);

ALTER TABLE ONLY public.millrace_listeners
    ADD CONSTRAINT millrace_listeners_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.millrace_logs
    ADD CONSTRAINT millrace_logs_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_markers
    ADD CONSTRAINT millrace_markers_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_outputs
    ADD CONSTRAINT millrace_outputs_pkey PRIMARY KEY (job, "position");

ALTER TABLE ONLY public.millrace_published
    ADD CONSTRAINT millrace_published_pkey PRIMARY KEY (job, name);

ALTER TABLE ONLY public.millrace_queues
    ADD CONSTRAINT millrace_queues_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.millrace_readers
    ADD CONSTRAINT millrace_readers_pkey PRIMARY KEY (job, reader);

ALTER TABLE ONLY public.millrace_reports
    ADD CONSTRAINT millrace_reports_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_requests
    ADD CONSTRAINT millrace_requests_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.millrace_rescues
    ADD CONSTRAINT millrace_rescues_pkey PRIMARY KEY (lane);

ALTER TABLE ONLY public.millrace_reservations
    ADD CONSTRAINT millrace_reservations_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.millrace_schedules
    ADD CONSTRAINT millrace_schedules_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.millrace_signal_schemas
    ADD CONSTRAINT millrace_signal_schemas_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_signals
    ADD CONSTRAINT millrace_signals_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_starts
    ADD CONSTRAINT millrace_starts_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY public.millrace_steps
    ADD CONSTRAINT millrace_steps_pkey PRIMARY KEY (job, name);

ALTER TABLE ONLY public.millrace_tags
    ADD CONSTRAINT millrace_tags_pkey PRIMARY KEY (tag, job);

ALTER TABLE ONLY public.millrace_workers
    ADD CONSTRAINT millrace_workers_pkey PRIMARY KEY (id);

CREATE INDEX millrace_attempts_job ON public.millrace_attempts USING btree (job, seq);

CREATE INDEX millrace_counts_lane ON public.millrace_counts USING btree (state, lane);

CREATE INDEX millrace_events_listener ON public.millrace_events USING btree (listener, seq);

CREATE INDEX millrace_executions_expiring ON public.millrace_executions USING btree (expires_at);

CREATE INDEX millrace_executions_job ON public.millrace_executions USING btree (job) WHERE (job IS NOT NULL);

CREATE INDEX millrace_executions_schedule ON public.millrace_executions USING btree (schedule, seq);

CREATE INDEX millrace_failures_listed ON public.millrace_failures USING btree (kind, job);

CREATE INDEX millrace_failures_seen ON public.millrace_failures USING btree (kind, failed_at, job);

CREATE INDEX millrace_failures_ungrouped ON public.millrace_failures USING btree (job) WHERE (cause IS NULL);

CREATE INDEX millrace_follow_tokens_expiring ON public.millrace_follow_tokens USING btree (expires_at);

CREATE INDEX millrace_groups_expiring ON public.millrace_groups USING btree (expires_at);

CREATE INDEX millrace_inbox_name ON public.millrace_inbox USING btree (name, seq);

CREATE INDEX millrace_jobs_by_address ON public.millrace_jobs USING btree (address, seq) WHERE (address IS NOT NULL);

CREATE INDEX millrace_jobs_by_correlation_id ON public.millrace_jobs USING btree (correlation_id, seq) WHERE (length(correlation_id) > 0);

CREATE INDEX millrace_jobs_by_enqueue_key ON public.millrace_jobs USING btree (enqueue_key, seq) WHERE (length(enqueue_key) > 0);

CREATE INDEX millrace_jobs_by_group_key ON public.millrace_jobs USING btree (group_key, seq) WHERE (length(group_key) > 0);

CREATE INDEX millrace_jobs_by_order_key ON public.millrace_jobs USING btree (order_key, seq) WHERE (length(order_key) > 0);

CREATE INDEX millrace_jobs_by_parent ON public.millrace_jobs USING btree (parent, seq) WHERE ((parent + 0) > 0);

CREATE INDEX millrace_jobs_by_unique_key ON public.millrace_jobs USING btree (unique_key, seq) WHERE (length(unique_key) > 0);

CREATE INDEX millrace_jobs_due ON public.millrace_jobs USING btree (wake_at, seq) WHERE (wake_at IS NOT NULL);

CREATE INDEX millrace_jobs_expiring ON public.millrace_jobs USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX millrace_jobs_family ON public.millrace_jobs USING btree (parent, finished_at, seq) WHERE ((parent IS NOT NULL) AND (expires_at IS NULL));

CREATE INDEX millrace_jobs_group ON public.millrace_jobs USING btree (scope, group_key, state, priority DESC, run_at, seq) WHERE ((group_key IS NOT NULL) AND (finished_at IS NULL) AND (COALESCE(line, (0)::bigint) = 0));

CREATE INDEX millrace_jobs_line ON public.millrace_jobs USING btree (scope, order_key, line, seq) WHERE (line IS NOT NULL);

CREATE INDEX millrace_jobs_listed ON public.millrace_jobs USING btree (lane, state, seq) WHERE (state <> 'running'::text);

CREATE INDEX millrace_jobs_ready ON public.millrace_jobs USING btree (lane, priority DESC, turn, seq) WHERE (state = 'ready'::text);

CREATE INDEX millrace_jobs_running ON public.millrace_jobs USING btree (worker) WHERE (state = 'running'::text);

CREATE INDEX millrace_jobs_unique ON public.millrace_jobs USING btree (scope, unique_key, seq) WHERE ((unique_key IS NOT NULL) AND (finished_at IS NULL));

CREATE INDEX millrace_joins_ordinal ON public.millrace_joins USING btree (job, ordinal);

CREATE INDEX millrace_limit_uses_job ON public.millrace_limit_uses USING btree (job);

CREATE INDEX millrace_limit_uses_kept ON public.millrace_limit_uses USING btree (job) WHERE (state = 'kept'::text);

CREATE INDEX millrace_limit_uses_line ON public.millrace_limit_uses USING btree (scope, state, key, priority DESC, run_at, job);

CREATE INDEX millrace_limit_uses_tenant ON public.millrace_limit_uses USING btree (tenant, turn) WHERE (tenant IS NOT NULL);

CREATE INDEX millrace_limit_uses_turns ON public.millrace_limit_uses USING btree (lane, scope, key, priority, turn, job) WHERE (turn IS NOT NULL);

CREATE INDEX millrace_logs_job ON public.millrace_logs USING btree (job, seq);

CREATE INDEX millrace_markers_due ON public.millrace_markers USING btree (due_at, seq);

CREATE UNIQUE INDEX millrace_markers_timed ON public.millrace_markers USING btree (kind, subject, key) WHERE (due_at > 0);

CREATE INDEX millrace_outputs_step ON public.millrace_outputs USING btree (job, step, ordinal);

CREATE INDEX millrace_reports_expiring ON public.millrace_reports USING btree (expires_at);

CREATE INDEX millrace_reports_name ON public.millrace_reports USING btree (name, worker);

CREATE INDEX millrace_reports_worker ON public.millrace_reports USING btree (worker) WHERE (worker IS NOT NULL);

CREATE INDEX millrace_requests_expiring ON public.millrace_requests USING btree (expires_at);

CREATE INDEX millrace_reservations_expiring ON public.millrace_reservations USING btree (expires_at);

CREATE INDEX millrace_reservations_job ON public.millrace_reservations USING btree (job_id) WHERE (job_id IS NOT NULL);

CREATE INDEX millrace_schedules_due ON public.millrace_schedules USING btree (due_at) WHERE (due_at IS NOT NULL);

CREATE INDEX millrace_signal_schemas_name ON public.millrace_signal_schemas USING btree (scope, name);

CREATE INDEX millrace_signals_address ON public.millrace_signals USING btree (scope, address) WHERE (job IS NULL);

CREATE UNIQUE INDEX millrace_signals_digest ON public.millrace_signals USING btree (digest) WHERE (digest IS NOT NULL);

CREATE INDEX millrace_signals_expiring ON public.millrace_signals USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX millrace_signals_job ON public.millrace_signals USING btree (job, taken, name, seq) WHERE (job IS NOT NULL);

CREATE INDEX millrace_starts_expiring ON public.millrace_starts USING btree (expires_at);

CREATE INDEX millrace_starts_subject ON public.millrace_starts USING btree (subject, expires_at, count);

CREATE INDEX millrace_steps_awaiting ON public.millrace_steps USING btree (job) WHERE ((kind = 'signal'::text) AND (state = 'waiting'::text));

CREATE INDEX millrace_steps_late ON public.millrace_steps USING btree (job, "position") WHERE ("position" >= 32);

CREATE INDEX millrace_steps_waiting ON public.millrace_steps USING btree (kind, job) WHERE (state = 'waiting'::text);

CREATE INDEX millrace_tags_job ON public.millrace_tags USING btree (job);

CREATE TRIGGER notify AFTER INSERT ON public.millrace_inbox FOR EACH STATEMENT EXECUTE FUNCTION public.millrace_inbox_notify();

