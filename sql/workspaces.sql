-- name: workspaces_by_id
-- A limited token sees its user's personal workspace but not the membership, which is 'owner'.
SELECT w.id, w.kind, w.slug, w.name, coalesce((
    SELECT m.role FROM workspace_members m
    WHERE m.workspace_id = w.id AND m.user_id = (SELECT (caller()).user_id)
), 'owner') AS role
FROM workspaces w WHERE w.id = ANY ($1);

-- name: members_of_workspaces
SELECT m.workspace_id AS parent, m.role, u.id, u.name
FROM workspace_members m JOIN users u ON u.id = m.user_id
WHERE m.workspace_id = ANY ($1)
ORDER BY u.id;

-- name: create_workspace
-- NULL means that the caller has used the slug. $1 slug, $2 name
SELECT create_workspace($1, $2);

-- name: rename_workspace
-- No row means that the caller is not a person who owns it.
UPDATE workspaces SET name = $2 WHERE id = $1 RETURNING id;

-- name: set_member
-- $1 workspace, $2 user, $3 role, or NULL to remove them
SELECT set_member($1, $2, $3);

-- name: project_columns
id, workspace_id, slug, name, description, color, status;

-- name: projects_by_id
SELECT {{project_columns}} FROM projects WHERE id = ANY ($1);

-- name: listed_projects
-- $1 workspace or NULL, $2 statuses, $3 slug or NULL
SELECT {{project_columns}} FROM projects
WHERE workspace_id = coalesce($1, workspace_id) AND status = ANY ($2) AND slug = coalesce($3, slug);

-- name: list_projects
-- $4 and $5 the slug and id to go on from, $6 limit
{{listed_projects}} AND (slug, id) > ($4, $5) ORDER BY slug, id LIMIT $6;

-- name: count_projects
SELECT count(*) FROM ({{listed_projects}}) listed;

-- name: add_project
-- No row means that the slug is taken.
INSERT INTO projects (workspace_id, slug, name, description, color)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (workspace_id, slug) DO NOTHING
RETURNING {{project_columns}};

-- name: update_project
-- NULL leaves a column as it is, and '' clears it.
UPDATE projects
SET name = coalesce($2, name),
    description = nullif(coalesce($3, description), ''),
    color = nullif(coalesce($4, color), ''),
    status = coalesce($5, status)
WHERE id = $1
RETURNING {{project_columns}};
