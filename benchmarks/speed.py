"""Us beside the peers, in one run, with the rates, rays, noise and operators that `play` uses.

pip install -e '.[train,onnx]' ir-sim
python benchmarks/speed.py [--live 40]
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wolfrabbit.runtime import collect_seldom, use_one_thread

use_one_thread()  # both as every command does
collect_seldom()

import numpy as np  # noqa: E402
import yaml  # noqa: E402

from wolfrabbit import hardware  # noqa: E402
from wolfrabbit.loader import load_game  # noqa: E402
from wolfrabbit.messages import Stamp  # noqa: E402
from wolfrabbit.runtime.setup import Run  # noqa: E402
from wolfrabbit.sim.lidar import SimulatedLidar, placed  # noqa: E402
from wolfrabbit.sim.rates import STEP  # noqa: E402
from wolfrabbit.sim.simulate import Simulation  # noqa: E402
from wolfrabbit.sim.world import World  # noqa: E402
from wolfrabbit.world.game import OPPONENT, Game  # noqa: E402

PEER_STEP = 0.05
BOXES = (2.0, 2.0), (4.0, 4.0)  # the centres of two, half a metre wide, in a room of 6 by 6
STARTS = {"wolf": [4.5, 1.5, 3.14], "rabbit": [1.0, 4.5, 0.0]}
CIRCLING = 0.2, 0.6  # m/s and rad/s


def room(folder: Path) -> Game:
    boxes = [
        [[x + a, y + b] for a, b in ((-0.25, -0.25), (0.25, -0.25), (0.25, 0.25), (-0.25, 0.25))]
        for x, y in BOXES
    ]
    arena = {
        "boundary": [[0, 0], [6, 0], [6, 6], [0, 6]],
        "territory": [[3, 0], [6, 0], [6, 4], [3, 4]],
        "obstacles": boxes,
    }
    content = {"arena": arena} | {name: {"start": start} for name, start in STARTS.items()}
    (folder / "room.yml").write_text(yaml.safe_dump(content), encoding="utf-8")
    return load_game(folder / "room.yml")


def our_step(game: Game) -> Callable[[], object]:
    """As much time as the peer's step covers, and a scan from each lidar."""
    rng = np.random.default_rng(0)
    world = World(game, rng)
    lidars = {name: SimulatedLidar(world.walls, body, rng) for name, body in world.bodies.items()}

    def step() -> None:
        for body in world.bodies.values():
            body.order(*CIRCLING, world.time)
        for _ in range(round(PEER_STEP / STEP)):
            world.step()
        for name, lidar in lidars.items():
            other = world.bodies[OPPONENT[name]]
            lidar.scan(
                Stamp(0, "scan", 0, 0), world.time - lidar.sweep, placed(other.base.uprights, other.place)
            )

    return step


def peers_step(folder: Path, *, bare: bool) -> Callable[[], object]:
    """A `bare` room has no boxes, and its lidars no noise."""
    import irsim

    spec = hardware.base().lidar
    lidar = {
        "name": "lidar2d",
        "number": spec.rays,
        "angle_range": math.tau,
        "range_min": spec.range_min,
        "range_max": spec.range_max,
    }
    robot = {"kinematics": {"name": "diff"}, "shape": {"name": "circle", "radius": hardware.base().radius}}
    walls = {"name": "linestring", "vertices": [[0, 0], [6, 0], [6, 6], [0, 6], [0, 0]]}
    content = {
        "world": {"height": 6, "width": 6, "step_time": PEER_STEP},
        "robot": [
            robot | {"state": start, "sensors": [lidar | {"noise": not bare, "std": 0.01}]}
            for start in STARTS.values()
        ],
        "obstacle": [
            {"shape": walls, "state": [0, 0, 0]},
            *(
                {"shape": {"name": "rectangle", "length": 0.5, "width": 0.5}, "state": [*at, 0]}
                for at in (() if bare else BOXES)
            ),
        ],
    }
    (folder / "peer.yaml").write_text(json.dumps(content), encoding="utf-8")
    peer = irsim.make(str(folder / "peer.yaml"), display=False, disable_all_plot=True, log_level="ERROR")
    return lambda: peer.step([np.reshape(CIRCLING, (2, 1))] * 2, action_id=[0, 1])


def peers_inference(folder: Path) -> Callable[[], object]:
    from wolfrabbit.training import network
    from wolfrabbit.vision.model import WEIGHTS
    from wolfrabbit.vision.runners import runner

    network.export(network.build("yolo26n.yaml", threads=1), 256, folder / WEIGHTS)
    infer, picture = (
        runner(folder / WEIGHTS),
        np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8),
    )
    return lambda: infer(picture)


def milliseconds(*works: Callable[[], object]) -> list[float]:
    """Median CPU times. They take turns, so that a change in the machine's speed falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(10):
        for work, own in zip(works, times, strict=True):
            for _ in range(30):
                began = time.process_time()
                work()
                own.append(time.process_time() - began)
    return [1e3 * statistics.median(own) for own in times]


def real_time_factor(game: Game, camera: Any, seeds: int) -> float:
    began, played = time.process_time(), 0.0
    for seed in range(seeds):
        simulation = Simulation(game, Run(seed=seed, rounds=1, camera=camera))
        list(simulation.results())
        played += simulation.now
    return played / (time.process_time() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=float, default=40, help="seconds of the live game")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        game = room(folder := Path(name))
        steps = [peers_step(folder, bare=bare) for bare in (False, True)]
        ours, theirs, bare, inference = milliseconds(our_step(game), *steps, peers_inference(folder))
        factor, peers_factor = real_time_factor(game, "ideal", 4), 1e3 * PEER_STEP / bare
        print(
            f"a step with two lidars: {ours:.3f} ms; IR-SIM {theirs:.2f} ms; {theirs / ours:.1f} times as fast"
        )
        print(
            f"a whole game, ideal camera: {factor:.1f}x real time;",
            f"IR-SIM's bare room {peers_factor:.1f}x; ratio {factor / peers_factor:.2f}",
        )
        print(f"a whole game, rendering and YOLO: {real_time_factor(game, 'yolo', 1):.1f}x real time")
        command = [sys.executable, "-m", "wolfrabbit", "profile", "--json", "--duration", str(args.live)]
        live = json.loads(subprocess.check_output(command))["camera_to_wheel"]
    print(f"YOLO26n on ncnn, inference alone: {inference:.2f} ms")
    for key in ("p50_ms", "p99_ms"):
        print(f"camera to wheel, live, {key[:3]}: {live[key]:.2f} ms, {live[key] / inference:.2f} of that")


if __name__ == "__main__":
    main()
