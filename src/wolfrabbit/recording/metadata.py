"""What a recording says of itself: how it was made, its channels, and each start of the dataflow.

A record that is damaged is replaced by a copy, or else by what the messages themselves show.
"""

import json
import statistics
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import msgspec
from mcap import records

from wolfrabbit.recording.chunks import Chunks
from wolfrabbit.recording.migration import format_of, migrate
from wolfrabbit.recording.scanning import ChunkSpan, Contents
from wolfrabbit.runtime.graph import RECORDER, Graph, Node, split, timer_period
from wolfrabbit.runtime.log import StepBatch
from wolfrabbit.runtime.schema import Layout
from wolfrabbit.runtime.setup import Keep, Run

PROFILE = "wolfrabbit"
STEPS = "steps"  # each stage's topic of batches
RUN_KEYS = ("seed", "rounds", "duration", "faults", "camera")  # the options that stages act on
ORIGINAL = "_original"  # ends the name of a node whose own name a replayed stage has taken
CHECKSUM = "crc"  # the key of a metadata record's own checksum. Format 1 has none
SAME_EPOCH = 2e-6  # seconds: a float holds a Unix time to a quarter of a microsecond

decode_batch = msgspec.msgpack.Decoder(StepBatch).decode


class Episode(NamedTuple):
    """One start of the dataflow."""

    epoch: float  # the Unix time at which the recorder's clock read zero
    run: dict[str, Any]  # empty if its record is damaged
    graph: Graph
    digests: Mapping[str, str] = MappingProxyType({})  # of the code that each stage ran

    @property
    def options(self) -> Run:
        """The options of the run that stages act on."""
        return Run.model_validate({key: self.run[key] for key in RUN_KEYS if key in self.run})

    @property
    def inputs(self) -> dict[str, dict[str, str]]:
        return {name: node.inputs for name, node in self.graph.items()}

    def topic(self, node: str, port: str) -> str:
        """The topic of an input. What the executor itself gives a stage is kept under that stage's name."""
        return self.graph[node].inputs.get(port) or f"{node}/{port}"

    def remote(self, node: str) -> bool:
        """Whether it ran on another machine than the recorder."""
        return RECORDER in self.graph and self.graph[node].machine != self.graph[RECORDER].machine


class Channel(NamedTuple):
    topic: str  # "node/output"
    kind: str
    layout: Layout

    @property
    def steps_of(self) -> str:
        """The stage whose steps it carries, or an empty string if it carries messages."""
        node, output = split(self.topic)
        return node if output == STEPS else ""


class _About(msgspec.Struct):
    format: int
    version: str
    clock: Literal["real", "virtual"]
    keep: Keep
    arithmetic: str
    game: str
    model: str
    model_sha256: str
    real: Literal["yes", "no"]


def checksum(name: str, fields: Mapping[str, str]) -> str:
    return str(zlib.crc32(json.dumps([name, {k: v for k, v in fields.items() if k != CHECKSUM}]).encode()))


class Metadata:
    """`about` is empty if it is lost, and `rejected` counts the records that were found damaged."""

    def __init__(self, contents: Contents, chunks: Chunks) -> None:
        self._contents, self._chunks = contents, chunks
        self._checked = any(CHECKSUM in record.metadata for record in contents.metadata.values())
        self.about: dict[str, str] = {}
        self.lost: int | None = None
        self.rejected: list[int] = []  # the places of those records
        self._takes: dict[int, Episode] = {}  # by place
        self._copies: dict[int, tuple[int, Channel]] = {}  # each channel's id and description, by place
        for place, record in contents.metadata.items():
            try:
                self._take_in(place, record.name, record.metadata)
            except (ValueError, KeyError):
                self.rejected.append(place)
        self._doubts = [*self.rejected, *(hole.start for hole in contents.holes)]
        stored = self._stored_channels()
        self.format = format_of(channel.kind for channel in stored.values() if channel.steps_of)
        self.channels = {i: Channel(c.topic, *migrate(self.format, *c[1:])) for i, c in stored.items()}
        self.episodes = self._episodes()

    def _take_in(self, place: int, name: str, fields: dict[str, str]) -> None:
        """Raises ValueError or KeyError if the record is damaged."""
        if self._checked and fields[CHECKSUM] != checksum(name, fields):
            raise ValueError(name)
        if any("\0" in value for value in fields.values()):
            raise ValueError(name)
        if name == PROFILE:
            msgspec.convert(fields, _About, strict=False)
            self.about = fields
        elif name == "take":
            episode = msgspec.json.decode(fields["take"], type=Episode)
            if episode.run["seed"] != int(fields["seed"]):
                raise ValueError(name)
            self._takes[place] = episode
        elif name == "channel":
            self._copies[place] = int(fields["id"]), _channel(fields["topic"], fields)
        elif name == "end":
            self.lost = int(fields["lost"])

    def _stored_channels(self) -> dict[int, Channel]:
        """A checksum covers the channels in the summary and in the chunks, so those come before their copies."""
        found = [record for record in self._contents.summary if isinstance(record, records.Channel)]
        if not found:
            # A channel's record is in the chunk that was being filled when its copy was written.
            places = {*self._doubts, *(() if self._checked else self._copies)}
            near = {span for place in places for span in self._chunks.around(place)}
            found = [channel for span in sorted(near) for channel in self._chunks.channels(span)]
        sure = {each.id: _channel(each.topic, each.metadata) for each in found}
        wrong = [place for place, (i, channel) in self._copies.items() if sure.get(i, channel) != channel]
        self.rejected += wrong
        return sure if self._contents.summary else dict(self._copies.values()) | sure

    def _episodes(self) -> list[Episode]:
        """The steps that follow a take show its epoch. Steps that fit no take show that one is lost."""
        for place, episode in list(self._takes.items()):
            if not (self._checked or self._is_plausible(place, episode)):
                self.rejected.append(place)
                self._doubts.append(place)
                del self._takes[place]
        episodes = {episode.epoch: episode for episode in self._takes.values()}
        graph = next(iter(episodes.values())).graph if episodes else self._bare_graph()
        for place in self._doubts:
            epochs = self._epochs_after(place, Episode(0.0, {}, graph))
            if epochs and not any(abs(seen - epoch) < SAME_EPOCH for seen in epochs for epoch in episodes):
                lost = Episode(statistics.median_low(epochs), {}, graph)
                episodes[lost.epoch] = lost
        return [episodes[epoch] for epoch in sorted(episodes)]

    def _is_plausible(self, place: int, episode: Episode) -> bool:
        """Whether a take that has no checksum agrees with the channels and the steps."""
        graph, topics = episode.graph, {channel.topic for channel in self.channels.values()}
        topics |= {f"{name}/{port}" for name, node in graph.items() for port in node.outputs}
        inputs = (topic for node in graph.values() for topic in node.inputs.values())
        if not all(topic in topics or _is_timer(topic) for topic in inputs):
            return False
        if any(channel.steps_of not in ("", *graph) for channel in self.channels.values()):
            return False
        following = min((other for other in (*self._takes, *self._doubts) if other > place), default=None)
        epochs = self._epochs_after(place, episode, following)
        return not epochs or any(abs(seen - episode.epoch) < SAME_EPOCH for seen in epochs)

    def _epochs_after(self, place: int, episode: Episode, before: int | None = None) -> list[float]:
        """The epoch that each batch of steps shows, in the first chunk after a place that has any."""
        for span in self._chunks.after(place):
            if before is not None and span.place > before:
                break
            if epochs := list(self._epochs_in(span, episode)):
                return epochs
        return []

    def _epochs_in(self, span: ChunkSpan, episode: Episode) -> Iterator[float]:
        local = {
            i: node
            for i, channel in self.channels.items()
            if (node := channel.steps_of) in episode.graph and not episode.remote(node)
        }
        for t, channel, data in self._chunks.messages(span):
            if channel in local:
                yield t / 1e9 - decode_batch(data).steps[-1].now

    def _bare_graph(self) -> Graph:
        """The nodes and outputs that the channels name. Their scripts and inputs are not known."""
        graph: Graph = {}
        for channel in self.channels.values():
            name, output = split(channel.topic)
            graph.setdefault(name, Node("", {}, [])).outputs.append(output)
        return graph


def _channel(topic: str, fields: Mapping[str, str]) -> Channel:
    return Channel(topic, fields["kind"], json.loads(fields["layout"]))


def _is_timer(topic: str) -> bool:
    with suppress(ValueError, KeyError, ZeroDivisionError):
        return bool(timer_period(topic))
    return False
