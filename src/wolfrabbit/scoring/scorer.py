"""Gives each robot's marks, from a recording or from simulations as they are played.

marks = score(Recording("game.mcap")).marks()
marks["wolf"]["pose_rmse"], marks["wolf"]["stock"]["pose_rmse"]
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from wolfrabbit.errors import BadInput
from wolfrabbit.recording.metadata import ORIGINAL, Episode
from wolfrabbit.recording.open_loop import OpenLoop
from wolfrabbit.recording.reader import Recording
from wolfrabbit.recording.rerun import blind_topics
from wolfrabbit.recording.stock import digests, rewired
from wolfrabbit.recording.writer import describe_episode
from wolfrabbit.runtime.game_graph import TRUTH_TOPIC, stock_graph
from wolfrabbit.scoring.ground_truth import TrueFloor
from wolfrabbit.scoring.judging import Judging, MarkedRobot
from wolfrabbit.scoring.marks import MARKS, milliseconds
from wolfrabbit.scoring.sheet import Sheet
from wolfrabbit.sim.simulate import Simulation
from wolfrabbit.vision.model import SHIPPED
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import STAGES

Marks = dict[str, Any]  # a robot's. Each key of MARKS has a number, or None if there was nothing to judge

DIGITS = 5


class Scorer:
    """Marks `robots`, or all of them, over any number of rounds. Its memory does not grow with their length.

    With `stock`, each stage that is not today's stock one has that run beside it, on the same inputs.
    """

    def __init__(
        self, game: Game, robots: Collection[str] = (), *, stock: bool = False, start: float = 0.0
    ) -> None:
        if unknown := [name for name in robots if name not in game.robots]:
            raise BadInput(f"there is no robot called '{unknown[0]}'. Choose from {', '.join(game.robots)}.")
        self.game, self._stock = game, stock_graph(game) if stock else {}
        self._digests = digests(self._stock, SHIPPED)
        self.candidates = {
            name: MarkedRobot(TrueFloor(game, name), Sheet(start), Sheet(start))
            for name in game.robots
            if name in robots or not robots
        }
        self._unchanged: set[str] = set()  # the nodes that ran today's stock stages
        self.remarks: list[str] = []
        self._judging: Judging | None = None
        self._end = 0.0  # of the simulations that it has followed

    def follow(self, simulation: Simulation) -> None:
        """Call it before the simulation's first step. Each one that it follows adds to the marks."""
        began, clocks = self._end, dict.fromkeys(self.candidates, -self._end)
        episode = describe_episode(0.0, self.game, simulation.simulator.setup.run, simulation.graph)
        judging = self.begin(episode, clocks, began)
        judging.hosts = [stage.host for stage in simulation.stages.values()]

        def take(topic: str, message: Any) -> None:
            self._end = began + simulation.now
            judging.take(self._end, topic, message)

        for topic in judging.listeners:
            simulation.watch(topic, partial(take, topic))

    def begin(
        self, episode: Episode, clocks: Mapping[str, float], t: float, blind: Collection[str] = ()
    ) -> Judging:
        """Starts a game at `t`, and returns what takes its messages. The frames on `blind` were not kept."""
        self._finish()
        graph = {name: node for name, node in episode.graph.items() if not name.endswith(ORIGINAL)}
        judging = self._judging = Judging(self.game, graph, self.candidates, clocks)
        self._unchanged = {
            name for name, digest in self._digests.items() if episode.digests.get(name) == digest
        }
        # The ideal camera stands in for the stock detector.
        self._unchanged |= self._stock.keys() - graph.keys()
        if self._stock and not any(name.endswith(".arbiter") for name in self._unchanged):
            self._remark(
                "Another release made it, so every stock stage was run again. --no-stock is quicker."
            )
        if episode.options.camera == "quick":  # it has no odometry to give a stock stage
            return judging
        for name in sorted((self._stock.keys() & graph.keys()) - self._unchanged):
            robot, _, stage = name.partition(".")
            if robot not in self.candidates or stage not in STAGES:
                continue
            node = rewired(episode.graph, self._stock, name)._replace(
                script=self._stock[name].script, own=False
            )
            if any(topic in blind for topic in node.inputs.values()):
                self._remark("It has no frames, so the stock stages that take frames were not run.")
            else:
                game = replace(self.game, model=SHIPPED)
                judging.add_stock(OpenLoop({name: node}, name, game, episode.options, t + clocks[robot]))
        return judging

    def _remark(self, remark: str) -> None:
        self.remarks += [remark] * (remark not in self.remarks)

    def _finish(self) -> None:
        if self._judging:
            self._judging.close()
            self._judging = None

    @property
    def has_truth(self) -> bool:
        return any("gap" in candidate.own.series for candidate in self.candidates.values())

    def marks(self) -> dict[str, Marks]:
        """Returns each robot's marks. Call it once the last game is over."""
        self._finish()
        return {robot: self._marks(robot, candidate) for robot, candidate in self.candidates.items()}

    def _marks(self, robot: str, candidate: MarkedRobot) -> Marks:
        own, stock = candidate.own, candidate.stock
        timed = [name.removesuffix(" busy") for name in own.series if name.endswith(" busy")]
        timed.sort(key=lambda stage: STAGES.index(stage) if stage in STAGES else len(STAGES))

        def marks(sheet_of: Callable[[str], Sheet]) -> Marks:
            times = {stage: milliseconds(sheet_of(stage), stage, own) for stage in timed}
            figures = {key: mark.value(sheet_of(mark.stage)) for key, mark in MARKS.items()}
            return _rounded(figures) | {"stage_ms": _rounded(times)}

        def stock_sheet(stage: str) -> Sheet:
            return own if f"{robot}.{stage}" in self._unchanged else stock

        return marks(lambda _: own) | ({"stock": marks(stock_sheet)} if self._stock else {})


def _rounded(values: Mapping[str, float | None]) -> Marks:
    return {key: value and round(float(value), DIGITS) for key, value in values.items()}


def score(
    recording: Recording,
    robots: Collection[str] = (),
    *,
    stock: bool = True,
    start: float = 0.0,
    end: float = math.inf,
) -> Scorer:
    """Reads the recording once. Stock stages run from the start of their game, and are judged from `start` on."""
    scorer = Scorer(recording.game, robots, stock=stock, start=start)
    for episode in recording.episodes:
        first, last = recording.span(episode)
        if first <= end and start <= last:
            clocks = {robot: recording.clock(f"{robot}.arbiter", first) for robot in scorer.candidates}
            judging = scorer.begin(episode, clocks, max(first, 0.0), blind_topics(recording, episode))
            for entry in recording.messages(
                recording.known_topics & {*judging.listeners}, first, min(last, end)
            ):
                judging.take(*entry)
    if not scorer.has_truth:
        why = "real robots have none" if recording.game.real else "it was made before the truth was recorded"
        why = "it has none in that time" if TRUTH_TOPIC in recording.topics else why
        cure = "Record a simulated game for the rest"
        scorer.remarks.insert(0, f"Only the marks that need no truth are given, since {why}. {cure}.")
    return scorer
