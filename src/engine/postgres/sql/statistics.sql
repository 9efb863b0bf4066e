SELECT DISTINCT ON (attname) json_build_object(
  'column', attname,
  'null_share', null_frac,
  'values', CASE WHEN n_distinct > 0 THEN n_distinct END,
  'values_per_row', CASE WHEN n_distinct < 0 THEN -n_distinct END
)
FROM pg_stats
WHERE (schemaname, tablename) = (
  SELECT nspname, relname
  FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE pg_class.oid = $1::regclass
)
ORDER BY attname, inherited DESC
