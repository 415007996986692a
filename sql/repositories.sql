-- name: projects_of_repository
-- The one in the caller's default workspace comes first.
SELECT {{project_columns}} FROM projects
WHERE workspace_id = ANY ((SELECT (caller()).readable)::text[]) AND repository = $1
ORDER BY workspace_id IS DISTINCT FROM (SELECT (caller()).home), id;
