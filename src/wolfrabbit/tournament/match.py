"""Plays one round of a tournament, and collects its statistics."""

import math
from collections import Counter
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from wolfrabbit.confinement import Confinement
from wolfrabbit.errors import BadInput, RunFailed
from wolfrabbit.loader import load_game
from wolfrabbit.messages import Command, GameState, Result
from wolfrabbit.runtime.game_graph import game_graph
from wolfrabbit.runtime.remote_stage import stage_process, told
from wolfrabbit.runtime.setup import Run, Setup
from wolfrabbit.sim.simulate import Simulation
from wolfrabbit.strategies.explanation import plain_text
from wolfrabbit.strategies.naming import BUILT_IN
from wolfrabbit.strategies.process import LONGEST_FAILURE, StrategyProcess, load_failure, require_confinement
from wolfrabbit.tournament.digests import release_hash
from wolfrabbit.tournament.entries import Entrant
from wolfrabbit.tournament.journal import Match
from wolfrabbit.tournament.marking import StageGrader
from wolfrabbit.tournament.pairings import Pairing
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import ROLES, SAFETY_LAYERS

PATH_PERIOD = 2.0  # seconds between the positions that are kept for the heat maps
INTERVENTION_GAP = 1.0  # seconds; if a safety layer acts again within this time, it counts only once


class MatchStatistics:
    """Collects the robots' true paths, the rabbit's time in the territory, and the safety interventions."""

    def __init__(self, game: Game, simulation: Simulation) -> None:
        self._game, self._simulation = game, simulation
        self.clock = self.territory_time = 0.0
        self.paths: dict[str, list[tuple[float, float]]] = {role: [] for role in ROLES}
        self.interventions: Counter[str] = Counter()
        self._intervened = dict.fromkeys(game.robots, -math.inf)
        self._playing, self._samples = False, 0
        simulation.watch("referee/standing", self._on_game_state)
        for robot in game.robots:
            simulation.watch(f"{robot}.arbiter/wheels", partial(self._on_wheels, robot))

    def _on_game_state(self, state: GameState) -> None:
        bodies = self._simulation.simulator.world.bodies
        self._playing, dt, self.clock = state.playing, state.clock - self.clock, state.clock
        game = self._game
        rabbits = (bodies[rabbit.name].place.point for rabbit in game.team("rabbit"))
        self.territory_time += dt * any(map(game.arena.territory.contains, rabbits))
        if dt and (self.clock >= PATH_PERIOD * self._samples or not state.playing):
            self._samples += 1
            for name, body in bodies.items():
                self.paths[game.robots[name].role].append((round(body.place.x, 2), round(body.place.y, 2)))

    def _on_wheels(self, robot: str, command: Command) -> None:
        # At the start and after a capture, the safety layers always hold the robots.
        if self._playing and self.clock > INTERVENTION_GAP and command.layer in SAFETY_LAYERS:
            self.interventions[self._game.robots[robot].role] += (
                self.clock - self._intervened[robot] > INTERVENTION_GAP
            )
            self._intervened[robot] = self.clock


@lru_cache(maxsize=8)
def _game(path: Path) -> Game:
    return load_game(path)


def play(pairing: Pairing, seed: int) -> Match:
    """Play one round. Raise BadInput if this computer cannot load the game, or cannot confine its submissions."""
    if pairing.release != release_hash():
        raise RunFailed("a worker has other code than this computer. Install the same there, and restart it.")
    game = _game(pairing.game)
    for robot in game.robots.values():
        for confinement in robot.confinements.values():
            require_confinement(str(confinement.readable[0]), confinement)
    try:
        played = Simulation(game, Run(game=game.path, seed=seed, rounds=1, camera=pairing.camera))
    except BadInput as error:
        if not any(game.team(role)[0].confinements for role in pairing.roles):
            raise
        result = Result(seed, "stopped", 0.0, 0, 0, 0, str(error), pairing.roles[0])  # it started once before
        return Match(pairing.digest, *result, 0.0, 0, dict.fromkeys(ROLES, 0), {role: [] for role in ROLES})
    with closing(played):
        statistics, marker = MatchStatistics(game, played), StageGrader(game, played, pairing.roles)
        try:
            [result] = played.results()
        except (OSError, MemoryError):
            raise
        except Exception as error:  # an error that one entrant causes must not end the tournament
            result = Result(
                seed, "stopped", statistics.clock, 0, 0, 0, f"the simulation failed with {error!r}"
            )
    if result.forfeit:
        result = result._replace(forfeit=game.robots[result.forfeit].role)
    elif pairing.roles and result.outcome == "stopped":
        # Otherwise a stage could end a round while its marks are good.
        result = result._replace(forfeit=pairing.roles[0])
    cause = result.stop_cause and plain_text(result.stop_cause, LONGEST_FAILURE)
    return Match(
        digest=pairing.digest,
        **result._replace(stop_cause=cause)._asdict(),
        territory_time=round(statistics.territory_time, 2),
        contacts=played.simulator.world.contacts,
        interventions={role: statistics.interventions[role] for role in ROLES},
        paths=statistics.paths,
        printed=_printed(game, played),
        marks=marker.marks(result.duration),
    )


def _printed(game: Game, played: Simulation) -> dict[str, str]:
    """What each robot's submission has printed, by the robot's role."""
    texts: dict[str, str] = {}
    for robot in game.robots.values():
        for code in robot.confinements:
            stage: Any = played.stages[f"{robot.name}.{'behaviour' if code == 'strategy' else code}"]
            if text := str(getattr(stage, "stage", stage).process.printed).rstrip():
                texts[robot.role] = f"{texts.get(robot.role, '')}The {robot.name} printed:\n{text}\n"
    return texts


def failure_to_load(game: Game, trusted: bool, entry: Entrant) -> str:
    """Why an entry does not load, if it does not. What it then printed is added to its submission."""
    submission = entry.submission
    confinement = Confinement((submission.root,), enforced=not trusted) if submission else None
    if entry.roles and confinement:
        graph, name = game_graph(game), f"{game.team(entry.roles[0])[0].name}.{entry.part}"
        setup = Setup(game, Run(), name, graph | {name: graph[name]._replace(script=entry.code, own=True)})
        failure = load_failure(process := stage_process(setup, confinement), told(setup))
    elif entry.code in BUILT_IN[entry.part]:
        return ""
    else:
        failure = load_failure(process := StrategyProcess(entry.part, entry.code, confinement))
    if failure and submission:
        submission.printed += str(process.printed)
    return failure
