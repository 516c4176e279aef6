"""A robot that pushes something which it cannot see, in the planar engine."""

import math

import pytest
from rig import Rig
from test_safety import STILL, force

from wolfrabbit import hardware
from wolfrabbit.geometry import Place
from wolfrabbit.safety.progress import BLOCKED, ProgressCheck


def facing_a_shoe(make_game, base, speed):
    game = make_game(
        wolf=STILL,
        rabbit={"start": [1, 3, 0], "base": base},
        simulator={"hazards": False, "visitors": [{"at": [1.35, 3], "radius": 0.1, "height": 0.08}]},
    )
    rig = force(Rig(game), "rabbit", speed)
    rig.until(lambda: rig.world.contacts, 4)
    return rig


@pytest.mark.parametrize(("base", "speed"), [("standard", 0.26), ("standard", 0.1), ("burger", 0.1)])
def test_it_stops_with_no_word_of_a_bump(make_game, base, speed):
    """A Standard's reflex backs it away again and again, and a Burger's wheels spin."""
    rig = facing_a_shoe(make_game, base, speed)
    rig.until(lambda: rig.standing.phase == "estop", 3.5)
    assert rig.standing.cause == f"rabbit: {BLOCKED}"
    assert rig.run(1).halted()


def test_it_plays_on_after_a_reset_once_its_way_is_clear(make_game):
    rig = facing_a_shoe(make_game, "standard", 0.1)
    rig.until(lambda: rig.standing.phase == "estop", 3.5)
    rig.world.drop((1.35, 3))
    rig.press("reset")
    rig.press("start")
    assert rig.run(5).standing.playing
    assert rig.rabbit.place.x > 1.4


def blocked_after(asked, made, base="standard"):
    """The seconds after which it is blocked, given its commanded and its true speed at each time."""
    progress, x = ProgressCheck(hardware.base(base)), 0.0
    for step in range(400):
        t = step / 20
        x += made(t) / 20
        progress.take(Place(x, 0, 0))
        progress.command(t, asked(t))
        if progress.is_blocked:
            return t
    return math.inf


@pytest.mark.parametrize(
    ("speed", "share", "base", "seconds"),
    [
        (0.3, 0.0, "standard", 3.0),
        (0.3, 0.2, "standard", 3.0),
        (0.3, 0.3, "standard", math.inf),
        (0.04, 0.0, "standard", 5.0),
        (0.01, 0.0, "standard", math.inf),
        (-0.1, 0.0, "standard", math.inf),  # at its reverse limit
        (-0.1, 0.0, "waffle_pi", 3.0),
        (-0.1, 1.0, "waffle_pi", math.inf),
    ],
)
def test_how_little_progress_for_how_long(speed, share, base, seconds):
    assert blocked_after(lambda _: speed, lambda _: share * speed, base) == pytest.approx(seconds, abs=0.15)


def test_a_skid_a_stall_and_late_wheels_in_a_row_are_not_a_block():
    assert blocked_after(lambda _: 0.3, lambda t: 0.0 if t < 1.2 else 0.03 if t < 2.2 else 0.3) == math.inf


def test_driving_back_and_forth_is_not_a_block_and_a_pause_does_not_hide_one():
    def shuttle(t):
        return 0.2 if t % 4 < 2 else -0.2

    assert blocked_after(shuttle, lambda t: shuttle(t - 0.3), "waffle_pi") == math.inf
    assert blocked_after(lambda t: 0.3 * (t % 2 < 1), lambda _: 0.0) < 6.2


@pytest.mark.parametrize("base", ["standard", "burger"])
@pytest.mark.parametrize("length", [2, 4])
def test_commands_too_brief_for_the_wheels_to_reach_are_not_a_block(base, length):
    """At the edge of a limit the arbiter lets a command through now and then, and the wheels barely start."""
    acceleration, speeds = hardware.base(base).braking, [0.0]

    def asked(t):
        return 0.22 * (round(t * 20) % 12 < length)

    def made(t):
        speeds.append(min(asked(t - 0.05), speeds[-1] + acceleration / 20))
        return speeds[-1]

    assert blocked_after(asked, made, base) == math.inf


def test_brief_commands_do_not_hide_a_block():
    assert blocked_after(lambda t: 0.22 * (round(t * 20) % 12 < 6), lambda _: 0.0) < 8
