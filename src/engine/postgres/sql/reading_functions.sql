-- The functions that users made which may read a table, by themselves or through another.
SELECT to_json(proname)
FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
WHERE p.oid >= 16384 AND CASE
  WHEN prosrc ~* '\m(from|execute|table)\M' THEN true
  WHEN provolatile = 'i' THEN false
  -- A BEGIN ATOMIC body has no text.
  WHEN lanname NOT IN ('sql', 'plpgsql') OR prosrc = '' THEN true
  ELSE EXISTS (
    SELECT FROM regexp_split_to_table(lower(prosrc), '\W+') word
    WHERE (word IN (SELECT lower(proname) FROM pg_proc WHERE oid >= 16384)) IS TRUE
  )
END
