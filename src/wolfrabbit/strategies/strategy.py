"""What a strategy knows, what it may ask for, and the pieces that the classic ones are built from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from wolfrabbit.geometry import Place, Point, clamp, wrap
from wolfrabbit.messages import Disc, Fence, Route, Teammate, Track
from wolfrabbit.strategies.explanation import Explanation
from wolfrabbit.world.arena import Region
from wolfrabbit.world.gamefile import Rules
from wolfrabbit.world.grid import Grid
from wolfrabbit.world.walls import Walls

IN_SIGHT = 0.2  # a track that the camera saw this recently


@dataclass(frozen=True)
class Briefing:
    """What is known before the round."""

    map: Grid  # where this robot may drive
    floor: Region  # the free floor of the whole arena
    territory: Region  # the part of the arena that the wolves must stay in
    rules: Rules  # the game file's, such as `rules.capture_distance`
    speed: float  # the fastest that it may drive, in m/s
    patrol_speed: float  # the most m/s for a wolf that is not chasing
    rng: np.random.Generator  # its own. Draw from this, so that a seed repeats the round
    walls: Walls  # what blocks a camera's view
    turn_rate: float  # the fastest that it can turn, in rad/s
    field_of_view: float  # the angle that its camera sees, from side to side
    opponent_map: Grid  # where an opponent may drive
    opponent_speed: float  # an opponent's `speed`
    opponent_patrol_speed: float  # an opponent's `patrol_speed`
    name: str = ""  # this robot's name
    team: tuple[str, ...] = ()  # the names of all robots of its role, its own among them
    role: str = ""  # "wolf" or "rabbit"
    opponents: int = 1  # how many robots the other side has


class View(NamedTuple):
    """What is known now. A strategy is asked, and its clock runs, only while the round is being played."""

    now: float  # seconds of play in this round
    place: Place  # where the robot believes itself to be
    fence: Fence  # how near it is to the edges of the arena and the territory
    tracks: Mapping[str, Track]  # the nearest of each label
    route: Route | None = None  # the navigator's latest route
    all_tracks: tuple[Track, ...] = ()  # every track, the nearest first
    teammates: tuple[Teammate, ...] = ()  # as late as the link delivers them
    cooldown: float = 0.0  # seconds for which a wolf whose chase has failed is still shown no rabbit

    def labelled(self, label: str) -> list[Track]:
        """All its tracks with that label, the nearest first."""
        return [track for track in self.all_tracks if track.label == label]


class Intent(NamedTuple):
    """Drive to `target`, then face `yaw`. With neither, stand still."""

    state: str  # any short word, for the page. A wolf is chasing only while this is "chase"
    target: Point | None = None  # the navigator plans a route to it
    yaw: float | None = None  # a heading in the map frame
    speed: float = 0.0  # the most m/s
    turn_rate: float = math.inf  # the most rad/s
    shun: Disc | None = None  # the route stays out of this


class Strategy:
    """Decides where a robot goes. A new one is made for each round.

    What it explains, logs and draws belongs to the decision that it is making. The page shows it, and a recording
    keeps it.
    """

    _explanation: Explanation | None = None

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def decide(self, view: View) -> Intent:
        """Is called for each camera frame, while the round is being played."""
        raise NotImplementedError

    def explain(self, reason: str) -> None:
        """Says why it acts as it does, in a few plain words, such as "waiting behind the sofa"."""
        self._explaining().explain(reason)

    def log(self, **values: object) -> None:
        """Logs values by name, as in `self.log(distance=1.2, mood="bold")`."""
        for name, value in values.items():
            self._explaining().log(name, value)

    def draw_points(self, points: Iterable[Point], colour: str = "") -> None:
        """Draws a dot at each point of the map, in the robot's own colour unless one is named."""
        self._explaining().draw("points", points, "", colour)

    def draw_line(self, points: Iterable[Point], colour: str = "") -> None:
        """Draws a line through points of the map."""
        self._explaining().draw("line", points, "", colour)

    def draw_text(self, point: Point, text: str, colour: str = "") -> None:
        """Writes a few words at a point of the map."""
        self._explaining().draw("text", [point], text, colour)

    def _explaining(self) -> Explanation:
        self._explanation = self._explanation or Explanation()
        return self._explanation


def explained_decision(strategy: Strategy, view: View) -> tuple[Intent, Explanation | None]:
    """The strategy's decision, with whatever it has said since the last one."""
    intent = strategy.decide(view)
    if explanation := strategy._explanation:
        strategy._explanation = None
    return intent, explanation


class StateMachine(Strategy):
    """Each state is a method `in_<state>` that returns an intent, or the name of the state to go to.

    `reasons` explains each state, unless its method calls `explain`.
    """

    # The states that may follow each. It begins in "stopped".
    transitions: ClassVar[Mapping[str, tuple[str, ...]]]
    reasons: ClassVar[Mapping[str, str]] = {}  # in plain words, by state

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.state, self.since, self.entering = "stopped", 0.0, True
        self._progress: Progress | None = None

    def stalled(self, view: View, patience: float) -> bool:
        """Whether, in this state, the robot has got nowhere for that many seconds."""
        if self.entering or self._progress is None:
            self._progress = Progress(view, patience)
        return self._progress.stalled(view)

    def decide(self, view: View) -> Intent:
        """Runs the state's method, and then each next state's, until one gives an intent."""
        step: Intent | str = getattr(self, f"in_{self.state}")(view)
        while isinstance(step, str):
            if step not in self.transitions[self.state]:
                raise RuntimeError(f"{type(self).__name__} has no transition from {self.state} to {step}")
            self.state, self.since, self.entering = step, view.now, True
            step = getattr(self, f"in_{self.state}")(view)
        self.entering = False
        if self.state in self.reasons and not self._explaining().reason:
            self.explain(self.reasons[self.state])
        return step

    @classmethod
    def diagram(cls) -> str:
        """Returns the state diagram, in Mermaid."""
        arrows = [f"  {state} --> {after}" for state, afters in cls.transitions.items() for after in afters]
        return "\n".join(["stateDiagram-v2", "  direction LR", *arrows])


def nearest_prey(tracks: Sequence[Track], territory: Region) -> Track | None:
    """Of a wolf's tracks, nearest first, the first that is inside the territory, or else the first."""
    if len(tracks) < 2:
        return tracks[0] if tracks else None
    return next((track for track in tracks if territory.contains(track.point)), tracks[0])


class Spin:
    """A turn on the spot through any angle."""

    def __init__(self, yaw: float, angle: float) -> None:
        self._yaw, self._left = yaw, angle

    def aim(self, yaw: float) -> float | None:
        """The heading to ask for, or None when the turn is done."""
        self._left -= wrap(yaw - self._yaw)
        self._yaw = yaw
        return yaw + clamp(self._left, 2.0) if abs(self._left) > 0.12 else None


class Progress:
    """Notices when a robot that means to travel does not."""

    def __init__(self, view: View, patience: float) -> None:
        self._point, self._time, self._patience = view.place.point, view.now, patience

    def stalled(self, view: View) -> bool:
        if view.place.distance(self._point) > 0.2:
            self._point, self._time = view.place.point, view.now
        return view.now - self._time > self._patience


class Tour:
    """Visits waypoints that cover the floor, each time one of those that it has not visited for longest."""

    def __init__(self, briefing: Briefing, spacing: float) -> None:
        self._rng, self._spacing = briefing.rng, spacing
        self._patience = 6 + 0.3 / briefing.patrol_speed
        self._points = briefing.map.waypoints(spacing)
        self._visited = self._rng.uniform(-10, 0, len(self._points))
        self._leg: tuple[Point, Progress] | None = None

    def restart(self) -> None:
        """Gives up the waypoint that it is driving to."""
        self._leg = None

    def target(self, view: View) -> Point | None:
        """The waypoint to drive to, or None on arriving there or giving it up."""
        if self._leg is None:
            distances = np.array([view.place.distance(point) for point in self._points])
            self._visited[distances < self._spacing / 3] = view.now
            # A long-neglected place is worth a few seconds' more driving.
            choice = int((self._visited + 4 * distances + self._rng.uniform(0, 10, len(distances))).argmin())
            self._visited[choice] = view.now
            self._leg = self._points[choice], Progress(view, self._patience)
            return self._leg[0]
        point, progress = self._leg
        cut_off = view.route and view.route.target == point and not view.route.reachable
        if view.place.distance(point) < 0.15 or cut_off or progress.stalled(view):
            self._leg = None
            return None
        return point
