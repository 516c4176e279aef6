"""The game's end of the terminal. It passes people's requests to the referee, and tells them the game's state."""

import contextlib
import math
import os
from typing import cast, get_args

import psutil

from wolfrabbit.control import ControlServer, Status
from wolfrabbit.messages import GameState, Liveness, Request, SimulatorStatistics, Tick, Verb
from wolfrabbit.refereeing.requests import RequestQueue
from wolfrabbit.runtime.processes import is_alive
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.status_text import headline, lost_referee, pace

WATCH_PERIOD = 0.05  # seconds of the game's time, so that a held referee's queue does not fill


class Operator(Stage):
    def start(self) -> None:
        self.status: Status = {
            "phase": "idle",
            "cause": "starting",
            "players": [],
            "results": [],
            "over": False,
            "game": str(self.game.path),
            "overrides": self.game.overrides,
            "real": self.game.real,
        }
        self.heard, self.watched = math.inf, -math.inf
        self.told = ""
        self.requests, self.is_watched = RequestQueue(), False
        self.server = ControlServer(self.answer, self.setup.run.owner)

    def close(self) -> None:
        self.server.close()

    def answer(self, verb: str | None) -> Status:
        if verb == "watch":
            self.is_watched = True
        elif verb in get_args(Verb):
            self.requests.press(cast(Verb, verb))
        return self.status

    def on_standing(self, state: GameState) -> None:
        self.heard = self.now
        self.requests.follow(state)
        told = {name: getattr(state, name) for name in GameState.__match_args__ if name != "stamp"}
        lists = {name: [each._asdict() for each in told[name]] for name in ("players", "results")}
        self.status = self.status | told | lists | {"referee_silent": False}

    def on_liveness(self, liveness: Liveness) -> None:
        self.status = self.status | pace(liveness, was_behind=bool(self.status.get("behind")))._asdict()
        if cause := lost_referee(self.now - self.heard, liveness):
            self.status = self.status | {"phase": "estop", "cause": cause, "referee_silent": True}

    def on_tally(self, counts: SimulatorStatistics) -> None:
        frames = {"due": counts.frames_due, "skipped": counts.frames_due - counts.frames_answered}
        self.status = self.status | {"frames": frames, "contacts": counts.contacts}

    def on_tick(self, tick: Tick) -> None:
        owner = self.setup.run.owner
        if owner and not is_alive(owner):
            self.end_orphaned_game()
        elif verb := self.requests.due(self.now):  # one a tick: each needs a stamp of its own
            self.send("request", Request(self.stamp(), verb))
        elif self.is_watched and self.now - self.watched > WATCH_PERIOD:
            self.is_watched, self.watched = False, self.now
            self.send("request", Request(self.stamp(), None))
        if owner is None and (news := headline(self.status)) != self.told:
            self.told = news
            print(news)  # under plain dora, the log is the only display

    def end_orphaned_game(self) -> None:
        """`play` was killed, and cannot end the game itself. dora is slow to, so the robots are stopped first."""
        self.send("request", Request(self.stamp(), "stop"))
        with contextlib.suppress(psutil.Error):
            psutil.Process(int(os.environ["DORA_RUN_PARENT_PID"])).terminate()
