"""Tries each stated limit just below and far above, and then overloads the server."""

import argparse
import resource
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

from bench.limits import content, documents, overload, sockets
from bench.limits.site import CAP_MEBIBYTES, Site, running
from bench.limits.trial import Trial
from graph.limits import Limits

_TRIALS = {"documents": documents.trials, "content": content.trials, "sockets": sockets.trials}
_PARTS = (*_TRIALS, "overload")


def _measured(site: Site, trial: Trial) -> str:
    site.peak_mebibytes()
    return f"{trial.run(site)}; peak {site.peak_mebibytes()} MiB"


def _checks(part: str) -> Generator[tuple[str, Callable[[], str]]]:
    if part in _TRIALS:
        with running() as site:
            for trial in _TRIALS[part](site, Limits()):
                yield trial.name, partial(_measured, site, trial)
    else:
        for name, flood in overload.floods():
            with running() as site:
                yield name, partial(flood, site)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.limits", description=__doc__)
    parser.add_argument("part", nargs="?", choices=_PARTS, help="only this part")
    chosen = parser.parse_args().part
    # As Ctrl-C does, so that the server is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
    failures = 0
    for part in [chosen] if chosen else _PARTS:
        with closing(_checks(part)) as checks:
            for name, check in checks:
                try:
                    print(f"{name}: {check()}", flush=True)
                except Exception as error:
                    failures += 1
                    print(f"{name}: FAILED. {error!r:.600}", flush=True)
    if failures:
        sys.exit(f"{failures} did not hold.")
    print(f"\nEvery limit held, with each process capped at {CAP_MEBIBYTES:,} MiB.")


main()
