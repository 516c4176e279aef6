"""The MuJoCo engine, set against the profiles, the planar engine and known shapes."""

import math
import subprocess
import sys

import numpy as np
import pytest
from rig import Rig, stamp
from test_safety import STILL, force
from wire import Floor, RealGame

from wolfrabbit.errors import BadInput, RunFailed
from wolfrabbit.geometry import Place
from wolfrabbit.hardware import BASES
from wolfrabbit.loader import load_game
from wolfrabbit.paths import DEFAULT_GAME
from wolfrabbit.safety.progress import BLOCKED
from wolfrabbit.sim.engines import check_engine, start_engine
from wolfrabbit.virtual_robots import world_of

pytest.importorskip("mujoco", reason="the extra `mujoco` is not installed")

FACING = {"wolf": {"start": [4.5, 2, math.pi]}, "rabbit": {"start": [2.5, 2.2, 0.5]}}


@pytest.fixture
def mujoco_game(make_game, tmp_path):
    def make(scene="", simulator=None, **sections):
        (tmp_path / "scene.xml").write_text(f"<mujoco><worldbody>{scene}</worldbody></mujoco>")
        simulator = {"engine": "mujoco", "scene": "scene.xml" if scene else None} | (simulator or {})
        return make_game(simulator=simulator, **sections)

    return make


def started(game):
    return start_engine(game, np.random.default_rng(0))


def drive(world, v, w, seconds):
    body = world.bodies["rabbit"]
    for _ in range(round(seconds / world.rates.step)):
        body.order(v, w, world.time)
        world.step()
    return body


def scanned(world, w=0.0):
    """The median of several of the rabbit's scans of one moment, a second into a turn."""
    lidar = world.lidar("rabbit", np.random.default_rng(0))
    sweep = 1 / drive(world, 0, w, 1).base.lidar.rate
    return np.sort([lidar(stamp(0), world.time - sweep).ranges for _ in range(15)], axis=0)[5]


@pytest.mark.parametrize("name", BASES)
def test_each_base_drives_turns_and_brakes_as_its_profile_says(mujoco_game, name):
    world = started(mujoco_game(rabbit={"base": name}))
    body = drive(world, 0.2, 0, 1)
    assert body.v == pytest.approx(0.2, abs=0.003)
    x = body.place.x
    assert drive(world, 0, 0, 1).place.x - x == pytest.approx(0.02 / body.base.wheel_acceleration, abs=0.003)
    assert drive(world, 0, 1.5, 1).w == pytest.approx(1.5, abs=0.02)
    assert (body.gyro(), body.wheel_speeds()[1]) == pytest.approx((1.5, 1.5), abs=0.1)
    assert world.contacts == 0


def test_on_ice_it_slides_as_far_as_its_grip_allows_and_its_odometry_does_not_know(mujoco_game):
    world = started(mujoco_game(simulator={"friction": 0.03}))
    body = drive(world, 0.3, 0, 3)
    x, odometry = body.place.x, body.odometry
    drive(world, 0, 0, 3)
    assert 1 < (body.place.x - x) / (0.3**2 / (2 * 0.03 * 9.81)) < 1.4  # the caster bears some of the weight
    assert odometry.distance(body.odometry.point) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("on_map", [False, True])
def test_a_turning_lidar_reads_what_the_planar_one_does(make_game, mujoco_game, on_map):
    room = {"arena": {"map": str(DEFAULT_GAME.with_name("warren.txt"))}, "wolf": {"start": [5.2, 2.0, 1.57]}}
    sections = (room if on_map else {}) | {"rabbit": {"start": [0.4, 0.4, 0]}}
    planar, mujoco = started(make_game(**sections)), started(mujoco_game(**sections))
    theirs = scanned(mujoco, 1.9)
    # Of its motors.
    lag = drive(started(planar.game), 0, 1.9, 1).place.yaw - mujoco.bodies["rabbit"].place.yaw
    planar.bodies["rabbit"].place = Place(0.4, 0.4, -lag)
    ours = scanned(planar, 1.9)
    both = np.isfinite(ours + theirs) & (ours > 0.15)
    assert both.mean() > 0.8
    assert np.quantile(np.abs(theirs[both] / ours[both] - 1), 0.9) < 0.015


def test_the_lidar_passes_over_a_shoe_and_under_a_table_and_tilts_on_a_threshold(mujoco_game):
    def ahead(scene):
        return scanned(started(mujoco_game(scene)))[178]

    assert ahead('<geom type="box" size=".1 .1 .05" pos="2 4.2 .05"/>') == pytest.approx(5.24, abs=0.05)
    assert ahead('<geom type="box" size=".1 .1 .05" pos="2 4.2 .3"/>') == pytest.approx(5.24, abs=0.05)
    assert ahead('<geom type="box" size=".1 .1 .05" pos="2 4.2 .2"/>') == pytest.approx(1.14, abs=0.02)
    under_the_wheels = '<geom type="box" size=".04 .3 .008" pos=".8 4.2 0"/>'
    assert ahead(under_the_wheels) == pytest.approx(0.2 / (0.008 / 0.125), abs=0.3)  # it meets the floor


def test_it_drives_over_a_threshold_and_that_is_no_contact(mujoco_game):
    world = started(mujoco_game('<geom type="cylinder" size=".104" fromto="1.2 3 -.096 1.2 5 -.096"/>'))
    assert drive(world, 0.2, 0, 4.5).place.x > 1.55
    assert world.contacts == 0


def test_a_wall_presses_the_bumper_on_its_side_and_the_reflex_backs_away(mujoco_game):
    world = started(mujoco_game(rabbit={"start": [0.4, 2, math.pi - 0.6]}))
    while not world.contacts:
        body = drive(world, 0.3, 0, world.rates.step)
    assert (body.place.x, body.bumpers) == (pytest.approx(0.171, abs=0.006), (True, False))
    assert drive(world, 0, 0, 1.5).place.x > 0.2
    assert (body.bumpers, world.contacts) == ((False, False), 1)


def test_a_visitor_comes_and_goes_and_the_robots_keep_their_state(mujoco_game):
    world = started(mujoco_game(simulator={"visitors": [{"at": [1.4, 4.2], "arrives": 0.5, "stays": 3}]}))
    assert drive(world, 0.2, 0, 1).place.x == pytest.approx(0.978, abs=0.005)
    assert drive(world, 0.2, 0, 2).place.x < 1.175
    assert world.contacts
    assert drive(world, 0.2, 0, 4).place.x > 1.6


@pytest.mark.parametrize("friction", [0.5, 2.0], ids=["spinning", "stalled"])
def test_a_robot_whose_marker_meets_a_table_stops_though_no_bumper_is_pressed(mujoco_game, friction):
    table = '<geom type="box" size=".3 .5 .015" pos="1.35 4.2 .43"/>'
    rig = force(Rig(mujoco_game(table, {"friction": friction}, wolf=STILL)), "rabbit", 0.1)
    rig.until(lambda: rig.world.contacts, 4)
    assert rig.rabbit.bumpers == (False, False)
    rig.until(lambda: rig.standing.phase == "estop", 4)
    assert rig.standing.cause == f"rabbit: {BLOCKED}"


def test_the_ideal_camera_agrees_with_the_planar_one_and_a_scene_hides_markers(make_game, mujoco_game):
    def boxes(game):
        camera = started(game).ideal_camera("wolf", np.random.default_rng(0))
        return np.array([box[2:] for _ in range(50) for box in camera(None)])

    assert boxes(mujoco_game(**FACING)).mean(0) == pytest.approx(boxes(make_game(**FACING)).mean(0), abs=1)
    assert not len(boxes(mujoco_game('<geom type="box" size=".02 .5 .2" pos="3 2 .5"/>', **FACING)))
    assert len(boxes(mujoco_game('<geom type="box" size=".02 .5 .15" pos="3 2 .15"/>', **FACING))) > 40


def test_the_shipped_detector_tracks_the_rabbit_in_rendered_frames(mujoco_game):
    game = mujoco_game(wolf=FACING["wolf"] | STILL, rabbit=FACING["rabbit"] | STILL)
    rig, tracks = Rig(game, camera="yolo"), []
    rig.watch("wolf.tracker/tracks", tracks.append)
    rig.run(0.6)
    assert math.dist(tracks[-1].nearest("rabbit", (0, 0)).point, (2.5, 2.2)) < 0.15


def test_a_round_ends_in_a_true_capture_and_repeats_from_its_seed(mujoco_game):
    game = mujoco_game(wolf={"start": [5.2, 2, math.pi]}, rabbit={"start": [4, 2, 0]} | STILL)
    rigs = [Rig(game, rounds=1), Rig(game, rounds=1)]
    assert [result.outcome for rig in rigs for result in rig.results()] == ["captured"] * 2
    assert rigs[0].wolf.place == rigs[1].wolf.place
    assert rigs[0].audit.findings().capture_distances == [pytest.approx(0.4, abs=0.02)]
    rigs[0].assert_unharmed()


def test_the_furnished_room_records_and_scores(cli):
    game = DEFAULT_GAME.with_name("furnished.yml")
    done = cli(
        "simulate", game, "--camera", "ideal", "--duration", 4, "--record", "a.mcap", "--trace", "a.csv"
    )
    assert done.returncode == 0, done.stderr
    assert cli("score", "a.mcap", "--json").json["robots"]["wolf"]["pose_rmse"] < 0.03


def test_a_virtual_robot_with_no_hazard_topic_stops_at_a_shoe(mujoco_game):
    shoe = {"at": [1.1, 4.2], "radius": 0.1, "height": 0.08}
    simulator = {"hazards": False, "visitors": [shoe], "camera": {"rate": 8}}
    ros = {"namespaces": {"wolf": "/wolf", "rabbit": "/rabbit"}}
    game = mujoco_game(simulator=simulator, ros=ros, wolf=STILL)
    played = force(RealGame(game, Floor(game)), "rabbit", 0.1).begun().says(BLOCKED, 5)
    assert played.floor.world.contacts
    assert not played.run(0.2).moving()


def test_a_scene_that_blows_up_ends_the_game_with_a_message_and_no_file(mujoco_game, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    spring = '<joint type="slide" stiffness="1e9" springref="1"/><geom size=".1" mass="1"/>'
    with pytest.raises(RunFailed, match="unstable"):
        drive(started(mujoco_game(f'<body pos="3 3 1">{spring}</body>')), 0, 0, 1)
    assert not list(tmp_path.glob("MUJOCO*"))


def test_virtual_robots_leave_a_simulated_one_out_and_a_body_can_be_set_down(mujoco_game):
    world = world_of(mujoco_game(ros={"namespaces": {"rabbit": "/rabbit"}}), np.random.default_rng(0))
    world.bodies["rabbit"].place = Place(2, 2, 7)
    assert drive(world, 0, 0, 0.5).place == pytest.approx((2, 2, 7), abs=0.001)
    assert (world.bodies["wolf"].place.x < -1000, world.contacts) == (True, 0)


@pytest.mark.parametrize(
    ("scene", "problem"),
    [
        ("<geom", "scene.xml: MuJoCo cannot load it"),
        ('<geom type="banana"/>', "banana"),
        ('<geom type="mesh" mesh="absent"/>', "absent"),
        ('<geom type="box" size=".1 .1 .1" pos=".9 4.2 .1"/>', "where the rabbit starts"),
        ('<geom type="box" size=".5 .5 .5" pos=".8 4.2 .1"/>', "where the rabbit starts"),
    ],
)
def test_a_bad_scene_is_refused_before_the_game(mujoco_game, scene, problem):
    with pytest.raises(BadInput, match=problem):
        check_engine(mujoco_game(scene), "ideal")


@pytest.mark.filterwarnings("ignore:Attach conflict")
def test_a_scenes_own_defaults_joints_and_motors_leave_the_robots_alone(mujoco_game, tmp_path):
    game = mujoco_game("<site/>")
    (tmp_path / "scene.xml").write_text("""<mujoco><option gravity="0 0 0" timestep="0.001"/>
        <default><geom contype="0" conaffinity="0"/><joint damping="50"/></default>
        <worldbody><body pos="3 3 1"><joint name="j"/><geom size=".1"/></body></worldbody>
        <actuator><motor joint="j"/></actuator></mujoco>""")
    assert drive(started(game), 0.2, 0, 1).place.x == pytest.approx(0.978, abs=0.005)


@pytest.mark.parametrize(
    ("simulator", "problem"),
    [
        ({"scene": "room.xml"}, "Add engine: mujoco"),
        ({"friction": 0.1}, "has no friction"),
        ({"engine": "mujoco", "slip": 0.5}, "lower the floor's friction"),
        ({"engine": "mujoco", "scene": "absent.xml"}, "absent.xml"),
    ],
)
def test_a_key_that_the_engine_cannot_obey_is_refused(write_game, simulator, problem):
    with pytest.raises(BadInput, match=problem):
        check_engine(load_game(write_game(simulator=simulator)), "ideal")


@pytest.mark.parametrize(("camera", "status"), [("yolo", 2), ("ideal", 0)])
def test_without_opengl_one_message_says_what_to_install_and_the_ideal_camera_plays(camera, status):
    program = (
        "import sys; sys.modules['OpenGL'] = sys.modules['glfw'] = None; import wolfrabbit.cli as c; c.main()"
    )
    options = ["simulate", "--set", "simulator.engine=mujoco", "--duration", "0.3", "--camera", camera]
    done = subprocess.run([sys.executable, "-c", program, *options], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert ["libosmesa6" in line for line in done.stderr.splitlines()] == [True] * bool(status)
