SELECT json_build_object(
  'name', c.oid::regclass::text,
  'kind', c.relkind,
  'rows', CASE
    WHEN row_security_active(c.oid) THEN NULL
    WHEN c.relkind = 'p' THEN (
      WITH RECURSIVE family(oid) AS (
        SELECT c.oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid
      )
      SELECT sum(reltuples::float8) FROM family JOIN pg_class USING (oid)
      WHERE relkind <> 'p' AND reltuples > 0
    )
    WHEN c.reltuples > 0 THEN c.reltuples::float8
  END
)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY n.nspname, c.relname
