"""`wolfrabbit control`, against a game's end of it that answers late or never."""

import time
from contextlib import closing

import pytest

from wolfrabbit.control import ControlServer


def game_that_halts_after(seconds, phase):
    asked = []

    def answer(verb):
        asked.extend([time.monotonic()] * bool(verb))
        halted = asked and time.monotonic() - asked[0] > seconds
        return {"phase": phase if halted else "search", "cause": "", "round": 1}

    return closing(ControlServer(answer, None))


@pytest.mark.parametrize(("verb", "phase"), [("stop", "estop"), ("pause", "paused"), ("pause", "estop")])
def test_it_waits_for_a_slow_game_to_show_the_halt(cli, verb, phase):
    with game_that_halts_after(0.8, phase):
        done = cli("control", verb, "--json")
    assert done.returncode == 0
    assert [status["phase"] for status in done.json["games"].values()] == [phase]


def test_a_stop_that_never_shows_is_a_failure(cli):
    with game_that_halts_after(0, "paused"):
        done = cli("control", "stop")
    assert done.returncode == 1
    assert "has not shown the stop" in done.stderr
