import argparse
import signal
import sys

from bench import faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=faults.__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--fills", type=int, default=4, help="how often the disk is filled")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # As Ctrl-C does, so that the server is stopped and the disk unmounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    outcome = faults.run(**vars(options))
    print(f"Kills: {dict(outcome.kills)}")
    print(f"Full disks: {outcome.full_disks}")
    print(f"Acknowledged writes: {outcome.acknowledged:,}")
    print(f"Sent again after: {dict(outcome.retries)}")
    print("\n".join(outcome.problems) or "Each write is stored once, and every job has finished.")
    sys.exit(bool(outcome.problems))


main()
