-- name: readable_tables
-- The tables that the caller's role may read, with each column's type and any default.
SELECT c.relname::text AS name,
       array_agg(a.attname::text ORDER BY a.attnum) AS columns,
       array_agg(format_type(a.atttypid, a.atttypmod) ORDER BY a.attnum) AS types,
       array_agg(pg_get_expr(d.adbin, d.adrelid) ORDER BY a.attnum) AS defaults
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum AND a.attgenerated = ''
WHERE c.relnamespace = 'public'::regnamespace AND c.relkind = 'r'
  AND has_column_privilege(c.oid, a.attnum, 'SELECT')
GROUP BY c.relname
ORDER BY c.relname;

-- name: symmetric_relations
-- $1 names of relations
SELECT ARRAY(SELECT rel FROM unnest($1::text[]) AS rel WHERE is_symmetric(rel));
