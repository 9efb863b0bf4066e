-- What the functions in $1 may read: the tables that their text names, or that of the functions and
-- views which it names, with their partitions and indexes. The largest relations fill the list.
WITH RECURSIVE named(word) AS (
  SELECT lower(unnest($1::text[])) COLLATE "C"
  UNION
  SELECT regexp_split_to_table(lower(body), '\W+') COLLATE "C"
  FROM named JOIN (
    SELECT proname, oid, true FROM pg_proc WHERE oid >= 16384 AND prokind = 'f'
    UNION ALL
    SELECT relname, oid, false FROM pg_class WHERE oid >= 16384 AND relkind = 'v'
  ) defined(name, oid, is_function) ON lower(name) = word,
  LATERAL (
    SELECT CASE WHEN is_function THEN pg_get_functiondef(oid) ELSE pg_get_viewdef(oid) END
  ) source(body)
), tables(oid) AS (
  SELECT oid FROM pg_class WHERE oid >= 16384 AND lower(relname) IN (SELECT word FROM named)
  UNION
  SELECT inhrelid FROM pg_inherits JOIN tables ON inhparent = oid
)
SELECT to_json(oid::int8)
FROM pg_class LEFT JOIN pg_index ON indexrelid = oid
WHERE oid >= 16384 AND relkind IN ('r', 'm', 'i')
ORDER BY coalesce(indrelid, oid) IN (SELECT oid FROM tables) DESC, relpages DESC
LIMIT 32
