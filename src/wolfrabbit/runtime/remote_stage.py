"""Stands in for a submitted stage, which runs confined in a process of its own."""

from base64 import b64decode
from dataclasses import replace
from functools import partial

import msgspec

from wolfrabbit.confinement import Confinement
from wolfrabbit.errors import BadInput
from wolfrabbit.messages import Message, Tick
from wolfrabbit.runtime.conformance import KINDS
from wolfrabbit.runtime.host import Handler
from wolfrabbit.runtime.packing import unpack
from wolfrabbit.runtime.setup import Run, Setup
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.strategies.naming import script_of
from wolfrabbit.strategies.process import Forfeit, WorkerProcess
from wolfrabbit.world.gamefile import SimulatorSection

STEP_TIME = 2.0  # seconds for one input; on a real robot the sensors would have timed out by then
PORTS = KINDS | {"tick": Tick}


def confinement_of(setup: Setup) -> Confinement | None:
    """Returns how to confine this node's stage, or None unless it is a submission."""
    robot = setup.game.robots.get(setup.robot)
    return robot.confinements.get(setup.node.partition(".")[2]) if robot else None


def told(setup: Setup) -> Setup:
    """A copy with only what a real robot could know: no seed, no salt, and nothing of `simulator:`."""
    game = setup.game
    file = game.file.model_copy(update={"simulator": SimulatorSection(), "salt": None})
    robots = {name: replace(robot, confinements={}) for name, robot in game.robots.items()}
    return Setup(
        replace(game, file=file, world=game.arena, robots=robots, overrides=()),
        Run(seed=setup.private_seed()),
        setup.node,
        {name: node._replace(queue_sizes={}) for name, node in setup.graph.items()},
    )


def stage_process(setup: Setup, confinement: Confinement) -> WorkerProcess:
    """Starts a process that is ready for `load(told(setup))`."""
    script = str(script_of(setup.graph[setup.node].script)[0])
    confinement = confinement._replace(readable=(*confinement.readable, setup.game.model))
    return WorkerProcess(
        ["wolfrabbit.runtime.stage_worker"], script, confinement, terminal=setup.run.terminal
    )


class RemoteStage(Stage):
    """A step raises Forfeit if the submission fails. What it sends is decoded by its port, and never unpickled."""

    def __init__(self, setup: Setup, confinement: Confinement) -> None:
        super().__init__(setup)
        self._node, self.process = setup.graph[setup.node], stage_process(setup, confinement)
        try:
            self._ticks = self.process.load(told(setup)) is True
        except Forfeit as error:
            self.close()
            raise BadInput(f"{error}.") from None
        self.process.allow(self.game.rules.thinking_time)

    def handler(self, port: str) -> Handler | None:
        is_taken = self._ticks if port == "tick" else port in self._node.inputs and port != "truth"
        return (partial(self._step, port), PORTS[port]) if is_taken and port in PORTS else None

    def _step(self, port: str, message: Message) -> None:
        answer = self.process.ask("step", STEP_TIME, port, message, self.now)
        try:
            for output, data in msgspec.convert(answer, list[tuple[str, str]]):
                self.send(output, unpack(KINDS[output], b64decode(data)))
        except Exception:  # the decoder is not particular about what it raises for nonsense
            raise Forfeit(f"{self._node.script}: it sent what is not a message of that port") from None

    def close(self) -> None:
        self.process.close()
