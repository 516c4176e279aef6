"""Notices a robot that is told to drive and gets nowhere, as when it pushes something that it cannot see.

It compares commands with poses, which the scans correct. So it needs no bumper, and it does not matter whether the
wheels stall or spin, or whether the base's reflex keeps backing it away.
"""

import math
from collections import deque

from wolfrabbit.geometry import Place
from wolfrabbit.hardware import Base

# Progress is judged over the latest driving that is as long as both of these. The seconds outlast a skid, a stall of
# the network and the wheels' lag together, and the metres are well over a pose's error.
SECONDS, METRES = 3.0, 0.2
LEAST_SHARE = 0.25  # of the distance that was asked for, less what speeding up loses
SLOWEST = 0.02  # m/s; a base may ignore a slower command

BLOCKED = (
    "it is told to drive and gets nowhere, so it may be pushing something that its lidar cannot see. "
    "Take away what is in its way"
)


class ProgressCheck:
    def __init__(self, base: Base) -> None:
        self._may_refuse_reverse = base.reverse_limit is not None
        self._acceleration = base.braking  # the least that its wheels are trusted to have
        self._place: Place | None = None
        self._time, self._speed = 0.0, 0.0  # of the last command
        self._reached = 0.0  # the speed that the wheels have had time to reach
        self._way = 1.0  # -1 if it last drove backwards
        self._driven = self._asked = self._made = 0.0  # running totals, in seconds, metres and metres
        self._totals: deque[tuple[float, float, float]] = deque()
        self.is_blocked = False

    def forget(self) -> None:
        self._totals.clear()
        self.is_blocked = False

    def take(self, place: Place) -> None:
        if self._place:
            self._made += self._way * self._place.to_local(place.point)[0]
        self._place = place

    def command(self, now: float, v: float) -> None:
        elapsed = now - self._time
        self._reached = min(self._speed, self._reached + self._acceleration * elapsed)
        if self._speed:
            self._driven += elapsed
            self._asked += self._reached * elapsed
            self._judge()
        if v * self._way <= -SLOWEST:
            self._way = math.copysign(1.0, v)
            self.forget()
        counts = abs(v) >= SLOWEST and not (v < 0 and self._may_refuse_reverse)
        self._time, self._speed = now, abs(v) * counts

    def _judge(self) -> None:
        self._totals.append((self._driven, self._asked, self._made))
        while self._driven - self._totals[0][0] >= SECONDS and self._asked - self._totals[0][1] >= METRES:
            _, asked, made = self._totals.popleft()
            self.is_blocked = self._made - made < LEAST_SHARE * (self._asked - asked)
