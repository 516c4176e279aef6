"""Draws the carrot into the camera's frames from the estimated pose, and a real robot's simulated opponents too.

With none in view, frames pass untouched.
"""

import math
from collections.abc import Callable
from functools import partial

from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.geometry import Point
from wolfrabbit.messages import Carrot, Image, Pose
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.vision.frames import pixels
from wolfrabbit.vision.overlay import CarrotOverlay
from wolfrabbit.vision.picture import Pixels


class Operator(Stage):
    def start(self) -> None:
        robot = self.game.robots[self.setup.robot]
        self.camera = robot.camera
        self.overlay = CarrotOverlay(self.game.arena.walls, robot.camera, robot.base, self.game.model)
        simulated = [name for name in self.game.robots if name not in self.game.real]
        self.opponents = {name: PoseBuffer() for name in simulated if robot.name in self.game.real}
        if self.opponents:
            from wolfrabbit.sim.virtual_opponent import VirtualOpponent  # brings the simulator's drawing

            self.figures = {name: VirtualOpponent(self.game, robot.name, name) for name in simulated}
        self.poses = PoseBuffer()
        self.carrot: Point | None = None

    def on_pose(self, pose: Pose) -> None:
        self.poses.follow(pose)

    def on_opponent(self, pose: Pose, sender: str = "") -> None:
        """Notes a simulated opponent's pose. If there is only one, the input need not name it."""
        if math.isfinite(pose.sigma):
            self.opponents[sender or next(iter(self.opponents))].follow(pose)

    def on_carrot(self, carrot: Carrot) -> None:
        self.carrot = carrot.point

    def on_image(self, image: Image) -> None:
        data, encoding = image.data, image.encoding
        drawings = self.in_view(image.stamp.sensed) if self.poses else []
        if drawings and (frame := pixels(image, self.camera)) is not None:
            for _, draw in sorted(drawings, key=lambda drawing: -drawing[0]):
                draw(frame)
            data, encoding = frame.tobytes(), "bgr8"
        self.send("image", Image(self.stamp(), data, image.width, image.height, encoding))

    def in_view(self, t: float) -> list[tuple[float, Callable[[Pixels], None]]]:
        """How far off each thing is, and what draws it."""
        place = self.poses.at(t)
        drawings: list[tuple[float, Callable[[Pixels], None]]] = []
        if (carrot := self.carrot) and self.overlay.visible(place, carrot):
            drawings.append((place.distance(carrot), partial(self.overlay.draw, place=place, carrot=carrot)))
        for name, poses in self.opponents.items():
            if poses and self.figures[name].visible(place, other := poses.at(t)):
                draw = partial(self.figures[name].draw, place=place, other=other)
                drawings.append((place.distance(other.point), draw))
        return drawings
