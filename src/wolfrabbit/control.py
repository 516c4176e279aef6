"""How a terminal reaches a running game: a line in and a JSON status back, on loopback.

Each game writes its port and a secret to a file that only its user can read. So `wolfrabbit control`
finds it unaided, and neither a web page nor another user can drive it.
"""

import json
import os
import secrets
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from wolfrabbit.paths import state_folder
from wolfrabbit.runtime.processes import is_alive

MAX_REQUEST = 1024
TIMEOUT = 1.0
ANSWER_TIME, PATIENCE = (
    0.3,
    5.0,
)  # seconds that the referee usually takes to act, and that a halt is waited for
HALTED = {"stop": ("estop",), "pause": ("paused", "estop")}  # the phases that show each halt

Status = dict[str, Any]


def _folder() -> Path:
    return state_folder() / "games"


class ControlServer(socketserver.ThreadingTCPServer):
    """Answers each request, from a thread of its own, with what `answer` makes of its verb."""

    daemon_threads = True

    def __init__(self, answer: Callable[[str | None], Status], owner: int | None) -> None:
        secret = secrets.token_hex(16)

        class Handler(socketserver.StreamRequestHandler):
            timeout = TIMEOUT

            def handle(self) -> None:
                given, _, verb = self.rfile.readline(MAX_REQUEST).strip().partition(b" ")
                if secrets.compare_digest(given, secret.encode()):
                    self.wfile.write(json.dumps(answer(verb.decode() or None)).encode())

        super().__init__(("127.0.0.1", 0), Handler)
        _folder().mkdir(0o700, parents=True, exist_ok=True)
        self._card = _folder() / f"{os.getpid()}.json"
        draft = self._card.with_suffix(".tmp")
        draft.touch(0o600)
        draft.write_text(json.dumps([owner or os.getpid(), self.server_address[1], secret]), encoding="utf-8")
        draft.replace(self._card)
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self._card.unlink(missing_ok=True)
        self.shutdown()
        self.server_close()


class RunningGame(NamedTuple):
    id: int  # the process of `wolfrabbit play`, or of the dashboard under plain dora
    port: int
    secret: str
    pid: int  # of its dashboard

    def ask(self, verb: str = "") -> Status | None:
        """Send start, pause, stop, reset, or "watch" to say that a person is there. None if it does not answer."""
        try:
            with (
                socket.create_connection(("127.0.0.1", self.port), TIMEOUT) as line,
                line.makefile("rb") as reply,
            ):
                line.sendall(f"{self.secret} {verb}\n".encode())
                status: Status = json.load(reply)
                return status
        except (OSError, ValueError):
            return None


def running_games() -> list[RunningGame]:
    """Returns the games that are running, and clears away what killed games have left."""
    games = []
    for card in sorted(_folder().glob("*.json")):
        if not is_alive(int(card.stem)):
            card.unlink(missing_ok=True)
            continue
        try:
            games.append(RunningGame._make([*json.loads(card.read_bytes()), int(card.stem)]))
        except FileNotFoundError:
            continue  # it has just ended
    return games


def shows(status: Status, verb: str) -> bool:
    """Whether the game has halted, if that is what the verb asks for."""
    return verb not in HALTED or status["phase"] in HALTED[verb]


def answers(games: list[RunningGame], verb: str) -> dict[int, Status]:
    """Each game's status after that verb, by its id. It waits up to PATIENCE for a stop or a pause to show."""
    deadline = time.monotonic() + PATIENCE
    while True:
        time.sleep(ANSWER_TIME)
        statuses = {game.id: status for game in games if (status := game.ask())}
        if time.monotonic() > deadline or all(shows(status, verb) for status in statuses.values()):
            return statuses
