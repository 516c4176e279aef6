"""The boxes that a perfect detector would give: training labels, and the truth for measurements."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from wolfrabbit.boxes import LABELS, Box
from wolfrabbit.geometry import Place, Point
from wolfrabbit.hardware import WALL_HEIGHT, Base, Camera, marker
from wolfrabbit.vision.lens import Lens, camera_place
from wolfrabbit.vision.targets import NEAREST, target
from wolfrabbit.world.walls import Walls

HALVINGS = 6  # of the search for where a wall's edge crosses a thing: to 2% of its width


class TrueBoxes:
    """A true box covers what is in view, and its confidence is the share of the whole that this is."""

    def __init__(self, walls: Walls, camera: Camera, base: Base, wall_height: float = WALL_HEIGHT) -> None:
        self._walls, self._lens, self._base = walls, Lens(camera), base
        self._wall_height = wall_height
        self._half_marker, self._half_carrot = marker().width / 2, marker().carrot_width / 2
        self._targets = {label: target(label) for label in LABELS}
        corners = product((0.0, camera.image_width), (0.0, camera.image_height))
        self._widest = max(abs(self._lens.unproject(u, v)[0]) for u, v in corners)

    def marker(self, place: Place, other: Place, label: str) -> Box | None:
        return self._marker(camera_place(place, self._base), other, label)

    def _marker(self, camera: Place, other: Place, label: str) -> Box | None:
        (depth, aside), half = camera.to_local(other[:2]), self._half_marker
        if not self._in_view(depth, aside, 2 * half):
            return None
        cos, sin = half * math.cos(other.yaw - camera.yaw), half * math.sin(other.yaw - camera.yaw)
        a, b = cos - sin, cos + sin
        corners = [
            (depth + a, aside + b),
            (depth - b, aside + a),
            (depth - a, aside - b),
            (depth + b, aside - a),
        ]
        corners.sort(key=lambda corner: corner[1] / corner[0])
        return self._box(label, camera, corners[-1], corners[0], min(corners)[0])

    def markers(self, place: Place, others: Sequence[Place], labels: Sequence[str]) -> list[Box]:
        """Returns the boxes of the markers that are in view, the nearest first."""
        return [*self.markers_by_index(place, others, labels).values()]

    def markers_by_index(
        self, place: Place, others: Sequence[Place], labels: Sequence[str]
    ) -> dict[int, Box]:
        """The same, by their places in `others`. All are at one height, so each hides those behind it."""
        camera = camera_place(place, self._base)
        seen = [
            (place.distance(other.point), box, i)
            for i, (other, label) in enumerate(zip(others, labels, strict=True))
            if (box := self._marker(camera, other, label))
        ]
        boxes: dict[int, Box] = {}
        for _, box, i in sorted(seen):
            left, right = box.x1, box.x2
            for nearer in boxes.values():
                left = nearer.x2 if nearer.x1 <= left < nearer.x2 else left
                right = nearer.x1 if nearer.x1 < right <= nearer.x2 else right
            if left < right:
                share = (right - left) / (box.x2 - box.x1)
                boxes[i] = Box(box.label, box.confidence * share, left, box.y1, right, box.y2)
        return boxes

    def carrot(self, place: Place, carrot: Point) -> Box | None:
        camera, half = camera_place(place, self._base), self._half_carrot
        depth, aside = camera.to_local(carrot)
        if not self._in_view(depth, aside, half):
            return None
        return self._box("carrot", camera, (depth, aside + half), (depth, aside - half), depth)

    def _in_view(self, depth: float, aside: float, margin: float) -> bool:
        return depth >= NEAREST and abs(aside) < depth * self._widest + margin

    def _box(self, label: str, camera: Place, left: Point, right: Point, depth: float) -> Box | None:
        """The box of a thing with sides at `left` and `right` in the camera's frame, and its front at `depth`."""
        lens, thing, z = self._lens, self._targets[label], self._base.camera.z
        first, span = -left[1] / left[0], left[1] / left[0] - right[1] / right[0]
        top, bottom = (z - thing.top) / depth, (z - thing.bottom) / depth
        start, end = self._unhidden(camera, left, right)
        share = end - start
        if share < 1 and self._wall_height < thing.top:
            wall_top = min(
                self._wall_top(camera, first + span * (start / 2 if start else (end + 1) / 2)), bottom
            )
            if wall_top > top:  # it shows over the wall, from side to side
                share += (1 - share) * (wall_top - top) / (bottom - top)
                start, end, bottom = 0.0, 1.0, wall_top if start == end else bottom
        if start == end:
            return None
        west, east = first + start * span, first + end * span
        x1, x2 = lens.project(west, (top + bottom) / 2)[0], lens.project(east, (top + bottom) / 2)[0]
        y1, y2 = lens.project((west + east) / 2, top)[1], lens.project((west + east) / 2, bottom)[1]
        return cut(Box(label, share, x1, y1, x2, y2), lens.width, lens.height)

    def _wall_top(self, camera: Place, right: float) -> float:
        """The slope down to the top of the nearest wall, in the direction whose slope is `right`."""
        distance = self._walls.cast(camera.x, camera.y, np.array([camera.yaw - math.atan(right)]))[0]
        return (
            (self._base.camera.z - self._wall_height) * math.hypot(1.0, right) / max(float(distance[0]), 1e-6)
        )

    def _unhidden(self, camera: Place, left: Point, right: Point) -> tuple[float, float]:
        """The stretch from `left` (0) to `right` (1) with no wall before it. Posts and slits go unnoticed."""

        def hidden(share: float) -> bool:
            x, y = left[0] + share * (right[0] - left[0]), left[1] + share * (right[1] - left[1])
            return self._walls.between(camera.point, camera.to_world(x, y))

        left_hidden = hidden(0.0)
        if left_hidden == hidden(1.0):
            return 0.0, 0.0 if left_hidden else 1.0
        edge = 0.5
        for halving in range(2, HALVINGS + 1):
            edge += 0.5**halving if hidden(edge) == left_hidden else -(0.5**halving)
        return (edge, 1.0) if left_hidden else (0.0, edge)


def cut(box: Box, width: float, height: float) -> Box | None:
    """What a frame of this size keeps of a true box."""
    x1, y1, x2, y2 = max(box.x1, 0.0), max(box.y1, 0.0), min(box.x2, width), min(box.y2, height)
    if x1 >= x2 or y1 >= y2:
        return None
    kept = (x2 - x1) * (y2 - y1) / ((box.x2 - box.x1) * (box.y2 - box.y1))
    return Box(box.label, box.confidence * kept, x1, y1, x2, y2)
