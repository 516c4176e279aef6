"""The simulator node, timing each frame until a command made from it arrives. For recording.py.

It owes nothing to the recorder, so it can time a game that is not being recorded.
"""

import os
from pathlib import Path
from time import perf_counter
from typing import Any

from wolfrabbit.messages import Command, Image, Tick
from wolfrabbit.paths import SHARE
from wolfrabbit.scripts import load_module

Simulator: Any = load_module(SHARE / "nodes" / "simulator.py").Operator


class Operator(Simulator):  # type: ignore[misc]
    def start(self) -> None:
        super().start()
        self.sent: dict[tuple[str, int], float] = {}
        self.spans: list[str] = []

    def close(self) -> None:
        Path(os.environ["SPANS"]).write_text("\n".join(self.spans))

    def on_tick(self, tick: Tick) -> None:
        super().on_tick(tick)
        for port, message in self.outbox:
            if isinstance(message, Image):
                self.sent[port.partition("_")[0], message.stamp.reading] = perf_counter()

    def on_wheels(self, command: Command, sender: str) -> None:
        super().on_wheels(command, sender)
        sent = (
            self.sent.pop((sender, command.stamp.reading), None) if command.stamp.source == "camera" else None
        )
        if sent and self.round:
            self.spans.append(str(perf_counter() - sent))
