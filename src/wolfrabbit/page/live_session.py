"""A live game's pages, and what the people at them ask for.

The server's thread calls the pages' methods, and the node's calls `LiveSession`'s.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from time import perf_counter
from typing import NamedTuple

from wolfrabbit.messages import Command, GameState, Liveness, Message, Request, Stamp
from wolfrabbit.page import orders
from wolfrabbit.page.event_log import EventLog
from wolfrabbit.page.inbox import Inbox
from wolfrabbit.page.scene import SceneEncoder
from wolfrabbit.page.server import PageContent, Parts
from wolfrabbit.page.shapes import as_json, game_setting
from wolfrabbit.page.status import status
from wolfrabbit.refereeing.requests import WAITING, RequestQueue
from wolfrabbit.runtime.setup import Run
from wolfrabbit.safety.movers import GIVEN_BACK, HELD, UNATTENDED
from wolfrabbit.sim.engine import DROPPED
from wolfrabbit.sim.visitors import Drop
from wolfrabbit.status_text import lost_referee, pace
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import MAX_VISITORS

KEY_HELD = 0.3  # seconds for which one order from a page drives a robot
PRESENT = 0.6  # a page that has drawn nothing for this long has nobody at it
GONE = 2.0  # and after this long, it no longer counts as driving the robot that it took
REPEAT = 0.1  # seconds between saying that somebody is there, and between commands to a robot that is driven
TURN_RATE = 1.5  # rad/s, from the keyboard
EVENTS = 100
CLEAR = 0.03  # metres between a robot and an obstacle that is put down beside it


class Teleoperation(NamedTuple):
    """A taken robot stands still, rather than go back to its strategy, until it is given back."""

    taken: bool
    driver: "LivePage | None" = None
    forward: float = 0.0
    left: float = 0.0
    asked: float = -math.inf


class LiveSession:
    def __init__(self, game: Game, inbox: Inbox, run: Run, wired: Collection[str]) -> None:
        self.game, self.inbox, self.scene, self._rounds = game, inbox, SceneEncoder(game), run.rounds
        self.drivable = [name for name in wired if "manual" in game.robots[name].layers]
        duration = run.duration or game.rules.round_duration
        self.setting = game_setting(game, "live", game.path.name, duration, self.drivable)
        self.pages: list[LivePage] = []
        self.requests = RequestQueue()
        self.drops: deque[orders.PlaceObstacle] = deque(maxlen=WAITING)
        self.teleoperations: dict[str, Teleoperation] = {}  # of each robot that has ever been taken
        self.log = b"[]"
        self._began = self._heard = math.inf  # when the referee first and last spoke
        self.liveness: Liveness | None = None
        self._event_log = EventLog(game)
        self._standing: GameState | None = None
        self._repeated, self._attended = -math.inf, False
        self._driven: dict[str, tuple[float, float]] = {}

    def follow(self, now: float, standing: GameState) -> None:
        self.requests.follow(standing)
        self.inbox.put("standing", standing)
        self._began, self._heard, events = min(self._began, now), now, self._event_log.events
        told = len(events)
        self._event_log.update(now - self._began, standing, self.inbox.get)
        self._standing = standing
        if len(events) > told:
            del events[:-EVENTS]
            self.log = as_json(events)

    def status(self) -> dict[str, bytes]:
        standing, liveness, log = self._standing, self.liveness, self._event_log
        final = bool(standing and (standing.over or standing.finished == self._rounds))
        silence = lost_referee(liveness.stamp.t - self._heard, liveness) if liveness else ""
        return {
            "status": as_json(status(log.wording, standing, log.rounds, final=final, silence=silence)),
            "rounds": as_json(log.rounds[-EVENTS:]),
            "pace": as_json(liveness and (told := pace(liveness)).behind and told._asdict()),
        }

    def drop(self, order: orders.PlaceObstacle) -> str:
        """Passes the order on to the simulator, or returns why there is no room for the obstacle."""
        point, visitors, truth = (order.x, order.y), self.inbox.get("visitors"), self.inbox.get("truth")
        discs = visitors.discs if visitors else ()
        # A click on an obstacle takes it away.
        if not any(math.dist(disc[:2], point) < disc.radius + DROPPED for disc in discs):
            if self.game.world.floor.depth(point) < DROPPED:
                return "There is no room there. Choose open floor."
            for name, place, *_ in truth.bodies if truth else ():
                if place.distance(point) < self.game.robots[name].base.radius + DROPPED + CLEAR:
                    return self._event_log.wording.sentence(
                        f"{self._event_log.wording.robot(name)} is in the way."
                    )
            if len(discs) >= MAX_VISITORS:
                return f"There are {MAX_VISITORS} obstacles already. Take one away."
        self.drops.append(order)
        return ""

    def outputs(self, now: float, stamp: Callable[[], Stamp]) -> Iterator[tuple[str, Message]]:
        """`now` is the game's time, so that nothing is repeated to a game that is held."""
        real = perf_counter()
        if due := now - self._repeated > REPEAT:
            self._repeated, was = now, self._attended
            self._attended = any(real - page.seen < PRESENT for page in tuple(self.pages))
            if self._attended:
                yield "request", Request(stamp(), None)
            elif was and self.game.real:
                self.requests.press("pause")
        if verb := self.requests.due(now):
            yield "request", Request(stamp(), verb)
        if self.drops:
            drop = self.drops.popleft()
            yield "drop", Drop(stamp(), drop.x, drop.y)
        homing = self._standing is not None and self._standing.phase == "reset"
        for name, (taken, driver, forward, left, asked) in tuple(self.teleoperations.items()):
            held = taken and not homing
            if not held or real - asked >= KEY_HELD:
                forward = left = 0.0
            if due or (forward, left) != self._driven.get(name):
                self._driven[name], v = (forward, left), forward * self.game.robots[name].speed
                is_attended = driver and real - max(driver.seen, asked) < GONE
                state = GIVEN_BACK if not held else HELD if is_attended else UNATTENDED
                yield f"{name}_manual", Command(stamp(), v, left * TURN_RATE, state)


class LivePage(PageContent):
    def __init__(self, session: LiveSession) -> None:
        self.session, self.seen = session, -math.inf
        self._flood: str | None = None
        self._refusal = 0, ""  # how many obstacles it has asked for, and why the last was refused
        session.pages.append(self)

    def parts(self) -> Parts:
        session, whose = self.session, {self: "mine", None: "held"}
        own = {
            "taken": as_json(
                {
                    name: whose.get(teleoperation.driver, "theirs")
                    for name, teleoperation in tuple(session.teleoperations.items())
                    if teleoperation.taken
                }
            ),
            "refusal": as_json(self._refusal),
        }
        return (
            {"setting": session.setting, "log": session.log}
            | own
            | session.status()
            | session.scene.parts(session.inbox, self._flood)
        )

    def on_order(self, order: orders.Order) -> None:
        session = self.session
        match order:
            case orders.Seen(visible=True):
                self.seen = perf_counter()
            case orders.Press(verb):
                session.requests.press(verb)
            case orders.TakeControl(robot, taken) if robot in session.drivable:
                session.teleoperations[robot] = Teleoperation(taken, self if taken else None)
            case orders.Steer(robot, forward, left) if (
                robot in session.teleoperations and session.teleoperations[robot].driver is self
            ):
                session.teleoperations[robot] = Teleoperation(True, self, forward, left, perf_counter())
            case orders.PlaceObstacle() if not session.game.real:
                self._refusal = self._refusal[0] + 1, session.drop(order)
            case orders.ShowFlood(robot):
                self._flood = robot

    def on_close(self) -> None:
        self.session.pages.remove(self)
        for name, teleoperation in tuple(self.session.teleoperations.items()):
            if teleoperation.driver is self:
                self.session.teleoperations[name] = Teleoperation(True)
