-- name: workspaces_of_user
-- For the administrator, whom no policy confines to one user's workspaces. $1 user
SELECT w.id, w.slug
FROM workspaces w JOIN workspace_members m ON m.workspace_id = w.id
WHERE m.user_id = $1
ORDER BY w.id;

-- name: all_users
SELECT id, name FROM users ORDER BY id;
