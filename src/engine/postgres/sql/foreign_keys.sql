WITH keys AS (
  SELECT k.conname, k.conrelid, k.confrelid, whole.conrelid AS whole_child,
    whole.confrelid AS whole_parent,
    json_build_object(
      'child', json_build_object('name', child.relname, 'schema', (
        SELECT nspname FROM pg_namespace
        WHERE oid = child.relnamespace AND NOT pg_table_is_visible(child.oid)
      )),
      'parent', json_build_object('name', parent.relname, 'schema', (
        SELECT nspname FROM pg_namespace
        WHERE oid = parent.relnamespace AND NOT pg_table_is_visible(parent.oid)
      )),
      'columns', ARRAY(
        SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)
        ORDER BY array_position(k.conkey, attnum)
      ),
      'referenced', ARRAY(
        SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey)
        ORDER BY array_position(k.confkey, attnum)
      ),
      'on_delete', actions.names ->> k.confdeltype::text,
      'on_update', actions.names ->> k.confupdtype::text,
      'enforcement', CASE
        -- Only Postgres 18 has this column.
        WHEN to_jsonb(k) ->> 'conenforced' = 'false' THEN 'off'
        WHEN EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgenabled IN ('D', 'R'))
          THEN 'optional'
        WHEN k.convalidated THEN 'validated'
        ELSE 'new-rows'
      END,
      'is_to_a_partition', coalesce(whole.confrelid <> k.confrelid, false),
      'has_heirs', EXISTS (
        SELECT FROM pg_inherits
        WHERE inhparent = child.oid AND child.relkind = 'r'
          OR inhparent = parent.oid AND parent.relkind = 'r'
      )
    ) AS key
  FROM pg_constraint k
  JOIN pg_class child ON child.oid = k.conrelid
  JOIN pg_class parent ON parent.oid = k.confrelid
  LEFT JOIN pg_constraint whole ON whole.oid = k.conparentid,
  (SELECT json_build_object(
    'a', 'NO-ACTION', 'r', 'RESTRICT', 'c', 'CASCADE', 'n', 'SET-NULL', 'd', 'SET-DEFAULT'
  ) AS names) actions
  WHERE k.contype = 'f' AND $1::text::regclass IN (k.conrelid, k.confrelid)
)
-- Each partition at the other end has a copy of the key, which is left out.
SELECT json_build_object(
  'outgoing', ARRAY(
    SELECT key FROM keys WHERE conrelid = $1::text::regclass AND whole_child IS DISTINCT FROM conrelid
    ORDER BY conname
  ),
  'incoming', ARRAY(
    SELECT key FROM keys WHERE confrelid = $1::text::regclass AND whole_parent IS DISTINCT FROM confrelid
    ORDER BY conrelid, conname
  )
)
