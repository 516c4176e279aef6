"""Things in the simulator that are on no map, and the messages by which a page places and sees them."""

import math
from dataclasses import dataclass

from wolfrabbit.messages import Disc, Message


@dataclass(frozen=True, slots=True)
class Drop(Message):
    """Put an obstacle there, or take away the one that is."""

    x: float
    y: float

    def is_valid(self) -> bool:
        return math.isfinite(self.x + self.y)


@dataclass(frozen=True, slots=True)
class Visitors(Message):
    """The obstacles that were added during the game. They are shown to people, and no robot is told."""

    discs: tuple[Disc, ...]
