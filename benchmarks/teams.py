"""Teams with mixed bases, judged from the truth.

python benchmarks/teams.py safe 4v4 [--count 200] [--first 300000] [--true]
python benchmarks/teams.py cost

`safe` plays a round of 20 s and the drive home, with the rooms, mismatches, faults and reckless drivers of
mismatches.py. With --true nothing differs from its description. `cost` sets eight robots beside two.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import arenas
import mismatches
import numpy as np
import truths
import yaml
from mismatches import Episode

from wolfrabbit.hardware import BASES
from wolfrabbit.loader import load_game
from wolfrabbit.paths import DEFAULT_GAME
from wolfrabbit.runtime import collect_seldom
from wolfrabbit.runtime.setup import Run
from wolfrabbit.sim.audit import Audit
from wolfrabbit.sim.simulate import Simulation

LONGEST_DRIVE = 300.0  # seconds for all to get home
LONGEST_STALL = 40.0  # seconds for which the referee may say that one cannot
BESIDE = 0.8  # metres between centres


def draw(sizes: tuple[int, ...], true: bool, rng: np.random.Generator, folder: Path) -> truths.Content:
    content = arenas.draw(str(rng.choice(truths.ROOMS[:-1])), rng) if true else truths.mixed(rng, folder)
    for role, size in zip(("wolf", "rabbit"), sizes, strict=True):
        starts = [{"start": content[role]["start"]}, *[{}] * (size - 1)]
        content[role] = [start | {"base": str(rng.choice(BASES))} for start in starts]
    content["rules"] = {"reset_cooldown": 1}
    return content


def episode(sizes: tuple[int, ...], true: bool, seed: int) -> Episode:
    """Its outcome is "home", "blocked" or "deadlock", unless the robots stopped or refused to play, with a cause."""
    with tempfile.TemporaryDirectory() as folder:
        game = truths.generate(partial(draw, sizes, true), seed, Path(folder))
        simulation = mismatches.troubled(game, seed, faults=not true, rounds=None)
    audit, going, unhindered, outcome = Audit(game, simulation), 0.0, 0.0, ""
    while not outcome:
        simulation.step()
        if not (standing := simulation.standing):
            continue
        if standing.playing or standing.phase in ("captured", "reset"):
            going = simulation.now
        if "cannot get" not in standing.cause:
            unhindered = simulation.now
        if standing.round == 2:
            outcome = "home"
        elif simulation.now > LONGEST_DRIVE or simulation.now - unhindered > LONGEST_STALL:
            outcome = "deadlock" if _is_jammed(simulation) else "blocked"
        elif simulation.now == unhindered and simulation.now - going > mismatches.HALTED:
            outcome = "stopped" if standing.round else "refused"
    assert simulation.standing
    return Episode(
        seed,
        outcome,
        simulation.standing.cause or f"{simulation.now:.0f} s",
        audit.findings(),
        game.rules.capture_distance,
    )


def _is_jammed(simulation: Simulation) -> bool:
    """Whether a robot that is not home has another beside it. If none has, the room itself is in the way."""
    places = {name: body.place for name, body in simulation.simulator.world.bodies.items()}
    return any(
        places[name].distance(robot.start.point) > 0.3 and places[name].distance(place.point) < BESIDE
        for name, robot in simulation.simulator.game.robots.items()
        for other, place in places.items()
        if other != name
    )


def cost(size: int, seed: int) -> float:
    """CPU seconds for each second of play in the default room."""
    content = yaml.safe_load(DEFAULT_GAME.read_bytes()) | {"wolf": [{}] * size, "rabbit": [{}] * size}
    game = load_game(DEFAULT_GAME, yaml.safe_dump(content).encode())
    simulation = Simulation(game, Run(seed=seed, camera="ideal", rounds=1, duration=20))
    began = time.process_time()
    list(simulation.results())
    return (time.process_time() - began) / simulation.now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign", choices=["safe", "cost"])
    parser.add_argument("teams", nargs="?", default="2v1")
    parser.add_argument("--true", action="store_true")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=mismatches.HELD_OUT)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    if args.campaign == "cost":
        collect_seldom()  # as every command does
        two, eight = np.mean([[cost(size, args.first + i) for size in (1, 4)] for i in range(12)], axis=0)
        print(
            f"two robots: {1 / two:.1f}x real time; eight: {1 / eight:.1f}x; eight cost {eight / two:.2f} times two"
        )
        return
    play, episodes = partial(episode, tuple(map(int, args.teams.split("v"))), args.true), []
    with ProcessPoolExecutor(args.jobs) as pool:
        for each in pool.map(play, range(args.first, args.first + args.count)):
            episodes.append(each)
            print(each.seed, each.outcome, *each.harms, each.cause[:90], sep="; ", flush=True)
    mismatches.report(episodes)
    raise SystemExit(any(each.harms or each.outcome == "deadlock" for each in episodes))


if __name__ == "__main__":
    main()
