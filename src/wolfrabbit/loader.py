"""Loads a game file, and checks it against every part that will use it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
import yaml

from wolfrabbit import hardware
from wolfrabbit.confinement import Confinement
from wolfrabbit.documents import load, read_bytes, validate
from wolfrabbit.errors import BadFile, BadInput
from wolfrabbit.estimation.observability import blind_spot
from wolfrabbit.geometry import Point
from wolfrabbit.paths import MODELS
from wolfrabbit.safety.layer import users_layer
from wolfrabbit.strategies.naming import refuse_windows_path, resolve, script_of
from wolfrabbit.vision.model import check_model
from wolfrabbit.world.arena import SIGHT, Arena, Region
from wolfrabbit.world.bases import load_base
from wolfrabbit.world.game import Game, Robot
from wolfrabbit.world.gamefile import (
    BEHAVIOUR_LAYERS,
    MAX_ROBOTS,
    SAFETY_LAYERS,
    STAGES,
    TRUE_STAGES,
    TRUTH,
    ArenaSection,
    GameFile,
    RobotPart,
    WolfSection,
)
from wolfrabbit.world.maps import read_map
from wolfrabbit.world.margins import CLEARANCE, USUAL_CAPTURE_GAP
from wolfrabbit.world.mistakes import FieldError, check_in_room, check_territory, extent
from wolfrabbit.world.overrides import Override, apply_overrides, with_full_paths
from wolfrabbit.world.starts import check_apart, check_can_meet, check_ranges, distance_at_gap, start_of

MAX_SIDE = 50.0  # metres; the planner's grid must flood well within the command timeout
MIN_SPEED = 0.03  # m/s; a slower robot looks the same as one that is stuck
PATROL_SHARE = 0.5  # of the wolf's speed, unless the file says otherwise
PRACTICE_SPEED = 0.1  # m/s: a robot stops in 7 cm, even if commands just cease
PRACTICE_MARGIN = 0.1  # metres more from every edge and obstacle, for a map that is not yet trusted
# The least metres at a capture: between centres, and between bodies.
PRACTICE_CAPTURE, PRACTICE_GAP = 0.6, 0.25
# Metres of a large map that are kept round the boundary: the lidar's range, and enough more that a wall which
# is cut off there is still too long to be taken for furniture.
MAP_REACH = SIGHT + 3.0


@contextmanager
def _errors_under(field: str) -> Iterator[None]:
    """Reports a mistake in another file as a mistake in the field that names that file."""
    try:
        yield
    except BadInput as error:
        raise FieldError(field, str(error)) from None


def load_game(
    path: Path,
    text: bytes | None = None,
    *,
    overrides: Iterable[Override] = (),
    simulated: bool = False,
    recorded: bool = False,
) -> Game:
    """Loads and checks a game file, or raises BadInput with the file, the field and how to fix it.

    `text` is used in place of the file's content, and `overrides` change it. `simulated` ignores the `ros:` section.
    `recorded` skips the checks for landmarks and for likely mistakes, since that game has already been played.
    """
    overrides = with_full_paths(overrides, path.absolute().parent)
    content = apply_overrides(load(path, read_bytes(path) if text is None else text), overrides)
    try:
        file = validate(path, GameFile, content)
        game = _build_game(
            path, file.model_copy(update={"ros": None}) if simulated else file, recorded=recorded
        )
    except BadInput as error:
        if not overrides:
            raise
        raise BadInput(str(error).replace(f"{path}: ", f"{path}, as changed: ", 1)) from None
    return replace(game, overrides=overrides)


def game_text(game: Game) -> bytes:
    """Returns the game's file as it would be if its overrides were written in it."""
    text = read_bytes(game.path)
    if not game.overrides:
        return text
    content = apply_overrides(load(game.path, text), game.overrides)
    return yaml.safe_dump(content, default_flow_style=None, sort_keys=False).encode()


def without_ros(game: Game) -> Game:
    """Returns the game as it would be if its file had no `ros:` section."""
    if not game.file.ros:
        return game
    # It was checked as a game with real robots already.
    built = _build_game(game.path, game.file.model_copy(update={"ros": None}), recorded=True)
    return replace(built, overrides=game.overrides)


def _build_game(path: Path, file: GameFile, *, recorded: bool = False) -> Game:
    folder = path.absolute().parent
    try:
        _check_names(file)
        bases = {}
        for part in file.robots:
            with _errors_under(f"{part.key}.base"):
                bases[part.name] = load_base(part.section.base, folder)
        arena = _checked_arena(file.arena, folder, recorded, bases.values())
        grounds = {"wolf": Region(arena.floor.shape & arena.territory.shape), "rabbit": arena.floor}
        robots: dict[str, Robot] = {}
        for part in file.robots:
            robots[part.name] = _build_robot(
                part, bases[part.name], grounds[part.role], file, arena, folder, recorded, robots
            )
        rules = file.rules
        if "capture_distance" not in rules.model_fields_set:
            capture = max(rules.capture_distance, distance_at_gap(robots, USUAL_CAPTURE_GAP))
            rules = rules.model_copy(update={"capture_distance": capture})
        check_ranges(robots, file, rules.capture_distance)
        if not recorded:
            check_can_meet(robots)
        model = folder / file.model if file.model else MODELS / "default"
        with _errors_under("model"):
            check_model(model)
        world = _checked_world(file, arena, robots, folder, recorded)
        for i, visitor in enumerate(() if recorded else file.simulator.visitors):
            check_in_room(f"simulator.visitors[{i}].at", shapely.Point(visitor.at), extent(arena, world))
        game = Game(path.absolute(), file, arena, world, robots, model, rules)
        if file.ros:
            _check_namespaces(game, list(file.ros.namespaces))
        return _with_practice_preset(game) if file.ros and file.ros.preset == "practice" else game
    except FieldError as error:
        raise BadFile(path, error.problem, field=error.field, drawn=error.drawn, place=error.place) from None


def require_simulated(game: Game) -> None:
    """Raises BadInput if the game names real robots, so that nobody takes a simulation for the real game."""
    if game.real:
        problem = "names real robots, and dataflow.yml is the simulator's graph"
        cure = "Use `wolfrabbit play`, or run the graph real.yml that `wolfrabbit dataflow` writes."
        raise BadInput(f"{game.path}: ros: {problem}. {cure}")


def _check_names(file: GameFile) -> None:
    if (count := len(file.robots)) > MAX_ROBOTS:
        raise FieldError("wolf and rabbit", f"list {count:,} robots. Give at most {MAX_ROBOTS} in all.")
    names = set()
    for name, _, key, _ in file.robots:
        if name.lower() in names:  # files are named after robots, and some disks ignore case
            raise FieldError(f"{key}.name", f"two robots are called '{name}'. Give each its own name.")
        names.add(name.lower())


def _check_namespaces(game: Game, named: list[str]) -> None:
    for name in named:
        if name not in game.robots:
            cure = f"The robots are {', '.join(game.robots)}."
            raise FieldError(f"ros.namespaces.{name[:60]}", f"there is no such robot. {cure}")
    if not (namespaces := list(game.namespaces.values())):
        raise FieldError(
            "ros.namespaces", "names no robot. Give {wolf: /wolf, rabbit: /rabbit}, or one of the two."
        )
    if len(set(namespaces)) < len(namespaces):
        raise FieldError("ros.namespaces", "two robots have the same one. Give each its own.")


def _with_practice_preset(game: Game) -> Game:
    """Applies the practice preset. Any setting of the file that is already more cautious is kept."""
    robots = {
        name: replace(
            robot,
            speed=min(robot.speed, PRACTICE_SPEED),
            patrol_speed=min(robot.patrol_speed, PRACTICE_SPEED),
            margin=PRACTICE_MARGIN,
        )
        for name, robot in game.robots.items()
    }
    for part, robot in zip(game.file.robots, robots.values(), strict=True):
        reach = robot.base.radius + robot.margin + CLEARANCE
        if not shapely.dwithin(robot.ground.inset(reach), shapely.Point(robot.start.point), reach):
            problem = f"the practice preset needs free floor over {2 * reach:.2f} m wide there"
            cure = "Move the start into the open, or widen its floor."
            raise FieldError(
                f"{part.key}.start", f"{problem}. {cure}", f"has too little room: {problem}. {cure}"
            )
    capture = max(game.rules.capture_distance, PRACTICE_CAPTURE, distance_at_gap(robots, PRACTICE_GAP))
    check_apart(robots, game.file, capture)
    return replace(game, robots=robots, rules=game.rules.model_copy(update={"capture_distance": capture}))


def _checked_polygon(field: str, corners: tuple[Point, ...]) -> shapely.Polygon:
    polygon = shapely.Polygon(corners)
    if polygon.convex_hull.area < 1e-9:
        drawn = "has all of its corners on one line. Drag one of them aside."
        raise FieldError(field, "its corners are all on one line. Give corners that enclose an area.", drawn)
    if not polygon.is_valid:
        where = shapely.is_valid_reason(polygon).partition("[")[2].rstrip("]").split()
        x, y = map(float, where)
        problem = f"crosses itself at ({x:.2f}, {y:.2f}). List the corners in order round the edge."
        drawn = "crosses itself. Drag or delete a corner, so that no two sides cross."
        raise FieldError(field, problem, drawn, (x, y))
    return polygon


def _build_arena(
    key: str, section: ArenaSection, folder: Path, recorded: bool, known: Arena | None = None
) -> Arena:
    """Builds the section's shapes.

    For the simulator's world, `known` is the arena as the robots know it. They stay inside its boundary,
    and its map is used if the section names none.
    """
    boundary = _checked_polygon(f"{key}.boundary", section.boundary)
    left, bottom, right, top = boundary.bounds
    if (side := max(right - left, top - bottom)) > MAX_SIDE:
        raise FieldError(
            f"{key}.boundary", f"is {side:g} m across. Give it in metres, and at most {MAX_SIDE:g}."
        )
    territory = _checked_polygon(f"{key}.territory", section.territory)
    obstacles = [
        _checked_polygon(f"{key}.obstacles[{i}]", corners) for i, corners in enumerate(section.obstacles)
    ]
    room = known.room if known else None
    if section.map:
        in_reach = (known.boundary.shape if known else boundary).convex_hull.buffer(MAP_REACH)
        with _errors_under(f"{key}.map"):
            room = read_map(folder / section.map, in_reach, recorded=recorded)
    arena = Arena(boundary, territory, obstacles, room)
    if not recorded:
        if not known:
            check_territory(territory, boundary)
        whole_room = extent(arena, known or arena)
        for i, obstacle in enumerate(obstacles):
            check_in_room(f"{key}.obstacles[{i}]", obstacle, whole_room)
    return arena


def _checked_world(
    file: GameFile, arena: Arena, robots: dict[str, Robot], folder: Path, recorded: bool
) -> Arena:
    """Returns the room as it really is in the simulator: the arena, with the keys of `simulator.world`."""
    given = file.simulator.world.model_dump(exclude={"wall_height"}, exclude_none=True)
    if not given:
        return arena
    if arena.room and list(given) == ["boundary"]:
        problem = "changes nothing, since on a map the boundary is only a fence"
        raise FieldError(
            "simulator.world.boundary", f"{problem}. Give the true room as world.map or world.obstacles."
        )
    world = _build_arena(
        "simulator.world", file.arena.model_copy(update={"map": None} | given), folder, recorded, arena
    )
    if not len(world.walls.length):
        raise FieldError(
            "simulator.world", "has no walls near the arena. Check its boundary, obstacles and map."
        )
    for (name, _, key, _), robot in zip(file.robots, robots.values(), strict=True):
        x, y = robot.start.point
        inside = not shapely.contains_xy(world.solid, x, y) if world.room else world.floor.contains((x, y))
        if not inside or np.hypot(*world.walls.offsets((x, y))).min() <= robot.base.radius:
            problem = f"the {name}'s start at ({x:g}, {y:g}) is in a wall or an obstacle, or outside the room"
            cure = f"Move {key}.start, or what is in its way."
            raise FieldError("simulator.world", f"{problem}. {cure}", place=(x, y))
    return world


def _checked_arena(
    section: ArenaSection, folder: Path, recorded: bool, bases: Collection[hardware.Base]
) -> Arena:
    arena = _build_arena("arena", section, folder, recorded)
    if arena.territory.shape.is_empty:
        raise FieldError("arena.territory", "lies outside the boundary. Move it inside.")
    if arena.floor.inset(max(base.radius for base in bases) + CLEARANCE).is_empty:
        cure = "Enlarge or move it" + (
            ", or check the map's negate, resolution and origin" if arena.room else ""
        )
        raise FieldError("arena.boundary", f"holds no free floor wide enough for a robot. {cure}.")
    if not len(arena.walls.length):
        problem = "has no walls to localise by near the boundary"
        raise FieldError(
            "arena.map", f"{problem}. Check its negate and occupied_thresh, or move the boundary."
        )
    if not recorded:
        for radius, sight in sorted({(base.radius, min(SIGHT, base.lidar.range_max)) for base in bases}):
            _check_landmarks(arena, radius, sight)
    return arena


def _check_landmarks(arena: Arena, radius: float, sight: float) -> None:
    """Refuses an arena that has a place where the lidar cannot fix the robot's pose."""
    if spot := blind_spot(arena, arena.floor.inset(radius + CLEARANCE), sight):
        problem = f"from ({spot[0]:g}, {spot[1]:g}) the lidar's {sight:g} m reach no walls that fix a pose"
        cure = "Add a landmark, such as a box, and list it in arena.obstacles, or shrink the boundary"
        rooms = "as in a round room, a long corridor or a large hall"
        drawn = f"has a place where a robot cannot tell where it is, {rooms}. Draw a box near it, or shrink the room."
        raise FieldError("arena.boundary", f"{problem}, {rooms}. {cure}.", drawn, spot)


def _build_robot(
    part: RobotPart,
    base: hardware.Base,
    ground: Region,
    file: GameFile,
    arena: Arena,
    folder: Path,
    recorded: bool,
    placed: Mapping[str, Robot],
) -> Robot:
    """`placed` are the robots that come before it in the file."""
    name, role, key, section = part
    speed = section.speed
    if "speed" not in section.model_fields_set and (share := base.wheel_speed / WolfSection().speed) < 1:
        speed = min(round(speed * share, 3), base.wheel_speed)
    if not MIN_SPEED <= speed <= base.wheel_speed:
        cure = f"Give {MIN_SPEED} to {base.wheel_speed}, its top speed."
        raise FieldError(f"{key}.speed", f"a {base.name} cannot play at {speed:g} m/s. {cure}")
    patrol = speed
    if isinstance(section, WolfSection):
        patrol = section.patrol_speed or max(MIN_SPEED, PATROL_SHARE * speed)
        if not MIN_SPEED <= patrol <= speed:
            raise FieldError(f"{key}.patrol_speed", f"is {patrol:g} m/s. Give {MIN_SPEED} up to {key}.speed.")
    start = start_of(part, base.radius, ground, file, arena, placed)
    with _errors_under(f"{key}.calibration"):
        given = section.calibration
        camera = (
            hardware.camera(folder / given, recorded=recorded) if given else hardware.nominal_camera(base)
        )
    layers = _checked_layers(f"{key}.layers", section.layers, folder)
    with _errors_under(f"{key}.strategy"):
        strategy = resolve(role, section.strategy, folder)
    is_real = bool(file.ros)
    stages = {stage: _checked_stage(part, stage, folder, is_real) for stage in section.stages}
    confinements = {code: _checked_submission(part, code, folder) for code in section.submissions}
    return Robot(
        name,
        role,
        start,
        speed,
        patrol,
        strategy,
        layers,
        base,
        camera,
        ground,
        stages=stages,
        confinements=confinements,
    )


def _checked_submission(part: RobotPart, code: str, folder: Path) -> Confinement:
    field, known = f"{part.key}.submissions.{code[:60]}", ["strategy", *part.section.stages]
    if code not in known:
        raise FieldError(field, f"is not code that this robot names. Choose from {', '.join(known)}.")
    if not os.path.exists(path := folder / part.section.submissions[code]):  # noqa: PTH110
        raise FieldError(field, f"{path} does not exist. Give the file or the folder that was handed in.")
    return Confinement((path,), enforced=not part.section.trusted)


def _checked_stage(part: RobotPart, stage: str, folder: Path, is_real: bool) -> str:
    """Returns "truth", or the full path of the user's file. None of its code is run."""
    field, given = f"{part.key}.stages.{stage[:60]}", part.section.stages[stage]
    known = [each for each in STAGES if each != "overlay" or part.role == "rabbit"]
    if stage == "arbiter":
        raise FieldError(
            field, "the arbiter keeps the robot safe, so it cannot be replaced. Add to its `layers`."
        )
    if stage not in known:
        raise FieldError(field, f"a {part.role} has no such stage. Choose from {', '.join(known)}.")
    if given == TRUTH:
        if stage not in TRUE_STAGES:
            raise FieldError(
                field, f"truth stands in only for the {' or the '.join(TRUE_STAGES)}. Name a file."
            )
        if is_real:
            problem = "truth reads the simulator, and this game has real robots"
            raise FieldError(field, f"{problem}. Remove that stage, or use `wolfrabbit simulate`.")
        return given
    with _errors_under(field):
        return stage_file(given, folder)


def stage_file(given: str, folder: Path) -> str:
    """Returns "/path/file.py[:Class]" for a stage that is named from that folder, or raises BadInput."""
    script, kind = script_of(given)
    if script is None:
        raise BadInput(f"'{given[:60]}' is not a stage's file. Write file.py or file.py:Class.")
    refuse_windows_path(script)
    read_bytes(folder / script, "Python file")
    return f"{folder / script}:{kind}" if kind else str(folder / script)


def _checked_layers(field: str, names: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    """Returns the behaviour layers from the bottom up, with a full path for each of the user's own."""
    layers = []
    for name in names:
        if name in SAFETY_LAYERS:
            continue  # these run whether they are named or not
        if name not in BEHAVIOUR_LAYERS:
            script, kind = script_of(name)
            if not (script and kind):
                cure = f"Choose from {', '.join(BEHAVIOUR_LAYERS)}, or name your own as file.py:Class."
                raise FieldError(field, f"there is no layer '{name}'. {cure}")
            name = f"{folder / script}:{kind}"
            with _errors_under(field):
                refuse_windows_path(script)
                users_layer(name)
        if name in layers:
            raise FieldError(field, f"'{name}' is listed twice. Remove one.")
        layers.append(name)
    ours = [name for name in layers if name in BEHAVIOUR_LAYERS]
    if ours != (ordered := sorted(ours, key=BEHAVIOUR_LAYERS.index)):
        raise FieldError(
            field, f"layers are listed from the bottom up. Put these in the order {', '.join(ordered)}."
        )
    return tuple(layers)
