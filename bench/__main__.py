"""The graph benchmark. docs/performance.md describes it."""

import argparse
import signal

from bench import manual
from bench.graph import measure, postgraphile, report, store


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "part",
        nargs="?",
        choices=["load", "peers", "growth"],
        help="only load the data and install the peers, only compare with the peers, or only "
        "compare with ten times the data",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="a tenth of the data, timed briefly")
    mode.add_argument("--publish", action="store_true", help="write the figures into docs/")
    options = parser.parse_args()
    # As Ctrl-C does, so that the servers and databases are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    effort = measure.QUICK if options.quick else measure.FULL

    def show(section: str, markdown: str) -> None:
        print(markdown, end="\n\n", flush=True)
        if options.publish:
            manual.publish("performance.md", section, markdown)

    if options.part == "load":
        postgraphile.install()
        for nodes in (store.SMALL_WORKSPACE, effort.nodes, effort.nodes * 10):
            with store.opened(nodes):
                pass
    if options.part in (None, "peers"):
        results = measure.against_peers(effort)
        show("peers", report.peers(results))
        if options.publish:
            report.CHART.write_text(report.chart(results))
    if options.part in (None, "growth"):
        show("growth", report.growth(measure.against_more_data(effort)))


main()
