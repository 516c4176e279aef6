"""A live process's clock, and its part in watching the others.

On the real clock, the game's time is the machine's. If a simulator owns the clock, the time may run at most
WINDOW ahead of the slowest control process. Load, a suspension or a breakpoint then holds the whole game, and
no timeout can tell. Only a process that has died or hangs is left behind, so that the timeouts name it.
"""

import faulthandler
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep  # monotonic, and shared between processes on every platform

from wolfrabbit.messages import Liveness, Stamp
from wolfrabbit.runtime.graph import Graph
from wolfrabbit.runtime.hangs import in_debugger
from wolfrabbit.runtime.placement import members
from wolfrabbit.runtime.processes import is_alive, is_running
from wolfrabbit.runtime.status_table import Clock, Status, StatusTable

PERIOD = 0.03  # seconds between a process's signs of life
WINDOW = 0.12  # seconds: well under every timeout, and well over a healthy process's longest step
HANG = 30.0  # seconds in one step, suspensions and debuggers aside, after which it is taken never to end
SPEED_SAMPLES, HELD_SAMPLES = 150, 20  # signs of life over which the speed is averaged, and a hold is noticed
ASLEEP = math.inf  # the progress of a process that is waiting for an event, and can give no sign of life


class Monitor:
    def __init__(
        self, table: StatusTable, graph: Graph, process: str, *, owns_clock: bool, terminal: int | None = None
    ) -> None:
        """`terminal` is the id of the process that started the game. Suspending it holds a simulated game."""
        self.table, self.row, self._stages = table, table.rows[process], list(graph)
        self.is_control = any(graph[name].is_control for name in members(graph, process))
        self._owns_clock, self._terminal, self._dora = owns_clock, terminal, os.getppid()
        # Whether this process runs no thread between events, as in dora's operator runtime.
        self.sleeps = False
        self._awake: dict[str, float] = {}  # when each such process was last found able to run
        self._latest = 0.0
        self._working: int | None = None  # the thread that has work in hand, if one has
        self._stalled = 0  # periods for which the same work has been in hand
        self._samples = deque[tuple[float, float]](maxlen=SPEED_SAMPLES)  # the machine's time and the game's
        self.row[Status.RUNNING] = 0
        self.beat()

    def start(self) -> None:
        def run() -> None:
            while True:
                sleep(PERIOD)
                self.beat()

        threading.Thread(target=run, daemon=True).start()

    def now(self) -> float:
        clock = self.table.clock
        horizon = clock[Clock.HORIZON] if clock[Clock.OWNER] else math.inf
        now = self._latest = max(self._latest, min(perf_counter() - clock[Clock.LAG], horizon))
        return now

    @contextmanager
    def working(self) -> Iterator[None]:
        """The stages' own thread enters this at least once a PERIOD, which is the process's sign of life.

        After an exception the table still shows the stage that raised it.
        """
        self._working, self._stalled = threading.get_ident(), 0
        self._report(self.now())
        yield
        self._working, self.row[Status.RUNNING] = None, 0
        self._report(ASLEEP if self.sleeps else self.now())

    def _report(self, progress: float) -> None:
        """Notes this process's progress, unless dora has stopped: then no process counts as working."""
        if self.is_control and (self.sleeps or not self.table.clock[Clock.DORA_STOPPED]):
            self.row[Status.PROGRESS] = progress

    def _progress(self, process: str, now: float) -> float:
        """Returns when a process last made progress. A sleeping one counts while the system could wake it."""
        row = self.table.rows[process]
        if (progress := row[Status.PROGRESS]) != ASLEEP:
            return progress
        if now - self._awake.get(process, 0.0) > PERIOD and is_running(int(row[Status.PID])):
            self._awake[process] = now
        return self._awake.setdefault(process, now)

    def liveness(self) -> Liveness:
        now, (real_then, then) = self.now(), self._samples[0]
        speed = (now - then) / max(perf_counter() - real_then, PERIOD)
        started = [(progress, name) for name in self.table.rows if (progress := self._progress(name, now))]
        progress, name = min(started, default=(now, ""))
        if self.table.clock[Clock.DORA_STOPPED]:
            name = "dora"
        elif now - progress < WINDOW / 2:
            name = ""
        elif running := int(self.table.rows[name][Status.RUNNING]):
            name = self._stages[running - 1]
        if len(self._samples) < HELD_SAMPLES:
            speed = 1.0
        elif now == self._samples[-HELD_SAMPLES][1]:
            speed = 0.0
        return Liveness(Stamp(now, "tick", 0, now), name, max(0.0, now - progress), min(speed, 1.0))

    def beat(self) -> None:
        """What a background thread does once a PERIOD: it watches dora and this process, and paces the clock."""
        clock, thread, now = self.table.clock, self._working, self.now()
        self._samples.append((perf_counter(), now))
        if self.is_control:
            clock[Clock.DORA_STOPPED] = stopped = not is_running(self._dora)
            given_up = (stopped and not is_alive(self._dora)) or (thread and self._hangs(thread))
            self.row[Status.PID] = 0 if given_up else os.getpid()
        if self._owns_clock:
            self._pace(now)
        elif clock[Clock.OWNER] and now >= clock[Clock.HORIZON] and not is_alive(int(clock[Clock.OWNER])):
            clock[Clock.OWNER] = 0

    def _hangs(self, thread: int) -> bool:
        if self._stalled * PERIOD > 1 and in_debugger(sys._current_frames().get(thread)):
            return False
        self._stalled += 1
        if self._stalled == round(HANG / PERIOD):
            faulthandler.dump_traceback(all_threads=True)
        return self._stalled >= round(HANG / PERIOD)

    def _pace(self, now: float) -> None:
        """Moves the horizon on. Time that passed while the game stood at the horizon is lost for good."""
        clock = self.table.clock
        if clock[Clock.OWNER]:
            clock[Clock.LAG] = max(clock[Clock.LAG], perf_counter() - clock[Clock.HORIZON])
        if self._terminal and not is_running(self._terminal) and is_alive(self._terminal):
            return
        waited_for = [
            (self._progress(name, now), int(row[Status.PID]))
            for name, row in self.table.rows.items()
            if row[Status.PID] and row[Status.PROGRESS]
        ]
        slowest = min((t for t, pid in waited_for if now - t < WINDOW / 2 or is_alive(pid)), default=now)
        clock[Clock.HORIZON] = max(clock[Clock.HORIZON], slowest + WINDOW, now)
        clock[Clock.OWNER] = os.getpid()
