-- name: caller
SELECT * FROM caller();

-- name: add_user
-- No row means that the name is taken. $1 name
INSERT INTO users (name) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id, name;

-- name: add_personal_workspace
-- $1 user, $2 its name
SELECT found_workspace($1, 'personal', 'personal', $2);

-- name: user_named
-- $1 name, or NULL for the first user
SELECT id, name FROM users WHERE $1::text IS NULL OR lower(name) = lower($1) ORDER BY id LIMIT 1;

-- name: users_by_id
SELECT id, name FROM users WHERE id = ANY ($1);

-- name: token_columns
id, name, agent, read_only, workspace_ids, expires_at, revoked_at, created_at;

-- name: add_token
INSERT INTO tokens (user_id, secret_hash, name, agent, read_only, workspace_ids, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7)
RETURNING {{token_columns}};

-- name: first_foreign_workspace
-- The first of the workspaces $2 that user $1 does not belong to.
SELECT w.id FROM unnest($2::text[]) AS w (id)
WHERE NOT EXISTS (SELECT FROM workspace_members m WHERE m.workspace_id = w.id AND m.user_id = $1)
LIMIT 1;

-- name: caller_manages_tokens
SELECT caller_manages_tokens();

-- name: token_by_id
SELECT {{token_columns}} FROM tokens WHERE id = $1;

-- name: tokens_of_caller
-- The policy leaves a restricted token only itself.
SELECT {{token_columns}} FROM tokens ORDER BY id;

-- name: revoke_token
UPDATE tokens SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL;
