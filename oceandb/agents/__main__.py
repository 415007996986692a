"""The work that a hook starts. Its standard error is hooks.log in the data folder."""

import logging
import sys
from pathlib import Path

from graph.errors import OceanError

logging.basicConfig(format="%(asctime)s %(message)s")
try:
    if sys.argv[1] == "brief":
        from oceandb.agents.briefing import print_briefing

        print_briefing(sys.argv[2], Path(sys.argv[3]))
    else:
        from oceandb.agents.recorder import record_all

        record_all()
except (OceanError, OSError) as error:
    logging.error("Could not %s: %s", sys.argv[1], error)
