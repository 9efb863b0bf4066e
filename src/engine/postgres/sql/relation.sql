WITH RECURSIVE heirs(oid) AS (
  SELECT inhrelid FROM pg_inherits WHERE inhparent = $1::regclass
  UNION
  SELECT inhrelid FROM pg_inherits JOIN heirs ON inhparent = oid
)
SELECT json_build_object(
  'kind', c.relkind,
  'row_security', row_security_active(c.oid),
  'addressed', c.relkind <> 'v' AND has_table_privilege(c.oid, 'SELECT'),
  'constrained', c.relchecks > 0 OR c.relhassubclass,
  'columns', ARRAY(
    SELECT json_build_object(
      'number', attnum,
      'name', attname,
      'declared_type', format_type(atttypid, NULL),
      -- Nothing enforces a foreign table's, an heir may drop its own, and from version 18 one may
      -- be declared over rows that break it.
      'not_null', attnotnull AND NOT family.has_foreign AND attname <> ALL (family.nullable)
        AND NOT EXISTS (
          SELECT FROM pg_constraint
          WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated AND attnum = ANY (conkey)
        ),
      'deterministic', attcollation = 0
        OR (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation),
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
      -- A partitioned table's key spans its partitions, but a parent's doesn't span its heirs.
      'enforced', indisunique AND indpred IS NULL AND (c.relkind = 'p' OR NOT family.has_heirs)
        AND NOT EXISTS (
          SELECT FROM generate_series(0, indnkeyatts - 1) place
          WHERE (
            -- A deterministic collation takes only the same bytes for equal, as every index does.
            SELECT opcdefault AND (
              attcollation = indcollation[place]
              OR (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation)
            ) AND (
              SELECT own.opcintype = t.oid OR t.typtype <> 'd' AND NOT EXISTS (
                SELECT FROM pg_opclass
                WHERE opcdefault AND opcmethod = own.opcmethod AND opcintype = t.oid
              )
              FROM pg_type t
              WHERE t.oid = coalesce(
                (SELECT nullif(typbasetype, 0) FROM pg_type WHERE oid = atttypid), atttypid
              )
            )
            FROM pg_attribute, pg_opclass own
            WHERE attrelid = c.oid AND attnum = indkey[place] AND own.oid = indclass[place]
          ) IS NOT TRUE
        ),
      'method', (
        SELECT nullif(amname, 'btree') FROM pg_am
        WHERE oid = (SELECT relam FROM pg_class WHERE oid = indexrelid)
      ),
      'primary', indisprimary,
      'partial', indpred IS NOT NULL
    )
    FROM pg_index
    WHERE indrelid = c.oid AND indisvalid
    ORDER BY indexrelid
  )
)
FROM pg_class c, LATERAL (
  SELECT
    EXISTS (SELECT FROM heirs),
    c.relkind = 'f'
      OR EXISTS (SELECT FROM heirs WHERE (SELECT relkind FROM pg_class WHERE oid = heirs.oid) = 'f'),
    ARRAY(
      SELECT attname FROM pg_attribute
      WHERE c.relkind = 'r' AND attrelid = ANY (ARRAY(TABLE heirs)) AND NOT attnotnull
    )
  OFFSET 0
) family(has_heirs, has_foreign, nullable)
WHERE c.oid = $1::regclass
