"""An MCAP file of ours, whole, cut short or damaged, as packed messages in order of time."""

import math
import re
from bisect import bisect, bisect_left
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from mcap import records
from mcap.writer import MCAP0_MAGIC

from wolfrabbit.errors import BadInput
from wolfrabbit.messages import Message
from wolfrabbit.paths import expand_home
from wolfrabbit.recording.chunks import Chunks
from wolfrabbit.recording.metadata import PROFILE as PROFILE
from wolfrabbit.recording.metadata import STEPS as STEPS
from wolfrabbit.recording.metadata import Episode as Episode
from wolfrabbit.recording.metadata import Metadata
from wolfrabbit.recording.scanning import Contents, scan
from wolfrabbit.runtime.graph import RECORDER
from wolfrabbit.runtime.packing import GenericMessage, unpacker

FORMAT = 2
BETWEEN_EPISODES = 0.1  # seconds
OPENING = 1 << 20  # bytes in which a recording shows what it is, even if its first ones are damaged
ANOTHER_COPY = "Use another copy of it"

# The start of a record that only a recording has: its header, its metadata, or one of its attachments.
_OWN_RECORD = re.compile(
    rb"(?s)[\x01\x0c].{8}\x0a\0\0\0wolfrabbit|\x0c.{8}\x04\0\0\0take|\x09.{28}(calibration/|rabbit\.camera)"
)
_RECORD_IT = "`play --record` and `simulate --record` make one"


class Foreign(BadInput):
    """The file is something other than a recording."""


class Packed(NamedTuple):
    t: float  # seconds from the start of the recording
    channel: int
    data: bytes


class Container:
    """Opening reads little more than each chunk's header, and reading holds only a few chunks at a time."""

    def __init__(self, path: str | Path) -> None:
        self.path = path = expand_home(path)
        try:
            with path.open("rb") as file:
                self._require_ours(file)
                contents = scan(file)
            with self.reading():
                self._require_readable_format(contents)
                self._chunks = Chunks(path, contents)
                metadata = Metadata(contents, self._chunks)
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}. Give the path of a recording.") from None
        if not (self._chunks.spans and metadata.episodes):
            if contents.holes or contents.chunks:
                raise BadInput(f"{path}: so damaged that none of its messages can be read. {ANOTHER_COPY}.")
            raise BadInput(f"{path}: cut short before its first message. Record the game again.")
        self.files, self.channels, self.episodes = contents.attachments, metadata.channels, metadata.episodes
        self.about = metadata.about or _assumed_about(metadata)
        # Steps that never reached the recorder; None if it did not finish.
        self.lost = 0 if contents.finished and metadata.lost is None else metadata.lost
        self.virtual = self.about["clock"] == "virtual"
        self._by_time = sorted(self._chunks.spans, key=attrgetter("first"))
        self._first = self._by_time[0].first
        self.began = self._first / 1e9  # Unix time
        self.duration = self._seconds(max(span.last for span in self._by_time))
        starts = [episode.epoch - self.began - BETWEEN_EPISODES / 2 for episode in self.episodes[1:]]
        self._bounds = [-BETWEEN_EPISODES, *starts, math.inf]
        self._unpackers: dict[int, Callable[[bytes], Message]] = {}
        self._undescribed: set[int] = set()  # channels that have messages, and have lost their description
        self._losses = list(self._lost_metadata(contents, metadata))
        self._is_marred = bool(
            contents.holes
            or metadata.rejected
            or not self._chunks.headers_agree
            or (contents.finished and not contents.summary)
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (BadInput, OSError):
            raise
        except Exception as error:  # each parser has errors of its own
            raise self.unreadable() from error

    def unreadable(self) -> BadInput:
        return BadInput(f"{self.path}: damaged: a part of it is not what a recording holds. {ANOTHER_COPY}.")

    def _require_ours(self, file: IO[bytes]) -> None:
        opening = file.read(OPENING)
        too_short_to_tell = len(opening) < 32 and MCAP0_MAGIC.startswith(opening[: len(MCAP0_MAGIC)])
        if not opening or not (too_short_to_tell or _OWN_RECORD.search(opening)):
            if opening.startswith(MCAP0_MAGIC):
                cure = "If it is a ROS 2 bag, `wolfrabbit localize` and the player node take it"
                raise Foreign(f"{self.path}: an MCAP file, but not a wolfrabbit recording. {cure}.")
            raise Foreign(f"{self.path}: {'not a recording' if opening else 'empty'}. {_RECORD_IT}.")

    def _require_readable_format(self, contents: Contents) -> None:
        formats = [
            each.metadata.get("format", "") for each in contents.metadata.values() if each.name == PROFILE
        ]
        if formats and all(each.isdecimal() and int(each) > FORMAT for each in formats):
            problem = f"format {formats[0]} is newer than {FORMAT}, the latest that this release reads"
            raise BadInput(f"{self.path}: {problem}. Upgrade wolfrabbit.")

    def span(self, episode: Episode) -> tuple[float, float]:
        """The episode's start and end, in seconds from the start of the recording."""
        i = bisect(self.episodes, episode.epoch, key=attrgetter("epoch"))
        return self._bounds[i - 1], self._bounds[i]

    def episode_at(self, t: float) -> Episode:
        return self.episodes[bisect(self._bounds, t, 1, len(self.episodes)) - 1]

    @property
    def damaged(self) -> list[tuple[float, float]]:
        """The spans in which reading has found messages to be lost, in order. No two overlap or touch."""
        spans: list[tuple[float, float]] = []
        for first, last in sorted(self._chunks.damaged):
            start, end = math.floor(10 * self._seconds(first)) / 10, math.ceil(10 * self._seconds(last)) / 10
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return spans

    def flaws(self) -> list[str]:
        """What is known to be wrong. Damage inside a chunk of messages is found only by reading that chunk."""
        flaws = [f"damaged from {first:.1f} to {last:.1f} s" for first, last in self.damaged] + self._losses
        if self._undescribed:
            flaws.append(
                f"damaged: the names of {len(self._undescribed)} topics are lost, so they are left out"
            )
        if self._is_marred and not flaws:
            flaws.append("damaged outside its messages, so none of them is lost")
        if self.lost is None:
            flaws.append(f"cut short at {self.duration:.1f} s, as by a kill or a full disk")
        elif self.lost:
            flaws.append(f"{self.lost:,} of the stages' steps never reached the recorder")
        return flaws

    def _lost_metadata(self, contents: Contents, metadata: Metadata) -> Iterator[str]:
        listed = (each.name for each in contents.summary if isinstance(each, records.AttachmentIndex))
        names = [name for name in dict.fromkeys(listed) if name not in self.files]
        if names := ["the note of how it was made"] * (not metadata.about) + names:
            yield f"damaged before 0.0 s, where it has lost {', '.join(names)}"
        for episode in self.episodes:
            if not episode.run:
                start, end = self.span(episode)
                span = f"from {max(start, 0.0):.1f} to {min(end, self.duration):.1f} s"
                yield f"damaged: the seed and dataflow {span} are lost, so its stages cannot run again there"
        if contents.finished and metadata.lost is None:
            yield "damaged at its end, where it counted the steps that never reached the recorder"

    def topics_of(self, kind: type[Message]) -> set[str]:
        return {channel.topic for channel in self.channels.values() if channel.kind == kind.__name__}

    def unpack(self, packed: Packed) -> Message:
        """The message, as a `GenericMessage` if its class has not been imported."""
        try:
            if unpack := self._unpackers.get(packed.channel):
                return unpack(packed.data)
            message = (unpack := unpacker(*self.channels[packed.channel][1:]))(packed.data)
        except Exception as error:
            raise self.unreadable() from error
        if not isinstance(message, GenericMessage):  # whose class may yet be imported
            self._unpackers[packed.channel] = unpack
        return message

    def read(self, channels: Collection[int], start: float, end: float) -> Iterator[Packed]:
        """Yields the messages from `start` to `end`, both included. Those of one instant keep their order."""
        waiting: list[tuple[float, int, Packed]] = []
        zero, new = self._first, tuple.__new__
        for span in self._by_time:
            if self._seconds(span.first) > end:
                break
            if self._seconds(span.last) < start:
                continue
            due = bisect_left(waiting, (self._seconds(span.first),))
            yield from map(itemgetter(2), waiting[:due])
            messages = self._chunks.messages(span)
            if self._is_marred:
                self._undescribed |= {channel for _, channel, _ in messages} - self.channels.keys()
            waiting = waiting[due:] + [
                (t, span.place, new(Packed, (t, channel, data)))
                for logged, channel, data in messages
                if channel in channels and start <= (t := (logged - zero) / 1e9) <= end
            ]
            waiting.sort(key=itemgetter(0, 1))
        yield from map(itemgetter(2), waiting)

    def _seconds(self, nanoseconds: int) -> float:
        return (nanoseconds - self._first) / 1e9


def _assumed_about(metadata: Metadata) -> dict[str, str]:
    """What the rest of a file shows of how it was made."""
    graph, kinds = metadata.episodes[0].graph, {channel.kind for channel in metadata.channels.values()}
    return dict.fromkeys(("version", "arithmetic", "game", "model", "model_sha256"), "") | {
        "format": str(metadata.format),
        "clock": "real" if RECORDER in graph else "virtual",
        "keep": "all" if "Image" in kinds else "no images" if "Pose" in kinds else "timing",
        "real": "yes" if any(name.endswith("bridge") for name in graph) else "no",
    }
