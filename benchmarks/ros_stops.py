"""End a game on ROS in each way, and time the zeros on cmd_vel as another ROS node hears them.

python benchmarks/ros_stops.py [WAY]...      with WOLFRABBIT_ROS_PYTHON set
"""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from lab import WOLFRABBIT, Lab, isolate_this_script
from processes import nodes_of

from wolfrabbit.paths import DEFAULT_GAME

LIMITS = {"killed": 0.5, "suspended": 1.1}  # seconds
WATCH = 1.5  # seconds
ROS = "ros: {namespaces: {wolf: /wolf, rabbit: /rabbit}, preset: full}\n"


def parts(play: int) -> dict[str, psutil.Process]:
    found = {"play": psutil.Process(play)}
    found["dora"] = found["play"].children()[0]
    found["bridge"] = nodes_of(found["dora"])["bridge"]
    found["relay"] = found["bridge"].children()[0]
    return found


WAYS: dict[str, Callable[[dict[str, psutil.Process]], object]] = {
    "suspend-dora": lambda part: part["dora"].suspend(),
    "suspend-bridge": lambda part: part["bridge"].suspend(),
    "kill-dora": lambda part: part["dora"].kill(),
    "kill-play": lambda part: part["play"].kill(),
    "kill-bridge": lambda part: part["bridge"].kill(),
    "terminate-relay": lambda part: part["relay"].terminate(),
    "ctrl-c": lambda part: part["play"].send_signal(signal.SIGINT),
}


def time_to_zeros(lab: Lab, play: int, way: str) -> float:
    """For the slower robot."""
    lab.get_moving()
    part, began = parts(play), time.monotonic()
    lab.harmed = True
    WAYS[way](part)
    time.sleep(WATCH)
    seconds = max(lab.stopping_times(began).values())
    if way.startswith("suspend"):
        part[way.partition("-")[2]].resume()
    return seconds


def main() -> None:
    isolate_this_script()
    with tempfile.TemporaryDirectory() as folder:
        (game := Path(folder, "game.yml")).write_text(DEFAULT_GAME.read_text() + ROS)
        lab, worst = Lab(game), dict.fromkeys(LIMITS, 0.0)
        lab.listen()
        for way in sys.argv[1:] or WAYS:
            # New robots each time, since a game refuses those that have left their starts in this room.
            robots, play = (
                lab.start(*WOLFRABBIT, verb, game, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                for verb in ("virtual", "play")
            )
            kind = "suspended" if way.startswith("suspend") else "killed"
            worst[kind] = max(worst[kind], seconds := time_to_zeros(lab, play.pid, way))
            print(f"{way:17}{seconds:.3f} s", flush=True)
            for program in play, robots:
                program.terminate()
                program.wait()
            lab.wait(lambda: not lab.press(""))
            lab.status = {}
    print("worst:", ", ".join(f"{seconds:.3f} s {kind}" for kind, seconds in worst.items()))
    raise SystemExit(any(worst[kind] > limit for kind, limit in LIMITS.items()))


if __name__ == "__main__":
    main()
