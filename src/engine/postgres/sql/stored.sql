SELECT json_build_object(
  'oid', c.oid::int8,
  'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
  'name', wanted.name,
  'foreign', c.relkind = 'f',
  'bytes', coalesce(pg_relation_size(c.oid), 0),
  'known_pages', c.relpages,
  'known_rows', c.reltuples,
  'visible_pages', c.relallvisible,
  -- A standby's statistics count no dead rows, and nor do those that have been lost or reset.
  'dead_rows', CASE WHEN pg_stat_get_tuples_inserted(c.oid) > 0 AND NOT pg_is_in_recovery()
    THEN pg_stat_get_dead_tuples(c.oid)
  END,
  'live_rows', pg_stat_get_live_tuples(c.oid),
  'heap', EXISTS (
    SELECT FROM pg_am WHERE oid = c.relam AND amhandler = 'pg_catalog.heap_tableam_handler'::regproc
  ),
  'populated', c.relispopulated,
  'toastable', ARRAY(
    SELECT attname FROM pg_attribute
    WHERE c.reltoastrelid <> 0 AND attrelid = c.oid AND attstorage <> 'p' AND attnum > 0
  ),
  'changed_rows', pg_stat_get_mod_since_analyze(c.oid),
  'toast', c.reltoastrelid::int8,
  'toast_bytes', coalesce(pg_relation_size(nullif(c.reltoastrelid, 0)), 0),
  'open', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE'),
  'secured', c.relrowsecurity,
  'rewritten', c.relfilenode <> 0 AND c.relfilenode IS DISTINCT FROM pg_relation_filenode(c.oid),
  'indexes', ARRAY(
    SELECT json_build_object(
      'oid', indexrelid::int8,
      'name', (SELECT relname FROM pg_class WHERE oid = indexrelid),
      'of_toast', indrelid <> c.oid,
      'bytes', coalesce(pg_relation_size(indexrelid), 0),
      'unique', indisunique,
      'keys', ARRAY(
        SELECT (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = key)
        FROM unnest((indkey::int2[])[0:indnkeyatts - 1]) key
      ),
      'partial', indpred IS NOT NULL,
      'method', (
        SELECT amname FROM pg_am WHERE oid = (SELECT relam FROM pg_class WHERE oid = indexrelid)
      )
    )
    FROM pg_index
    WHERE indrelid = ANY (ARRAY[c.oid, c.reltoastrelid])
  )
)
FROM unnest($1::name[], $2::name[]) wanted(schema, name),
LATERAL (
  SELECT * FROM pg_class
  WHERE relname = wanted.name AND CASE
    WHEN wanted.schema IS NULL THEN pg_table_is_visible(oid)
    ELSE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = wanted.schema)
  END
  OFFSET 0
) c
