"""play, simulate, check and control."""

from __future__ import annotations

import json
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wolfrabbit.cli.options import (
    AsJson,
    Changes,
    Duration,
    Faults,
    GamePath,
    Host,
    Images,
    Overwrite,
    Port,
    RecordPath,
    Rounds,
    Seed,
    TracePath,
    load,
    require_new,
    require_recordable,
    require_seconds,
    require_writable,
)
from wolfrabbit.errors import BadInput, RunFailed
from wolfrabbit.outputs import write_picture
from wolfrabbit.page import LOOPBACK

if TYPE_CHECKING:
    from wolfrabbit.cli.game_files import GameFiles
    from wolfrabbit.runtime.setup import Run
    from wolfrabbit.sim.simulate import Simulation
    from wolfrabbit.world.game import Game

app = typer.Typer()


class CameraKind(StrEnum):
    yolo = "yolo"
    ideal = "ideal"
    quick = "quick"


class ControlVerb(StrEnum):
    start = "start"
    pause = "pause"
    stop = "stop"
    reset = "reset"


@app.command()
def play(
    game: GamePath = None,
    seed: Seed = 0,
    duration: Duration = None,
    rounds: Rounds = 1,
    changes: Changes = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="No page; print events in place of the live view.")
    ] = False,
    isolate: Annotated[bool, typer.Option("--isolate", help="Give each stage a process of its own.")] = False,
    real_time: Annotated[
        bool,
        typer.Option("--real-time", help="Keep to the real clock, as real robots must, even under load."),
    ] = False,
    host: Host = LOOPBACK,
    port: Port = None,
    trace: TracePath = None,
    fault: Faults = None,
    record: RecordPath = None,
    images: Images = True,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Play a live game on dora."""
    from rich.console import Console

    from wolfrabbit.cli.game_files import game_files
    from wolfrabbit.page.address import reserve
    from wolfrabbit.terminal.session import play_in_terminal

    page = None if headless else reserve(host, port)

    loaded = load(game, changes)
    run = _run(loaded, seed, duration, rounds, trace, fault, record, images, overwrite)
    run = run.model_copy(update={"isolate": isolate, "real_time": real_time})
    console = Console(stderr=as_json, markup=False, highlight=False, soft_wrap=True)
    with game_files(run, live=True) as files:
        status = play_in_terminal(loaded, files.run, console, page)
        files.played = bool(status.get("round"))
    counts = {key: status[key] for key in ("frames", "contacts") if key in status}
    _finish({"rounds": status["results"]} | counts, files, as_json)


@app.command()
def simulate(
    game: GamePath = None,
    seed: Seed = 0,
    duration: Duration = None,
    rounds: Rounds = 1,
    changes: Changes = None,
    camera: Annotated[
        CameraKind,
        typer.Option(help="ideal: boxes from geometry, much faster. quick: true tracks, faster still."),
    ] = CameraKind.yolo,
    consecutive: Annotated[
        bool, typer.Option("--consecutive", help="Play the rounds as one game, driving back between them.")
    ] = False,
    trace: TracePath = None,
    clip: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a GIF of the game.")] = None,
    fault: Faults = None,
    record: RecordPath = None,
    images: Images = True,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Play on a virtual clock: repeatable from a seed, and faster than real time."""
    from wolfrabbit.cli.game_files import game_files
    from wolfrabbit.sim.simulate import simulations
    from wolfrabbit.status_text import verdict

    loaded = load(game, changes, simulated=True)
    if clip:
        require_new("--clip", clip, overwrite, (".gif",))
    run = _run(loaded, seed, duration, rounds, trace, fault, record, images, overwrite)
    run = run.model_copy(update={"camera": camera.value, "terminal": True})
    results, contacts = [], 0
    with (
        _filming(loaded, clip) if clip else nullcontext() as film,
        game_files(run, live=False) as files,
        closing(simulations(loaded, files.run, consecutive=consecutive)) as each_round,
    ):
        for simulation in each_round:
            if film:
                film(simulation)
            for result in simulation.results():
                results.append(result._asdict())
                if not as_json:
                    print(verdict(len(results), results[-1]), flush=True)
            contacts += simulation.simulator.world.contacts
        files.played = True
    _finish({"rounds": results, "contacts": contacts}, files, as_json)


@app.command()
def check(
    game: GamePath = None,
    draw: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the arena, as PNG or JPEG.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check a game file and the code that it names, and draw it if asked."""
    loaded = load(game)
    if loaded.dataflow or any(robot.stages for robot in loaded.robots.values()):
        from wolfrabbit.runtime.executor import check_own_stages
        from wolfrabbit.runtime.game_graph import game_graph

        check_own_stages(game_graph(loaded), loaded)
    if loaded.scene:
        from wolfrabbit.sim.engines import check_engine

        check_engine(loaded, "ideal")
    if loaded.file.model:
        from wolfrabbit.vision.detector import Detector

        Detector(loaded.model)  # only running a network shows whether its boxes can be read
    if draw:
        from wolfrabbit.world.plan_view import draw_game

        require_new("--draw", draw, overwrite, (".png", ".jpg", ".jpeg"))
        write_picture(draw, draw_game(loaded))
    floor, territory = (round(loaded.team(role)[0].ground.shape.area, 2) for role in ("rabbit", "wolf"))
    starts = {name: [round(value, 3) for value in robot.start] for name, robot in loaded.robots.items()}
    if as_json:
        print(json.dumps({"ok": True, "floor_area": floor, "territory_area": territory, "starts": starts}))
    else:
        print(f"Good: {floor:g} square metres of floor, {territory:g} of them the wolf's.")
        (first, start), *rest, (last, end) = starts.items()
        middle = "".join(f", the {name} at {place}" for name, place in rest)
        print(f"The {first} starts at {start}{middle}, and the {last} at {end}.")


@app.command()
def control(
    action: ControlVerb,
    which: Annotated[
        int | None, typer.Option("--id", metavar="N", help="Which game, if several run.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start, pause, stop or reset a running game. Stop and pause reach every game of yours."""
    from wolfrabbit.control import HALTED, PATIENCE, answers, running_games, shows
    from wolfrabbit.status_text import headline

    games = [game for game in running_games() if which in (None, game.id)]
    halts = action.value in HALTED
    if not halts:
        games = [game for game in games if game.ask()]
        if len(games) > 1:
            raise BadInput(f"several games are running. Add --id with one of {[game.id for game in games]}.")
    games = [game for game in games if game.ask(action.value)]
    if not games:
        raise RunFailed("no running game answers. Start one with `wolfrabbit play`.")
    statuses = answers(games, action.value)
    print(json.dumps({"games": statuses}) if as_json else "\n".join(map(headline, statuses.values())))
    if late := [number for number, status in statuses.items() if not shows(status, action.value)]:
        cure = "It is still being sent. With real robots, press a button on each base"
        raise RunFailed(f"game {late[0]} has not shown the {action.value} after {PATIENCE:g} s. {cure}.")
    if not halts and any(status["phase"] == "estop" for status in statuses.values()):
        raise RunFailed(
            "the E-stop is latched. Remove its cause, then `control reset`, then `control start`."
        )


@app.command(hidden=True)
def host(script: str) -> None:
    """Be a dora node. nodes/host.py calls this when dora has started it under another Python."""
    from wolfrabbit.runtime.node import main

    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler could not run while the node waits for dora
    main()


def _run(
    game: Game,
    seed: int,
    duration: float | None,
    rounds: int,
    trace: Path | None,
    faults: list[str] | None,
    record: Path | None,
    images: bool,
    overwrite: bool,
) -> Run:
    from wolfrabbit.runtime.setup import Run
    from wolfrabbit.sim.faults import parse_faults
    from wolfrabbit.sim.trace import require_trace_or_nothing

    require_seconds("--duration", duration)
    parse_faults(faults or (), game)
    if record:
        require_recordable(record := record.absolute(), overwrite)
        if record.resolve() in (game.path.resolve(), trace and trace.resolve()):
            raise BadInput(f"--record {record}: that is the game file or the trace. Give another name.")
    if trace:
        require_writable("--trace", trace := trace.absolute())
        require_trace_or_nothing(trace)
    return Run(
        game=game.path,
        overrides=game.overrides,
        seed=seed,
        rounds=rounds,
        duration=duration,
        faults=tuple(faults or ()),
        trace=trace,
        record=record,
        keep="all" if images else "no images",
    )


@contextmanager
def _filming(game: Game, path: Path) -> Iterator[Callable[[Simulation], None]]:
    from wolfrabbit.recording.film import GIF_SPEED, Film, gif_file

    def follow(simulation: Simulation) -> None:
        film = Film(game, {name: node.inputs for name, node in simulation.graph.items()}, GIF_SPEED)
        for topic in film.topics:
            simulation.watch(topic, partial(lambda on, seen: add(film.see(simulation.now, on, seen)), topic))

    with gif_file(path) as add:
        yield follow


def _finish(report: dict[str, Any], files: GameFiles, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report | files.report))
    files.require_whole()
    if any(result["outcome"] == "stopped" for result in report["rounds"]):
        raise typer.Exit(1)
