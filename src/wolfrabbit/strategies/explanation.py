"""What a strategy says about one decision: its reason, its logged values and its drawings, within fixed limits."""

import math
import reprlib
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from wolfrabbit.messages import Drawing, DrawingKind, LoggedValue

LONGEST_REASON, LONGEST_TEXT = 120, 40  # characters; longer ones are cut
MAX_VALUES, MAX_DRAWINGS, MAX_POINTS = 32, 32, 500  # in one decision; the rest are left out
COLOURS = "", "red", "orange", "yellow", "green", "blue", "purple", "grey"  # the first is the robot's own
LARGEST = 1e6  # of any coordinate, angle or speed
NUMBERS = int, float, np.integer, np.floating


def plain_text(text: object, longest: int) -> str:
    """One printable line of at most that many characters."""
    line = str(text)
    if len(line) > longest:
        line = line[: longest - 1] + "…"
    return line if line.isprintable() else "".join(char if char.isprintable() else " " for char in line)


class Explanation:
    """Collects what a strategy says during one call of `decide`."""

    def __init__(self) -> None:
        self.reason = ""
        self.values: dict[str, LoggedValue] = {}
        self.drawings: list[Drawing] = []
        self.truncated = False  # whether anything was left out, for being over a limit
        self._room = MAX_POINTS

    def explain(self, reason: object) -> None:
        self.reason = plain_text(reason, LONGEST_REASON)

    def log(self, name: str, value: object) -> None:
        name = plain_text(name, LONGEST_TEXT)
        if name not in self.values and len(self.values) >= MAX_VALUES:
            self.truncated = True
        elif isinstance(value, NUMBERS) and not isinstance(value, bool) and -1e30 <= value <= 1e30:
            self.values[name] = LoggedValue(name, float(value), "")
        else:
            self.values[name] = LoggedValue(name, None, plain_text(value, LONGEST_TEXT))

    def draw(self, kind: DrawingKind, points: Iterable[Any], text: object, colour: str) -> None:
        """A point that is not finite is left out."""
        if colour not in COLOURS:
            raise ValueError(
                f"there is no colour {reprlib.repr(colour)}. Give one of {', '.join(COLOURS[1:])}"
            )
        room = self._room if len(self.drawings) < MAX_DRAWINGS else 0
        try:
            given = [(float(point[0]), float(point[1])) for point in islice(points, room + 1)]
        except (TypeError, ValueError, LookupError, OverflowError):
            raise ValueError(f"{reprlib.repr(points)} cannot be drawn. Give each point as (x, y)") from None
        self.truncated |= len(given) > room
        if kept := tuple(point for point in given[:room] if math.hypot(*point) <= LARGEST):
            self._room -= len(kept)
            self.drawings.append(Drawing(kind, kept, plain_text(text, LONGEST_TEXT), colour))

    def fields(self) -> "ExplanationFields":
        return self.reason, [*self.values.values()], self.drawings, self.truncated

    @classmethod
    def from_fields(cls, fields: "ExplanationFields") -> "Explanation":
        """Rebuilds an explanation that came from another process, and applies the limits again."""
        made = cls()
        reason, values, drawings, made.truncated = fields
        made.explain(reason)
        for name, number, text in values:
            made.log(name, text if number is None else number)
        for drawing in drawings:
            made.draw(*drawing)
        return made


ExplanationFields = tuple[str, list[LoggedValue], list[Drawing], bool]
