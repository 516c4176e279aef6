import dataclasses
import math
import subprocess
import sys
import types
import typing

import numpy as np
import pyarrow as pa
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import stamp

from wolfrabbit import messages
from wolfrabbit.boxes import Box
from wolfrabbit.geometry import Floats
from wolfrabbit.messages import Boxes, Command, Image, Imu, Scan, Stamp
from wolfrabbit.runtime.codec import decode, encode
from wolfrabbit.runtime.setup import Run, Setup
from wolfrabbit.runtime.stage import Stage

KINDS = [k for k in vars(messages).values() if isinstance(k, type) and dataclasses.is_dataclass(k)]


def values(hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    plain = {
        float: st.floats(allow_nan=False, width=32),
        int: st.integers(-(2**62), 2**62),
        Floats: st.lists(st.floats(allow_nan=False), max_size=4).map(np.array),
        str: st.text("wolf é", max_size=5),
    }
    if hint in plain:
        return plain[hint]
    if origin in (typing.Union, types.UnionType):
        return st.none() | values(arguments[0])
    if origin is tuple:
        size = {"max_size": 2} if arguments[-1] is ... else {"min_size": 2, "max_size": 2}
        return st.lists(values(arguments[0]), **size).map(tuple)
    if hasattr(hint, "__match_args__") and hint not in (bool, bytes):
        hints = typing.get_type_hints(hint)
        return st.builds(hint, *(values(hints[name]) for name in hint.__match_args__))
    return st.from_type(hint)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@settings(max_examples=15)
@given(data=st.data())
def test_every_message_survives_arrow(kind, data):
    message = data.draw(values(kind))
    again = decode(kind, *encode(message), now=0.0)
    for field in dataclasses.fields(kind):
        before, after = getattr(message, field.name), getattr(again, field.name)
        assert (
            np.array_equal(before, after) if isinstance(before, np.ndarray) else repr(before) == repr(after)
        )


def test_images_and_boxes_have_the_layout_of_doras_public_nodes():
    array, metadata = encode(Image(stamp(1.0), b"abc", 1, 1, "bgr8"))
    assert array == pa.array([97, 98, 99], pa.uint8())
    assert metadata.items() >= {"width": 1, "height": 1, "encoding": "bgr8", "primitive": "image"}.items()
    array, metadata = encode(Boxes(stamp(1.0), (Box("wolf", 0.5, 1, 2, 3, 4),)))
    assert array.to_pylist() == [{"bbox": [1, 2, 3, 4], "conf": [0.5], "labels": ["wolf"]}]
    assert metadata.items() >= {"format": "xyxy", "primitive": "boxes2d"}.items()
    assert encode(Boxes(stamp(1.0), ()))[0].type == array.type


def test_a_foreign_nodes_boxes_count_as_a_frame_taken_now():
    array = pa.array([{"bbox": [1.0, 2.0, 3.0, 4.0], "conf": [0.5], "labels": ["wolf"]}])
    assert decode(Boxes, array, {}, 7.0) == Boxes(stamp(7.0), (Box("wolf", 0.5, 1, 2, 3, 4),))


def test_numpy_numbers_in_a_stamp_become_plain_ones():
    metadata = encode(Imu(Stamp(np.float32(1), "imu", np.int64(2), np.float64(3)), 0.0))[1]
    assert [type(metadata[key]) for key in ("t", "reading", "sensed")] == [float, int, float]


@pytest.mark.parametrize(
    "array", [pa.array([1, 2]), pa.array([{"v": 1.0}]), pa.nulls(0), pa.array([{"v": None}])]
)
@pytest.mark.parametrize("kind", [Command, Scan, Boxes, Image])
def test_the_wrong_arrow_is_refused(kind, array):
    with pytest.raises(ValueError, match="not a"):
        decode(kind, array, {}, 0.0)


class Listener(Stage):
    def on_imu(self, imu: Imu) -> None:
        self.send("echo", Imu(self.stamp(), imu.yaw_rate))


def test_the_host_passes_on_the_cause_and_drops_what_is_stale_or_unsound(game):
    host = Listener(Setup(game, Run(), "listener")).host

    def feed(t, sensed, now, rate=0.0):
        return host.feed(host.port("imu"), Imu(Stamp(t, "imu", 5, sensed), rate), now)

    assert feed(10.0, 9.9, now=10.1)[0][1].stamp == Stamp(10.1, "imu", 5, 9.9)
    assert not feed(10.0, 9.9, now=10.2)  # repeated
    assert not feed(10.3, 9.0, now=10.3)  # made from an old reading
    assert not feed(1e9, 10.3, now=10.3)  # from the future, which would shut out all that follows
    assert not feed(10.4, 10.4, now=10.4, rate=math.nan)
    assert feed(10.5, 10.5, now=10.5)
    assert (host.handled, host.dropped) == (2, 4)


def test_a_scan_with_no_returns_is_not_an_empty_room():
    assert Scan(stamp(0), np.full(720, 2.0), -3.1, 0.0087, 1e-4, 0.15).is_valid()
    for value in (math.inf, math.nan, 0.0):
        assert not Scan(stamp(0), np.full(720, value), -3.1, 0.0087, 1e-4, 0.15).is_valid()


def test_what_runs_on_a_robot_imports_neither_the_truth_nor_what_it_has_no_use_for():
    script = """
import sys, pathlib
from wolfrabbit.scripts import load_module
for path in {*pathlib.Path("operators").glob("*.py")} - {*pathlib.Path("operators").glob("true_*")}:
    load_module(path)
print(sorted(name for name in sys.modules if name.startswith(("wolfrabbit.sim", "dora", "torch", "rclpy"))))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout
        == "[]\n"
    )


def test_a_process_sends_messages_without_importing_pandas_and_can_still_use_it():
    pytest.importorskip("pandas")
    program = """
import sys
import pyarrow
from wolfrabbit.messages import Command, Stamp
from wolfrabbit.runtime.codec import encode, keep_pandas_out
keep_pandas_out()
encode(Command(Stamp(0, "camera", 0, 0), 0.1, 0.0))
print("pandas" in sys.modules, len(pyarrow.table({"a": [1, 2]}).to_pandas()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "2"]
