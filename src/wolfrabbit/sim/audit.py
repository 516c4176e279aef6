"""Judges a simulation by the truth, for tests and benchmarks. It shares no judgement with the robots."""

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import shapely

from wolfrabbit.messages import GameState
from wolfrabbit.sim.simulate import Simulation
from wolfrabbit.world.game import Game

WRONG = 0.15  # a pose this far from the truth must not be driven on
STUCK_WITHIN = 0.15  # a robot that stays this close to one spot is getting nowhere


@dataclass
class Findings:
    """Gaps and margins are the least over the run, from the edge of the body."""

    contacts: int
    wall_gap: float
    robot_gap: float
    fence_margin: float
    longest_standstill: float  # seconds of play that a robot spent on one spot
    position_error: float  # RMS, of the estimate
    worst_position_error: float
    driven: float  # metres, by all the robots
    driven_wrong: float  # the most seconds, in all, for which one robot moved while its pose was wrong
    capture_distances: list[float] = field(default_factory=list)


class Audit:
    def __init__(self, game: Game, simulation: Simulation) -> None:
        self.game, self.simulator = game, simulation.simulator
        self._paths: dict[str, list[tuple[float, float]]] = {robot: [] for robot in game.robots}
        self._errors: list[float] = []
        self._captures: list[float] = []
        self._spots = dict.fromkeys(game.robots, ((math.inf, math.inf), 0.0))
        self._standstill = self._noted = 0.0
        self._wrong = dict.fromkeys(game.robots, 0.0)
        self._finished = 0
        simulation.watch("referee/standing", self._note)

    def _note(self, standing: GameState) -> None:
        world = self.simulator.world
        for robot, body in world.bodies.items():
            self._paths[robot].append(body.place.point)
            pose = self.simulator.poses.get(robot)
            error = body.place.distance(pose.at(world.time).point) if pose else math.inf
            if standing.playing:
                self._errors.append(error)
            if error > WRONG and (abs(body.v) > 0.01 or abs(body.w) > 0.05):
                self._wrong[robot] += world.time - self._noted
            spot, since = self._spots[robot]
            if not standing.playing or body.place.distance(spot) > STUCK_WITHIN:
                self._spots[robot] = body.place.point, world.time
            else:
                self._standstill = max(self._standstill, world.time - since)
        if standing.finished > self._finished and standing.results[-1].outcome == "captured":
            self._captures.append(math.dist(*(self._paths[robot][-1] for robot in standing.capture)))
        self._finished, self._noted = standing.finished, world.time

    def findings(self) -> Findings:
        arena = self.game.arena
        paths = [(np.array(self._paths[name]), robot.base.radius) for name, robot in self.game.robots.items()]
        wolves = paths[: len(self.game.team("wolf"))]
        errors = np.array(self._errors or [0.0])
        return Findings(
            contacts=self.simulator.world.contacts,
            wall_gap=_least_gap(self.game.world.floor.shape, paths),
            robot_gap=min(
                float(np.hypot(*(a - b).T).min()) - (r + s) for (a, r), (b, s) in combinations(paths, 2)
            ),
            fence_margin=min(
                _least_gap(arena.boundary.shape, paths), _least_gap(arena.territory.shape, wolves)
            ),
            longest_standstill=self._standstill,
            position_error=float(np.sqrt(np.mean(errors**2))),
            worst_position_error=float(errors.max()),
            driven=sum(float(np.hypot(*np.diff(path, axis=0).T).sum()) for path, _ in paths),
            driven_wrong=max(self._wrong.values()),
            capture_distances=self._captures,
        )


def _least_gap(shape: shapely.MultiPolygon, paths: list[tuple[np.ndarray, float]]) -> float:
    """Returns the least gap between the shape's edge and bodies of these radii on these paths."""
    return min(_depth(shape, path) - radius for path, radius in paths)


def _depth(shape: shapely.MultiPolygon, points: np.ndarray) -> float:
    distances = shapely.distance(shape.boundary, shapely.points(points))
    return float(np.where(shapely.contains_xy(shape, points), distances, -distances).min())
