"""The steps that put real robots in a graph. Every other stage stays wired as it is in the simulator."""

from collections.abc import Collection

from wolfrabbit.runtime.graph import RECORDER, Graph, connect, packaged, redirect, without
from wolfrabbit.safety.driver import PORTS
from wolfrabbit.world.game import Game

REFEREE = "referee"  # the machine for all that is not one robot's


def with_real_robots(graph: Graph, game: Game) -> Graph:
    """One bridge takes the simulator's place. The robots that are not real keep a simulator of their own."""
    if not game.real:
        return graph
    graph = _with_bridge(graph, "bridge", game.real)
    if simulated := [name for name in game.robots if name not in game.real]:
        graph = _with_simulated(graph, simulated, game.real)
    return without(graph, "simulator")


def across_machines(graph: Graph, game: Game) -> Graph:
    """Puts each robot's stages on its own computer, with a bridge each, and the rest on the referee's.

    Machines share no clock, so only what is `remote` may cross: the link's packets, the carrot, and logs.
    """
    for robot in game.robots:
        graph = connect(_with_bridge(graph, f"{robot}.bridge", [robot]), f"{robot}.arbiter", manual=None)
        graph = connect(graph, "carrots", **{f"{robot}_clutter": None})
        if RECORDER in graph:
            relay = packaged("nodes/log_relay.py", {"tick": "dora/timer/millis/50"}, ["log"], "viewer")
            graph = connect(graph | {f"{robot}.log": relay}, RECORDER, **{f"{robot}_log": f"{robot}.log/log"})
    return {
        name: node._replace(machine=owner if (owner := name.partition(".")[0]) in game.robots else REFEREE)
        for name, node in without(graph, "simulator").items()
    }


def _sensors(robots: Collection[str]) -> list[str]:
    return [f"{robot}_{port}" for robot in robots for port in (*PORTS.values(), "chassis")]


def _with_bridge(graph: Graph, name: str, robots: Collection[str]) -> Graph:
    wheels = {f"{robot}_wheels": graph["simulator"].inputs[f"{robot}_wheels"] for robot in robots}
    outputs = _sensors(robots)
    graph = redirect(graph, {f"simulator/{port}": f"{name}/{port}" for port in outputs})
    return graph | {name: packaged("nodes/bridge.py", {"tick": "dora/timer/millis/10"} | wheels, outputs)}


def _with_simulated(graph: Graph, simulated: list[str], real: Collection[str]) -> Graph:
    """Adds the simulated robots, which are drawn into the real ones' frames from their estimated poses."""
    name, simulator = f"{simulated[0]}.simulator", graph["simulator"]
    outputs = [port for port in simulator.outputs if port not in (*_sensors(real), "truth")]
    graph = redirect(graph, {f"simulator/{port}": f"{name}/{port}" for port in outputs})
    graph = {name: simulator._replace(outputs=outputs)} | graph
    for robot in real:
        pose, overlay = f"{robot}.localizer/pose", f"{robot}.overlay"
        graph = connect(graph, name, **{f"{robot}_wheels": None, f"{robot}_pose": pose})
        if overlay not in graph:
            node = packaged(
                "operators/overlay.py", {"image": f"bridge/{robot}_image", "pose": pose}, ["image"]
            )
            graph = graph | {overlay: node._replace(queue_sizes=graph[f"{robot}.detector"].queue_sizes)}
            graph = connect(graph, f"{robot}.detector", image=f"{overlay}/image")
        graph = connect(
            graph, overlay, **{f"{each}_opponent": f"{each}.localizer/pose" for each in simulated}
        )
    return graph
