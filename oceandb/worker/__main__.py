"""A server's own worker. The server sends it the settings on one line, and keeps the pipe open."""

import os
import signal
import sys

# Requests come first, even while this process loads.
os.nice(10)
# Ctrl-C reaches the server too, which then stops this process.
signal.signal(signal.SIGINT, signal.SIG_IGN)

from oceandb.settings import Settings  # noqa: E402
from oceandb.worker import process  # noqa: E402

if line := sys.stdin.buffer.readline():
    settings = Settings.model_validate_json(line)
    assert settings.database_url
    process.run(settings, settings.database_url, child=True)
