"""Where the robots start: checks on the starts that a game file gives, and a choice of the others."""

import math
from collections.abc import Mapping
from itertools import combinations, product

import numpy as np
import shapely

from wolfrabbit.geometry import Floats, Place, Point
from wolfrabbit.world import margins
from wolfrabbit.world.arena import Arena, Region
from wolfrabbit.world.game import Robot
from wolfrabbit.world.gamefile import GameFile, RobotPart
from wolfrabbit.world.margins import CLEARANCE
from wolfrabbit.world.mistakes import FieldError, barrier

ELBOW_ROOM = 1.0  # metres between teammates whose starts are chosen, where the floor allows


def start_of(
    part: RobotPart, radius: float, ground: Region, file: GameFile, arena: Arena, placed: Mapping[str, Robot]
) -> Place:
    """Returns the robot's start, as given or chosen. `placed` are the robots that come before it in the file."""
    open_floor = ground.inset(radius + CLEARANCE)
    if open_floor.is_empty:
        width = 2 * (radius + CLEARANCE)
        problem = f"too small for the wolf. It needs free floor over {width:.2f} m wide."
        raise FieldError("arena.territory", problem, f"is {problem}")
    if part.section.start:
        start = Place(*part.section.start)
        _check_start(part, start, radius, arena, open_floor)
        return start
    teammates, opponents = list[Point](), list[Point]()
    for name, role, _, section in file.robots:
        if known := (placed[name].start if name in placed else section.start):
            (teammates if role == part.role else opponents).append((known[0], known[1]))
    return _choose_start(open_floor, teammates, opponents, same_floor=part.role == "rabbit")


def _check_start(
    part: RobotPart, start: Place, radius: float, arena: Arena, open_floor: shapely.Geometry
) -> None:
    field, need = f"{part.key}.start", radius + margins.START
    limits = [(arena.boundary, "outside the boundary", "the boundary")]
    limits += [(arena.floor, "in a wall, an obstacle or unmapped space", "a wall or an obstacle")]
    limits += [(arena.territory, "outside the territory", "the territory's edge")] * (part.role == "wolf")
    x, y = shapely.shortest_line(open_floor, shapely.Point(start.point)).coords[0]
    cure = f"Move it, for example to [{x:.2f}, {y:.2f}, {start.yaw:g}]."
    for region, outside, edge in limits:
        if (depth := region.depth(start.point)) < need:
            problem = (
                outside if depth <= 0 else f"{depth:.2f} m from {edge}, and its centre needs {need:.2f} m"
            )
            drawn = (
                f"starts {outside}. Drag it onto its floor."
                if depth <= 0
                else f"starts too close to {edge}. Drag it {math.ceil(100 * (need - depth))} cm further away."
            )
            raise FieldError(field, f"({start.x:g}, {start.y:g}) is {problem}. {cure}", drawn)
    if start.distance((x, y)) > radius:
        problem = "in a gap too narrow to drive out of."
        raise FieldError(field, f"is {problem} {cure}", f"starts {problem} Drag it into the open.")
    if abs(start.yaw) > math.tau + 0.02:
        radians = math.radians(start.yaw)
        problem = f"a yaw of {start.yaw:g} looks like degrees. Give radians: {radians:.2f}."
        raise FieldError(
            field, problem, "has a heading of more than a full turn. Turn it, or type its heading."
        )


def _choose_start(
    open_floor: shapely.Geometry, teammates: list[Point], opponents: list[Point], *, same_floor: bool
) -> Place:
    """Returns an open place far from the opponents, and with `same_floor`, reachable from the first of them."""
    parts = list(shapely.get_parts(open_floor))
    part = max(parts, key=lambda p: p.area)
    if opponents and same_floor:
        part = min(parts, key=shapely.Point(opponents[0]).distance)
    centre, edge = shapely.maximum_inscribed_circle(part, 0.01).coords
    if not (same_floor or teammates or any(math.dist(centre, other) < 1.5 for other in opponents)):
        return Place(centre[0], centre[1], 0.0)
    rim = part.buffer(-min(0.3, math.dist(centre, edge) / 2))
    spots = shapely.get_coordinates(rim)
    if teammates:  # a team may need the narrow parts of the floor too
        spots = shapely.get_coordinates(shapely.segmentize([rim, part.buffer(-0.05)], ELBOW_ROOM / 10))
    merit = _nearest(spots, opponents or teammates)
    if teammates:
        shapely.prepare(rim)
        roomy = shapely.dwithin(rim, shapely.points(spots), 0.01)
        merit = merit + 10 * roomy + 100 * np.minimum(_nearest(spots, teammates + opponents), ELBOW_ROOM)
    x, y = spots[merit.argmax()].tolist()
    return Place(x, y, math.atan2(centre[1] - y, centre[0] - x))


def _nearest(spots: Floats, points: list[Point]) -> Floats:
    """The distance from each spot to the nearest of the points."""
    distances: Floats = np.min([np.hypot(*(spots - point).T) for point in points], axis=0)
    return distances


def _rivals(robots: Mapping[str, Robot]) -> list[tuple[Robot, Robot]]:
    """Each wolf with each rabbit."""
    return [(a, b) for a, b in product(robots.values(), repeat=2) if (a.role, b.role) == ("wolf", "rabbit")]


def distance_at_gap(robots: Mapping[str, Robot], gap: float) -> float:
    """The distance between centres at which the widest wolf and the widest rabbit are `gap` metres apart."""
    return round(max(a.base.radius + b.base.radius for a, b in _rivals(robots)) + gap, 3)


def check_ranges(robots: Mapping[str, Robot], file: GameFile, capture: float) -> None:
    """Checks the capture distance and the alert range against the robots' sizes and starts."""
    rules, least = file.rules, distance_at_gap(robots, margins.CAPTURE_GAP)
    if capture < least:
        problem = f"at {capture:g} m between centres the robots would touch or nearly"
        raise FieldError("rules.capture_distance", f"{problem}. Give {least} or more.")
    check_apart(robots, file, capture)
    if rules.alert_range <= capture and "alert_range" in rules.model_fields_set:
        raise FieldError("rules.alert_range", f"is within capture range. Give over {capture:g}.")


def check_can_meet(robots: Mapping[str, Robot]) -> None:
    for wolf, rabbit in _rivals(robots):
        if found := barrier(rabbit.ground, rabbit.base.radius, rabbit.start.point, wolf.start.point):
            problem = f"the robots can never meet, since the {rabbit.name} cannot reach the {wolf.name}"
            raise FieldError("arena", f"{problem}: {found.cause}", found.drawn, found.place)


def check_apart(robots: Mapping[str, Robot], file: GameFile, capture: float) -> None:
    """Refuses opponents that start within capture range, and teammates with no room to pass each other."""
    given = {name: f"{key}.start" for name, _, key, section in file.robots if section.start}
    for first, second in combinations(robots.values(), 2):
        field, apart = given.get(second.name, given.get(first.name)), first.start.distance(second.start.point)
        if first.role != second.role and apart <= capture + margins.START:
            _refuse_rivals(first, second, given, file, capture)
        least = round(first.base.radius + second.base.radius + margins.PASSING + margins.START, 2)
        if first.role == second.role and apart <= least:
            problem = f"the {first.name} and the {second.name} start {apart:.2f} m apart"
            if field:
                drawn = f"starts too close to a teammate. Drag them over {least:g} m apart."
                raise FieldError(field, f"{problem}. Start them over {least:g} m apart.", drawn)
            field = "arena.territory" if first.role == "wolf" else "arena.boundary"
            problem = f"has too little open floor to start each {first.role} over {least:g} m from the others"
            raise FieldError(field, f"{problem}. Enlarge it, or give each robot a start.")


def _refuse_rivals(
    wolf: Robot, rabbit: Robot, given: Mapping[str, str], file: GameFile, capture: float
) -> None:
    """Refuses a wolf and a rabbit that start too near. The error names a start only if the file gives one."""
    least, floor, radius = capture + margins.START, rabbit.ground, rabbit.base.radius
    if file.rules.capture_distance > 2 * shapely.minimum_bounding_radius(floor.shape):
        raise FieldError(
            "rules.capture_distance", f"{capture:g} m is more than the whole floor. Give metres, such as 0.4."
        )
    if rabbit.name not in given:
        for part in sorted(shapely.get_parts(floor.inset(radius + CLEARANCE)), key=lambda part: -part.area):
            if found := barrier(floor, radius, wolf.start.point, part.point_on_surface().coords[0]):
                problem = f"the wolf's part of the floor is too small for both robots: {found.cause}"
                raise FieldError("arena", problem, found.drawn, found.place)
    if field := given.get(rabbit.name, given.get(wolf.name)):
        apart = wolf.start.distance(rabbit.start.point)
        problem = f"the robots start {apart:.2f} m apart, in or at the edge of capture range"
        cure = f"the {wolf.name} and the {rabbit.name} over {least:g} m apart."
        raise FieldError(field, f"{problem}. Start {cure}", f"starts within capture range. Drag {cure}")
    problem = f"has too little open floor to start the robots over {least:g} m apart, out of capture range"
    cure = "Enlarge it, or give each robot a start"
    if "capture_distance" in file.rules.model_fields_set:
        cure += ", or make rules.capture_distance smaller"
    raise FieldError("arena.boundary", f"{problem}. {cure}.")
