SELECT json_build_object(
  'version', current_setting('server_version_num')::int,
  'database', current_database(),
  'page_bytes', current_setting('block_size')::int,
  'work_bytes', pg_size_bytes(current_setting('work_mem')),
  'counts_reads', current_setting('track_counts')::bool,
  'statement_timeout', current_setting('statement_timeout'),
  'reads_null_elements', current_setting('array_nulls')::bool,
  'writes_values_exactly', current_setting('datestyle') LIKE 'ISO%'
    AND current_setting('extra_float_digits')::int > 0,
  -- While this stays the same, no transaction has ended, so the catalog can't have changed. A
  -- standby doesn't list those that are running, so none may be.
  'epoch', (
    SELECT concat(now, ' ', extract(epoch FROM pg_postmaster_start_time()))
    FROM pg_current_snapshot() now WHERE pg_snapshot_xmin(now) = pg_snapshot_xmax(now)
  ),
  'role', current_user,
  'zone', current_setting('timezone'),
  'zone_is_chosen', EXISTS (
    SELECT FROM pg_db_role_setting
    WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND setrole IN (0, quote_ident(session_user)::regrole::oid)
      AND setconfig::text ILIKE '%timezone=%'
  )
),
-- The statement of a client that has vanished ends, where the server can tell.
CASE WHEN current_setting('server_version_num')::int >= 140000 AND version() LIKE '%linux%'
  THEN set_config('client_connection_check_interval', '250', true)
END
