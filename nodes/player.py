"""Stands in for a node, and sends what a recording, a ROS 2 bag, a video or a folder of pictures holds.

    args: nodes/player.py
    env: {PLAY: game.mcap}

docs/recording.md has the other variables.
"""

import os
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, NonNegativeFloat, ValidationError

from wolfrabbit.complaints import first_mistake
from wolfrabbit.errors import BadInput
from wolfrabbit.link import Peer, seal
from wolfrabbit.messages import Clutter, Heartbeat, Message, Report, Tick
from wolfrabbit.recording.feeds import Part, feed
from wolfrabbit.runtime.setup import users_path
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.safety.lease import Lease

BRIDGE = "nodes/bridge.py"


class Options(BaseModel):
    PLAY: Path
    PLAY_FROM: NonNegativeFloat = 0.0
    PLAY_ROBOT: str | None = None
    PLAY_NAMESPACE: str | None = None


class Operator(Stage):
    patience = 0.004  # so each message leaves within this of its time
    # The node's inputs can stay as they are, and only the referee's link needs an answer.
    ignores_other_inputs = True

    def start(self) -> None:
        graph, name = self.setup.graph, self.setup.node
        if bridges := [other for other, node in graph.items() if node.kind == BRIDGE]:
            problem = f"a recording must never drive a real robot, and this dataflow has {bridges[0]}"
            raise BadInput(f"{name}: {problem}. Put a player or the simulator in its place too.")
        try:
            options = Options.model_validate(dict(os.environ))
        except ValidationError as error:
            field, problem = first_mistake(error, Options)
            raise BadInput(f"{name}: env: {field}: {problem}. See docs/recording.md.") from None
        robot = options.PLAY_ROBOT or (
            self.setup.robot if self.setup.robot in self.game.robots else next(iter(self.game.robots))
        )
        if robot not in self.game.robots:
            raise BadInput(
                f"{name}: env: PLAY_ROBOT: there is no such robot. Give {' or '.join(self.game.robots)}."
            )
        part = Part(name, graph[name].outputs, robot, self.game.robots[robot].camera, options.PLAY_NAMESPACE)
        self.feed = feed(users_path("PLAY") or options.PLAY, part, options.PLAY_FROM)
        self.next = next(self.feed, None)
        if self.next is None:
            cure = "Check PLAY_FROM, PLAY_ROBOT and the node's outputs"
            raise BadInput(f"{options.PLAY}: has nothing for {name} to send. {cure}.")
        self.shift: float | None = None  # from the feed's clock to ours
        self.lease, self.round = Lease(robot), 0
        self.peers = {robot: Peer() for robot in self.game.robots}

    def on_heartbeat(self, heartbeat: Heartbeat) -> None:
        for order in self.lease.renew(heartbeat, self.now):
            if order.verb == "begin":
                self.round = order.value

    def on_report(self, report: Report, sender: str) -> None:
        self.peers[sender].accept(report, None, None, self.now)

    def on_tick(self, tick: Tick) -> None:
        while self.next:
            t, port, message = self.next
            self.shift = self.now - t if self.shift is None else self.shift
            if t + self.shift > self.now:
                return
            self.send(port, self.addressed(self.redated(message, self.shift)))
            self.next = next(self.feed, None)
            if self.next is None:
                print("the player has reached the end")
                self.ended = True

    def redated(self, message: Message, shift: float) -> Message:
        stamp = message.stamp._replace(t=message.stamp.t + shift, sensed=message.stamp.sensed + shift)
        return (
            replace(message, stamp=stamp, t=message.t + shift)
            if isinstance(message, Clutter)
            else replace(message, stamp=stamp)
        )

    def addressed(self, message: Message) -> Message:
        """The link refuses a packet that does not echo its receiver, as an old one cannot."""
        if isinstance(message, Heartbeat):
            echoes = {robot: peer.echo(self.now) for robot, peer in self.peers.items()}
            entries = tuple(
                slot._replace(echo=echo) for slot in message.entries if (echo := echoes[slot.robot])
            )
            return seal(replace(message, entries=entries))
        if isinstance(message, Report):
            lease, counter = self.lease, self.lease.counter(self.now)
            echo, epoch = lease.referee.echo(self.now), lease.epoch or counter
            return seal(
                replace(
                    message,
                    epoch=epoch,
                    counter=counter,
                    echo=echo,
                    acknowledged=lease.acknowledged,
                    round=self.round,
                )
            )
        return message
