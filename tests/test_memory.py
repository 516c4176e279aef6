"""Memory does not grow with the number of rounds, or of games, that one process plays."""

import gc
import weakref
from contextlib import closing

import pytest

from wolfrabbit.loader import load_game
from wolfrabbit.paths import DEFAULT_GAME
from wolfrabbit.runtime import collect_seldom
from wolfrabbit.runtime.setup import Run
from wolfrabbit.sim.simulate import Simulation, simulations


@pytest.fixture(autouse=True)
def collecting_as_commands_do():
    usual = gc.get_threshold()
    collect_seldom()
    yield
    gc.set_threshold(*usual)


def test_earlier_rounds_are_freed():
    rounds = simulations(load_game(DEFAULT_GAME), Run(camera="ideal", rounds=5))
    worlds = [weakref.ref(each.simulator.world) for each in rounds]
    assert [world() for world in worlds[:-1]] == [None] * 4


def test_earlier_games_are_freed():
    arenas = []
    for _ in range(6):
        with closing(Simulation(load_game(DEFAULT_GAME), Run(camera="ideal"))) as simulation:
            arenas.append(weakref.ref(simulation.simulator.game.arena))
    assert [arena() for arena in arenas[:3]] == [None] * 3
