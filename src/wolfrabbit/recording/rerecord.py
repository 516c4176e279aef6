"""Runs stages open loop on a recording, and saves a copy of it in which they have the recorded stages' names.

What the other stages were given stays as it was: each recorded stage is kept, with ORIGINAL after its name.
"""

import heapq
from collections.abc import Iterable
from contextlib import ExitStack, closing
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, cast

from wolfrabbit.recording.container import Packed
from wolfrabbit.recording.metadata import ORIGINAL, Episode
from wolfrabbit.recording.open_loop import OpenLoop
from wolfrabbit.recording.reader import Entry, Recording
from wolfrabbit.recording.writer import RecordingWriter, as_recorded
from wolfrabbit.runtime.graph import Graph, split
from wolfrabbit.runtime.host import INSTANT
from wolfrabbit.runtime.log import PERIOD, StageLog
from wolfrabbit.runtime.setup import Keep
from wolfrabbit.world.game import Game


class Rerecorded(NamedTuple):
    sent: dict[str, int]  # messages, by stage
    failures: dict[str, str]  # why each of the user's stages failed, if it did


def rerecord(recording: Recording, game: Game, nodes: Graph, end: float, path: Path) -> Rerecorded:
    """Writes the copy, up to `end`, without any round whose seed and dataflow are damaged. Raises OSError."""
    outcome = Rerecorded(dict.fromkeys(nodes, 0), {})
    with path.open("xb") as stream:
        (file := RecordingWriter(stream)).start(recording.about, recording.files)
        for episode in recording.episodes:
            first, last = recording.span(episode)
            if episode.run and first <= end:
                _Copy(recording, episode, nodes, file, outcome).run(game, first, min(last, end))
        file.finish(recording.lost or 0)
    return outcome


class _Copy:
    """Copies one episode, and runs the chosen stages on it."""

    def __init__(
        self, recording: Recording, episode: Episode, nodes: Graph, file: RecordingWriter, outcome: Rerecorded
    ) -> None:
        self._recording, self._episode, self._nodes = recording, episode, nodes
        self._file, self._outcome = file, outcome
        # A stage that an earlier replay made has had no readers, so it is simply replaced.
        self._kept = {name: name + ORIGINAL for name in nodes if name + ORIGINAL not in episode.graph}
        self._loops: list[tuple[OpenLoop, float]] = []  # each with how far its clock is ahead

    def run(self, game: Game, first: float, last: float) -> None:
        recording, episode = self._recording, self._episode
        self._file.add_episode(self._described())
        copied = {
            i: channel._replace(topic=self._renamed(channel.topic))
            for i, channel in recording.channels.items()
            if (node := split(channel.topic)[0]) in self._kept or node not in self._nodes
        }
        with ExitStack() as stack:
            for name in self._nodes:
                clock = recording.clock(name, first)
                loop = OpenLoop(
                    episode.graph | self._nodes, name, game, episode.options, max(0, max(first, 0) + clock)
                )
                loop.host.log = StageLog(name, cast(Keep, recording.about["keep"]))
                self._loops.append((stack.enter_context(closing(loop)), clock))
            wanted = recording.known_topics & {topic for loop, _ in self._loops for topic in loop.topics}
            due = first
            streams: tuple[Iterable[Packed | Entry], ...] = (
                recording.read(copied, first, last),
                recording.messages(wanted, first, last),
            )
            for item in heapq.merge(*streams, key=itemgetter(0)):
                if item.t > due:
                    due = self._write_logs(item.t) + PERIOD
                if isinstance(item, Packed):
                    self._file.write(*copied[item.channel], recording.began + item.t, item.data)
                    continue
                for loop, clock in self._loops:
                    if item.topic in loop.topics:  # an instant later, so that it follows its sender's step
                        loop.take(item.topic, item.t + clock + INSTANT, item.message)
            self._write_logs(min(last, recording.duration, due))

    def _write_logs(self, t: float) -> float:
        for loop, clock in self._loops:
            loop.advance(t + clock)
            for record in loop.take_logs():
                self._file.add_log(self._episode, record, self._recording.began - clock)
                self._outcome.sent[record.node] += sum(len(step.sent) for step in record.batch.steps)
            if failure := loop.host.stage.failure:
                self._outcome.failures.setdefault(loop.host.name, failure)
        self._file.flush()
        return t

    def _described(self) -> Episode:
        epoch, run, graph, digests = self._episode
        nodes: Graph = {}
        for name, node in graph.items():
            nodes[self._kept.get(name, name)] = node
            if name in self._nodes:
                nodes[name] = self._nodes[name]
        nodes = {
            name: node._replace(inputs={port: self._renamed(topic) for port, topic in node.inputs.items()})
            for name, node in as_recorded(nodes).items()
        }
        return Episode(
            epoch, run, nodes, {n: digest for n, digest in digests.items() if n not in self._nodes}
        )

    def _renamed(self, topic: str) -> str:
        node, output = split(topic)
        return f"{self._kept.get(node, node)}/{output}"
