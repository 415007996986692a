-- name: refresh_statistics
-- Runs as the owner, outside any request's transaction.
CALL refresh_statistics();
