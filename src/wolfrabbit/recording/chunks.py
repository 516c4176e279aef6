"""A recording's chunks of messages: where each is, which times it covers, and which are damaged."""

from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from mcap import records

from wolfrabbit.recording.scanning import ChunkSpan, Contents, Unpacked, unpack_chunk

CACHED = 16  # chunks: two readers of one stretch, such as poses and overlaid frames, unpack it once

_place, _first, _last = attrgetter("place"), attrgetter("first"), attrgetter("last")


class Chunks:
    """Times are Unix times, in nanoseconds.

    No checksum covers the times in a chunk's header, so they are taken from the file's summary. Without a
    summary, the chunks that set the recording's length are unpacked, and each other one is read whenever the
    times of its neighbours say that it could matter.
    """

    def __init__(self, path: Path, contents: Contents) -> None:
        self._path = path
        self._unpack = lru_cache(CACHED)(self._read)
        self.damaged: set[tuple[int, int]] = set()  # the spans in which messages are lost
        self.spans = [
            ChunkSpan(each.chunk_start_offset, each.message_start_time, each.message_end_time)
            for each in contents.summary
            if isinstance(each, records.ChunkIndex)
        ]
        if self.spans:
            for span in {*self.spans} - {*contents.chunks}:
                self.messages(span)
        else:
            self._check(contents.chunks, [hole.start for hole in contents.holes])
        self.headers_agree = {*contents.chunks} == {*self.spans}
        if not contents.summary:
            self.spans = [self._widened(span.place) for span in self.spans]

    def messages(self, span: ChunkSpan) -> list[tuple[int, int, bytes]]:
        """Returns the time, the channel and the data of each message in the chunk."""
        if not (messages := self._unpack(span.place).messages):
            self.damaged.add(span[1:])
        return messages

    def channels(self, span: ChunkSpan) -> list[records.Channel]:
        return self._unpack(span.place).channels

    def after(self, place: int) -> Iterable[ChunkSpan]:
        """The chunks that follow a place in the file."""
        return map(self.spans.__getitem__, range(bisect(self.spans, place, key=_place), len(self.spans)))

    def around(self, place: int) -> list[ChunkSpan]:
        """The chunks just before and just after a place in the file, and the one at it if any."""
        before, after = (bisect(self.spans, each, key=_place) for each in (place - 1, place))
        return self.spans[max(0, before - 1) : after + 1]

    def _read(self, place: int) -> Unpacked:
        with self._path.open("rb") as file:
            return unpack_chunk(file, place)

    def _check(self, claimed: list[ChunkSpan], holes: list[int]) -> None:
        """Unpacks the outermost chunks until their times are known to be right."""
        spans, checked = {span.place: span for span in claimed}, set[int]()
        doubted = {span.place for span in claimed[:2] + claimed[-2:]}
        while doubted:
            for place in doubted:
                if times := [t for t, _, _ in self._unpack(place).messages]:
                    spans[place] = ChunkSpan(place, min(times), max(times))
                else:
                    del spans[place]
                    holes.append(place)
            checked |= doubted
            ends = (min(spans.values(), key=_first), max(spans.values(), key=_last)) if spans else ()
            doubted = {span.place for span in ends} - checked
        self.spans = list(spans.values())
        for place in holes if spans else ():
            for span in self.around(place):  # the damage may have begun inside it
                self.messages(self._widened(span.place))
            self.damaged.add(self._widened(place)[1:])

    def _widened(self, place: int) -> ChunkSpan:
        """From the start of the chunk before that place to the end of the chunk after it."""
        near = self.around(place)
        return ChunkSpan(place, min(map(_first, near)), max(map(_last, near)))
