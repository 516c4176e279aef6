"""A camera and detector in one, with no pixels: true boxes, with the errors of a measured detector."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import Field

from wolfrabbit.boxes import Box
from wolfrabbit.documents import Section, read
from wolfrabbit.geometry import Place, Point
from wolfrabbit.hardware import WALL_HEIGHT, Base, Camera
from wolfrabbit.sim.true_boxes import TrueBoxes
from wolfrabbit.vision.model import SHIPPED
from wolfrabbit.world.game import Game
from wolfrabbit.world.walls import Walls

ERRORS = "errors.yml"  # in a model's folder
WHOLE = 0.9  # a thing with this share in view counts as whole


class Band(Section):
    """How the detector does on true boxes from `least` up to the next band."""

    least: float
    recall: float
    confidence: float
    bias: tuple[float, float, float, float]  # pixels, of the centre's x and y, the width and the height
    sigma: tuple[float, float, float, float]


class Errors(Section):
    """A detector's errors. Each label has bands in falling order, and below the last nothing is found."""

    by_height: dict[str, tuple[Band, ...]]  # of whole things, in pixels
    by_share: dict[str, tuple[Band, ...]]  # of things partly in view
    # Of things that are `is_near`, also by their share in view.
    near: dict[str, tuple[Band, ...]] = Field(default_factory=dict)


def is_near(true: Box, height: float) -> bool:
    """Whether a thing is cut by the top or the bottom of a frame of this height."""
    return true.y1 <= 0 or true.y2 >= height


@cache
def errors_of(model: Path) -> Errors:
    """A model's measured errors, or the shipped model's if it has none."""
    return read((model if (model / ERRORS).is_file() else SHIPPED) / ERRORS, Errors)


def overlay_of(game: Game, robot: str) -> TrueBoxes:
    """Stands in for the overlay stage, which draws the carrot from what the robot is told."""
    told = game.robots[robot]
    return TrueBoxes(game.arena.walls, told.camera, told.base)


class IdealDetector:
    """Misses and misplaces true boxes as the model does, in any engine."""

    def __init__(self, camera: Camera, overlay: TrueBoxes, model: Path, rng: np.random.Generator) -> None:
        self._overlay, self._errors, self._rng = overlay, errors_of(model), rng
        self._width, self._height = float(camera.image_width), float(camera.image_height)

    def boxes(self, markers: Sequence[Box], place: Place, carrot: Point | None) -> list[Box]:
        """What it finds of the markers' true boxes, and of the carrot as seen from `place`."""
        boxes = []
        for true in *markers, carrot and self._overlay.carrot(place, carrot):
            if true and (box := self._detected(true)):
                boxes.append(box)
        return boxes

    def _detected(self, true: Box) -> Box | None:
        label, share, x1, y1, x2, y2 = true
        sized = _band(self._errors.by_height[label], y2 - y1)
        band = sized if share >= WHOLE else _band(self._errors.by_share[label], share)
        if is_near(true, self._height) and (near := self._errors.near.get(label)):
            sized = band = _band(near, share)
        if sized is None or band is None or self._rng.random() >= min(sized.recall, band.recall):
            return None
        noise = zip(band.bias, band.sigma, self._rng.standard_normal(4).tolist(), strict=True)
        x, y, width, height = [bias + sigma * normal for bias, sigma, normal in noise]
        x1, x2 = _shifted(x1, x - width / 2, self._width), _shifted(x2, x + width / 2, self._width)
        y1, y2 = _shifted(y1, y - height / 2, self._height), _shifted(y2, y + height / 2, self._height)
        return Box(label, band.confidence, x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


class IdealCamera:
    """The planar engine's ideal camera."""

    def __init__(
        self,
        walls: Walls,
        camera: Camera,
        base: Base,
        labels: Sequence[str],
        rng: np.random.Generator,
        model: Path = SHIPPED,
        wall_height: float = WALL_HEIGHT,
        overlay: TrueBoxes | None = None,
    ) -> None:
        """`labels` are of the other robots' markers.

        The carrot is drawn from what the robot is told. Give `overlay` where that differs from the truth.
        """
        self._truth, self._labels = TrueBoxes(walls, camera, base, wall_height), labels
        self._detector = IdealDetector(camera, overlay or TrueBoxes(walls, camera, base), model, rng)

    def boxes(self, place: Place, others: Sequence[Place], carrot: Point | None) -> list[Box]:
        """One frame's boxes, for the robot at `place`."""
        return self._detector.boxes(self._truth.markers(place, others, self._labels), place, carrot)


def _band(bands: tuple[Band, ...], value: float) -> Band | None:
    for band in bands:
        if value >= band.least:
            return band
    return None


def _shifted(edge: float, error: float, size: float) -> float:
    """Move a box's edge by the error, unless it lies on the frame's edge."""
    if not 0.0 < edge < size:
        return edge
    edge += error
    return 0.0 if edge < 0.0 else size if edge > size else edge
