"""The HTTP server and the process that runs it."""
