"""Every message between stages. Metres, seconds and radians; positions are in the map frame."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from wolfrabbit.boxes import Box
from wolfrabbit.geometry import Floats, Place, Point, clamp

Phase = Literal["idle", "search", "chase", "escape", "captured", "reset", "paused", "estop"]
Mode = Literal["hold", "play", "home", "captured", "estop"]
Zone = Literal["inside", "near", "outside"]
Outcome = Literal["captured", "timeout", "stopped"]
Verb = Literal["start", "pause", "stop", "reset"]
DrawingKind = Literal["points", "line", "text"]

FORESIGHT = 0.4  # the farthest that motion is carried on past the last pose; odometry has gaps of 0.25 s


class Stamp(NamedTuple):
    """When a message was made, and which reading it was made from. Times are the machine's own."""

    t: float  # when the message was made
    source: str  # "camera", "scan", "odom", "imu", or a stage's tick
    reading: int  # counts that source's readings
    sensed: float  # when that reading was taken


@dataclass(frozen=True, slots=True)
class Message:
    """What every message has."""

    stamp: Stamp  # a stage makes it with `self.stamp()`

    # Stamped by another machine's clock, so the link judges its age and the host does not.
    remote: ClassVar[bool] = False

    def is_valid(self) -> bool:
        """False for what no working sensor or stage sends. Stages never see one."""
        return True


@dataclass(frozen=True, slots=True)
class Tick(Message):
    """A beat of a stage's timer."""


@dataclass(frozen=True, slots=True)
class Pulse(Message):
    """A stage's totals so far: steps taken, inputs dropped, and seconds spent."""

    handled: int
    dropped: int
    busy: float


@dataclass(frozen=True, slots=True)
class Liveness(Message):
    """How the control stages on this machine are doing. The executor gives it to a stage before each tick."""

    remote: ClassVar[bool] = True  # it is new even while the game's clock stands still

    stage: str  # the one that has been silent longest; empty if all are keeping up
    silence: float  # seconds since its last sign of life
    speed: float = 1.0  # of the game's clock, as a share of real time
    ended: str = ""  # a stage that will send nothing more: a player at its end, or a user's that has failed
    failure: str = ""  # how that user's stage failed


# Sensors


@dataclass(frozen=True, slots=True)
class Image(Message):
    """A camera frame. `pixels` decodes it."""

    data: bytes  # the pixels, in that encoding
    width: int  # pixels
    height: int  # pixels
    encoding: str  # "jpeg", "bgr8" or "rgb8"


@dataclass(frozen=True, slots=True)
class Odometry(Message):
    """The wheels' own estimate of the motion, from an origin that means nothing."""

    place: Place  # in the odometry's own frame, which drifts
    v: float  # the forward speed, in m/s
    w: float  # the turn rate, in rad/s; positive to the left

    def is_valid(self) -> bool:
        return abs(sum(self.place)) < 1e9 and abs(self.v) < 1.0 and abs(self.w) < 5.0


@dataclass(frozen=True, slots=True)
class Imu(Message):
    """The gyro's reading."""

    yaw_rate: float  # rad/s; positive to the left

    def is_valid(self) -> bool:
        return abs(self.yaw_rate) < 10.0


@dataclass(frozen=True, slots=True)
class Scan(Message):
    """As in ROS: angles are in the lidar's own frame, and `stamp.sensed` is the first ray's time."""

    ranges: Floats  # metres, for each ray; infinite where nothing returned
    angle_min: float  # the first ray's angle
    angle_step: float  # from one ray to the next
    time_step: float  # seconds from one ray to the next
    range_min: float  # a range under this is not a return

    @property
    def duration(self) -> float:
        """The seconds that the sweep took."""
        return self.time_step * len(self.ranges)

    def is_valid(self) -> bool:
        """A lidar that returns next to nothing is blind, and not in an empty room."""
        rays = len(self.ranges)
        returns = int(np.count_nonzero((self.ranges >= self.range_min) & (self.ranges < 100.0)))
        return (
            returns > 0.05 * rays
            and abs(self.angle_min) <= math.tau
            and 0 < abs(self.angle_step) * rays < 7.0
            and 0 <= self.duration < 0.5
        )


@dataclass(frozen=True, slots=True)
class Chassis(Message):
    battery: float  # 0 to 1; -1 until a real base has told it
    bump_left: bool
    bump_right: bool
    commanded: bool  # whether fresh commands are reaching the base
    hold: str = ""  # why a real robot cannot move for now, with the cure
    stop: str = ""  # a cause for the E-stop, such as a button on the base


# Estimates


@dataclass(frozen=True, slots=True)
class Boxes(Message):
    """What a detector found in one frame."""

    boxes: tuple[Box, ...]  # empty if it shows nothing

    def is_valid(self) -> bool:
        return all(
            0 <= b.confidence <= 1 and -1e4 < b.x1 < b.x2 < 1e4 and -1e4 < b.y1 < b.y2 < 1e4
            for b in self.boxes
        )


class Sighting(NamedTuple):
    """One thing that the camera sees, measured from the robot's centre to the thing's."""

    label: str  # "wolf", "rabbit" or "carrot"
    confidence: float  # from 0 to 1
    bearing: float  # radians from straight ahead; positive to the left
    range: float  # metres
    range_sigma: float  # the standard deviation of the range


@dataclass(frozen=True, slots=True)
class Sightings(Message):
    """What one frame showed, at `stamp.sensed`."""

    sightings: tuple[Sighting, ...]  # empty if it shows nothing
    misplaced: tuple[Sighting, ...] = ()  # too high or too low for their range, as pictures on walls are


class Sweep(NamedTuple):
    """What the localizer has learnt of the lidar's timing and its mount."""

    lag: float = 0.0  # from a scan's stamp to its first ray
    backwards: bool = False  # the last ray in a scan is the first taken
    offset: Place = Place(0.0, 0.0, 0.0)  # from where the profile has the lidar, along the robot's own axes
    offset_sigma: float = 0.0  # metres
    may_be_turned: bool = False  # true until a short drive shows that the lidar faces as its profile says


@dataclass(frozen=True, slots=True)
class Pose(Message):
    """Where the robot was at `stamp.sensed`. Sigma is infinite while it is lost, and `doubt` says why."""

    place: Place  # in the map frame
    v: float  # the forward speed, in m/s
    w: float  # the turn rate, in rad/s; positive to the left
    sigma: float  # the standard deviation of the position, in metres along each axis
    doubt: str = ""  # empty unless it is lost
    sweep: Sweep = Sweep()  # may be left out  # noqa: RUF009

    @property
    def finite(self) -> bool:
        """Whether all its numbers are."""
        return math.isfinite(sum(self.place) + self.v + self.w + self.sweep.lag + sum(self.sweep.offset))

    @property
    def lost(self) -> bool:
        """Whether it says nothing of where the robot is."""
        return not (self.finite and 0 <= self.sigma < math.inf)

    def at(self, t: float) -> Place:
        """Carried on for a moment at the same speeds."""
        ahead = min(t - self.stamp.sensed, FORESIGHT)
        return self.place.moved(self.v * ahead, self.w * ahead)


@dataclass(frozen=True, slots=True)
class Clutter(Message):
    """Lidar returns that the map does not explain: the other robot, a bag, a leg."""

    t: float  # the middle of the sweep
    x: Floats  # of each return
    y: Floats  # of each return


class Track(NamedTuple):
    """Where a tracker has one thing, and how it is moving."""

    label: str  # "wolf", "rabbit" or "carrot"
    x: float  # of its centre
    y: float  # of its centre
    vx: float  # m/s
    vy: float  # m/s
    sigma: float  # the expected distance from the truth, as a root mean square
    unseen: float  # seconds since the camera last saw it

    @property
    def point(self) -> Point:
        """Its position."""
        return self.x, self.y


@dataclass(frozen=True, slots=True)
class Tracks(Message):
    """Confirmed tracks. A label has at most as many as the game has things that wear it."""

    tracks: tuple[Track, ...]  # as at `stamp.t`

    def nearest(self, label: str, point: Point) -> Track | None:
        """The track of that label that is nearest to the point, if there is any."""
        found = (track for track in self.tracks if track.label == label)
        return min(found, key=lambda track: math.dist(track.point, point), default=None)


@dataclass(frozen=True, slots=True)
class Fence(Message):
    """A margin is from the edge of the body to the fence, and negative once the body is over it."""

    place: Place  # the pose that it was measured from
    arena: Zone  # "inside", "near" or "outside" the boundary
    arena_margin: float  # metres
    territory: Zone  # the same three, for the territory
    territory_margin: float  # metres; it is negative for a rabbit that is not wholly inside
    breach: str  # the fence whose hard margin the robot is about to cross, if any
    gaps: Floats  # from the body to each nearby edge of where it may drive
    directions: Floats  # towards each of those edges


# Decisions


class Disc(NamedTuple):
    """A circle on the floor."""

    x: float  # of its centre
    y: float  # of its centre
    radius: float  # metres


@dataclass(frozen=True, slots=True)
class Goal(Message):
    """Drive to `target`, then face `yaw`. With neither, stand still."""

    state: str  # the strategy's, to be passed on in the command
    target: tuple[float, float] | None = None  # a point
    yaw: float | None = None  # a heading in the map frame
    speed: float = 0.0  # the most m/s
    turn_rate: float = math.inf  # the most rad/s
    shun: Disc | None = None  # the route stays out of this
    forfeit: str = ""  # how the strategy failed, if it has
    robots: tuple[Disc, ...] = ()  # the route also stays out of these, which are round other robots

    @property
    def discs(self) -> tuple[Disc, ...]:
        """All that the route stays out of."""
        return (self.shun, *self.robots) if self.shun else self.robots

    def is_valid(self) -> bool:
        numbers = *(self.target or ()), self.yaw or 0.0, self.speed, *chain(*self.discs)
        return sum(map(abs, numbers)) < 1e7 and self.speed >= 0 and self.turn_rate > 0


@dataclass(frozen=True, slots=True)
class Route(Message):
    """The navigator's way to a target. If there is none, this leads as near as the robot can get."""

    target: tuple[float, float] | None  # the goal's target
    reachable: bool  # whether it ends there
    x: Floats  # of each point, from the robot onwards
    y: Floats  # of each point


@dataclass(frozen=True, slots=True)
class Command(Message):
    """The speeds that are asked of the wheels. The arbiter may lower them."""

    v: float  # the forward speed, in m/s
    w: float  # the turn rate, in rad/s; positive to the left
    state: str = ""  # passed on from the goal
    layer: str = ""  # the layer that won; the arbiter fills it in
    reason: str = ""  # why it won; the arbiter fills it in
    forfeit: str = ""  # passed on from the goal


class Teammate(NamedTuple):
    """Another robot of the same role, as it last reported itself over the link."""

    name: str  # the robot's name
    place: Place  # where it believed itself to be
    v: float  # its forward speed, in m/s
    state: str  # the state of its strategy
    tracks: tuple[Track, ...]  # what it was tracking
    age: float  # seconds since it was there


@dataclass(frozen=True, slots=True)
class Cue(Message):
    """All that a robot's behaviour learns from the referee."""

    round: int  # counts from 1
    playing: bool  # whether the round is being played
    home: Place | None = None  # its start, while it is to drive there
    other: Place | None = None  # the nearest robot, on the drive back
    farther: tuple[Place, ...] = ()  # the other robots, on the drive back
    teammates: tuple[Teammate, ...] = ()  # as late as the link delivers them


class Given(NamedTuple):
    """What a strategy was really given: its `View`, without the arrays that the `Fence` and the `Route` hold."""

    now: float  # the strategy's clock
    place: Place
    tracks: tuple[Track, ...]  # the nearest first. In a cooldown there are none, whatever the tracker has
    teammates: tuple[Teammate, ...]
    arena_margin: float
    territory_margin: float
    reachable: bool  # the target of the navigator's latest route


class LoggedValue(NamedTuple):
    """A number, or else a short text."""

    name: str
    number: float | None
    text: str


class Drawing(NamedTuple):
    """Dots, a line through the points, or a text at the one point."""

    kind: DrawingKind
    points: tuple[tuple[float, float], ...]
    text: str
    colour: str  # red, orange, yellow, green, blue, purple or grey; empty for the robot's own


@dataclass(frozen=True, slots=True)
class Decision(Message):
    """What lay behind one goal, for people to look at. No stage acts on it."""

    state: str
    reason: str  # in plain words, and never empty
    cooldown: float = 0.0  # seconds for which a wolf whose chase has failed is still shown no rabbit
    given: Given | None = None  # None while the round is not being played, when no strategy is asked
    values: tuple[LoggedValue, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    truncated: bool = False  # whether values or drawings were left out, for being over the limits


@dataclass(frozen=True, slots=True)
class Carrot(Message):
    """Where the carrot is. The overlay draws it, and no strategy is told."""

    remote: ClassVar[bool] = True  # a state, drawn on another machine; an old one does no harm

    round: int  # counts from 1
    point: tuple[float, float] | None  # None while there is no carrot
    eaten: int  # in this round
    scores: tuple[int, ...] = ()  # how many of them each rabbit ate, in the game file's order


# The referee's link


class Echo(NamedTuple):
    """The receiver's last counter that the sender heard, and how long ago it heard it."""

    counter: int
    held: float


class Body(NamedTuple):
    """A robot, `age` seconds before the message that carries it was sent."""

    place: Place
    v: float
    sigma: float
    age: float

    def ago(self, seconds: float) -> Place:
        """Where it was that long before that message, if it has kept its speed and heading."""
        return self.place.moved(self.v * clamp(self.age - seconds, FORESIGHT), 0.0)


class Order(NamedTuple):
    number: int
    to: str  # a robot, or "all"
    verb: Literal["begin", "release"]  # "begin" round `value`, or "release" a latched stop
    value: int


class RobotEntry(NamedTuple):
    """One robot's part of a heartbeat."""

    robot: str
    echo: Echo
    body: Body | None
    home: Place | None


class TeamEntry(NamedTuple):
    """What a robot shares with its teammates, beside its body."""

    robot: str
    state: str
    tracks: tuple[Track, ...]


@dataclass(frozen=True, slots=True)
class Packet(Message):
    """A message between machines."""

    remote: ClassVar[bool] = True
    epoch: int  # the sender's first counter, so a restart shows
    counter: int
    checksum: int


@dataclass(frozen=True, slots=True)
class Heartbeat(Packet):
    mode: Mode
    cause: str
    entries: tuple[RobotEntry, ...]
    orders: tuple[Order, ...]
    shared: tuple[TeamEntry, ...] | None = None  # from the robots that have teammates


@dataclass(frozen=True, slots=True)
class Report(Packet):
    robot: str
    echo: Echo | None
    acknowledged: int
    round: int
    body: Body | None
    resting: bool
    battery: float
    state: str
    layer: str
    ready: bool
    hold: str  # why it cannot move for now
    stop: str  # its latched E-stop
    forfeit: str = ""  # how its strategy failed in this round, if it has
    late: float | None = None  # if it holds only because data is late, the seconds since the last came
    apart: float | None = None  # how far off its own senses have its nearest opponent, if they have it
    tracks: tuple[Track, ...] | None = None  # for its teammates, if it has any


# People


@dataclass(frozen=True, slots=True)
class Request(Message):
    """A person's order to the referee. With no verb, it says only that somebody is watching."""

    verb: Verb | None


class Result(NamedTuple):
    seed: int
    outcome: Outcome
    duration: float
    carrots: int
    chases: int
    escapes: int
    stop_cause: str | None
    forfeit: str | None = None  # the robot whose strategy failed


class Player(NamedTuple):
    robot: str
    place: Place | None
    state: str
    layer: str
    battery: float
    carrots: int = 0  # that it has eaten in this round


@dataclass(frozen=True, slots=True)
class GameState(Message):
    """The game as the referee has it. No strategy sees this."""

    phase: Phase
    cause: str
    round: int  # from 1; 0 before the first
    clock: float
    carrots: int
    chases: int
    escapes: int
    players: tuple[Player, ...]
    results: tuple[Result, ...]  # the latest rounds'
    finished: int  # how many rounds have a result
    over: bool
    capture: tuple[str, ...] = ()  # the wolf and the rabbit that it caught, until the next round

    @property
    def playing(self) -> bool:
        return self.phase in ("search", "chase", "escape")


# The simulator


class TrueBody(NamedTuple):
    """One simulated robot, as it really is."""

    robot: str  # its name
    place: Place  # in the map frame
    v: float  # the forward speed, in m/s
    w: float  # the turn rate, in rad/s; positive to the left


class Exposure(NamedTuple):
    """When a camera really took a frame. The frame's own stamp is late by the network's delay."""

    robot: str
    reading: int
    t: float


@dataclass(frozen=True, slots=True)
class Truth(Message):
    """Where the simulated robots really are at `stamp.sensed`. Nothing that runs on a real robot may read it."""

    bodies: tuple[TrueBody, ...]  # one for each simulated robot
    exposures: tuple[Exposure, ...] = ()  # the frames that were taken since the last of these messages
    touching: tuple[str, ...] = ()  # the robots that touch a wall, a visitor or another robot


@dataclass(frozen=True, slots=True)
class SimulatorStatistics(Message):
    """The simulator's count since play began. A frame is answered when a command made from it arrives."""

    frames_due: int
    frames_answered: int
    contacts: int
