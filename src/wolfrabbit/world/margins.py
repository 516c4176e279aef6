"""How close a robot may come to things, and how fast. Gaps are from the edge of its body."""

import math

import numpy as np

from wolfrabbit.geometry import Floats, smallest
from wolfrabbit.hardware import Base

HARD = 0.02  # a fence this close is an E-stop
LIDAR_HARD = 0.025  # a lidar return this close, in the direction of travel, is an E-stop too
STANDOFF = 0.05  # speed is limited so that a robot can always stop this far from a fence or an obstacle
SOFT = 0.09  # routes and goals keep this gap
CLEARANCE = SOFT + 0.04  # round a body, this always leaves room for one of the planner's cells
NEAR = 0.20  # inside this gap a fence is flagged as near
START = 0.06  # the least gap at a start

# The default capture distance leaves this at least, so the wolf must be let inside it.
USUAL_CAPTURE_GAP = 0.058
PREY_STANDOFF = 0.02
ROBOT_STANDOFF = 0.08  # from any other robot
PASSING = 0.178  # routes keep this gap from a robot whose place is known
CAPTURE_GAP = 0.05  # the least gap at which the wolf can be relied on to capture

MAX_SIGMA = 0.10  # a pose less certain than this stops the robot
DELAY = 0.05  # the least seconds from the arbiter to the wheels
LONGEST_DELAY = 2.0  # seconds that old data and a slow network can add to a base's timeout at its top speed
AHEAD = math.radians(70)  # to each side of the direction of travel, where the lidar's hard distance applies


def stopping_distance(base: Base, speed: float, latency: float) -> float:
    return speed * latency + speed * speed / (2 * base.braking)


def stoppable_speed(base: Base, room: float, latency: float) -> float:
    """The inverse of `stopping_distance`."""
    braking = base.braking
    return braking * (math.sqrt(latency * latency + 2 * max(room, 0.0) / braking) - latency)


def reach(base: Base) -> float:
    """The gap beyond which nothing can limit this base's speed. It is a metre at least."""
    run = stopping_distance(base, base.wheel_speed, LONGEST_DELAY + base.stops_after)
    return max(1.0, run + 2 * STANDOFF)


def blind_gap(base: Base, heading: float) -> float:
    """The widest gap that is too near for the lidar to measure, when the robot travels on that bearing."""
    lidar = base.lidar
    mount = complex(lidar.x, lidar.y) * np.exp(-1j * (heading + np.linspace(-AHEAD, AHEAD, 29)))
    edges = mount.real + np.sqrt(np.maximum(lidar.range_min**2 - mount.imag**2, 0.0))
    return float(edges[np.abs(mount.imag) < lidar.range_min].max(initial=0.0)) - base.radius


def room_ahead(gaps: Floats, directions: Floats, heading: float, sweep: float) -> float:
    """How far a robot can go before any gap is used up, if it heads within `sweep` of `heading`.

    A gap shrinks no faster than the cosine of the angle to it, so driving away is never limited.
    """
    off = np.abs((directions + (math.pi - heading)) % math.tau - math.pi) - sweep
    closing = np.cos(np.maximum(off, 0.0))
    towards = closing > 1e-6
    return smallest(gaps[towards] / closing[towards])
