"""The background server. `Home` starts it holding the server lock, and sends it the settings."""

import sys

from graph.errors import OceanError
from oceandb.home import Home
from oceandb.server import process
from oceandb.settings import Settings

try:
    home = Home(Settings.model_validate_json(sys.stdin.buffer.read()))
    process.run(home, process.listen("127.0.0.1", 0), background=True)
except OceanError as error:
    sys.exit(str(error))
