"""Runs the game's localizer over a recorded drive."""

import heapq
import statistics
import time
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from wolfrabbit.errors import BadInput
from wolfrabbit.estimation.localization import MIN_SHARE, Localizer, PlacedScan
from wolfrabbit.estimation.matcher import matcher_for
from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.estimation.scan_points import ScanPoints
from wolfrabbit.estimation.search import CONVINCING, ROUGH, Search
from wolfrabbit.geometry import Floats, Place
from wolfrabbit.hardware import Base, Mount
from wolfrabbit.localize.mount import LidarMount
from wolfrabbit.localize.mount_check import MountCheck, check_mount
from wolfrabbit.localize.sensors import DriveSensors
from wolfrabbit.messages import Imu, Message, Odometry, Scan, Sweep
from wolfrabbit.ros.bags import Bag
from wolfrabbit.world.arena import SIGHT, Arena

CHECK_EVERY = 8  # one scan in this many is used to check that this is the right map
KEPT_POINTS = 400_000  # for the picture; a longer drive keeps fewer of its scans
SLOW_ODOMETRY = 0.075  # seconds between readings
MOST_MOUNTS = 3  # that are tried: the first, and then each that the motion shows
EARLY = 1.5  # seconds after the first fit, in which each scan gives its own estimate of that pose
DOUBTED = 0.04  # metres by which the first fit may differ from those estimates
ENOUGH = 0.5  # the share of the scans that must fit

Failure = Literal["mount", "ambiguous", "not_found", "few_scans", "end_not_placed", "own_localizer"]


class OwnLocalizer(NamedTuple):
    """Details of a user's localizer, for a drive whose poses came from it."""

    script: str
    from_stock: float | None  # metres: the RMS distance of its positions from the stock localizer's
    dropped: int  # readings that no stage is given, such as odometry of over 1 m/s
    was_told_start: bool  # by the stock localizer


@dataclass
class LocalizedDrive:
    """A localized drive. `places` has the time and the pose at the middle of each scan that confirmed the pose."""

    sensors: DriveSensors
    mount: LidarMount
    localizer: Localizer
    search: Search
    check: MountCheck = field(default_factory=lambda: MountCheck("unchecked"))
    places: list[tuple[float, Place]] = field(default_factory=list)
    points: list[Floats] = field(default_factory=list)  # the points of some of those scans, in the map frame
    end_scans: list[tuple[Scan, Mount]] = field(default_factory=list)  # the first usable scan and the last
    first: Place | None = None  # the poses at those two scans
    last: Place | None = None
    candidates: list[Place] = field(default_factory=list)  # where the last ambiguous scan may have been
    missed: int = 0  # scans before the robot was first found
    seconds_to_find: float = 0.0  # CPU seconds until the robot was first found
    share: float = 0.0  # the sum, over `places`, of each scan's share on the map
    convictions: list[float] = field(default_factory=list)
    early: list[Place] = field(default_factory=list)  # the first of `places`, as each early scan has it
    to_origin: Place = Place(0.0, 0.0, 0.0)  # noqa: RUF009  # from that pose, back to the first odometry
    stride: int = 1  # `points` has one fitted scan in this many
    own: OwnLocalizer | None = None

    @property
    def scans(self) -> int:
        return len(self.sensors.starts)

    @property
    def scans_with_odometry(self) -> int:
        return int(self.sensors.odometry.covers(self.sensors.starts).sum())

    @property
    def failure(self) -> Failure | None:
        if self.check.verdict == "contradicted":
            return "mount"
        if self.own and not (self.last and self.share >= MIN_SHARE * len(self.places)):
            return "own_localizer"
        if not self.places:
            return "ambiguous" if self.candidates else "not_found"
        if len(self.places) < ENOUGH * self.scans:
            return "few_scans"
        return None if self.first and self.last else "end_not_placed"

    def without_poses(self) -> "LocalizedDrive":
        return replace(self, places=[], points=[], first=None, last=None, share=0.0)


def localize_drive(
    bag: Bag, arena: Arena, base: Base, start: Place | None, mount: LidarMount | None = None
) -> LocalizedDrive:
    """Localizes the drive. The lidar is on the given `mount`, or else the bag's, or else the base's.

    The motion checks that mount. If it was only assumed, and the motion shows another, the drive is run again.
    """
    sensors = DriveSensors(bag)
    mount = mount or sensors.stated_mount() or LidarMount.level(base.lidar.place(), False, "profile")
    for _ in range(MOST_MOUNTS):
        drive = _follow(sensors, arena, base, start, mount)
        placed = next(iter(drive.places), None)
        drive.check = check_mount(sensors, drive.search, mount, drive.localizer.sweep, placed)
        if not (drive.check.measured and drive.check.is_known and not mount.is_stated):
            break
        mount = drive.check.measured
    if drive.failure == "mount":
        return replace(drive.without_poses(), candidates=[])
    if len(drive.places) < ENOUGH * drive.scans_with_odometry:  # those that fitted may have done so by chance
        return replace(drive, first=None, last=None)
    return drive


def _follow(
    sensors: DriveSensors, arena: Arena, base: Base, start: Place | None, mount: LidarMount
) -> LocalizedDrive:
    """Runs the localizer. If it found the robot late or only roughly, runs it again from where the robot began."""
    drive = _run_localizer(sensors, arena, base, start, mount)
    if drive.places:
        found = min(drive.early, key=lambda place: sum(place.distance(each.point) for each in drive.early))
        is_rough = found.distance(drive.places[0][1].point) > DOUBTED
        if drive.missed or is_rough:
            again = _run_localizer(sensors, arena, base, found.then(drive.to_origin), mount)
            is_better = again.places and again.missed < drive.missed + is_rough
            if is_better and again.places[-1][1].distance(drive.places[-1][1].point) < 0.3:
                drive = replace(again, seconds_to_find=drive.seconds_to_find)
    if not drive.places or statistics.median(drive.convictions) < CONVINCING:  # one scan fitted by chance
        return drive.without_poses()
    drive.first = _locate_one_scan(drive, 0) if drive.missed else drive.places[0][1]
    drive.last = drive.last or _locate_one_scan(drive, -1)
    return drive if drive.localizer.status == "ambiguous" else replace(drive, candidates=[])


def _locate_one_scan(drive: LocalizedDrive, end: int) -> Place | None:
    """Returns the pose from one scan alone, for when odometry starts after the lidar or ends before it."""
    still = PoseBuffer()
    still.add(0.0, Place(0.0, 0.0, 0.0), 0.0, 0.0)
    points = ScanPoints(*still.points(*drive.end_scans[end], SIGHT, Sweep()))
    found = drive.search.find(points, drive.places[end][1]) if len(points) else []
    return found[0].place if len(found) == 1 else None


def _with_lidar(base: Base, mount: Place) -> Base:
    return base.model_copy(update={"lidar": base.lidar.model_copy(update=mount._asdict())})


def _run_localizer(
    sensors: DriveSensors, arena: Arena, base: Base, start: Place | None, mount: LidarMount
) -> LocalizedDrive:
    """Feeds every reading to a new localizer, which expects a base as fast as the one in the bag."""
    began, matcher, odometry = time.process_time(), matcher_for(arena), sensors.odometry
    limits = {
        "wheel_speed": max(base.wheel_speed, odometry.top_speed),
        "turn_rate": max(base.turn_rate, odometry.top_turn_rate),
    }
    base = _with_lidar(base.model_copy(update=limits), mount.place)
    search = Search(matcher, base.lidar)
    localizer = Localizer(matcher, search, base, start, odometry.is_holonomic)
    drive, ambiguous = LocalizedDrive(sensors, mount, localizer, search), 0
    motion = heapq.merge(sensors.gyro_readings(), odometry.readings(), key=lambda reading: reading.stamp.t)
    # The localizer extrapolates only forward motion, and only briefly. Otherwise it needs the next reading too.
    lookahead = odometry.period if odometry.period > SLOW_ODOMETRY or odometry.is_holonomic else 0.0
    reading: Message | None = next(motion)
    for scan, place in sensors.scans(mount):
        while reading and reading.stamp.t <= scan.stamp.t + lookahead:
            if isinstance(reading, Odometry):
                localizer.update_from_odometry(reading, reading.stamp)
            elif isinstance(reading, Imu) and reading.is_valid():
                localizer.update_from_imu(reading)
            reading = next(motion, None)
        localizer.base = _with_lidar(base, place)  # the mount may move
        drive.end_scans[1:], drive.last = [(scan, localizer.base.lidar)], None
        if (points := localizer.fit_scan(scan)) is None:
            drive.missed += not drive.places
            if localizer.status == "ambiguous":
                drive.candidates, ambiguous = localizer.candidates, ambiguous + 1
            continue
        if not drive.places:
            drive.seconds_to_find = time.process_time() - began
            drive.to_origin = localizer.odometry.poses.at(localizer.mid_sweep_time(scan)).inverse()
        _record_fit(drive, scan, points)
    if not drive.end_scans:
        raise BadInput(f"{sensors.bag.path}: has no usable scans. Check that the lidar was running.")
    if localizer.status != "ambiguous" and ambiguous < drive.scans / 2:
        drive.candidates = []
    return drive


def keep_points(drive: LocalizedDrive, scan: Scan, place: Place, points: ScanPoints) -> None:
    """Counts how much of a scan lies on the map, seen from that place, and keeps some scans for the picture."""
    drive.share += drive.search.matcher.pair(place, points).share if len(points) else 0.0
    if len(drive.places) % drive.stride == 0:
        drive.points.append(np.column_stack(place.rotate(points.x, points.y)) + place.point)
        if len(drive.points) * len(scan.ranges) > KEPT_POINTS:
            drive.points, drive.stride = drive.points[::2], 2 * drive.stride


def _record_fit(drive: LocalizedDrive, scan: Scan, points: PlacedScan) -> None:
    localizer, search = drive.localizer, drive.search
    place, middle = localizer.filter.place, localizer.mid_sweep_time(scan)
    if len(drive.places) % CHECK_EVERY == 0:
        drive.convictions.append(search.conviction(search.refine(place, points), points))
    keep_points(drive, scan, place, points)
    drive.last = localizer.place_at(middle)
    drive.places.append((middle, drive.last))
    if middle < (first := drive.places[0][0]) + EARLY:
        back = place.inverse().then(localizer.place_at(first))
        drive.early.append(search.matcher.fit(place, ROUGH, points).place.then(back))
