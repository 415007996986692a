-- name: open_login
-- $1 the password's SCRAM verifier
SELECT open_login($1) AS name, current_database()::text AS database;

-- name: close_ended_logins
SELECT close_ended_logins();

-- name: hold_entries
-- One that moved to another project meanwhile would be filed under the old one.
SELECT FROM entries WHERE id = ANY ($1) ORDER BY id FOR SHARE;

-- name: texts_to_index
-- Entries and insights by id. An insight has no entry_type.
SELECT id, title, content AS text, entry_type FROM entries WHERE id = ANY ($1)
UNION ALL
SELECT id, title, body, NULL FROM insights WHERE id = ANY ($1);
