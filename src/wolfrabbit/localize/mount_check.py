"""Checks a lidar's mount against the drive, by following the lidar itself over the map."""

import math
import statistics
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from wolfrabbit.estimation.localization import MIN_SHARE
from wolfrabbit.estimation.pose_buffer import KNOTS, PoseBuffer
from wolfrabbit.estimation.scan_points import ScanPoints
from wolfrabbit.estimation.search import ROUGH, Search
from wolfrabbit.geometry import Floats, Place
from wolfrabbit.hardware import Mount
from wolfrabbit.localize.hand_eye import Tolerance, solve_hand_eye, turns_with
from wolfrabbit.localize.mount import LidarMount
from wolfrabbit.localize.odometry_path import OdometryPath
from wolfrabbit.localize.sensors import DriveSensors
from wolfrabbit.messages import Scan, Sweep
from wolfrabbit.world.arena import SIGHT

MOST_SCANS = 400  # that are followed
LEAST_MOTION = 0.02  # metres or radians from one followed scan to the next
SEARCHES = 3  # scans that are searched for, if the localizer has placed none
TRIAL = 12  # scans that show which way the lidar roughly faces
BETTER = 0.02  # the share of those scans by which another way must fit better
LEAST_TURN = 0.3  # radians that show which way up the lidar is
# An assumed mount is replaced sooner than one that the bag or the user has stated is refused.
ASSUMED, STATED = Tolerance(0.03, 0.03, 0.025), Tolerance(0.1, 0.15, 0.2)
# The largest sigmas of a mount that is used, and of one that confirms another.
MEASURED, CONFIRMED = 0.025, 0.06

Verdict = Literal["confirmed", "unchecked", "contradicted"]


class MountCheck(NamedTuple):
    """`measured` is the mount that the motion shows. If `is_known` is false, it shows only a part of it."""

    verdict: Verdict
    measured: LidarMount | None = None
    is_known: bool = False


class LidarTrack(NamedTuple):
    times: Floats
    places: Floats  # rows of the lidar's x, y and yaw on the map
    share: float  # of the scans' points that lay on the map


def check_mount(
    sensors: DriveSensors, search: Search, mount: LidarMount, sweep: Sweep, placed: tuple[float, Place] | None
) -> MountCheck:
    """`placed` is a time at which the localizer had the robot, and its place then."""
    if mount.moves:
        return MountCheck("unchecked")
    tolerance = STATED if mount.is_stated else ASSUMED
    mirrored = False
    for upside_down in (mount.upside_down, not mount.upside_down):
        turned_over = upside_down != mount.upside_down
        if turned_over:  # nothing that the localizer has learnt holds then
            tried = LidarMount.level(mount.place, upside_down, "motion")
            follower = LidarFollower(sensors, search, tried, Sweep(), None)
        else:
            follower = LidarFollower(sensors, search, mount, sweep, placed)
        if (track := follower.follow_any_way()) is None:
            continue
        turn = turns_with(track.times, track.places, sensors.odometry)
        if turn < (LEAST_TURN if turned_over else -LEAST_TURN):
            mirrored = mirrored or not turned_over
            continue
        found = solve_hand_eye(track.times, track.places, sensors.odometry, mount.place, tolerance)
        if not (found.contradicts or turned_over):
            return MountCheck("confirmed" if found.sigma < CONFIRMED else "unchecked")
        track = follower.follow(found.place)  # the scans are now corrected for the right motion
        found = solve_hand_eye(track.times, track.places, sensors.odometry, mount.place, tolerance)
        return MountCheck(
            "contradicted", LidarMount.level(found.place, upside_down, "motion"), found.sigma < MEASURED
        )
    return MountCheck("contradicted" if mirrored else "unchecked")


class LidarFollower:
    """Fits each scan from where the last one fitted. The odometry gives only the first guess of each fit."""

    def __init__(
        self,
        sensors: DriveSensors,
        search: Search,
        mount: LidarMount,
        sweep: Sweep,
        placed: tuple[float, Place] | None,
    ) -> None:
        self._odometry, self._search, self._mount = sensors.odometry, search, mount.place
        self._sweep = Sweep(sweep.lag, sweep.backwards)
        scans = (scan for scan, _ in sensors.scans(mount) if not placed or scan.stamp.t > placed[0] - 0.05)
        self._scans = list(islice(_spaced(scans, self._odometry), MOST_SCANS))
        self._first = placed[1].then(mount.place) if placed and self._scans else self._find()

    def _find(self) -> Place | None:
        """Search for the lidar, and drop the scans before the one that shows it. A look-alike place will do."""
        for skipped in range(0, len(self._scans), 1 + len(self._scans) // SEARCHES):
            if found := self._search.find(self._points(self._scans[skipped], self._mount), None):
                del self._scans[:skipped]
                return found[0].place.then(self._mount)
        return None

    def follow_any_way(self) -> LidarTrack | None:
        """Follow the lidar whichever way it faces. Return None if it was not found on the map."""
        if self._first is None:
            return None
        ways = [self._mount._replace(yaw=self._mount.yaw + turns * math.pi / 2) for turns in range(4)]
        return self.follow(
            max(ways, key=lambda way: self.follow(way, TRIAL).share + BETTER * (way is ways[0]))
        )

    def follow(self, mount: Place, count: int = MOST_SCANS) -> LidarTrack:
        assert self._first
        rows, shares = [], []
        middles = np.array([scan.stamp.sensed + scan.duration / 2 for scan in self._scans[:count]])
        wheels = [Place(*row) for row in self._odometry.at(middles + self._sweep.lag).tolist()]
        base, before = self._first.then(mount.inverse()), wheels[0]
        for scan, t, now in zip(self._scans, middles.tolist(), wheels, strict=False):
            base, before = base.then(before.inverse().then(now)), now
            fit = self._search.matcher.fit(base, ROUGH, self._points(scan, mount))
            shares.append(fit.share)
            if fit.share >= MIN_SHARE:
                base = fit.place
                if fit.observability.fixed:
                    rows.append((t, *base.then(mount)))
        table = np.array(rows).reshape(-1, 4)
        return LidarTrack(table[:, 0], table[:, 1:], statistics.fmean(shares))

    def _points(self, scan: Scan, mount: Place) -> ScanPoints:
        """Return the scan's points in the frame of the base at the middle of its sweep."""
        start, poses = scan.stamp.sensed + self._sweep.lag, PoseBuffer()
        times = start + scan.duration * np.array(KNOTS)
        for t, place in zip(times.tolist(), self._odometry.at(times).tolist(), strict=True):
            poses.add(t, Place(*place), 0.0, 0.0)
        lidar = Mount(x=mount.x, y=mount.y, z=0.0, yaw=mount.yaw)
        return ScanPoints(*poses.points(scan, lidar, SIGHT, self._sweep, poses.at(start + scan.duration / 2)))


def _spaced(scans: Iterable[Scan], odometry: OdometryPath) -> Iterator[Scan]:
    """Yield the scans that have odometry and returns, without those taken while the robot stood still."""
    last = np.full(3, math.inf)
    for scan in scans:
        time = np.array([scan.stamp.t])
        place = odometry.at(time)[0]
        if (
            odometry.covers(time)[0]
            and np.abs(place - last).max() > LEAST_MOTION
            and scan.ranges.min() < SIGHT
        ):
            last = place
            yield scan
