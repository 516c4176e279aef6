"""What a live game takes: its start-up, and each process's CPU and memory, now and later.

python benchmarks/footprint.py [--minutes 2] [--viewers 0] [PLAY'S OPTIONS]...
"""

import argparse
import asyncio
import sys
import tempfile
import time
from pathlib import Path

import psutil
from page import viewers
from processes import nodes_of

from wolfrabbit.page import LOOPBACK
from wolfrabbit.page.address import reserve

WARM_UP = 10.0  # seconds


def usage(processes: list[psutil.Process]) -> list[tuple[float, float]]:
    """CPU seconds, and PSS in MB."""
    return [(sum(p.cpu_times()[:2]), p.memory_full_info().pss / 1e6) for p in processes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument(
        "--viewers", type=int, default=0, help="pages that take every frame; the first stalls"
    )
    args, options = parser.parse_known_args()
    port = reserve(LOOPBACK, 0).port
    with tempfile.TemporaryDirectory() as folder:
        trace, began = Path(folder, "trace.csv"), time.monotonic()
        play = psutil.Popen(
            [
                sys.executable,
                "-m",
                "wolfrabbit",
                "play",
                "--json",
                "--rounds",
                "1000",
                "--trace",
                trace,
                *options,
            ]
        )
        try:
            while not (
                trace.exists()
                and any(float(row.split(",")[7]) for row in trace.read_text().splitlines()[1:-1])
            ):
                if play.poll() is not None:
                    raise SystemExit(play.returncode)
                time.sleep(0.05)
            print(f"moving {time.monotonic() - began:.1f} s after the command", flush=True)
            asyncio.run(viewers(port, args.viewers, WARM_UP))  # the first pictures make the page load more
            (dora,) = play.children()
            named = {"play": play, "dora": dora} | nodes_of(dora)
            processes = list(named.values())
            first, seconds = usage(processes), 60 * args.minutes
            asyncio.run(viewers(port, args.viewers, seconds))
            rows = [
                (name, (cpu - cpu_before) / seconds, before, after)
                for name, (cpu_before, before), (cpu, after) in zip(
                    named, first, usage(processes), strict=True
                )
            ]
        finally:
            play.terminate()
            play.wait()
    print(f"{'':18}  of a core   MB first    MB last")
    for name, cpu, before, after in [
        *sorted(rows),
        ("all", *(sum(column) for column in [*zip(*rows, strict=True)][1:])),
    ]:
        print(f"{name:18} {cpu:10.1%} {before:10.1f} {after:10.1f}")


if __name__ == "__main__":
    main()
