"""What recording and timing cost, how well a delay is found, and how a long recording reads.

python benchmarks/recording.py cost    # live games that keep nothing, the timing, and everything
python benchmarks/recording.py delay   # a live game with 20 ms put into one operator
python benchmarks/recording.py kill    # how much of a game is lost when all its processes are killed
python benchmarks/recording.py size    # a minute on disk, with and without images
python benchmarks/recording.py long [FILE]   # half an hour: the time to seek
python benchmarks/recording.py damage [FILE] # 1,000 copies with one damage each: how many mislead
"""

import math
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from wolfrabbit.errors import BadInput
from wolfrabbit.loader import load_game
from wolfrabbit.paths import DEFAULT_GAME, SHARE
from wolfrabbit.play import find_game, live_graph
from wolfrabbit.recording.profile import Profile
from wolfrabbit.recording.reader import Recording
from wolfrabbit.recording.scanning import scan
from wolfrabbit.recording.writer import Recorder
from wolfrabbit.runtime.graph import Graph
from wolfrabbit.runtime.launch import launch
from wolfrabbit.runtime.log import LogRecord
from wolfrabbit.runtime.setup import Keep, Run
from wolfrabbit.sim.simulate import Simulation, simulations

WATCH = 8.0  # seconds of each live game
REPEATS = 3
HALF_AN_HOUR = 1800.0
DAMAGES = 1000
BLOCK = 4096  # bytes of a disk
SLOW_OVERLAY = """
import time
from pathlib import Path
from wolfrabbit.scripts import load_module
from wolfrabbit.messages import Image

class Operator(load_module(Path({script!r})).Operator):
    def on_image(self, image: Image) -> None:
        time.sleep(0.02)
        super().on_image(image)
"""


def graph_for(run: Run, scripts: dict[str, Path]) -> Graph:
    graph = live_graph(load_game(DEFAULT_GAME), run)
    return graph | {name: graph[name]._replace(script=str(script)) for name, script in scripts.items()}


def live(scripts: dict[str, Path], record: Path | None, keep: Keep) -> float:
    """The cores that dora and all its nodes used, once the round had begun. `scripts` replace some stages'."""
    run = Run(owner=os.getpid(), record=record, keep=keep)
    with launch(run, graph_for(run, scripts)) as dora:
        game = find_game(dora)
        while not (game.ask() or {}).get("round"):
            time.sleep(0.1)
        processes = [dora.process, *dora.process.children(recursive=True)]
        before, began = sum(sum(p.cpu_times()[:2]) for p in processes), time.perf_counter()
        time.sleep(WATCH)
        return (sum(sum(p.cpu_times()[:2]) for p in processes) - before) / (time.perf_counter() - began)


def cost(folder: Path) -> None:
    spans, path = folder / "spans", folder / "game.mcap"
    script = Path(__file__).with_name("timed_simulator.py")
    os.environ["SPANS"] = str(spans)
    cores, delays = defaultdict(list), defaultdict(list)
    keeps: list[Keep | None] = [None, "timing", "all"]
    for keep in keeps * REPEATS:  # in turn, so that a slow minute falls on all three
        path.unlink(missing_ok=True)
        cores[keep].append(live({"simulator": script}, path if keep else None, keep or "all"))
        delays[keep].append(1e3 * median(map(float, spans.read_text().split())))
        print(
            f"{keep or 'nothing':8}{cores[keep][-1]:.3f} cores, camera to wheel {delays[keep][-1]:.2f} ms",
            flush=True,
        )
    for keep in keeps[1:]:
        more = 100 * (median(cores[keep]) / median(cores[None]) - 1)
        print(f"keeping {keep}: {more:+.1f}% CPU, {median(delays[keep]) - median(delays[None]):+.2f} ms")


def delay(folder: Path) -> None:
    (script := folder / "slow.py").write_text(
        SLOW_OVERLAY.format(script=str(SHARE / "operators" / "overlay.py"))
    )
    found = []
    for name, scripts in (("plain", {}), ("slow", {"rabbit.overlay": script})):
        live(scripts, path := folder / f"{name}.mcap", "timing")
        report = Profile(Recording(path), (0.0, math.inf)).report()
        found.append(report["stages"]["rabbit.overlay"]["inputs"]["image"]["p50_ms"])
        print(
            f"{name}: rabbit.overlay takes {found[-1]:.2f} ms; the costliest stage is {report['costliest']}"
        )
    print(f"20 ms put in, {found[1] - found[0]:.2f} ms found")


def kill(folder: Path) -> None:
    """On the real clock, so that the recording's times can be compared with that of the kill."""
    run = Run(owner=os.getpid(), record=(path := folder / "game.mcap"), real_time=True)
    with launch(run, graph_for(run, {})) as dora:
        find_game(dora)
        time.sleep(WATCH / 2)
        processes, killed = [*dora.process.children(recursive=True), dora.process], time.time()
        for process in processes:
            process.kill()
    recording = Recording(path)
    ends = {topic: t for t, topic, _ in recording.messages() if topic.endswith(("wheels", "image", "pose"))}
    print(
        f"every stream is there until {killed - recording.began - min(ends.values()):.2f} s before the kill"
    )


def size(folder: Path) -> None:
    keeps: tuple[Keep, ...] = "all", "no images"
    for keep in keeps:
        run = Run(rounds=1, duration=30, record=(path := folder / f"{keep}.mcap"), keep=keep)
        for simulation in simulations(load_game(DEFAULT_GAME), run):
            list(simulation.results())
        print(f"{keep}: {path.stat().st_size / 1e6 / Recording(path).duration * 60:.1f} MB a minute")


def half_an_hour(path: Path) -> Path:
    """One round of 20 s with its images, written again and again: playing them all would take minutes."""
    handed: list[LogRecord | None] = []

    class Repeater(Recorder):
        def add(self, record: LogRecord) -> None:
            handed.append(record)

        def flush(self) -> None:
            handed.append(None)

    game, run = load_game(DEFAULT_GAME), Run(rounds=1, duration=20)
    simulation = Simulation(game, run, first := Repeater(path.with_stem("first"), game, run, virtual=True))
    list(simulation.results())
    simulation.close()
    first.close()
    recorder = Recorder(path, game, run, virtual=True)
    for _ in range(math.ceil(HALF_AN_HOUR / simulation.now)):
        recorder.begin(run, simulation.graph)
        for each in handed:
            recorder.add(each) if each else recorder.flush()
    recorder.close()
    return path


def long(folder: Path) -> None:
    path = Path(sys.argv[2]) if sys.argv[2:] else half_an_hour(folder / "long.mcap")
    duration, seeks = Recording(path).duration, []
    print(f"{duration / 60:.1f} minutes, {path.stat().st_size / 1e6:.0f} MB")
    for t in [duration, *(random.Random(seed).uniform(1, duration) for seed in range(9))]:
        began = time.perf_counter()
        assert Recording(path).at(t)
        seeks.append(time.perf_counter() - began)
    print(f"open, and get every topic at one time: median {median(seeks):.2f} s, worst {max(seeks):.2f} s")


def damage(folder: Path) -> None:
    """Half of the copies have a block zeroed, and half a bit flipped. Most of those are outside the messages."""
    path, copy, draw = (
        Path(sys.argv[2]) if sys.argv[2:] else folder / "game.mcap",
        folder / "copy.mcap",
        random.Random(0),
    )
    if not sys.argv[2:]:
        for simulation in simulations(
            load_game(DEFAULT_GAME), Run(rounds=2, duration=0.2, camera="ideal", record=path)
        ):
            list(simulation.results())

    def all_of(recording: Recording) -> dict[str, object]:
        messages = list(recording.read(recording.channels, -1.0, math.inf))
        parts = "began", "duration", "channels", "files", "about", "episodes", "lost"
        return {name: getattr(recording, name) for name in parts} | {"messages": messages}

    whole, data, outcomes = all_of(Recording(path)), path.read_bytes(), Counter[str]()
    with path.open("rb") as file:
        contents = scan(file)
    starts = [0, len(data) - 3 * BLOCK, *contents.metadata, *(chunk.place for chunk in contents.chunks)]
    for trial in range(DAMAGES):
        changed = bytearray(data)
        place = (draw.choice(starts) + draw.randrange(draw.choice([64, 3 * BLOCK]))) % len(data)
        if trial % 2:
            changed[place] ^= 1 << draw.randrange(8)
        else:
            place = max(0, place - draw.choice([0, BLOCK]))
            changed[place : place + BLOCK] = bytes(len(changed[place : place + BLOCK]))
        copy.write_bytes(changed)
        try:
            found = all_of(recording := Recording(copy))
        except BadInput:
            outcomes["refused"] += 1
            continue
        wrong = ", ".join(name for name in whole if found[name] != whole[name])
        outcomes[
            "right" if not wrong else "loss named" if recording.flaws() else f"silently wrong {wrong}"
        ] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


def main() -> None:
    benchmarks: dict[str, Callable[[Path], None]] = {
        each.__name__: each for each in (cost, delay, kill, size, long, damage)
    }
    if not (benchmark := benchmarks.get("".join(sys.argv[1:2]))):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmark(Path(folder))


if __name__ == "__main__":
    main()
