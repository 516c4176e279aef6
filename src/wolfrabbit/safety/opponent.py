"""Where a robot's own senses put the other robot, as a check on the pose that the referee relays.

Each pose can be a few centimetres out, and the bodies are six apart at capture. The offset between what is sensed
and what is relayed changes slowly, so it is kept for a while, and added to each newly relayed pose.
"""

import cmath
import math

import numpy as np

from wolfrabbit.geometry import Floats, Place, Vectors
from wolfrabbit.hardware import Base
from wolfrabbit.messages import Body, Sighting

GATE = 0.7  # metres from the relayed place, within which something may be the other robot
ON_HEAD = 0.012  # metres from the surface of the other robot's lidar head, within which a return is from it
CLEAR_OF_HEAD = 0.025  # and within which there must be no other returns
FEWEST = 3  # returns from the head
NARROWEST = 0.75  # the share of its radius that they must span, which is wider than the camera's bracket
# Metres from a head. A wall through it has returns in both of the rings between these.
RINGS = 0.06, 0.14, 0.25
THIN = 0.02  # metres: the most that a wall's returns spread across it
LIDAR_SIGMA = 0.01
LIDAR_LIFE, CAMERA_LIFE = 1.0, 3.0  # seconds for which an offset is kept; a near marker is above the frame


def _is_on_a_wall(centre: complex, points: Vectors) -> bool:
    """Whether the returns round it lie on one long line. Dropouts can cut a piece as wide as a head out of a wall."""
    distances = np.abs(points - centre)
    near, (inner, outer) = distances < RINGS[-1], np.histogram(distances, RINGS)[0]
    if not inner or outer < FEWEST:
        return False
    offsets = points[near] - points[near].mean()
    least_variance = (np.mean(np.square(np.abs(offsets))) - abs(np.mean(np.square(offsets)))) / 2
    return bool(least_variance < THIN**2)


class OpponentCheck:
    def __init__(self, own: Base, other: Base) -> None:
        """Only the other robot's lidar head has a shape that is known well, and the lidar may pass over or under it."""
        head = other.lidar_head
        self._head = head if head and head.bottom < own.lidar.z < head.top else None
        self._by_lidar = self._by_camera = 0j, -math.inf  # an offset, and when it was measured

    def take_scan(self, t: float, origin: Place, x: Floats, y: Floats, relayed: Place) -> None:
        """Look for the other robot's lidar head among the near returns, which are in the map frame."""
        if not (head := self._head) or len(x) < FEWEST:
            return
        expected, points = complex(*relayed.to_world(head.x, head.y)), x + 1j * y
        returns = points[np.abs(points - expected) < GATE]
        if len(returns) < FEWEST:
            return
        ways = np.sign(returns - complex(*origin.point))
        # From each return to the others. The real part is along its ray, and the imaginary part is across.
        relative = (returns - returns[:, None]) / ways[:, None]
        behind = relative.real > -head.radius  # the camera's bracket can stand before the head
        group = behind & (np.abs(relative) < 2 * head.radius)
        centres = group @ (returns + math.pi / 4 * head.radius * ways) / group.sum(axis=1)
        outside = np.where(behind, np.abs(centres[:, None] - returns) - head.radius, math.inf)
        on = outside < ON_HEAD
        count = on.sum(axis=1)
        # A wall has more returns round it, and a post or a chair's leg is narrower.
        heads = (count >= FEWEST) & (count == (outside < CLEAR_OF_HEAD).sum(axis=1))
        heads &= np.ptp(relative.imag * on, axis=1) > NARROWEST * head.radius
        for centre in sorted(centres[heads].tolist(), key=lambda centre: abs(centre - expected)):
            if not _is_on_a_wall(centre, points):
                self._by_lidar = centre - expected, t
                return

    def take_sighting(self, t: float, origin: Place, sighting: Sighting, relayed: Place) -> None:
        """A camera's range is rough, so only the part of the offset that it cannot explain is kept."""
        seen = complex(*origin.point) + cmath.rect(sighting.range, origin.yaw + sighting.bearing)
        size, way = cmath.polar(seen - complex(*relayed.point))
        if size < GATE:
            self._by_camera = (
                cmath.rect(max(0.0, size - 3 * sighting.range_sigma - 0.1 * sighting.range), way),
                t,
            )

    def sensed(self, now: float, relayed: Body) -> Body | None:
        """The other robot where this one's sensors put it, if they have measured it lately.

        Its sigma is that of the offset between the robots. It is infinite if only the camera has measured that.
        """
        if now - self._by_lidar[1] < LIDAR_LIFE:
            offset, sigma = self._by_lidar[0], LIDAR_SIGMA
        elif now - self._by_camera[1] < CAMERA_LIFE:
            offset, sigma = self._by_camera[0], math.inf
        else:
            return None
        (x, y, yaw), v, _, age = relayed
        return Body(Place(x + offset.real, y + offset.imag, yaw), v, sigma, age)
