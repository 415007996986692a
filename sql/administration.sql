-- name: workspaces_of_user
-- For the administrator, whom no policy confines to one user's workspaces. $1 user
SELECT w.id, w.slug
FROM workspaces w JOIN workspace_members m ON m.workspace_id = w.id
WHERE m.user_id = $1
ORDER BY w.id;

-- name: revoke_user
-- Gives the number of tokens that this ended, and the shared workspaces with no other owner. $1 user
WITH withdrawn AS (
    UPDATE invitations SET revoked_at = now()
    WHERE author_id = $1 AND accepted_by IS NULL AND revoked_at IS NULL
), ended AS (
    UPDATE tokens SET revoked_at = now() WHERE user_id = $1 AND revoked_at IS NULL RETURNING id
)
SELECT (SELECT count(*) FROM ended) AS tokens, ARRAY(
    SELECT w.slug FROM workspaces w JOIN workspace_members m ON m.workspace_id = w.id AND m.role = 'owner'
    WHERE w.kind <> 'personal' GROUP BY w.id HAVING bool_and(m.user_id = $1) ORDER BY 1
) AS ownerless;

-- name: all_users
SELECT id, name FROM users ORDER BY id;
