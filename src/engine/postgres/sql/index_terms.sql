-- What it takes to write a search of an index's first key, and how many entries it has given so far.
SELECT json_build_object(
  'key', pg_get_indexdef(indexrelid, 1, false),
  'operator', format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname),
  'other_type', format_type(nullif(amoprighttype, opcintype), NULL),
  'collation', coalesce(' COLLATE ' || nullif(indcollation[0], 0)::regcollation, ''),
  'held', coalesce(pg_get_expr(indpred, indrelid), 'true'),
  -- In GIN, the fifth support function compares a key with the start of a run.
  'has_runs_of_keys', EXISTS (
    SELECT FROM pg_opclass JOIN pg_amproc ON amprocfamily = opcfamily
    WHERE pg_opclass.oid = ANY (indclass) AND amprocnum = 5
  ),
  'given', pg_stat_get_xact_tuples_returned(indexrelid)
)
FROM pg_index
JOIN pg_opclass first ON first.oid = indclass[0]
JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = opcintype AND amoppurpose = 's'
JOIN pg_operator ON pg_operator.oid = amopopr
WHERE indexrelid = ($1)[1]::oid
ORDER BY amoprighttype = opcintype DESC, oprname = '=' DESC, amopstrategy
LIMIT 1
