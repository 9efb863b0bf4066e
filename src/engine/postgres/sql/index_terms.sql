-- The SQL of an index's first key, of that key's collation and of the rows that it holds, and how
-- many entries it has given so far.
SELECT json_build_array(
  pg_get_indexdef(indexrelid, 1, false),
  coalesce(' COLLATE ' || nullif(indcollation[0], 0)::regcollation, ''),
  coalesce(pg_get_expr(indpred, indrelid), 'true'),
  pg_stat_get_xact_tuples_returned(indexrelid)
)
FROM pg_index
WHERE indexrelid = ($1)[1]::oid
