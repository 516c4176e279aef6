"""The game's clock and liveness, with the machine's clock and the other processes played by the test."""

import bdb
import contextlib
import uuid
from dataclasses import replace
from types import SimpleNamespace

import pytest

from wolfrabbit import scratch
from wolfrabbit.runtime import monitor
from wolfrabbit.runtime.graph import Node
from wolfrabbit.runtime.monitor import HANG, PERIOD, WINDOW, Monitor
from wolfrabbit.runtime.status_table import Status, StatusTable
from wolfrabbit.safety.watchdog import silent_stage
from wolfrabbit.status_text import pace

GRAPH = {
    "simulator": Node("nodes/simulator.py", {}, []),
    "wolf.detector": Node("operators/detector.py", {}, [], process="wolf"),
    "wolf.tracker": Node("operators/tracker.py", {}, [], process="wolf"),
    "page": Node("nodes/page.py", {}, [], role="viewer"),
}
PIDS = {"simulator": 11, "wolf": 12, "page": 13, "dora": 14, "terminal": 15}


class Machine:
    def __init__(self, monkeypatch, table, owned):
        self.t, self.suspended, self.dead, self.current = 1000.0, set(), set(), ""
        self.starved = set()  # whose stages' thread gets no core, though its other threads do
        monkeypatch.setattr(monitor, "perf_counter", lambda: self.t)
        monkeypatch.setattr(monitor, "is_alive", lambda pid: pid not in map(PIDS.get, self.dead))
        monkeypatch.setattr(
            monitor, "is_running", lambda pid: pid not in map(PIDS.get, self.dead | self.suspended)
        )
        monkeypatch.setattr(
            monitor, "os", SimpleNamespace(getpid=lambda: PIDS[self.current], getppid=lambda: 14)
        )
        monkeypatch.setattr(monitor.faulthandler, "dump_traceback", lambda **_: None)
        self.monitors = {}
        for self.current in table.rows:
            owns = owned and self.current == "simulator"
            self.monitors[self.current] = Monitor(table, GRAPH, self.current, owns_clock=owns, terminal=15)
        self.page, self.wolf = self.monitors["page"], self.monitors["wolf"]
        self.run(1)

    def run(self, seconds):
        """Returns how much of the game's time passes."""
        began = self.page.now()
        for _ in range(round(seconds / PERIOD)):
            self.t += PERIOD
            for name, each in self.monitors.items():
                self.current = name
                if name not in self.suspended | self.dead:
                    if not (each._working or each.sleeps or name in self.starved):
                        with each.working():
                            pass
                    each.beat()
        return self.page.now() - began

    @contextlib.contextmanager
    def tracker_in_a_step(self):
        with self.wolf.working():
            self.wolf.row[Status.RUNNING] = 3
            yield

    @property
    def cause(self):
        return silent_stage(self.page.liveness()).partition(" has died")[0]


@pytest.fixture
def table():
    table = StatusTable(uuid.uuid4().hex, ["simulator", "wolf", "page"])
    yield table
    table.release()


@pytest.fixture
def simulated(monkeypatch, table):
    return Machine(monkeypatch, table, owned=True)


@pytest.fixture
def real(monkeypatch, table):
    return Machine(monkeypatch, table, owned=False)


def test_a_computer_that_keeps_up_loses_no_time_even_to_a_suspended_viewer(simulated):
    with simulated.tracker_in_a_step():
        simulated.run(2 * PERIOD)
    simulated.suspended = {"page"}
    simulated.run(6)
    assert simulated.page.now() == simulated.t
    assert pace(simulated.wolf.liveness()) == (1.0, "")


@pytest.mark.parametrize(
    ("suspended", "named"),
    [("wolf", "wolf"), ("simulator", "simulator"), ("dora", "dora"), ("terminal", "the terminal")],
)
def test_a_suspension_holds_a_simulated_game_and_trips_nothing(simulated, suspended, named):
    simulated.suspended = {suspended}
    assert simulated.run(2 * HANG) <= WINDOW + 1e-9
    assert (simulated.cause, pace(simulated.page.liveness())) == ("", (0, f"held: waiting for {named}"))
    simulated.suspended = set()
    assert simulated.run(0.09) <= 0.09 + 1e-9  # it goes on from where it was
    assert (simulated.run(3), simulated.cause) == (pytest.approx(3), "")


def test_a_thread_that_is_starved_between_steps_holds_a_simulated_game(simulated):
    simulated.starved = {"simulator"}
    assert simulated.run(5) <= WINDOW + 1e-9


def test_long_steps_slow_a_simulated_game(simulated):
    for _ in range(20):
        with simulated.tracker_in_a_step():
            simulated.run(0.3)
    assert simulated.cause == ""
    assert pace(simulated.page.liveness()) == (
        pytest.approx(WINDOW / 0.3, abs=0.1),
        "slowed: this computer is behind",
    )


def test_a_game_that_was_slow_is_called_so_until_it_has_caught_up(simulated):
    nearly, fully = (replace(simulated.page.liveness(), speed=speed) for speed in (0.95, 1.0))
    assert not pace(nearly).behind
    assert pace(nearly, was_behind=True).behind
    assert not pace(fully, was_behind=True).behind


def test_a_step_that_never_ends_holds_a_simulated_game_and_at_last_stops_it(simulated):
    with simulated.tracker_in_a_step():
        assert simulated.run(HANG - 1) <= WINDOW + 1e-9
        assert pace(simulated.page.liveness()).behind == "held: waiting for wolf.tracker"
        simulated.run(2)
        assert simulated.cause == "wolf.tracker"


def test_a_breakpoint_holds_a_simulated_game_for_as_long_as_it_lasts(simulated):
    with simulated.tracker_in_a_step():
        assert bdb.Bdb.runcall(Quiet(), simulated.run, 1.2 * HANG) <= WINDOW + 1e-9


class Quiet(bdb.Bdb):
    def trace_dispatch(self, *_):
        return None


@pytest.mark.parametrize("name", ["wolf", "simulator", "dora"])
def test_a_death_is_not_waited_for(simulated, name):
    simulated.dead = {name}
    simulated.run(1.05)
    assert simulated.cause == name


def test_the_stage_that_raised_is_named_and_not_its_process(simulated):
    with pytest.raises(ZeroDivisionError), simulated.tracker_in_a_step():
        raise ZeroDivisionError
    simulated.dead = {"wolf"}
    simulated.run(1.05)
    assert simulated.cause == "wolf.tracker"


@pytest.mark.parametrize("name", ["wolf", "simulator", "dora"])
def test_the_real_clock_waits_for_nothing(real, name):
    real.suspended = {name}
    assert (real.run(0.87), real.cause) == (pytest.approx(0.87), "")
    real.run(0.09)
    assert real.cause == name


def test_on_the_real_clock_a_long_step_is_named_at_once(real):
    with real.tracker_in_a_step():
        real.run(0.93)
        assert real.cause == "wolf.tracker"
    real.run(PERIOD)
    assert real.cause == ""


def test_an_operator_that_runs_no_thread_between_events_is_waited_for_only_when_it_cannot_run(simulated):
    simulated.wolf.sleeps = True
    with simulated.tracker_in_a_step():
        assert simulated.run(1) <= WINDOW + 1e-9
    simulated.run(0.1)
    del simulated.monitors["wolf"]
    assert (simulated.run(3), simulated.cause) == (pytest.approx(3), "")
    simulated.suspended = {"wolf"}
    assert simulated.run(3) <= WINDOW + 1e-9
    simulated.dead = {"wolf"}
    simulated.run(1.05)
    assert simulated.cause == "wolf"


def test_a_sweep_removes_only_what_no_process_holds(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(scratch, "shared_memory", lambda: tmp_path)
    (left := tmp_path / f"{scratch.PREFIX}killed").mkdir()
    for path in (
        left / scratch.LOCK,
        tmp_path / f"{scratch.PREFIX}table",
        tmp_path / "1.zenoh",
        tmp_path / "mine",
    ):
        path.write_text("x")
    table = StatusTable("used", ["wolf"])
    with scratch.scratch_folder() as folder:
        scratch.sweep()
        assert {path.name for path in tmp_path.iterdir()} == {folder.name, f"{scratch.PREFIX}used", "mine"}
    table.release()
    assert list(tmp_path.iterdir()) == [tmp_path / "mine"]
