"""The profiles in calibration/: the bases, the camera and the marker."""

import math
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PositiveFloat,
    field_validator,
    model_validator,
)

from wolfrabbit.camera_files import read_calibration
from wolfrabbit.complaints import shown
from wolfrabbit.distortion import Distortion
from wolfrabbit.documents import (
    Number,
    Section,
    WholeNumber,
    load,
    radians,
    read,
    read_bytes,
    refuse_misspelt_keys,
    validate,
)
from wolfrabbit.errors import BadInput
from wolfrabbit.geometry import Place, Point, clamp
from wolfrabbit.paths import CALIBRATION

BASES = "standard", "lite", "burger", "waffle_pi"
MAX_RADIUS = 0.5
MAX_UPRIGHTS = 32
TIMEOUTS = 0.2, 1.0  # seconds: a base with a shorter one would stop between two commands
WATCHDOG_TIMEOUT = 0.5  # seconds within which the watchdog has stopped a base that has no timeout of its own
CAMERA_RATE = 30.0  # frames a second
WALL_HEIGHT = 1.0  # of every mapped wall, and of a simulated one unless the game file says otherwise
HALF_VIEW = 0.01, 4.0  # limits of the slope from a camera's axis to its frame's edge: 0.6 to 76 degrees
MAX_COEFFICIENT = 1e6  # of distortion; real fits reach a few thousand
MAX_PITCH = 0.35
# Shares of the frame by which (cx, cy) may be from its middle: along either axis, and along both at once.
OFF_CENTRE, OFF_CENTRE_BOTH_WAYS = 0.24, 0.15
MAX_SQUEEZE = 2.5  # fx over fy, or fy over fx; a wide frame that is squeezed into a square has 1.8

Pitch = Annotated[Number, radians(MAX_PITCH)]  # radians by which a camera looks up
FrameSide = Annotated[
    int, Field(ge=32, le=4096, description="Give the size of the calibrated frames, in pixels")
]


def _measure(unit: str, least: float, most: float) -> AfterValidator:
    """Returns a check of a value's range. A value outside it is often in another unit."""

    def check(value: float) -> float:
        if not least <= value <= most:
            size = "large" if value > most else "small"
            raise ValueError(f"{value:g} is too {size}. Give {unit}, from {least:g} to {most:g}")
        return value

    return AfterValidator(check)


def _read_timeout(value: object) -> object:
    if str(value).lower() == "none":
        return None
    if not (isinstance(value, int | float) and TIMEOUTS[0] <= value <= TIMEOUTS[1]):
        cure = "Write none for a base that keeps its last command for ever, or for longer than that"
        raise ValueError(
            f"{shown(value)} is not a number from {TIMEOUTS[0]:g} to {TIMEOUTS[1]:g} seconds. {cure}"
        )
    return value


def _topic_name(name: str) -> str:
    if len(name) > 80 or not re.fullmatch(r"(/[A-Za-z](_?[A-Za-z0-9])*)+", f"/{name}"):
        cure = "Give it without the namespace or a leading slash, as in camera/image_raw"
        raise ValueError(f"{shown(name)} is not a topic's name. {cure}")
    return name


Offset = Annotated[Number, _measure("metres", -MAX_RADIUS, MAX_RADIUS)]  # from the middle of the axle
Height = Annotated[Number, _measure("metres above the floor", 0, 1)]
Rate = Annotated[Number, _measure("readings a second", 10, 200)]
Label = Annotated[str, Field(pattern=r"^[\w][\w .+()/-]{0,39}$")]
TopicName = Annotated[str, AfterValidator(_topic_name)]


class Mount(Section):
    """Where a part is on the robot, from the floor under the middle of its axle."""

    x: Offset
    y: Offset = 0.0
    z: Height
    yaw: Annotated[Number, radians(6.3)] = 0.0

    def place(self, offset: Place = Place(0.0, 0.0, 0.0)) -> Place:  # noqa: B008
        return Place(self.x + offset.x, self.y + offset.y, self.yaw + offset.yaw)


class Lidar(Mount):
    """A lidar that sweeps a full circle. A slower one than these limits allow would pause the game."""

    rate: Annotated[Number, _measure("sweeps a second", 4, 40)]
    rays: Annotated[WholeNumber, _measure("the rays in one sweep", 180, 4000)]
    angle_min: Annotated[Number, radians(6.28)] = 0.0
    range_min: Annotated[Number, _measure("metres", 0.01, 0.5)]
    range_max: Annotated[Number, _measure("metres", 2, 99)]
    dropout: Annotated[Number, _measure("the share of rays with no return", 0, 0.5)] = 0.1
    stamped: Literal["start", "end"] = "start"  # the moment of a sweep that its driver stamps


class NominalLens(Section):
    """What a camera is taken to be until it is calibrated. All three are in pixels."""

    width: FrameSide
    height: FrameSide
    focal_length: Annotated[Number, _measure("pixels", 50, 10_000)]


class CameraMount(Mount):
    """The camera looks ahead, from the robot's centre line."""

    y: Annotated[Number, _measure("metres from the centre line", -0.02, 0.02)] = 0.0
    yaw: Annotated[Number, _measure("radians from straight ahead", -0.1, 0.1)] = 0.0
    lens: NominalLens | None = None  # left out, it is the one in camera.yml


class Upright(Section):
    """A vertical cylinder on the robot, which another robot's lidar can hit."""

    x: Offset
    y: Offset = 0.0
    radius: Annotated[Number, _measure("metres", 0.001, MAX_RADIUS)]
    bottom: Height
    top: Height

    def holds(self, mount: Mount) -> bool:
        return (
            math.hypot(self.x - mount.x, self.y - mount.y) < self.radius and self.bottom < mount.z < self.top
        )


class ClockNames(Section):
    """Names the clock that stamps each stream. Streams with the same name share a clock."""

    odom: Label = "base"
    imu: Label = "base"
    scan: Label = "computer"
    camera: Label = "computer"


class RosInterface(Section):
    """A robot's topics, under its namespace."""

    driver: Literal["turtlebot4", "turtlebot3", "other"] = "other"
    cmd_vel: TopicName = "cmd_vel"
    cmd_vel_type: Literal["Twist", "TwistStamped"] | None = None  # left out, it follows the game's ros.distro
    odom: TopicName = "odom"
    imu: TopicName = "imu"
    scan: TopicName = "scan"
    image: TopicName = "camera/image_raw"
    camera_info: TopicName = "camera/camera_info"
    battery: TopicName = "battery_state"
    full_battery: Literal[1, 100] = 1  # the percentage that it reports when it is full


class Base(Section):
    """A base's profile. Its speeds are limited to well under those at which odometry counts as garbled."""

    name: Label = "robot"
    # The metres from the middle of the axle to the farthest part of the body.
    radius: Annotated[Number, _measure("metres", 0.05, MAX_RADIUS)] = Field(
        description="Give the metres from the middle of the axle to the farthest part of the body"
    )
    height: Height
    mass: Annotated[Number, _measure("kilograms", 0.2, 100)] = 3.0  # only MuJoCo needs it
    track: Annotated[Number, _measure("the metres between the wheels", 0.05, 2 * MAX_RADIUS)]
    # The most m/s for either wheel.
    wheel_speed: Annotated[Number, _measure("the m/s that the game may ask of a wheel", 0.05, 0.8)]
    wheel_acceleration: Annotated[Number, _measure("m/s^2", 0.2, 5)]
    turn_rate: Annotated[Number, _measure("the rad/s that the game may ask for", 0.5, 4)]  # at most, in rad/s
    timeout: Annotated[
        Number | None, BeforeValidator(_read_timeout), PlainSerializer(lambda seconds: seconds or "none")
    ] = Field(
        description="Give the seconds after which it stops when commands cease, or none if it drives on"
    )
    # Its driver cuts speeds down to multiples of this.
    command_step: Annotated[Number, _measure("m/s", 0, 0.02)] = 0.0
    reverse_limit: Annotated[Number, _measure("metres", 0.01, 1e3)] | None = None
    bumper: bool = False
    low_battery: Annotated[Number, _measure("a share of a full charge", 0, 0.5)] = 0.15
    odom_rate: Rate = 20.0
    imu_rate: Rate = 20.0
    lidar: Lidar  # `lidar.place()` is where it is in the robot's frame
    camera: CameraMount  # `camera.x` is how far it is ahead of the centre, and `camera.z` is its height
    mast: Mount | None = None  # the foot of the post that carries the marker, unless that stands on the body
    uprights: Annotated[tuple[Upright, ...], Field(max_length=MAX_UPRIGHTS)] = ()
    clocks: ClockNames = ClockNames()
    ros: RosInterface = RosInterface()

    @property
    def needs_watchdog(self) -> bool:
        """Whether it drives on when commands cease, unless the watchdog runs on its own computer."""
        return self.timeout is None

    @property
    def stops_after(self) -> float:
        """The most seconds from its last command to the start of braking, while it is allowed to play."""
        return self.timeout or WATCHDOG_TIMEOUT

    @property
    def braking(self) -> float:
        """The m/s^2 that can be relied on: half of a wheel's, since in a turn one wheel may be speeding up."""
        return self.wheel_acceleration / 2

    @property
    def turn_acceleration(self) -> float:
        """The acceleration of a turn on the spot, in rad/s^2."""
        return 2 * self.wheel_acceleration / self.track

    @property
    def is_turtlebot4(self) -> bool:
        """Whether it has a TurtleBot4's dock, buttons, hazards, E-stop and wrong camera_info."""
        return self.ros.driver == "turtlebot4"

    @property
    def lidar_head(self) -> Upright | None:
        return next((part for part in self.uprights if part.holds(self.lidar)), None)

    @property
    def extent(self) -> float:
        """The farthest from its centre that another robot's lidar can hit it, in metres."""
        return max((math.hypot(part.x, part.y) + part.radius for part in self.uprights), default=0.0)

    def achievable(self, v: float, w: float) -> tuple[float, float]:
        """The command as the base carries it out: scaled down whole until both wheels can follow."""
        w = clamp(w, self.turn_rate)
        scale = (abs(v) + abs(w) * self.track / 2) / self.wheel_speed
        return (v / scale, w / scale) if scale > 1.0 else (v, w)


class Marker(Section):
    width: PositiveFloat
    height: PositiveFloat
    bottom: PositiveFloat
    carrot_width: PositiveFloat
    carrot_height: PositiveFloat


class Matrix(Section):
    model_config = ConfigDict(extra="ignore")

    data: tuple[float, ...]


class Camera(Section):
    """A camera calibration, in ROS's YAML format. Pixel centres are at whole numbers, as in OpenCV."""

    model_config = ConfigDict(extra="ignore")

    image_width: FrameSide
    image_height: FrameSide
    camera_matrix: Matrix = Field(description="Give data: [fx, 0, cx, 0, fy, cy, 0, 0, 1], in pixels")
    distortion_model: Literal["plumb_bob", "rational_polynomial"] = "plumb_bob"
    distortion_coefficients: Matrix = Matrix(data=(0.0,) * 5)
    pitch: Pitch = 0.0  # not one of ROS's keys; `wolfrabbit calibrate` adds it

    @property
    def focal_length(self) -> float:
        return self.camera_matrix.data[0]

    def refocused(self, focal_length: float, pitch: float) -> "Camera":
        """The same camera with another focal length and pitch. Its pixels keep their shape."""
        data = list(self.camera_matrix.data)
        data[0], data[4] = focal_length, data[4] * focal_length / data[0]
        return self.model_copy(update={"camera_matrix": Matrix(data=tuple(data)), "pitch": pitch})

    @property
    def field_of_view(self) -> float:
        """The horizontal field of view, in radians."""
        return 2 * math.atan(self.image_width / 2 / self.focal_length)

    @property
    def corners(self) -> list[Point]:
        """The frame's corners, measured from the optical axis in focal lengths."""
        fx, _, cx, _, fy, cy, *_ = self.camera_matrix.data
        return [
            ((u - 0.5 - cx) / fx, (v - 0.5 - cy) / fy)
            for u in (0, self.image_width)
            for v in (0, self.image_height)
        ]

    def distortion(self) -> Distortion:
        return Distortion(self.distortion_coefficients.data, self.corners)

    @model_validator(mode="after")
    def _is_lens(self) -> "Camera":
        for slopes in zip(*self.corners, strict=True):
            if not HALF_VIEW[0] <= (slope := max(map(abs, slopes))) <= HALF_VIEW[1]:
                raise ValueError(
                    f"camera_matrix puts the frame's edge {math.degrees(math.atan(slope)):.1f} degrees from the "
                    "camera's axis. Give fx, fy, cx and cy in pixels of the "
                    f"{self.image_width}x{self.image_height} frame"
                )
        if (
            max(map(abs, self.distortion_coefficients.data)) > MAX_COEFFICIENT
            or not self.distortion().is_usable
        ):
            raise ValueError(
                "distortion_coefficients fold or tear the middle of the frame, which no lens does. "
                "Calibrate the camera again, or set them all to 0"
            )
        return self

    @field_validator("distortion_model", mode="before")
    @classmethod
    def _is_not_fisheye(cls, name: object) -> object:
        if name in ("equidistant", "fisheye"):
            raise ValueError("a fisheye model cannot be used. Calibrate the camera as a pinhole (plumb_bob)")
        return name

    @field_validator("camera_matrix")
    @classmethod
    def _is_pinhole(cls, matrix: Matrix) -> Matrix:
        if not any(matrix.data):
            raise ValueError(
                "all zeros, as from a camera that was never calibrated. Run `wolfrabbit calibrate`"
            )
        if len(matrix.data) > 9:
            cure = "Give [fx, 0, cx, 0, fy, cy, 0, 0, 1], with decimal points and no decimal comma"
            raise ValueError(f"has {len(matrix.data)} numbers, not 9. {cure}")
        if len(matrix.data) != 9 or min(matrix.data[0], matrix.data[4]) <= 0:
            raise ValueError(
                "not a camera matrix. Give data: [fx, 0, cx, 0, fy, cy, 0, 0, 1], fx and fy over 0"
            )
        return matrix

    @field_validator("distortion_coefficients")
    @classmethod
    def _is_distortion(cls, matrix: Matrix) -> Matrix:
        if len(matrix.data) not in (4, 5, 8):
            cure = "Give 5 for plumb_bob, or 8 for rational_polynomial, with no decimal comma"
            raise ValueError(f"has {len(matrix.data)} numbers. {cure}")
        return matrix


@cache
def base(name: str = "standard") -> Base:
    """One of the profiles in BASES."""
    return read_base(CALIBRATION / f"{name}.yml")


def read_base(path: Path) -> Base:
    """Reads a profile. One that is `like` another takes that one's values for the keys that it leaves out."""
    data = load(path, read_bytes(path, "base's profile"))
    if isinstance(data, dict) and "like" in data:
        if (like := data.pop("like")) not in BASES:
            raise BadInput(f"{path}: like: {shown(like)} will not do. Make it one of {', '.join(BASES)}.")
        data = _merged(base(like).model_dump(), data)
    return validate(path, Base, data)


def _merged(inherited: object, given: object) -> object:
    if isinstance(inherited, dict) and isinstance(given, dict):
        return inherited | {key: _merged(inherited.get(key), value) for key, value in given.items()}
    return given


@cache
def marker() -> Marker:
    return read(CALIBRATION / "marker.yml", Marker)


def camera(path: Path | None = None, *, recorded: bool = False) -> Camera:
    """Reads a calibration, or else the stock camera's. A `recorded` one is not searched for likely mistakes."""
    if path is None:
        return read(CALIBRATION / "camera.yml", Camera)
    data = read_calibration(path)
    if not recorded:
        refuse_misspelt_keys(path, Camera, data)
    found = validate(path, Camera, data)
    if not recorded and (mistake := _matrix_mistake(found)):
        raise BadInput(f"{path}: camera_matrix: {mistake}.")
    return found


def nominal_camera(base: Base) -> Camera:
    """The camera of a robot that has no calibration."""
    if not (lens := base.camera.lens):
        return camera()
    f, cx, cy = lens.focal_length, (lens.width - 1) / 2, (lens.height - 1) / 2
    matrix = Matrix(data=(f, 0, cx, 0, f, cy, 0, 0, 1))
    return Camera(image_width=lens.width, image_height=lens.height, camera_matrix=matrix)


def _matrix_mistake(camera: Camera) -> str | None:
    """Describes a matrix that no calibration of such frames would give, with the cure."""
    fx, _, cx, _, fy, cy, *last_row = camera.camera_matrix.data
    width, height = camera.image_width, camera.image_height
    if any(last_row[:2]):
        problem = "its last row is not 0, 0, 1" if cx or cy else "is transposed, as MATLAB writes it"
        return f"{problem}. Give it row by row: [fx, 0, cx, 0, fy, cy, 0, 0, 1]"
    if max(fx / fy, fy / fx) > MAX_SQUEEZE:
        return f"fx is {fx:g} and fy is {fy:g}, but a camera's are nearly equal. Check both"
    offsets = abs(cx / width - 0.5), abs(cy / height - 0.5)
    centre = f"its centre ({cx:g}, {cy:g}) is far from the middle of a {width}x{height} frame"
    if min(offsets) > 0.1 and max(abs(cx / height - 0.5), abs(cy / width - 0.5)) < 0.03:
        return f"{centre}. Swap image_width and image_height"
    if max(offsets) > OFF_CENTRE or min(offsets) > OFF_CENTRE_BOTH_WAYS:
        problem = f"{centre}, so it is for another size, of about {2 * cx:.0f}x{2 * cy:.0f}"
        return f"{problem}. Calibrate the frames that the robot sends, or mend image_width and image_height"
    return None
