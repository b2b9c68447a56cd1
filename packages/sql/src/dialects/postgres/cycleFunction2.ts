/**
 * The cycle's fast path as a PL/pgSQL function, so that it takes one round trip and keeps its query plans behind any
 * pooler. It repeats the model's `conclude` and `share`, and `fastPaths.test.ts` holds it equal to them. It keeps the name
 * and signature of format 1's function, so grants stay in force and older workers can call it.
 */
import { countsAndEvents, numbers, settings, texts } from "./cycleFunction.ts"

/** With more wanted lanes than this, the counts say which are worth a look, so that idle ones cost no page. */
const manyLanes = 32

/** The rules that give a job no rows elsewhere, and nobody who has yet to read its outcome. */
const harmlessRules = "{keep,key,startBy,forgiven,pinned,dated}"

/**
 * Selects the first ready jobs of the want `w`. If it has a bookmark, the jobs of that priority are read from there on.
 * The parts run in order and only as far as needed, so no row is locked in vain.
 */
const firstReady = (p: string, count: string, locking = ""): string => {
  const [priority, turn, seq] = [6, 7, 8].map((index) => `(w -> ${index})::bigint`)
  const parts = [
    `priority > coalesce(${priority}, ${Number.MIN_SAFE_INTEGER})`,
    `priority = ${priority} AND (turn, seq) >= (${turn}, ${seq})`,
    `priority < ${priority}`
  ].map(
    (range) => `SELECT * FROM (
      SELECT priority, turn, seq, run_at, group_key FROM ${p}_jobs WHERE state = 'ready' AND lane = (w -> 0)::bigint AND ${range}
      ORDER BY priority DESC, turn, seq LIMIT ${count} ${locking}
    ) AS part`
  )
  return `${parts.join(" UNION ALL ")} LIMIT ${count}`
}

const complete = (p: string): string => `
  WITH moved AS (
    UPDATE ${p}_jobs AS j SET state = 'completed', claim = j.claim + 1, worker = NULL, turn = NULL,
      finished_at = _now, expires_at = (c -> 2)::bigint, result = c ->> 3
    FROM jsonb_array_elements(_completions) AS c
    WHERE j.seq = (c -> 0)::bigint AND j.claim = (c -> 1)::bigint AND (c -> 2)::bigint <> _now
    RETURNING j.seq, j.token, j.lane, j.name, j.queue, j.version
  ), ${countsAndEvents(p, "completed", "running", "completed")}
  SELECT array_agg(seq) INTO _recorded FROM moved;`

/** The jobs' other rows go in later statements, which see what was committed while this one waited for a job. */
const completeAndDelete = (p: string): string => `
  WITH gone AS (
    DELETE FROM ${p}_jobs AS j USING jsonb_array_elements(_completions) AS c
    WHERE j.seq = (c -> 0)::bigint AND j.claim = (c -> 1)::bigint AND (c -> 2)::bigint = _now
      AND j.rules::jsonb - '${harmlessRules}'::text[] = '{}' AND coalesce(j.unique_key, j.address) IS NULL
      AND (SELECT true FROM ${p}_reservations WHERE job_id = j.seq || '-' || right(j.token, 12) LIMIT 1) IS NULL
    RETURNING j.seq, j.token, j.lane, j.name, j.queue, j.version
  ), counted AS (
    INSERT INTO ${p}_counts (lane, state, name, queue, version, count)
    SELECT lane, 'running', name, queue, version, -count(*) FROM gone GROUP BY lane, name, queue, version
  ), told AS (
    INSERT INTO ${p}_events (listener, batch)
    SELECT l.id, (
      SELECT json_agg(json_build_array(type, seq || '-' || right(token, 12), name, queue, 'completed', _now) ORDER BY type)
      FROM gone, unnest(ARRAY['completed', 'removed']) AS type
    )
    FROM ${p}_listeners AS l WHERE _listening AND l.expires_at > _now AND EXISTS (SELECT FROM gone)
  )
  SELECT array_agg(seq) INTO _deleted FROM gone;
  ${["attempts", "logs", "steps", "joins", "signals", "published"]
    .map((table) => `DELETE FROM ${p}_${table} WHERE job = ANY (_deleted);`)
    .join("\n  ")}
  _recorded := _recorded || _deleted;`

/** Keeps the wants that have a ready job, each with a bookmark at that job, and counts the index entries on the way. */
const findOpenLanes = (p: string): string => `
  IF jsonb_array_length(_wants) > ${manyLanes} THEN
    _busy := ARRAY(SELECT lane FROM ${p}_counts WHERE state = 'ready' GROUP BY lane HAVING sum(count) > 0);
  END IF;
  _passed := pg_stat_get_xact_tuples_returned('${p}_jobs_ready'::regclass);
  SELECT
    coalesce(bool_and((w -> 2)::int = 1 AND q.limits IS NULL), true) AND coalesce(_next_at > _now, true),
    array_agg(jsonb_build_array(w -> 0, w -> 1, w -> 2, w -> 3, w -> 4, w -> 5, head.priority, head.turn, head.seq)),
    array_agg(least((w -> 3)::bigint, (w -> 5)::bigint, _room))
  INTO _fast_path, _open, _shares
  FROM jsonb_array_elements(_wants) AS w
  LEFT JOIN ${p}_queues AS q ON q.name = w ->> 1
  CROSS JOIN LATERAL (${firstReady(p, "1")}) AS head
  WHERE coalesce(q.paused, 0) = 0 AND (_busy IS NULL OR (w -> 0)::bigint = ANY (_busy));
  _passed := pg_stat_get_xact_tuples_returned('${p}_jobs_ready'::regclass) - _passed - coalesce(cardinality(_open), 0);`

/**
 * Settles the shares before any row is locked, since a row that is locked and left looks taken to other workers. Each
 * lane is first read only a little way, and then deeper for as long as all that was read of it is chosen.
 */
const shareBetweenLanes = (p: string): string => `
  _depths := ARRAY(SELECT least(share, 4 * share / cardinality(_open) + 1) FROM unnest(_shares) AS share);
  LOOP
    SELECT array_agg(_chosen[i]), array_agg(share), bool_or(share = depth AND depth < room),
      array_agg(CASE share WHEN depth THEN least(room, 4 * depth) ELSE depth END)
    INTO _chosen, _shares, _deeper, _depths FROM (
      SELECT i, depth, room, count(*) AS share FROM (
        SELECT i, depth, room FROM (
          SELECT i, depth, head.*, least((w -> 3)::bigint, (w -> 5)::bigint, _room) AS room, (w -> 5)::bigint AS pool_room,
            row_number() OVER (PARTITION BY (w -> 4)::int ORDER BY priority DESC, run_at, seq) AS place
          FROM unnest(_chosen, _depths) WITH ORDINALITY AS o (w, depth, i) CROSS JOIN LATERAL (${firstReady(p, "depth")}) AS head
        ) AS heads
        WHERE place <= pool_room ORDER BY priority DESC, run_at, seq LIMIT _room
      ) AS chosen GROUP BY i, depth, room
    ) AS shares;
    EXIT WHEN _deeper IS NOT TRUE;
  END LOOP;`

/** A job can have a group that this worker's definition lacks. Its start is left to a full cycle, which counts it. */
const claim = (p: string): string => `
  WITH picked AS (
    SELECT array_agg(head.seq) AS seqs, count(head.group_key) = 0 AS plain
    FROM unnest(_chosen, _shares) AS s (w, share) CROSS JOIN LATERAL (${firstReady(p, "share", "FOR UPDATE SKIP LOCKED")}) AS head
  ), moved AS (
    UPDATE ${p}_jobs SET state = 'running', claim = claim + 1, worker = _worker, started_at = _now
    WHERE seq = ANY (CAST((SELECT seqs FROM picked WHERE plain) AS bigint[]))
    RETURNING ${numbers}, ${texts}
  ), ${countsAndEvents(p, "started", "ready", "running")}
  SELECT array_agg(ARRAY[${numbers}]), array_agg(ARRAY[${texts}]), (SELECT plain FROM picked)
  INTO _numbers, _texts, _fast_path FROM moved;`

/**
 * `_completions` holds `[seq, claim, expires_at, result]`. A job that expires at `_now` is deleted unless it has keys or other rules, and
 * is otherwise left as it is. `_wants` holds `[lane, queue, plain, room, pool, pool's room]`, which a bookmark of
 * `priority, turn, seq` may follow.
 *
 * The function returns `[completed seqs, claimed jobs' numbers, their texts, next due time, fast path, listening, wants
 * with ready jobs, dead index entries passed]`. It claims nothing if a timer or marker is due, if a lane with ready jobs
 * has limits or groups, or if a job to claim has a group.
 */
export const cycleFunction2 = (p: string): string => `
  CREATE OR REPLACE FUNCTION ${p}_cycle(_worker text, _now bigint, _completions jsonb, _wants jsonb, _room bigint)
  RETURNS json LANGUAGE plpgsql ${settings} SET enable_sort = off SET enable_incremental_sort = off AS $$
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
      EXISTS (SELECT FROM ${p}_workers WHERE id = _worker FOR KEY SHARE),
      EXISTS (SELECT FROM ${p}_listeners WHERE expires_at > _now),
      least((SELECT min(wake_at) FROM ${p}_jobs WHERE wake_at IS NOT NULL), (SELECT min(due_at) FROM ${p}_markers))
    INTO _registered, _listening, _next_at;

    IF jsonb_array_length(_completions) > 0 THEN ${complete(p)} END IF;
    IF _completions @> jsonb_build_array(jsonb_build_array(_now)) THEN ${completeAndDelete(p)} END IF;

    ${findOpenLanes(p)}
    IF _fast_path AND _registered AND _open IS NOT NULL THEN
      _chosen := _open;
      IF cardinality(_open) > 1 THEN ${shareBetweenLanes(p)} END IF;
      ${claim(p)}
    END IF;

    RETURN json_build_array(_recorded, _numbers, _texts, _next_at, _fast_path, _listening, _open, _passed);
  END
  $$`
