"""Gets every robot back to its start, with none blocking another.

Each leg is planned with the other robots standing still. A robot goes home when it can get there, and would shut
nobody out by parking. If none can, some step aside. A leg starts early when its route is well clear of what is left
of the legs before it.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from wolfrabbit.geometry import Floats, Place, Point, wrap
from wolfrabbit.messages import Disc
from wolfrabbit.world.game import Robot
from wolfrabbit.world.margins import PASSING

APART = 0.8  # between routes that may be driven together
ARRIVED = 0.12, 0.15  # metres and radians
NEAR_ENOUGH = 0.3  # metres, for a robot whose safety layers keep it from getting nearer
SETTLING = 8.0  # seconds for which it tries, beyond the time to drive that far
FLOODS = 12  # of the planner in one step, so that the referee's heartbeat is never late
MOST_FLOODS = 1200  # for one plan: five seconds of steps
PROGRESS = 0.3  # metres that a robot must cover to be getting somewhere
NEAR_HOME = 0.8  # metres; within this only arriving counts, since a robot circles what stands on its start
PATIENCE = 4.0  # seconds without progress, beyond the time to drive that far

Places = Mapping[str, Place]


class Leg(NamedTuple):
    robot: str
    end: Place
    route: Floats


Planning = Generator[None, None, list[Leg]]  # it yields before each flood, and returns its legs


def passing_distance(robots: Iterable[Robot]) -> float:
    """Between centres, when one of these robots passes another."""
    return round(2 * max(robot.base.radius for robot in robots) + PASSING, 3)


class StallTimer:
    """Finds the robots that are sent home and get nowhere."""

    def __init__(self, robots: Mapping[str, Robot]) -> None:
        self.robots = robots
        self._stood: dict[str, tuple[Point, float]] = {}  # where, and for how long while it was meant to move

    def update(self, dt: float, places: Places, going: Collection[str]) -> list[str]:
        stalled = []
        for name, place in places.items():
            robot, (point, waited) = self.robots[name], self._stood.get(name, (place.point, 0.0))
            left = place.distance(robot.start.point)
            if left < ARRIVED[0] or (left > NEAR_HOME and place.distance(point) > PROGRESS):
                point, waited = place.point, 0.0
            self._stood[name] = point, waited + dt * (name in going)
            if waited > PATIENCE + NEAR_HOME / robot.speed:
                stalled.append(name)
        return stalled


class Homing:
    def __init__(self, robots: Mapping[str, Robot], places: Places, last: Collection[str] = ()) -> None:
        """The robots in `last` have been held up before. They go after the others, if they can."""
        self.robots, self._last, self._passing = robots, last, passing_distance(robots.values())
        self.legs: list[Leg] = []
        # Seconds for the legs that have begun, and for those that are done.
        self.time_limit = self._allowed = 0.0
        self.planning = True
        # Seconds that each leg's robot has spent near its end.
        self._near = defaultdict[tuple[str, Place], float](float)
        self._movers = [name for name in reversed([*robots]) if "game" in robots[name].layers]
        self._floods = islice(self._plan(dict(places)), MOST_FLOODS)
        self._plan_on()

    def advance(self, dt: float, places: Places, resting: Mapping[str, bool]) -> dict[str, Place]:
        """Where each robot that may move should go. Empty while `planning`, and when the last leg is done."""
        if self.planning and self._plan_on():
            return {}
        going = self._going(places)
        done = [leg for leg in going if self._is_done(dt, leg, places[leg.robot], resting[leg.robot])]
        self.legs = [leg for leg in self.legs if not any(leg is each for each in done)]
        going = self._going(places) if done else going
        self._allowed += sum(map(self._time_for, done))
        self.time_limit = max(self.time_limit, self._allowed + sum(map(self._time_for, going)))
        return {leg.robot: leg.end for leg in going}

    def _time_for(self, leg: Leg) -> float:
        """Three times as long as it should take."""
        return 15 + 0.3 * len(leg.route) / self.robots[leg.robot].speed

    def complete(self, places: Places) -> bool:
        return all(
            places[name].distance(self.robots[name].start.point) < 3 * ARRIVED[0] for name in self._movers
        )

    def _going(self, places: Places) -> list[Leg]:
        going, before, busy = [], list[Floats](), set[str]()
        for leg in self.legs:
            route = leg.route
            if leg.robot not in busy:
                if not before or np.min(KDTree(np.concatenate(before)).query(route)[0]) > APART:
                    going.append(leg)
                    route = route[np.hypot(*(route - places[leg.robot].point).T).argmin() :]
                busy.add(leg.robot)
            before.append(route)
        return going

    def _is_done(self, dt: float, leg: Leg, place: Place, resting: bool) -> bool:
        left = place.distance(leg.route[-1].tolist())
        self._near[leg[:2]] += dt * (left < NEAR_ENOUGH)
        if self._near[leg[:2]] > SETTLING + NEAR_ENOUGH / self.robots[leg.robot].speed:
            return True
        return resting and left < ARRIVED[0] and abs(wrap(place.yaw - leg.end.yaw)) < ARRIVED[1]

    # Planning

    def _plan_on(self) -> bool:
        """Plans a little more, and returns whether there is more to plan."""
        self.planning = len(list(islice(self._floods, FLOODS))) == FLOODS
        return self.planning

    def _plan(self, places: dict[str, Place]) -> Iterator[None]:
        waiting = list(self._movers)
        for _ in range(3 * len(waiting)):
            legs = (yield from self._next_home(waiting, places)) or (
                yield from self._make_way(waiting, places)
            )
            if not legs:
                break
            self.legs += legs
            places |= {leg.robot: leg.end for leg in legs}
            moved = {leg.robot for leg in legs}
            waiting = [name for name in self._movers if name in {*waiting, *moved} - {legs[-1].robot}]
            if not waiting:
                return
        # No way round was found. Each goes as near as it can, which may open one next time.
        for name in waiting:
            yield
            self.legs.append(self._leg(name, places)[0])
            x, y = self.legs[-1].route[-1].tolist()
            places[name] = Place(x, y, 0.0)

    def _discs(self, name: str, places: Places) -> list[Disc]:
        return [Disc(*place.point, self._passing) for other, place in places.items() if other != name]

    def _leg(self, name: str, places: Places) -> tuple[Leg, bool]:
        """A robot's way home round the others in `places`, and whether it gets there."""
        robot = self.robots[name]
        grid, start = robot.grid, robot.start.point
        route = grid.plan(places[name].point, start, self._discs(name, places)).route
        nearest = start if grid.holds(start) else grid.point(grid.nearest(start))
        return Leg(name, robot.start, route), math.dist(route[-1], nearest) < ARRIVED[0]

    def _next_home(self, waiting: list[str], places: Places) -> Planning:
        """The leg of the first robot that can go home now, and leave the others a way to theirs."""

        def wedged(name: str) -> tuple[bool, bool]:
            near = (places[name].distance(disc[:2]) < disc.radius for disc in self._discs(name, places))
            return name in self._last, sum(near) > 1

        for name in sorted(waiting, key=wedged):
            yield
            leg, reached = self._leg(name, places)
            if not reached:
                continue
            parked = {other: place for other, place in places.items() if other not in waiting} | {
                name: leg.end
            }
            for other in waiting:
                if other != name:
                    yield
                    if not self._leg(other, parked | {other: places[other]})[1]:
                        break
            else:
                return [leg]
        return []

    def _make_way(self, waiting: list[str], places: Places) -> Planning:
        """Legs in which robots step off another's way home, and then the leg of one that can go home."""
        fixed = {name: place for name, place in places.items() if name not in self._movers}
        for choice in range(8):
            for name in waiting:
                yield
                way = KDTree(self._leg(name, fixed | {name: places[name]})[0].route)
                legs = yield from self._step_aside(name, way, places, choice)
                after = {**places, **{leg.robot: leg.end for leg in legs}}
                unsettled = [each for each in self._movers if each in waiting or after[each] != places[each]]
                if legs and (home := (yield from self._next_home(unsettled, after))):
                    return legs + home
        return []

    def _step_aside(self, name: str, way: KDTree, places: Places, choice: int) -> Planning:
        """Moves each robot that is on that one's way. One that is shut in tries again when the rest have moved."""
        legs, now = list[Leg](), dict(places)
        blockers = [
            n for n in self._movers if n != name and way.query(places[n].point)[0] < self._passing + 0.1
        ]
        for blocker in blockers * 2:
            if now[blocker] is not places[blocker]:
                continue
            yield
            grid, discs = self.robots[blocker].grid, self._discs(blocker, now)
            costs, clear = grid.costs(now[blocker].point, discs), way.query(grid.points)[0]
            # The nearest place off the way, then the farthest from it, then places spread over the floor.
            spots = [
                int(np.where(clear > self._passing + 0.1, costs, np.inf).argmin()),
                int(np.where(np.isfinite(costs), clear, -1).argmax()),
                *sorted(map(grid.nearest, grid.waypoints(1.0) if choice > 1 else ()), key=costs.__getitem__),
            ]
            if choice < len(spots) and np.isfinite(costs[spots[choice]]):
                yield
                spot = grid.point(spots[choice])
                route = grid.plan(now[blocker].point, spot, discs).route
                now[blocker] = Place(*spot, places[blocker].yaw)
                legs.append(Leg(blocker, now[blocker], route))
        return legs
