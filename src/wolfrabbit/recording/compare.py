"""Whether two messages say the same, field by field."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wolfrabbit.boxes import Box
from wolfrabbit.messages import Boxes, Message
from wolfrabbit.runtime.packing import comparable
from wolfrabbit.runtime.schema import Layout, layout

# What another machine's arithmetic may change. A detector runs in half precision wherever it can.
TOLERANCE = 1e-4  # in the field's own unit
BOX_EDGE = 2.0  # pixels
BOX_CONFIDENCE = 0.05
DIGESTS = ("checksum", "crc", "data")  # in which a last bit changes everything


class Mismatch(NamedTuple):
    field: str
    recorded: str
    replayed: str


class Comparator(NamedTuple):
    tolerant: bool
    threshold: float  # the detector's least confidence

    def mismatch(self, recorded: Message, then: Layout, replayed: Message) -> Mismatch | None:
        """Returns the first difference. Only fields in the recording's layout, `then`, are compared."""
        if type(recorded) is not type(replayed):
            return Mismatch("(its kind)", type(recorded).__name__, type(replayed).__name__)
        if self.tolerant and isinstance(recorded, Boxes) and isinstance(replayed, Boxes):
            alike = self._found(recorded.boxes, replayed.boxes) and self._found(
                replayed.boxes, recorded.boxes
            )
            replayed = Boxes(replayed.stamp, recorded.boxes) if alike else replayed
        return next(self._walk("", recorded, replayed, then), None)

    def _found(self, boxes: tuple[Box, ...], among: tuple[Box, ...]) -> bool:
        """A box that only just made the threshold may be absent."""
        return all(
            box.confidence < self.threshold + BOX_CONFIDENCE
            or any(
                other.label == box.label
                and abs(other.confidence - box.confidence) <= BOX_CONFIDENCE
                and np.allclose(other[2:], box[2:], rtol=0, atol=BOX_EDGE)
                for other in among
            )
            for box in boxes
        )

    def _walk(self, path: str, old: Any, new: Any, then: Any) -> Iterator[Mismatch]:
        if old is None or new is None:
            if old is not new:
                yield _shown(path, old, new)
        elif isinstance(then, dict):
            kind: type = type(old)
            today: Any = layout(kind)
            for name in today:
                if comparable(then.get(name), today[name]) and not (self.tolerant and name in DIGESTS):
                    yield from self._walk(
                        f"{path}.{name}", getattr(old, name), getattr(new, name), then[name]
                    )
        elif isinstance(then, list) or then == "floats":
            if len(old) != len(new):
                yield (
                    _shown(path, old, new)
                    if isinstance(then, list)
                    else _shown(f"{path}.size", len(old), len(new))
                )
            for i, pair in enumerate(zip(old, new, strict=False)):
                yield from self._walk(f"{path}[{i}]", *pair, then[0] if isinstance(then, list) else "float")
        elif old != new and not (then == "float" and self._close(old, new)):
            yield _shown(path, old, new)

    def _close(self, old: float, new: float) -> bool:
        return (math.isnan(old) and math.isnan(new)) or (self.tolerant and abs(old - new) <= TOLERANCE)


def _shown(path: str, old: Any, new: Any) -> Mismatch:
    def short(value: Any) -> str:
        if isinstance(value, bytes):
            return f"{len(value):,} bytes"
        text = repr(value.item() if isinstance(value, np.generic) else value)
        return text if len(text) <= 200 else f"{text[:197]}..."

    return Mismatch(path.lstrip("."), short(old), short(new))
