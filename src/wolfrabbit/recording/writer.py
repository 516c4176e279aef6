"""Writes stages' logs to an MCAP file. docs/recording.md describes the format."""

import json
import math
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO

import msgspec
from mcap.writer import IndexType

from wolfrabbit.outputs import note_failure
from wolfrabbit.recording import attachments
from wolfrabbit.recording.checked_writer import CheckedWriter
from wolfrabbit.recording.container import BETWEEN_EPISODES, FORMAT
from wolfrabbit.recording.metadata import PROFILE, RUN_KEYS, STEPS, Episode
from wolfrabbit.recording.stock import digests
from wolfrabbit.runtime.graph import Graph
from wolfrabbit.runtime.log import LogRecord
from wolfrabbit.runtime.setup import Run
from wolfrabbit.safety.driver import CLOCK_DRIFT
from wolfrabbit.world.game import Game

CHUNK = 4 << 20  # bytes at most; a flush ends one sooner
RECENT = 256  # stamps remembered on each topic that several stages may each have logged

_decode_records = msgspec.msgpack.Decoder(list[LogRecord]).decode


def as_recorded(graph: Graph) -> Graph:
    """Returns the graph without this machine's paths."""
    return {name: node._replace(script=node.kind, queue_sizes={}) for name, node in graph.items()}


def describe_episode(epoch: float, game: Game, run: Run, graph: Graph) -> Episode:
    options = run.model_dump(mode="json", include={*RUN_KEYS})
    return Episode(epoch, options, as_recorded(graph), digests(graph, game.model))


class RecordingWriter:
    """Writes the records of a recording. Times are Unix times, and any method may raise OSError."""

    def __init__(self, file: IO[bytes]) -> None:
        # A reader finds chunks by their own headers, so that it can read a file that was cut short.
        indexes = IndexType.CHUNK | IndexType.ATTACHMENT | IndexType.METADATA
        self._writer = CheckedWriter(file, CHUNK, index_types=indexes)
        self._channels: dict[tuple[str, str], int] = {}
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=RECENT))

    def start(self, about: Mapping[str, str], files: Mapping[str, bytes]) -> None:
        self._writer.start(PROFILE)
        self._writer.add_metadata(PROFILE, {**about, "format": str(FORMAT)})
        for name, data in files.items():
            self._writer.add_attachment(0, 0, name, "application/octet-stream", data)

    def add_episode(self, episode: Episode) -> None:
        take = msgspec.json.encode(episode).decode()
        self._writer.add_metadata("take", {"seed": str(episode.run["seed"]), "take": take})

    def add_log(self, episode: Episode, record: LogRecord, offset: float) -> None:
        """`offset` is the Unix time at which the stage's clock read zero."""
        node, batch = record.node, record.batch
        for port, incoming, kind, stamp, now, data in record.messages:
            topic = episode.topic(node, port) if incoming else f"{node}/{port}"
            if incoming:
                if stamp in self._recent[topic]:
                    continue
                self._recent[topic].append(stamp)
            self.write(topic, kind, record.layouts[kind], now + offset, data)
        self.write(
            f"{node}/{STEPS}", "StepBatch", "", batch.steps[-1].now + offset, msgspec.msgpack.encode(batch)
        )

    def write(self, topic: str, kind: str, layout: object, t: float, data: bytes) -> None:
        if (channel := self._channels.get((topic, kind))) is None:
            about = {"kind": kind, "layout": json.dumps(layout)}
            channel = self._channels[topic, kind] = self._writer.register_channel(topic, "msgpack", 0, about)
            # A channel's own record is inside a chunk, where a reader that seeks would miss it.
            self._writer.add_metadata("channel", about | {"id": str(channel), "topic": topic})
        nanoseconds = round(t * 1e9)
        self._writer.add_message(channel, nanoseconds, data, nanoseconds)

    def flush(self) -> None:
        """Ends a chunk, and writes it to the file."""
        self._writer.flush()

    def finish(self, lost: int) -> None:
        """`lost` counts the steps that never reached the recorder."""
        self._writer.add_metadata("end", {"lost": str(lost)})
        self._writer.finish()


class Recorder:
    """Records a game. A full disk ends the writing and nothing else: `trouble` then says what went wrong."""

    def __init__(self, path: Path, game: Game, run: Run, *, virtual: bool) -> None:
        """Raises FileExistsError, or another OSError, if `path` cannot be a new file."""
        self.path, self.trouble, self.lost = path, "", 0
        self._file, self._notes = path.open("xb"), run.write_errors
        self._writer = RecordingWriter(self._file)
        self._game, self._virtual = game, virtual
        self._episode = Episode(0.0, {}, {})
        self._latest = time.time()
        self._epoch = self._latest - time.perf_counter()  # the Unix time at which the stages' clock read zero
        self._offsets: dict[str, tuple[float, float]] = {}  # of other machines' clocks, and when each was set
        self._steps: dict[str, int] = {}
        about = {
            "version": version("wolfrabbit"),
            "clock": "virtual" if virtual else "real",
            "keep": run.keep,
            "arithmetic": attachments.arithmetic(),
        }
        with self._writing():
            self._writer.start(about | attachments.describe_game(game), attachments.gather(game))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.trouble = self.trouble or error.strerror or str(error)
            note_failure(self._notes, self.path, error)

    def begin(self, run: Run, graph: Graph) -> None:
        """A game starts, with new stages. `simulate` plays several into one file."""
        if self._virtual:
            self._epoch = self._latest + BETWEEN_EPISODES
        self._episode, self._steps = describe_episode(self._epoch, self._game, run, graph), {}
        if not self.trouble:
            with self._writing():
                self._writer.add_episode(self._episode)
        self.flush()

    def add_packed(self, data: bytes) -> None:
        """Adds a list of records that came as MessagePack."""
        for record in _decode_records(data):
            self.add(record)

    def add(self, record: LogRecord) -> None:
        node, batch = record.node, record.batch
        self.lost += max(0, batch.first - self._steps.get(node, 0)) + len(batch.steps) * bool(self.trouble)
        self._steps[node] = batch.first + len(batch.steps)
        if self.trouble or not batch.steps:
            return
        offset = self._offset(node, record.clock)
        with self._writing():
            self._writer.add_log(self._episode, record, offset)
            self._latest = max(self._latest, batch.steps[-1].now + offset)

    def _offset(self, node: str, clock: float) -> float:
        """Returns the seconds from a machine's monotonic clock to Unix time, by its quickest record."""
        if not self._episode.remote(node):
            return self._epoch
        now, machine = time.perf_counter(), self._episode.graph[node].machine
        offset, since = self._offsets.get(machine, (math.inf, now))
        self._offsets[machine] = min(offset + CLOCK_DRIFT * (now - since), now - clock), now
        return self._epoch + self._offsets[machine][0]

    def flush(self) -> None:
        """Writes what has been added to the file, where it outlasts this process."""
        if not self.trouble:
            with self._writing():
                self._writer.flush()

    def close(self) -> None:
        if not self.trouble:
            with self._writing():
                self._writer.finish(self.lost)
                self._file.flush()
        with self._writing():
            self._file.close()
