-- Those of the names in $1 that lead to views.
SELECT json_build_object(
  'name', name,
  'text', pg_get_viewdef(c.oid),
  'reads_as_me', pg_get_userbyid(c.relowner) = current_user OR EXISTS (
    SELECT FROM pg_options_to_table(c.reloptions)
    WHERE CASE option_name WHEN 'security_invoker' THEN option_value::bool END
  )
)
FROM unnest($1) name,
LATERAL (SELECT * FROM pg_class WHERE oid = to_regclass(name) AND relkind = 'v' OFFSET 0) c
