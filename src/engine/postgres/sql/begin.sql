BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SELECT json_build_object(
  'pid', pg_backend_pid(),
  'version', current_setting('server_version_num')::int,
  'on_linux', version() LIKE '%linux%',
  'database', current_database(),
  'page_bytes', current_setting('block_size')::int,
  'counts_reads', current_setting('track_counts')::bool,
  'statement_timeout', current_setting('statement_timeout'),
  'role', current_user,
  -- The most specific comes last, and wins.
  'defaults', ARRAY(
    SELECT unnest(setconfig) FROM (
      SELECT setconfig FROM pg_db_role_setting
      WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        AND setrole IN (0, quote_ident(session_user)::regrole::oid)
      ORDER BY setrole <> 0, setdatabase <> 0
    ) settings
  )
)
