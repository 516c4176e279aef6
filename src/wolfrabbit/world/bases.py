"""Finds the profile that a game file names, and refuses one that no robot could have or could play with."""

import math
from collections.abc import Iterator
from pathlib import Path

from wolfrabbit import hardware
from wolfrabbit.complaints import shown
from wolfrabbit.errors import BadInput
from wolfrabbit.hardware import BASES, Base
from wolfrabbit.paths import expand_home, windows_path
from wolfrabbit.world import margins

# Seconds from top speed; the wheels' lag cannot be measured on a base that takes longer.
LONGEST_BRAKING = 2.0


def base_name(name: str) -> str:
    """Checks the value of a game file's `base`, or raises ValueError."""
    if name in BASES:
        return name
    if complaint := windows_path(name):
        raise ValueError(complaint)
    if not name.lower().endswith((".yml", ".yaml")):
        cure = f"Make it {', '.join(BASES)}, or the path of a profile, which ends in .yml"
        raise ValueError(f"{shown(name)} will not do. {cure}")
    return str(expand_home(name))


def located(name: str, folder: Path) -> str:
    """A game file's `base`, in a form that works from any folder."""
    return name if name in BASES else str(folder / name)


def load_base(name: str, folder: Path = Path()) -> Base:
    """The profile of that name, or else the one in that file."""
    if name in BASES:
        return hardware.base(name)
    base = hardware.read_base(path := folder / name)
    for mistake in _mistakes(base):
        raise BadInput(f"{path}: {mistake}.")
    return base


def _mistakes(base: Base) -> Iterator[str]:
    """Each begins with the key that is at fault, and ends with the cure."""
    marker, lidar, top = hardware.marker(), base.lidar, hardware.base().height
    mounts = {"lidar": lidar, "camera": base.camera} | ({"mast": base.mast} if base.mast else {})
    parts = {f"the {key}": math.hypot(mount.x, mount.y) for key, mount in mounts.items()}
    parts |= {
        "the wheels": base.track / 2,
        "the marker": marker.width / math.sqrt(2),
        "uprights": base.extent,
    }
    for what, distance in parts.items():
        if distance > base.radius:
            cure = "Give the distance from the middle of the axle to the farthest part of the body"
            yield f"radius: {base.radius:g} m does not cover {what}, at {distance:.3f} m. {cure}"
    if base.height > top:
        yield f"height: every robot's marker begins {top:g} m above the floor. Use a robot no taller than that"
    for key, mount in mounts.items():
        if not 0.02 <= mount.z < top:
            yield f"{key}.z: is {mount.z:g} m. Give its height above the floor, from 0.02 to the marker's {top:g}"
    if base.wheel_speed > LONGEST_BRAKING * base.wheel_acceleration:
        most = LONGEST_BRAKING * base.wheel_acceleration
        yield f"wheel_speed: would take over {LONGEST_BRAKING:g} s to brake from. Give {most:g} or less"
    if (gap := margins.blind_gap(base, 0.0)) >= margins.LIDAR_HARD:
        cure = f"Make radius {base.radius + gap:.3f}, so that it keeps that far from things, or move the lidar forward"
        yield f"lidar.range_min: the lidar is blind for {gap:.3f} m in front of the body. {cure}"
    for i, part in enumerate(base.uprights):
        if part.bottom >= part.top:
            yield f"uprights[{i}]: its top is not above its bottom. Give both as heights above the floor"
        distance = math.hypot(part.x - lidar.x, part.y - lidar.y)
        if part.bottom < lidar.z < part.top and not part.holds(lidar) and distance > lidar.range_min:
            cure = f"Make lidar.range_min {distance + 0.005:.3f}, so that the lidar ignores it"
            yield f"uprights[{i}]: its own lidar would take it for an obstacle. {cure}"
    if mast := base.mast:
        if max(abs(mast.x), abs(mast.y)) > marker.width / 2:
            yield f"mast: is not under the marker. Give x and y within {marker.width / 2:g} m of the axle's middle"
        if mast.z < lidar.z and math.hypot(mast.x - lidar.x, mast.y - lidar.y) > lidar.range_min:
            yield "mast: the lidar would take it for an obstacle. Stand it within lidar.range_min of the lidar"
    lens, (narrowest, widest) = base.camera.lens, hardware.HALF_VIEW
    if lens and max(lens.width, lens.height) > 2 * widest * lens.focal_length:
        yield "camera.lens.focal_length: is too short for a frame of that size. Give it in pixels"
    if lens and min(lens.width, lens.height) < 2 * narrowest * lens.focal_length:
        yield "camera.lens.focal_length: is too long for a frame of that size. Give it in pixels"
    if base.ros.driver == "turtlebot3" and not base.needs_watchdog:
        yield "timeout: a TurtleBot3's driver has none. Write none, or set ros.driver to other if yours does"
    names = list(base.ros.model_dump(exclude={"driver", "cmd_vel_type", "full_battery"}).values())
    if twice := next((name for name in names if names.count(name) > 1), None):
        yield f"ros: two topics are called {twice}. Give each its own name"
