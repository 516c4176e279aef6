"""What is true of one robot: where everything has just been, what its camera shows, and where it can drive."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from wolfrabbit.boxes import Box
from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.geometry import Point, smallest
from wolfrabbit.messages import Carrot, Disc, Message, Pose, Stamp, TrueBody, Truth
from wolfrabbit.recording.timeline import Recent
from wolfrabbit.scoring.shortest_paths import ShortestPaths
from wolfrabbit.sim.true_boxes import TrueBoxes
from wolfrabbit.sim.truth import true_base, true_camera
from wolfrabbit.sim.visitors import Visitors
from wolfrabbit.world.game import Game

CARROT = "carrot"
PLAIN_SHARE, PLAIN_HEIGHT = 0.5, 20.0  # a thing is in plain view if this much shows, this many pixels tall
SAME_TIME = 1e-4  # seconds, within which a frame comes before a new carrot does
BLINK = 0.5  # seconds without a frame, after which nothing counts as in view


def is_plain(true: Box) -> bool:
    return true.confidence >= PLAIN_SHARE and true.y2 - true.y1 >= PLAIN_HEIGHT


class GroundTruth:
    """The last few seconds of the simulator's truth. `bodies` stays empty in a game that has none."""

    def __init__(self) -> None:
        self.bodies: dict[str, TrueBody] = {}
        self.paths: dict[str, PoseBuffer] = defaultdict(PoseBuffer)
        self.exposures = Recent[float]()  # when each frame was taken, by its robot and its number
        self.touching: tuple[str, ...] = ()
        self.carrot: Point | None = None
        self._earlier_carrot: tuple[Point | None, float] = None, -np.inf  # and until when it was there
        self.visitors: tuple[Disc, ...] = ()

    def take(self, now: float, message: Message) -> None:
        if isinstance(message, Truth):
            for body in message.bodies:
                self.bodies[body.robot] = body
                self.paths[body.robot].add(message.stamp.sensed, body.place, body.v, body.w)
            for exposure in message.exposures:
                self.exposures.put(*exposure)
            self.touching = message.touching
        elif isinstance(message, Carrot) and message.point != self.carrot:
            self._earlier_carrot, self.carrot = (self.carrot, message.stamp.t), message.point
        elif isinstance(message, Visitors):
            self.visitors = message.discs

    def carrot_at(self, t: float) -> Point | None:
        earlier, until = self._earlier_carrot
        return earlier if t <= until + SAME_TIME else self.carrot


class TrueFrame(NamedTuple):
    came: float
    reading: int
    boxes: list[Box]


class TrueView:
    """One robot's true boxes. Robots are seen by the true camera, and the carrot is where the overlay drew it."""

    def __init__(self, game: Game, robot: str, truth: GroundTruth) -> None:
        self._robot, self._truth, told = robot, truth, game.robots[robot]
        self._others = {other.name: other.role for other in game.others(robot)}
        camera, base = true_camera(game, robot), true_base(game, robot)
        self._camera = TrueBoxes(game.world.walls, camera, base, game.file.simulator.world.wall_height)
        self._overlay = TrueBoxes(game.arena.walls, told.camera, told.base) if told.role == "rabbit" else None
        self._believed = PoseBuffer()
        self._waiting: list[tuple[float, Stamp]] = []
        self._latest = -np.inf  # when the last frame came
        self.frames: list[TrueFrame] = []  # those that came before this sample, and after the last
        self.in_view: dict[
            str, float
        ] = {}  # the robots and the carrot that are in plain view, and since when

    def take_frame(self, now: float, frame: Message) -> None:
        self._waiting.append((now, frame.stamp))

    def take_pose(self, now: float, pose: Pose) -> None:
        """The overlay draws from these. The ideal camera has no overlay, and draws from the true place."""
        self._believed.follow(pose)

    def sample(self, now: float) -> None:
        self.frames = []
        for came, stamp in self._waiting:
            boxes, self._latest = self._boxes(came, stamp), came
            self.in_view = {
                name: self.in_view.get(name, came) for name, box in boxes.items() if is_plain(box)
            }
            self.frames.append(TrueFrame(came, stamp.reading, [*boxes.values()]))
        self._waiting.clear()
        if now - self._latest > BLINK:
            self.in_view = {}

    def _boxes(self, came: float, frame: Stamp) -> dict[str, Box]:
        truth, names = self._truth, [*self._others]
        taken = truth.exposures.get(self._robot, frame.reading) or frame.sensed
        place, others = truth.paths[self._robot].at(taken), [truth.paths[name].at(taken) for name in names]
        seen = self._camera.markers_by_index(place, others, [*self._others.values()])
        boxes = {names[i]: box for i, box in seen.items()}
        if self._believed:
            place, taken = self._believed.at(frame.sensed), came
        if (
            self._overlay
            and (carrot := truth.carrot_at(taken))
            and (box := self._overlay.carrot(place, carrot))
        ):
            boxes[CARROT] = box
        return boxes


class TrueFloor:
    """Where one robot may drive: the part of its own ground that is really free."""

    def __init__(self, game: Game, robot: str) -> None:
        self._robot, self._world = game.robots[robot], game.world
        self._outline = game.world.outlined.boundary

    @cached_property
    def shortest(self) -> ShortestPaths:
        floor = self._robot.ground.shape & self._world.floor.shape
        return ShortestPaths(floor, self._robot.base.radius, self._robot.start.point)

    def gap(self, point: Point) -> float:
        """Returns the metres from the edge of the robot's body to the nearest wall."""
        return smallest(np.hypot(*self._world.walls.offsets(point))) - self._robot.base.radius

    def least_gap(self, route: shapely.LineString) -> float:
        return self._outline.distance(route) - self._robot.base.radius
