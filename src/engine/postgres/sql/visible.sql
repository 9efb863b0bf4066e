SELECT json_build_array(n.nspname, c.relname)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname = ANY ($1::text[]::name[]) AND pg_table_is_visible(c.oid)
