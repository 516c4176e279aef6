"""Which ambush spot to wait at now, from the map and from what the rabbit has done in this round."""

import math

import numpy as np

from wolfrabbit.geometry import Floats, Mask, Point
from wolfrabbit.strategies.ambush import Ambushes
from wolfrabbit.strategies.strategy import Briefing, View

PERIOD = 2.0  # seconds between choices
TRAVEL = 40.0  # seconds of driving that halve the worth of a spot
LOYALTY = 1.2  # a new spot must be this many times better
BOREDOM = 90.0  # a spot is worth less by a factor of e for each of these seconds spent near it
SAME_SPOT = 0.5  # metres
TEAMMATE_GAP = 0.55  # metres; a spot that is nearer to a teammate is taken
RETRY = 0.7  # how likely a rabbit that was scared off is to try that trip again, beside all its other trips
MEMORY = 30.0  # seconds in which that falls by a factor of e
WATCHED = 0.9  # the share of the likely catches that begin in the arc that is watched


class SpotChoice:
    """`point` is the spot, and `arc` is the middle and the width of the directions to watch from it."""

    def __init__(self, briefing: Briefing, ambushes: Ambushes) -> None:
        self._briefing, self.ambushes = briefing, ambushes
        self._cells = [briefing.map.nearest(spot) for spot in ambushes.spots]
        self._waited = np.zeros(len(self._cells))  # seconds near each spot
        self._times = np.zeros(len(self._cells))  # seconds to each spot, from `_origin`
        self._origin: Point = math.inf, math.inf
        self._foiled = np.zeros(len(ambushes.prior))  # how likely each trip is to be tried again
        self._spot: int | None = None
        self._chosen = -math.inf
        self.point, self.arc = briefing.map.point(0), (0.0, math.tau)

    def scared_off(self, rabbit: Point, wolf: Point) -> None:
        """A rabbit that was on its way to a carrot will come the same way again, so the wolf must move."""
        self._foiled += RETRY * self.ambushes.trips_towards(rabbit, wolf)

    def give_up(self) -> None:
        """Marks the chosen spot as a poor one, because the wolf cannot get to it."""
        self._waited[self._near(self.point, SAME_SPOT)] += 2 * BOREDOM

    def chances(self, view: View) -> Floats:
        """Returns the chance of a catch on each trip, with this wolf at each spot."""
        return self.ambushes.chances

    def update(self, view: View) -> None:
        if view.now - self._chosen < PERIOD:
            return
        self._chosen, here = view.now, view.place.point
        self._foiled *= math.exp(-PERIOD / MEMORY)
        self._waited[self._near(here, SAME_SPOT)] += PERIOD
        if math.dist(here, self._origin) > SAME_SPOT / 2:
            self._origin = here
            self._times = self._briefing.map.costs(here)[self._cells] / self._briefing.patrol_speed
        likely = self.ambushes.prior + self._foiled
        worth = (
            (self.chances(view) @ likely + 1e-6) * np.exp(-self._waited / BOREDOM) / (TRAVEL + self._times)
        )
        for teammate in view.teammates:
            worth[self._near(teammate.place.point, TEAMMATE_GAP)] *= 1e-3
        if self._spot is None or worth.max() > LOYALTY * worth[self._spot]:
            self._spot = int(worth.argmax())
        x, y = self.ambushes.spots[self._spot].tolist()
        self.point, self.arc = (x, y), self.ambushes.arc(self._spot, likely, WATCHED)

    def _near(self, point: Point, distance: float) -> Mask:
        return np.asarray(np.hypot(*(self.ambushes.spots - point).T) < distance)
