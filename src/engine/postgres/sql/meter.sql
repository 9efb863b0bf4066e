SELECT oid::int8, pg_stat_get_xact_blocks_fetched(oid)
FROM pg_class
WHERE oid >= 16384 AND pg_stat_get_xact_blocks_fetched(oid) > 0
