-- name: invitation_columns
id, workspace_id, author_id, role, note, expires_at, accepted_by, created_at, CASE
    WHEN accepted_by IS NOT NULL THEN 'accepted' WHEN revoked_at IS NOT NULL THEN 'revoked'
    WHEN expires_at <= now() THEN 'expired' ELSE 'open'
END AS status;

-- name: may_invite
-- $1 workspace
SELECT caller_owns(id) AS owns, kind FROM workspaces WHERE id = $1;

-- name: add_invitation
INSERT INTO invitations (workspace_id, secret_hash, role, note, expires_at)
VALUES ($1, $2, $3, $4, $5)
RETURNING {{invitation_columns}};

-- name: readable_invitations
-- The policy leaves those of the workspaces that the caller owns.
SELECT {{invitation_columns}} FROM invitations WHERE workspace_id = ANY ((caller()).readable);

-- name: list_invitations
-- $1 workspace or NULL, $2 the id to go on from, $3 limit
{{readable_invitations}} AND workspace_id = coalesce($1, workspace_id) AND id < $2
ORDER BY id DESC LIMIT $3;

-- name: count_invitations
SELECT count(*) FROM ({{readable_invitations}}) i WHERE workspace_id = coalesce($1, workspace_id);

-- name: invitation_by_id
{{readable_invitations}} AND id = $1;

-- name: revoke_invitation
UPDATE invitations SET revoked_at = now()
WHERE workspace_id = ANY ((caller()).readable) AND id = $1 AND revoked_at IS NULL;

-- name: accept_invitation
SELECT accept_invitation($1);

-- name: open_invitation
SELECT FROM open_invitation($1);

-- name: admit
-- $1 the invitation's hash, $2 user
SELECT w.id, w.slug, w.name FROM admit($1, $2) AS joined (id) JOIN workspaces w USING (id);
