"""An episode's steps as columns, each step linked to the one that sent its input."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wolfrabbit.geometry import Floats, Indices, Mask
from wolfrabbit.recording.container import Container, Episode
from wolfrabbit.recording.timeline import batches, input_topic
from wolfrabbit.runtime.log import Step

NO_ROW = -1
PENDING = 256  # of a stage's steps that are gathered before they become columns

_ROW = np.dtype(
    [("now", "f8"), ("stamp", "f8"), ("micros", "i8"), ("port", "i2"), ("camera", "?"), ("sent", "i4")]
)
_SENT = np.dtype([("port", "i2"), ("stamp", "f8")])


class BatchEnd(NamedTuple):
    """What a stage's process had used by the end of a batch."""

    t: float
    first: int  # how many steps came before the batch
    cpu: float  # seconds
    memory: int  # bytes


class Input(NamedTuple):
    node: str
    port: str
    topic: str  # empty for a tick
    rows: Indices


class _Gatherer:
    """Turns one stage's batches into arrays, a few at a time, so that its steps are never all held as objects."""

    def __init__(self) -> None:
        self.ports: dict[str, int] = defaultdict(itertools.count().__next__)
        self.pending: list[Step] = []
        self.rows: list[NDArray[Any]] = []
        self.sent: list[NDArray[Any]] = []
        self.batches: list[tuple[int, int, float, float, int]] = []  # length, first, offset, CPU and memory

    def convert(self) -> None:
        if not self.pending:
            return
        ports, stamps, sources, nows, micros, sent = zip(*self.pending, strict=True)
        self.pending, rows = [], np.empty(len(ports), _ROW)
        rows["now"], rows["stamp"], rows["micros"] = nows, stamps, micros
        rows["port"] = list(map(self.ports.__getitem__, ports))
        rows["camera"], rows["sent"] = [source == "camera" for source in sources], list(map(len, sent))
        self.rows.append(rows)
        outputs = np.empty(rows["sent"].sum(), _SENT)
        if len(outputs):
            ports, outputs["stamp"] = zip(*itertools.chain.from_iterable(sent), strict=True)
            outputs["port"] = list(map(self.ports.__getitem__, ports))
        self.sent.append(outputs)


class StepTable:
    """A row for each step within a span. A stage's rows are together, in the order that it took them."""

    def __init__(self, file: Container, episode: Episode, span: tuple[float, float]) -> None:
        gatherers: dict[str, _Gatherer] = defaultdict(_Gatherer)
        for _, node, batch, offset in batches(file, episode, episode.graph, span):
            gatherer = gatherers[node]
            gatherer.batches.append((len(batch.steps), batch.first, offset, batch.cpu, batch.memory))
            gatherer.pending += batch.steps
            if len(gatherer.pending) > PENDING:
                gatherer.convert()
        self.stages: dict[str, slice] = {}  # the rows of each
        self.inputs: list[Input] = []  # each stage's, in the order that it first took them
        self.batch_ends: dict[str, list[BatchEnd]] = {}
        self._sent: dict[str, tuple[Floats, Indices]] = {}  # each topic's stamps, and the rows that sent them
        parts = [self._add(episode, node, gatherers.pop(node), span) for node in list(gatherers)]
        rows: NDArray[Any] = np.concatenate([np.zeros(0, _ROW), *(part[0] for part in parts)])
        self.t: Floats = np.concatenate([np.zeros(0), *(part[1] for part in parts)])  # in the recording
        self.number: Indices = np.concatenate([np.zeros(0, np.intp), *(part[2] for part in parts)])
        self.now: Floats = rows["now"]  # the time that the stage was given
        self.micros: Indices = rows["micros"]
        self.from_camera: Mask = rows["camera"]
        self.sender = np.full(len(rows), NO_ROW, np.int32)  # the row that sent its input
        self.sequence = np.zeros(len(rows), np.int32)  # how many messages that topic had carried before it
        for each in self.inputs:
            if each.topic in self._sent:
                self._link(each.rows, rows["stamp"][each.rows], *self._sent[each.topic])

    def _add(
        self, episode: Episode, node: str, gatherer: _Gatherer, span: tuple[float, float]
    ) -> tuple[NDArray[Any], Floats, Indices]:
        """Returns the stage's rows within the span, their times in the recording, and their numbers."""
        gatherer.convert()
        rows, sent, names = np.concatenate(gatherer.rows), np.concatenate(gatherer.sent), list(gatherer.ports)
        lengths, firsts, offsets, cpus, memories = map(np.array, zip(*gatherer.batches, strict=True))
        ends = lengths.cumsum()
        t = np.maximum.accumulate(rows["now"] + offsets.repeat(lengths))
        numbers = np.arange(len(rows)) + (firsts - (ends - lengths)).repeat(lengths)
        first, after = int(t.searchsorted(span[0])), int(t.searchsorted(span[1], "right"))
        top = max((each.stop for each in self.stages.values()), default=0)
        self.stages[node] = slice(top, top + after - first)

        within = (first < ends) & (ends <= after)
        totals = (column[within].tolist() for column in (t[ends - 1], firsts, cpus, memories))
        self.batch_ends[node] = list(map(BatchEnd, *totals))
        for port, taken in _groups(rows["port"][first:after]):
            self.inputs.append(Input(node, names[port], input_topic(episode, node, names[port]), top + taken))
        senders = np.arange(len(rows)).repeat(rows["sent"])
        within = (first <= senders) & (senders < after)
        sent, senders = sent[within], senders[within] + top - first
        for port, which in _groups(sent["port"]):
            self._sent[f"{node}/{names[port]}"] = sent["stamp"][which], senders[which]
        return rows[first:after], t[first:after], numbers[first:after]

    def _link(self, rows: Indices, wanted: Floats, stamps: Floats, senders: Indices) -> None:
        """Links steps to the senders of their inputs. Of two messages with one stamp, the first counts."""
        stamps, sequence = np.unique(stamps, return_index=True)
        nearest = stamps.searchsorted(wanted).clip(max=len(stamps) - 1)
        found = stamps[nearest] == wanted
        self.sequence[rows[found]] = sequence[nearest[found]]
        self.sender[rows[found]] = senders[sequence[nearest[found]]]


def _groups(values: NDArray[Any]) -> Iterator[tuple[int, Indices]]:
    """Each value, in the order of its first appearance, with the places where it is."""
    groups = [(int(value), np.flatnonzero(values == value)) for value in np.flatnonzero(np.bincount(values))]
    return iter(sorted(groups, key=lambda group: group[1][0]))
