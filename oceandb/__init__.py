"""The program: command line, server, embedded PostgreSQL and importers."""
