"""The keys of a game file, and their defaults."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, model_validator

from wolfrabbit.complaints import shown
from wolfrabbit.documents import Number, Section, UsersPath, WholeNumber, radians
from wolfrabbit.hardware import CAMERA_RATE, WALL_HEIGHT, Pitch
from wolfrabbit.world.bases import base_name

ROLES = ("wolf", "rabbit")
MAX_ROBOTS = 8
# The dataflow's other nodes, and words that the link and the detector use.
TAKEN_NAMES = (
    *("simulator", "bridge", "radio", "referee", "carrots", "dashboard", "page", "recorder", "dora"),
    *("all", "carrot"),
)
MAX_CORNERS = 2_000
MAX_OBSTACLES = 1_000
MAX_VISITORS = 100
MAX_NAMESPACE = 150  # characters: DDS allows a topic 255
BEHAVIOUR_LAYERS = ("wander", "explore", "game", "manual")
SAFETY_LAYERS = ("avoid", "fence", "deadman", "estop")
# The stages that a game file may replace. Only a rabbit has an overlay.
STAGES = ("overlay", "detector", "observer", "localizer", "tracker", "geofence", "behaviour", "navigator")
TRUTH, TRUE_STAGES = "truth", ("localizer", "tracker")  # the simulator can stand in for these
DRAW_IT = "Draw it with `wolfrabbit layout` and this file's name, or write it as {}"


def _numbers(count: int, example: str) -> BeforeValidator:
    """Returns a check that a value is a list of `count` items."""

    def check(value: object) -> object:
        if isinstance(value, list | tuple) and len(value) == count:
            return value
        problem = f"{shown(value)} is not {count} numbers. Write it as {example}"
        if isinstance(value, list) and len(value) > count and any(isinstance(n, int) for n in value[1:]):
            problem += ". A decimal comma splits a number in two, so write 1.5 and not 1,5"
        raise ValueError(problem)

    return BeforeValidator(check)


def _enough_corners(corners: tuple[object, ...]) -> tuple[object, ...]:
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise ValueError(f"has {len(corners)} corners. Give 3 to {MAX_CORNERS:,}, as [[x, y], [x, y], ...]")
    return corners


def _not_one_polygon(obstacles: object) -> object:
    match obstacles:
        case [[int() | float(), int() | float()], *_]:
            raise ValueError("is a list of corners, not of polygons. Put one more pair of brackets round it")
    return obstacles


def _robots_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name) or len(name) > 24:
        cure = "Use up to 24 plain letters, digits and single underscores, beginning with a letter"
        raise ValueError(f"{shown(name)} cannot be a robot's name, since it goes into topics. {cure}")
    if name.lower() in TAKEN_NAMES:
        raise ValueError(f"{shown(name)} is the name of another part of the game. Choose another")
    return name


def _one_or_a_list(kind: type[Section]) -> WrapValidator:
    """Returns a check that reads one section as a list of one."""

    def check(value: object, as_list: Any) -> object:
        if isinstance(value, list | tuple) and not value:
            raise ValueError("lists no robot. Give one at least, or leave the key out")
        if isinstance(value, list | tuple) and isinstance(value[0], int | float | str):
            raise ValueError(f"{shown(value)} is not a list of robots. Write each as {{start: [x, y, yaw]}}")
        if isinstance(value, list | tuple):
            return as_list([{} if each is None else each for each in value])
        return (kind.model_validate(value),)

    return WrapValidator(check)


Coordinate = Annotated[Number, Field(ge=-1e5, le=1e5)]
Positive = Annotated[Number, Field(gt=0, le=1e6)]
Seconds = Annotated[Number, Field(ge=0, le=1e6)]
Corner = Annotated[tuple[Coordinate, Coordinate], _numbers(2, "[x, y]")]
Outline = Annotated[tuple[Corner, ...], AfterValidator(_enough_corners)]
Obstacles = Annotated[tuple[Outline, ...], Field(max_length=MAX_OBSTACLES), BeforeValidator(_not_one_polygon)]
Start = Annotated[
    tuple[Coordinate, Coordinate, Coordinate], _numbers(3, "[x, y, yaw], in metres and radians")
]


class ArenaSection(Section):
    map: UsersPath | None = None
    boundary: Outline = Field(description=DRAW_IT.format("[[x, y], [x, y], ...]"))
    territory: Outline = Field(description=DRAW_IT.format("[[x, y], [x, y], ...]"))
    obstacles: Obstacles = ()


class RobotSection(Section):
    name: Annotated[str, AfterValidator(_robots_name)] | None = None
    start: Start | None = None
    strategy: str = "classic"
    # Left out, both roles' speeds are scaled down on a base that is slower than a wolf.
    speed: Positive = 0.26
    base: Annotated[str, AfterValidator(base_name)] = "standard"
    calibration: UsersPath | None = None
    layers: tuple[str, ...] = ("game", "manual")
    stages: dict[str, str] = Field(default_factory=dict)
    # "strategy" or a stage, if it is someone else's code, with the file or folder that it may read.
    submissions: dict[str, UsersPath] = Field(default_factory=dict)
    trusted: bool = False  # the submissions run with the user's rights


class WolfSection(RobotSection):
    speed: Positive = 0.30
    patrol_speed: Positive | None = None


class Rules(Section):
    capture_distance: Positive = 0.4  # left out, it grows for robots that are too wide for this
    eat_distance: Annotated[Number, Field(ge=0.1, le=10)] = 0.25
    alert_range: Positive = 2.5
    # Shorter timeouts would trip on a healthy robot's gaps. With longer ones it could not stop in time.
    command_timeout: Annotated[Number, Field(ge=0.25, le=1)] = 0.5
    sensor_timeout: Annotated[Number, Field(ge=0.75, le=2)] = 1.0
    reset_cooldown: Seconds = 5.0
    carrot_cooldown: Seconds = 30.0
    chase_cooldown: Seconds = 30.0
    round_duration: Positive = 180.0
    thinking_time: Positive | None = None  # seconds that a user's strategy may take in one round


class TrackerSection(Section):
    confirm: Annotated[WholeNumber, Field(ge=1, le=30)] = 4  # sightings that confirm a track
    coast: Positive = 1.5  # seconds that a robot's track lasts with no measurement
    acceleration: Positive = 0.25  # a robot's process noise, in m/s per square root of a second


class Visitor(Section):
    """An upright cylinder that is on no map, such as a leg. It appears `arrives` seconds into the game."""

    at: Corner
    radius: Positive = 0.06
    height: Annotated[Number, Field(ge=0.02, le=10)] = 1.0  # the lidar passes over a low one, such as a shoe
    arrives: Seconds = 0.0
    stays: Positive = 1e6


class WorldSection(Section):
    """The room as it really is. Each key that is given replaces the arena's own."""

    map: UsersPath | None = None
    boundary: Outline | None = None
    obstacles: Obstacles | None = None
    wall_height: Annotated[Number, Field(ge=0.2, le=10)] = WALL_HEIGHT  # the lidar passes over a lower one


class CameraSection(Section):
    """Both cameras as they really are. Left out, the focal length and the pitch are each calibration's."""

    focal_length: Annotated[Number, Field(ge=50, le=10_000)] | None = None  # pixels
    pitch: Pitch | None = None
    rate: Annotated[Number, Field(ge=0.5, le=60)] = CAMERA_RATE


class LidarSection(Section):
    """How far both lidars really are from the mount in the base's profile, in metres and radians."""

    forward: Annotated[Number, Field(ge=-0.12, le=0.12)] = 0.0
    left: Annotated[Number, Field(ge=-0.12, le=0.12)] = 0.0
    yaw: Annotated[Number, radians(3.15)] = 0.0


class NetworkSection(Section):
    """The network between each robot and its computer, in each direction. All values are seconds."""

    delay: Annotated[Number, Field(ge=0, le=5)] = 0.0
    jitter: Annotated[Number, Field(ge=0, le=5)] = 0.0  # the most that is added to the delay
    stall: Annotated[Number, Field(ge=0, le=60)] = 0.0
    stall_every: Annotated[Number, Field(ge=0.1, le=1e6)] = 10.0

    @model_validator(mode="after")
    def _stalls_end(self) -> "NetworkSection":
        if self.stall >= self.stall_every:
            raise ValueError("a stall would never end. Make stall shorter than stall_every")
        return self


class SimulatorSection(Section):
    """What is true in the simulator, where it differs from what the robots are told."""

    engine: Literal["planar", "mujoco"] = "planar"
    scene: UsersPath | None = None  # more MJCF
    friction: Annotated[Number, Field(ge=0.02, le=2)] = 0.8  # the floor's coefficient
    world: WorldSection = WorldSection()
    camera: CameraSection = CameraSection()
    lidar: LidarSection = LidarSection()
    network: NetworkSection = NetworkSection()
    acceleration: Annotated[Number, Field(ge=0.1, le=10)] | None = None  # m/s^2 at each wheel
    visitors: Annotated[tuple[Visitor, ...], Field(max_length=MAX_VISITORS)] = ()
    battery: Annotated[Number, Field(ge=0, le=1)] = 0.9
    slip: Annotated[Number, Field(ge=0, le=0.9)] = 0.0
    watchdog: bool = True  # whether it runs on each base that has no timeout of its own
    hazards: bool = True  # whether a base reports its bumps

    @model_validator(mode="after")
    def _suits_its_engine(self) -> "SimulatorSection":
        if self.engine == "mujoco" and self.slip:
            raise ValueError("slip is for the planar engine. In MuJoCo, lower the floor's friction instead")
        if self.engine == "planar" and self.scene:
            raise ValueError("the planar engine cannot have a scene. Add engine: mujoco")
        if self.engine == "planar" and self.friction != SimulatorSection.model_fields["friction"].default:
            raise ValueError("the planar engine has no friction. Add engine: mujoco, or set slip instead")
        return self


def _namespace(name: str) -> str:
    """Returns the namespace as a prefix for topics: "/wolf", or "" for a robot that has none."""
    prefix = f"/{name.strip().strip('/')}".rstrip("/")
    if (
        len(prefix) > MAX_NAMESPACE
        or "__" in prefix
        or not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)*", prefix)
    ):
        cure = "Use letters, digits and single underscores, as in /robot_1, or / for none"
        raise ValueError(f"{name[:60]!r} is not a ROS namespace. {cure}")
    return prefix


Namespace = Annotated[str, AfterValidator(_namespace)]


class RosSection(Section):
    distro: Literal["jazzy", "humble"] = "jazzy"
    python: UsersPath | None = None
    namespaces: dict[str, Namespace | None] = Field(default_factory=dict)  # by the robot's name
    preset: Literal["practice", "full"] = "practice"


class RobotPart(NamedTuple):
    """One robot's section of a game file."""

    name: str
    role: str
    key: str  # as an error names the section: "wolf", or "wolf[1]" in a list
    section: RobotSection


def default_name(role: str, index: int) -> str:
    return f"{role}{index + 1}" if index else role


def robot_sections(content: dict[str, Any]) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each robot's role and section in a game file's parsed content, by name. Changing a section changes `content`."""
    found: dict[str, tuple[str, dict[str, Any]]] = {}
    for role in ROLES:
        given = content.get(role)
        sections = [dict(each or {}) for each in (given if isinstance(given, list) else [given])]
        content[role] = sections if len(sections) != 1 else sections[0]
        found |= {each.get("name") or default_name(role, i): (role, each) for i, each in enumerate(sections)}
    return found


class GameFile(Section):
    arena: ArenaSection = Field(description=DRAW_IT.format("a section with a boundary and a territory"))
    wolf: Annotated[tuple[WolfSection, ...], _one_or_a_list(WolfSection)] = (WolfSection(),)
    rabbit: Annotated[tuple[RobotSection, ...], _one_or_a_list(RobotSection)] = (RobotSection(),)
    rules: Rules = Rules()
    model: UsersPath | None = None
    dataflow: UsersPath | None = None
    salt: str | None = None  # mixed into the seed; without it nobody can work out a round from its number
    tracker: TrackerSection = TrackerSection()
    simulator: SimulatorSection = SimulatorSection()
    ros: RosSection | None = None

    @property
    def robots(self) -> list[RobotPart]:
        """The wolves, and then the rabbits."""
        return [
            RobotPart(
                each.name or default_name(role, i), role, f"{role}[{i}]" if len(team) > 1 else role, each
            )
            for role, team in zip(ROLES, (self.wolf, self.rabbit), strict=True)
            for i, each in enumerate(team)
        ]

    @model_validator(mode="before")
    @classmethod
    def _is_not_a_map(cls, data: object) -> object:
        if isinstance(data, dict) and "image" in data and "arena" not in data:
            cure = "Draw a game on it with `wolfrabbit layout game.yml --map` and this file's name"
            raise ValueError(f"this is a map, not a game file. {cure}")
        return data
