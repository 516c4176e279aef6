"""The game of dataflow.yml on the virtual clock."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from wolfrabbit.loader import without_ros
from wolfrabbit.messages import GameState, Result
from wolfrabbit.outputs import writing
from wolfrabbit.runtime import collect_earlier_rounds, log
from wolfrabbit.runtime.executor import LIVENESS, Executor, build_stages
from wolfrabbit.runtime.game_graph import game_graph
from wolfrabbit.runtime.graph import without_viewers
from wolfrabbit.runtime.setup import Run
from wolfrabbit.sim.wiring import SIMULATOR, with_beliefs, with_options
from wolfrabbit.world.game import Game

if TYPE_CHECKING:
    from wolfrabbit.recording.writer import Recorder


class Simulation(Executor):
    def __init__(self, game: Game, run: Run, recorder: Recorder | None = None) -> None:
        graph = with_options(with_beliefs(without_viewers(game_graph(game)), game, "pose"), game, run)
        super().__init__(graph, build_stages(graph, without_ros(game), run))
        self.simulator: Any = self.stages[SIMULATOR]
        self.standing: GameState | None = None
        self.watch("referee/standing", lambda standing: setattr(self, "standing", standing))
        self._recorder, self._written = recorder, 0.0
        if recorder:
            recorder.begin(run, graph)
            for name, stage in self.stages.items():
                stage.host.log = log.StageLog(name, run.keep, {LIVENESS})

    def step(self) -> None:
        super().step()
        if self._recorder and self.now - self._written >= log.PERIOD:
            self._write_logs(self._recorder)

    def _write_logs(self, recorder: Recorder) -> None:
        self._written = self.now
        for record in self.take_logs():
            recorder.add(record)
        recorder.flush()

    @property
    def over(self) -> bool:
        return self.standing is not None and self.standing.over

    def results(self) -> Iterator[Result]:
        """Play to the end, giving each round's result as it comes."""
        told = 0
        while not self.over:
            self.step()
            if self.standing and self.standing.finished > told:
                told += 1
                yield self.standing.results[-1]

    def close(self) -> None:
        if self._recorder:
            self._write_logs(self._recorder)
        super().close()
        collect_earlier_rounds()


def simulations(game: Game, run: Run, *, consecutive: bool = False) -> Generator[Simulation, None, None]:
    """One for each round, on the seeds from `run.seed` on, or one for all with the drive back between them."""
    with ExitStack() as stack:
        recorder = None
        if run.record:
            from wolfrabbit.recording.writer import Recorder

            with writing(run.record):
                recorder = stack.enter_context(closing(Recorder(run.record, game, run, virtual=True)))
        for i in range(1 if consecutive else run.rounds or 1):
            changes = {} if consecutive else {"seed": run.seed + i, "rounds": 1, "earlier_rounds": i}
            with closing(Simulation(game, run.model_copy(update=changes), recorder)) as simulation:
                yield simulation
