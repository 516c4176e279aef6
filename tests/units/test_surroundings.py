"""What is near a robot: its fences, its lidar's returns, and the other robot by its own senses."""

import math

import numpy as np
import pytest
from readings import BASE, GAME, HERE, NOW, RADIUS, beside, cast, pose, stamp

from wolfrabbit import hardware
from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.geometry import Place
from wolfrabbit.messages import Body, Scan, Sighting, Sweep
from wolfrabbit.safety.geofence import Geofence
from wolfrabbit.safety.opponent import CAMERA_LIFE, GATE, LIDAR_LIFE, OpponentCheck
from wolfrabbit.safety.surroundings import Surroundings

REACH = 1.0  # a TurtleBot4's

# Fences


def judged(name, x, y=2.5, yaw=0.0, v=0.0):
    return Geofence(GAME.arena, GAME.robots[name]).judge(stamp(NOW), pose(place=Place(x, y, yaw), v=v))


@pytest.mark.parametrize(
    ("margin", "zone", "breached"),
    [
        (0.201, "inside", False),
        (0.199, "near", False),
        (0.021, "near", False),
        (0.019, "near", True),
        (0.001, "near", True),
        (-0.001, "outside", True),
    ],
)
def test_a_fence_is_flagged_by_the_gap_from_the_body(margin, zone, breached):
    east, west = judged("wolf", 6 - RADIUS - margin), judged("wolf", 3 + RADIUS + margin)
    assert (east.arena, east.arena_margin, east.breach) == (zone, pytest.approx(margin), "arena" * breached)
    assert (west.territory, west.territory_margin) == (zone, pytest.approx(margin))
    assert (west.arena, west.breach) == ("inside", "territory" * breached)
    assert (west.stamp, west.place) == (stamp(NOW), (3 + RADIUS + margin, 2.5, 0))


def test_the_territory_does_not_hold_the_rabbit():
    fence = judged("rabbit", 2.5)
    assert (fence.territory, fence.territory_margin) == ("outside", pytest.approx(-0.5 - RADIUS))
    assert (fence.breach, len(fence.gaps)) == ("", 0)


@pytest.mark.parametrize(
    ("name", "edge", "inward", "breach"), [("rabbit", 6, -1, "arena"), ("wolf", 3, 1, "territory")]
)
def test_a_fence_is_breached_once_it_is_too_late_to_stop_short_of_the_hard_margin(name, edge, inward, breach):
    def at(margin, v):
        return judged(name, edge + inward * (RADIUS + margin), v=-inward * v).breach

    # From 0.3 m/s it goes 0.015 m before it brakes and 0.1 m after.
    assert [at(0.136, 0.3), at(0.134, 0.3), at(0.03, -0.3), at(0.019, -0.3)] == ["", breach, "", breach]


def test_the_near_edges_of_its_floor_are_listed_with_the_way_to_each():
    fence = judged("wolf", 5.5, RADIUS + REACH - 0.01)
    edges = np.array(sorted(zip(fence.gaps, fence.directions, strict=True)))
    assert edges == pytest.approx(np.array([(0.5 - RADIUS, 0), (REACH - 0.01, -math.pi / 2)]))
    assert len(judged("wolf", 5.5, RADIUS + REACH + 0.01).gaps) == 1


@pytest.mark.parametrize(("x", "y", "out"), [(6.3, 2.5, (0.3, 0)), (6.3, 5.4, (0.3, 0.4))])
def test_off_its_floor_the_way_farther_out_is_shut(x, y, out):
    fence = judged("wolf", x, y)
    assert fence.gaps.tolist() == pytest.approx([-math.hypot(*out) - RADIUS])
    assert fence.directions.tolist() == pytest.approx([math.atan2(out[1], out[0])])


# Lidar returns

CENTRED = BASE.model_copy(update={"lidar": hardware.Mount(x=0.0, z=0.193)})


def shown(*scans):
    """Each scan is the gap at some bearings, in whole degrees."""
    surroundings, poses = Surroundings(CENTRED), PoseBuffer()
    poses.follow(pose())
    for gaps in scans:
        ranges = np.full(360, 5.0)
        ranges[list(gaps)] = RADIUS + np.array(list(gaps.values()))
        surroundings.take(Scan(stamp(NOW), ranges, 0.0, math.radians(1), 0.1 / 360, 0.15), poses, Sweep())
        surroundings.around(HERE)
    return surroundings


def test_before_any_scan_nothing_is_known():
    blind = Surroundings(BASE)
    assert (blind.time, blind.touching(0.3), blind.around(HERE)[0].size) == (-math.inf, False, 0)


def test_returns_stay_where_they_are_in_the_room_as_the_robot_moves():
    surroundings = shown({90: 0.4 - RADIUS})
    assert surroundings.time == pytest.approx(NOW + 0.1)
    assert np.ravel(surroundings.around(HERE)) == pytest.approx([0.4 - RADIUS, 1 + math.pi / 2])
    moved = surroundings.around(beside(0.3, math.pi))
    assert np.ravel(moved) == pytest.approx([0.5 - RADIUS, 1 + math.atan2(0.4, 0.3)])


def test_a_thing_that_one_scan_misses_is_kept_and_one_that_two_miss_is_not():
    assert shown({0: 0.3}, {}).around(HERE)[0].tolist() == pytest.approx([0.3])
    assert shown({0: 0.3}, {}, {0: 0.5}).around(HERE)[0].tolist() == pytest.approx([0.5])


def test_only_returns_within_reach_are_kept():
    assert shown({0: REACH - 0.01}, {0: REACH + 0.01}).around(HERE)[0].tolist() == pytest.approx(
        [REACH - 0.01]
    )


@pytest.mark.parametrize("ray", [0, 6, 21, 40])
def test_a_wall_is_thinned_out_but_never_loses_its_nearest_return(ray):
    gaps, _ = shown(dict.fromkeys(range(41), 0.5) | {ray: 0.2}).around(HERE)
    assert gaps.min() == pytest.approx(0.2)
    assert 8 <= len(gaps) <= 14


@pytest.mark.parametrize(
    ("rays", "gap", "forwards", "backwards"),
    [
        ((10, 11, 12), 0.024, True, False),
        ((10, 11, 12), 0.026, False, False),
        ((359, 0, 1), 0.01, True, False),
        ((10, 11), 0.01, False, False),
        ((10, 11, 13, 14), 0.01, False, False),
        ((179, 180, 181), 0.01, False, True),
        ((66, 67, 68), 0.01, True, False),
        ((69, 70, 71), 0.01, False, False),
        ((107, 108, 109), 0.01, False, False),
        ((242, 243, 244), 0.01, False, True),
    ],
)
def test_three_adjacent_returns_inside_the_hard_distance_count_in_the_direction_of_travel(
    rays, gap, forwards, backwards
):
    surroundings = shown(dict.fromkeys(range(360), 0.5) | dict.fromkeys(rays, gap))
    assert [surroundings.touching(v) for v in (0.02, -0.02, 0.005)] == [forwards, backwards, False]


def test_only_the_latest_scan_is_judged_against_the_hard_distance():
    touch = dict.fromkeys((1, 2, 3), 0.01)
    assert (shown({}, touch).touching(0.1), shown(touch, {}).touching(0.1)) == (True, False)


# The other robot

RELAYED = Body(beside(0.6, 0.3, 2.0), 0.1, 0.04, 0.05)
LITE = hardware.base("lite")


def head(dx, dy, radius=0.035):
    """The lidar head of a Standard that is this far from where it is said to be."""
    x, y = RELAYED.place.to_world(-0.04, 0.0)
    return x + dx, y + dy, radius


def scanned(*discs, own=BASE, other=BASE, rays=720, noise=0.0):
    check, angles = OpponentCheck(own, other), np.arange(rays) * math.tau / rays
    ranges = cast(HERE.point, angles, discs) + noise * (-1) ** np.arange(rays)
    check.take_scan(
        NOW, HERE, HERE.x + ranges * np.cos(angles), HERE.y + ranges * np.sin(angles), RELAYED.place
    )
    return check


def offset(check, now=NOW, relayed=RELAYED):
    body = check.sensed(now, relayed)
    return body and (body.place.x - relayed.place.x, body.place.y - relayed.place.y)


@pytest.mark.parametrize(("dx", "dy"), [(0.0, 0.0), (0.08, -0.05), (-0.3, 0.3)])
def test_the_lidar_places_the_other_robot_by_its_head(dx, dy):
    assert offset(scanned(head(dx, dy))) == pytest.approx((dx, dy), abs=0.003)
    assert offset(scanned(head(dx, dy), noise=0.005)) == pytest.approx((dx, dy), abs=0.006)


def test_the_offset_follows_the_relayed_pose_for_a_while():
    check, later = scanned(head(0.08, -0.05)), Body(Place(1.0, 2.0, 0.5), 0.2, 0.04, 0.1)
    assert offset(check, NOW + 0.6, later) == pytest.approx((0.08, -0.05), abs=0.003)
    body = check.sensed(NOW, later)
    assert (body.place.yaw, body.v, body.age) == (0.5, 0.2, 0.1)
    assert 0.005 < body.sigma < 0.02
    assert offset(check, NOW + LIDAR_LIFE) is offset(check, NOW + 1.9) is None


def test_of_two_heads_the_nearer_to_the_relayed_place_is_taken():
    for dx in (0.3, -0.3):
        assert offset(scanned(head(dx, 0.0), head(0.05, 0.0))) == pytest.approx((0.05, 0), abs=0.003)


def test_a_post_beside_the_head_does_not_hide_it():
    assert offset(scanned(head(0.0, 0.0), head(0.08, -0.02, 0.006))) == pytest.approx((0, 0), abs=0.003)


def test_a_chairs_leg_where_the_head_should_be_is_passed_over_for_the_head():
    found = offset(scanned(head(0.0, 0.0, 0.009), head(0.2, 0.0), rays=1440))
    assert found == pytest.approx((0.2, 0), abs=0.003)


def test_three_returns_from_the_head_are_enough_and_two_are_not():
    for rays in range(100, 200, 10):
        hits = np.count_nonzero(cast(HERE.point, np.arange(rays) * math.tau / rays, [head(0, 0)]) < 5)
        assert bool(offset(scanned(head(0, 0), rays=rays))) == (hits >= 3)


@pytest.mark.parametrize("thing", [head(0, 0, 0.009), head(0, 0, 0.1), head(0.0, GATE + 0.05), head(0, 1.2)])
def test_a_chairs_leg_a_bin_or_a_head_far_away_is_not_the_other_robot(thing):
    assert offset(scanned(thing, rays=1440)) is None


@pytest.mark.parametrize("slant", [0.0, 0.6, 1.1])
def test_no_piece_of_a_wall_is_a_head_whatever_rays_are_lost_and_a_head_before_it_is_found(slant):
    rng, aside = np.random.default_rng(0), np.arange(-40, 40) * math.tau / 720
    angles = HERE.yaw + HERE.bearing(RELAYED.place.point) + aside
    wall, robot = 0.9 * math.cos(slant) / np.cos(aside - slant), cast(HERE.point, angles, [head(0, 0)])
    found = {"wall": [], "both": []}
    for name, true in [("wall", wall), ("both", np.minimum(wall + 0.2, robot))] * 100:
        kept, check = rng.random(len(angles)) > 0.18, OpponentCheck(BASE, BASE)
        ranges = true + 0.005 * rng.standard_normal(len(angles))
        x, y = HERE.x + ranges * np.cos(angles), HERE.y + ranges * np.sin(angles)
        check.take_scan(NOW, HERE, x[kept], y[kept], RELAYED.place)
        found[name].append(offset(check))
    assert not any(found["wall"])
    assert sum(each == pytest.approx((0, 0), abs=0.02) for each in found["both"]) > 90


def test_a_lidar_finds_no_head_that_is_below_it():
    assert offset(scanned(head(0, 0), other=LITE)) is None
    assert offset(scanned(head(0, 0), own=LITE)) == pytest.approx((0, 0), abs=0.003)


def sighted(distance, check=None):
    check = check or OpponentCheck(BASE, BASE)
    check.take_sighting(NOW, HERE, Sighting("rabbit", 0.9, 0.3, distance, 0.02), RELAYED.place)
    return check


@pytest.mark.parametrize(("distance", "unexplained"), [(0.65, 0.0), (0.3, -0.21), (1.1, 0.33)])
def test_the_camera_moves_it_only_by_what_three_sigmas_and_a_tenth_of_the_range_cannot_explain(
    distance, unexplained
):
    body = sighted(distance).sensed(NOW, RELAYED)
    assert body.place.point == pytest.approx(beside(0.6 + unexplained, 0.3).point)
    assert body.sigma == math.inf


def test_a_sighting_far_from_the_relayed_place_is_of_something_else():
    assert offset(sighted(0.6 + GATE + 0.01)) is None


def test_the_lidars_offset_is_preferred_and_the_cameras_outlasts_it():
    check = sighted(0.65, scanned(head(0.08, 0.0)))
    assert offset(check) == pytest.approx((0.08, 0), abs=0.003)
    assert offset(check, NOW + 2.0) == (0, 0)
    assert offset(check, NOW + CAMERA_LIFE) is offset(check, NOW + 5.0) is None
