"""The embedded PostgreSQL: real builds from conda-forge, run on a private Unix socket."""
