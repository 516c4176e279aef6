"""Messages as MessagePack, in a form that outlives their classes.

A message is an array of its values, without names. The names are in its *layout*, which a recording
holds once for each topic. Values are read back by name, so a field that has gone is passed over, and a
new one takes its default. A message whose class is not imported gets a class made from its layout.
"""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter
from types import GenericAlias
from typing import Any, NamedTuple, cast, get_type_hints

import msgspec
import numpy as np

from wolfrabbit.geometry import Floats
from wolfrabbit.messages import Message
from wolfrabbit.runtime.schema import Layout, Schema, describe

_NUMBERS = ("float", "int", "bool")
_DOUBLES = np.dtype("<f8")
_HINTS = {"float": float, "int": int, "bool": bool, "str": str, "bytes": bytes, "floats": Floats}


@dataclasses.dataclass(frozen=True, slots=True)
class GenericMessage(Message):
    """The base of a class that is made from a stored layout, with the name and fields that were recorded."""


def _plain(value: Any) -> Any:
    return value.astype(_DOUBLES).tobytes() if isinstance(value, np.ndarray) else value.item()


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode
_decode = msgspec.msgpack.Decoder().decode


@cache
def _values(kind: type) -> Callable[[Message], Any]:
    names = [name for name, _ in describe(kind).parts]
    return attrgetter(*names) if len(names) > 1 else lambda message: (message.stamp,)


def pack(message: Message) -> bytes:
    kind: type = type(message)
    return _encode(_values(kind)(message))


def comparable(then: Layout | None, today: Layout) -> bool:
    """Whether a field still holds the same sort of thing."""
    if isinstance(then, list) and isinstance(today, list):
        return comparable(then[0], today[0])
    if isinstance(then, dict) and isinstance(today, dict):
        return True
    return then == today or (then in _NUMBERS and today in _NUMBERS)


def _kinds(base: type[Message] = Message) -> Iterator[type[Message]]:
    for kind in base.__subclasses__():
        if kind is not GenericMessage:
            yield kind
            yield from _kinds(kind)


def _is_current(kind: type) -> bool:
    """Whether its module still has it. A dataclass with slots leaves a twin behind, as does a second import."""
    return getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind


def _class_for(name: str, then: dict[str, Any]) -> type:
    """The imported class of that name that has most of those fields. One with under half is another's namesake."""
    fields = then.keys() - {"stamp"}

    def shared(kind: type[Message]) -> int:
        return len(fields & {*kind.__match_args__})

    named = [kind for kind in _kinds() if kind.__name__ == name and 2 * shared(kind) >= len(fields)]
    best = max(reversed(named), key=lambda kind: (shared(kind), _is_current(kind)), default=None)
    return best or _generic_class(name, json.dumps(then))


@cache
def _generic_class(name: str, layout: str) -> type:
    fields = [(key, _hint(key, part)) for key, part in json.loads(layout).items() if key != "stamp"]
    return dataclasses.make_dataclass(name, fields, bases=(GenericMessage,), frozen=True)


def _hint(name: str, layout: Layout) -> Any:
    """A layout does not say which values may be None, so all may."""
    hint: Any
    if isinstance(layout, dict):
        record: Any = NamedTuple
        hint = record(name, [(key, _hint(key, part)) for key, part in layout.items()])
    else:
        hint = (
            GenericAlias(tuple, (_hint(name, layout[0]), ...)) if isinstance(layout, list) else _HINTS[layout]
        )
    return hint | None


def unpacker(name: str, then: Any) -> Callable[[bytes], Message]:
    """Returns a function that unpacks messages of the named class, packed with the layout `then`."""
    return _reader(_class_for(name, then), json.dumps(then))


def unpack(kind: type[Message], data: bytes) -> Message:
    """Unpacks a message that today's code packed."""
    return _todays_reader(cast(type, kind))(data)


@cache
def _todays_reader(kind: type) -> Callable[[bytes], Message]:
    return _reader(kind, json.dumps(describe(kind).layout))


@cache
def _reader(kind: type, then: str) -> Callable[[bytes], Message]:
    """msgspec alone builds a message that has today's layout and types, which is much quicker."""
    schema = describe(kind)
    build: Callable[[Any], Message] = _builder(schema, json.loads(then))
    if then != json.dumps(schema.layout) or '"floats"' in then:
        return lambda data: build(_decode(data))
    hints = get_type_hints(kind)
    decode = msgspec.msgpack.Decoder(
        GenericAlias(tuple, tuple(hints[name] for name, _ in schema.parts))
    ).decode

    def read(data: bytes) -> Any:
        try:
            return kind(*decode(data))
        except msgspec.ValidationError:  # its sender put a value of another type in a field
            return build(_decode(data))

    return read


def _builder(schema: Schema, then: Any) -> Callable[[Any], Any]:
    if schema.optional:
        some = _builder(schema._replace(optional=False), then)
        return lambda value: None if value is None else some(value)
    if schema.form == "floats":
        return lambda data: np.frombuffer(data, _DOUBLES).astype(float)
    if schema.form == "list":
        item = _builder(schema.item, then[0])
        return lambda values: tuple(map(item, values or ()))
    convert = schema.python
    if schema.form != "record":
        return lambda value: convert() if value is None else convert(value)
    places, defaults = {name: i for i, name in enumerate(then)}, _defaults(schema)
    parts = [
        (_builder(part, then[name]), places[name])
        if comparable(then.get(name), part.layout)
        else (_always(defaults[name]), 0)
        for name, part in schema.parts
    ]

    def record(row: Any) -> Any:
        row = [*row.values()] if type(row) is dict else row  # a dataclass within a message is packed as a map
        return convert(*[build(row[place]) for build, place in parts]) if row else _blank(schema)

    return record


def _always(value: Any) -> Callable[[Any], Any]:
    return lambda _: value


def _defaults(schema: Schema) -> dict[str, Any]:
    """Each field's own default, or else the emptiest value of its type."""
    values, record = {name: _blank(part) for name, part in schema.parts}, schema.python
    if not dataclasses.is_dataclass(record):
        return values | dict(record._field_defaults)
    for field in dataclasses.fields(record):
        if field.default_factory is not dataclasses.MISSING:
            values[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            values[field.name] = field.default
    return values


def _blank(schema: Schema) -> Any:
    if schema.optional:
        return None
    if schema.choices:
        return schema.choices[0]
    if schema.form == "floats":
        return np.zeros(0)
    return schema.python(**_defaults(schema) if schema.form == "record" else {})
