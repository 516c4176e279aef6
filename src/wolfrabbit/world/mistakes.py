"""Finds the mistakes that leave a game file well formed: lengths in the wrong unit, and robots that cannot meet."""

from typing import NamedTuple

import shapely
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from wolfrabbit.geometry import Point
from wolfrabbit.world import margins
from wolfrabbit.world.arena import Arena, Region

UNITS = {"centimetres": 100, "millimetres": 1000}  # how many of each make a metre
OUTSIDE = 1.0  # metres from the room, beyond which a thing cannot have been meant to be where it is
OVERSIZE = 4.0  # an obstacle with this many times the room's area is suspect
LEAST_TERRITORY = 4.0  # square metres; a huge territory is a mistake only if another unit leaves it over this
DOOR = 0.6  # metres of width that a robot can always drive through
GAP_STEPS = 8  # halvings, which measure a gap to 2 mm


class FieldError(Exception):
    """A mistake in a field of the game file. The loader makes it a BadFile, whose attributes these are."""

    def __init__(self, field: str, problem: str, drawn: str = "", place: Point | None = None) -> None:
        super().__init__(field, problem)
        self.field, self.problem, self.drawn, self.place = field, problem, drawn, place


class Barrier(NamedTuple):
    """What keeps a robot from driving between two points. Both of its wordings end with the cure."""

    cause: str
    drawn: str
    place: Point


def extent(*arenas: Arena) -> BaseGeometry:
    """Returns the rectangle round the boundaries and the maps of these arenas."""
    maps = [part for arena in arenas if arena.room for part in (arena.room.occupied, arena.room.free)]
    return shapely.GeometryCollection([*maps, *(arena.boundary.shape for arena in arenas)]).envelope


def check_in_room(field: str, thing: BaseGeometry, room: BaseGeometry) -> None:
    """Refuses an obstacle or a visitor that is far outside the room, or that is far larger than it."""
    unit, _ = _likely_unit(thing, room)
    if (distance := thing.distance(room)) > OUTSIDE:
        question = f"Is it in {unit}? " if unit and distance > room.length / 4 else ""
        cure = "Give it in metres and inside the boundary, or remove it."
        problem = f"lies {distance:.1f} m outside the room. {question}"
        raise FieldError(field, problem + cure, f"{problem}Move it inside, or delete it.")
    if unit and thing.area > OVERSIZE * room.area:
        raise FieldError(field, f"is far larger than the room. Is it in {unit}? Give it in metres.")
    if thing.contains(room):
        raise FieldError(
            field, "covers the whole room. Give the corners of the obstacle alone, or remove it."
        )


def check_territory(territory: BaseGeometry, boundary: BaseGeometry) -> None:
    """Refuses a territory that would fit the boundary in another unit. One that only overhangs it is fine."""
    unit, in_metres = _likely_unit(territory, boundary.envelope)
    if unit and in_metres.area > LEAST_TERRITORY:
        problem = f"is far larger than the boundary. Is it in {unit}?"
        raise FieldError("arena.territory", f"{problem} Give it in metres.")


def _likely_unit(shape: BaseGeometry, room: BaseGeometry) -> tuple[str | None, BaseGeometry]:
    """Returns a unit in which the shape would lie in the room, if there is one, and the shape in metres."""
    for unit, count in UNITS.items():
        if room.buffer(OUTSIDE).contains(in_metres := scale(shape, 1 / count, 1 / count, origin=(0, 0))):
            return unit, in_metres
    return None, shape


def barrier(floor: Region, radius: float, one: Point, other: Point) -> Barrier | None:
    """Returns None if a robot can drive between the two points."""
    # The planner's cells may step over a slightly tighter neck.
    low, high = 0.0, radius + margins.SOFT - 0.005
    if _are_joined(floor.inset(radius + margins.CLEARANCE), one, other) or _are_joined(
        floor.inset(high), one, other
    ):
        return None
    if not _are_joined(floor.shape, one, other):
        cure, near = f"Leave a door of {DOOR} m or more.", _part_at(floor.shape, one)
        wall = shapely.shortest_line(near, floor.shape.difference(near)).centroid
        cause = f"walls, obstacles or unmapped space divide the floor. {cure}"
        return Barrier(cause, f"is divided, so the robots cannot meet. {cure}", (wall.x, wall.y))
    for _ in range(GAP_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if _are_joined(floor.inset(middle), one, other) else (low, middle)
    side = _part_at(floor.inset(high), one)
    beyond = floor.inset(high).difference(side) & _part_at(floor.inset(low), one)
    gap = shapely.shortest_line(side, beyond).centroid
    narrow = f"is only {round(low + high, 2):g} m wide. Widen it to {DOOR} m or more."
    cause = f"the widest door or gap, at ({gap.x:.2f}, {gap.y:.2f}), {narrow}"
    return Barrier(cause, f"keeps the robots apart: the widest gap between them {narrow}", (gap.x, gap.y))


def _part_at(shape: BaseGeometry, point: Point) -> BaseGeometry:
    """Returns the joined-up part of a shape that is nearest to the point."""
    parts = shapely.get_parts(shape)
    part: BaseGeometry = parts[shapely.distance(parts, shapely.Point(point)).argmin()]
    return part


def _are_joined(shape: BaseGeometry, one: Point, other: Point) -> bool:
    return _part_at(shape, one) == _part_at(shape, other)
