"""Messages as Arrow.

A message is a struct array of one row, whose type comes from the dataclass, with its stamp in
dora's metadata. Images and boxes have the layout of dora's public nodes instead.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from wolfrabbit.boxes import Box
from wolfrabbit.messages import Boxes, Image, Message, Stamp
from wolfrabbit.runtime.schema import Schema, describe

M = TypeVar("M", bound=Message)
Metadata = dict[str, Any]

_ARROW = {
    "float": pa.float64(),
    "int": pa.int64(),
    "bool": pa.bool_(),
    "str": pa.string(),
    "bytes": pa.binary(),
    "floats": pa.list_(pa.float64()),
}
_BOXES = pa.struct(
    {"bbox": pa.list_(pa.float32()), "conf": pa.list_(pa.float32()), "labels": pa.list_(pa.string())}
)


class _Codec(NamedTuple):
    arrow: Any  # the struct's type
    builders: dict[str, Callable[[Any], Any]]  # of each field, from what Arrow's to_pylist gives


def keep_pandas_out() -> None:
    """pyarrow imports pandas for its first array, if it is installed. That costs a process 30 MB and half a second.

    It looks only once, so that array is made with nothing to import from. A stage that asks for pandas still gets it.
    """
    path, sys.path = sys.path, []
    pa.array([])
    sys.path = path


def encode(message: Message) -> tuple[Any, Metadata]:
    t, source, reading, sensed = message.stamp
    # dora turns numpy's numbers into strings.
    metadata: Metadata = {"t": float(t), "source": source, "reading": int(reading), "sensed": float(sensed)}
    if isinstance(message, Image):
        metadata.update(
            width=message.width, height=message.height, encoding=message.encoding, primitive="image"
        )
        return pa.Array.from_buffers(
            pa.uint8(), len(message.data), [None, pa.py_buffer(message.data)]
        ), metadata
    if isinstance(message, Boxes):
        boxes = message.boxes
        columns = [v for b in boxes for v in b[2:]], [b.confidence for b in boxes], [b.label for b in boxes]
        return pa.array([columns], _BOXES), {**metadata, "format": "xyxy", "primitive": "boxes2d"}
    kind: type = type(message)
    arrow, builders = _codec(kind)
    return pa.array([tuple(getattr(message, name) for name in builders)], arrow), metadata


def decode(kind: type[M], array: Any, metadata: Metadata, now: float) -> M:
    """Raises ValueError if the array is not a `kind`. What another project's node sends is stamped now."""
    try:
        stamp = Stamp(
            float(metadata.get("t", now)),
            str(metadata.get("source", "camera" if kind in (Image, Boxes) else "outside")),
            int(metadata.get("reading", 0)),
            float(metadata.get("sensed", now)),
        )
        return kind(stamp, *_fields(kind, array, metadata))
    except (LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise ValueError(f"not a {kind.__name__}: {error!r}") from error


def _fields(kind: type, array: Any, metadata: Metadata) -> list[Any]:
    if kind is Message:  # its reader wants none of its fields
        return []
    if kind is Image:
        return [
            array.to_numpy().tobytes(),
            int(metadata["width"]),
            int(metadata["height"]),
            metadata["encoding"],
        ]
    row = array.to_pylist()[0]
    if kind is Boxes:
        if metadata.get("format", "xyxy") != "xyxy":
            raise ValueError("boxes must be xyxy")
        corners = zip(*(row["bbox"][edge::4] for edge in range(4)), strict=True)
        found = zip(row["labels"], row["conf"], corners, strict=True)
        return [tuple(Box(label, confidence, *xyxy) for label, confidence, xyxy in found)]
    return [build(row[name]) for name, build in _codec(kind).builders.items()]


@cache
def _codec(kind: type) -> _Codec:
    fields = describe(kind).parts[1:]  # the stamp travels in the metadata
    return _Codec(
        pa.struct({name: arrow_type(f) for name, f in fields}), {name: _builder(f) for name, f in fields}
    )


def arrow_type(schema: Schema) -> Any:
    if schema.form == "record":
        return pa.struct({name: arrow_type(part) for name, part in schema.parts})
    return pa.list_(arrow_type(schema.item)) if schema.form == "list" else _ARROW[schema.form]


def _builder(schema: Schema) -> Callable[[Any], Any]:
    """Unlike a recording's, it refuses a value that is missing or not allowed."""
    if schema.optional:
        some = _builder(schema._replace(optional=False))
        return lambda value: None if value is None else some(value)
    if schema.choices:
        return lambda word: schema.choices[schema.choices.index(word)]
    if schema.form == "floats":
        return lambda values: np.fromiter(values, float, len(values))
    if schema.form == "list":
        item = _builder(schema.item)
        return lambda items: tuple(map(item, items))
    if schema.form == "record":
        parts = [(name, _builder(part)) for name, part in schema.parts]
        return lambda row: schema.python(*[build(row[name]) for name, build in parts])
    convert: Callable[[Any], Any] = schema.python
    return convert
