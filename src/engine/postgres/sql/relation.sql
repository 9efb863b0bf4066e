SELECT json_build_object(
  'kind', c.relkind,
  'row_security', row_security_active(c.oid),
  'addressed', c.relkind <> 'v' AND has_table_privilege(c.oid, 'SELECT'),
  'definition', CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,
  'reads_as_me', pg_get_userbyid(c.relowner) = current_user OR EXISTS (
    SELECT FROM pg_options_to_table(c.reloptions)
    WHERE CASE option_name WHEN 'security_invoker' THEN option_value::bool END
  ),
  'constrained', c.relchecks > 0 OR c.relhassubclass,
  'columns', ARRAY(
    SELECT json_build_object(
      'number', attnum,
      'name', attname,
      'declared_type', format_type(atttypid, NULL),
      'not_null', attnotnull,
      'toastable', attstorage <> 'p',
      'readable', has_column_privilege(attrelid, attnum, 'SELECT')
    )
    FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
  ),
  'indexes', ARRAY(
    SELECT json_build_object(
      'name', (SELECT relname FROM pg_class WHERE oid = indexrelid),
      'keys', (indkey::int2[])[0:indnkeyatts - 1],
      'unique', indisunique,
      'primary', indisprimary,
      'partial', indpred IS NOT NULL
    )
    FROM pg_index
    WHERE indrelid = c.oid AND indisvalid
    ORDER BY indexrelid
  )
)
FROM pg_class c
WHERE c.oid = $1::regclass
