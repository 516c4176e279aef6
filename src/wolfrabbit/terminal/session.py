"""A game as a person meets it: a live panel and keys in a terminal, or a line for each event."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.live import Live

from wolfrabbit.control import Status, running_games
from wolfrabbit.errors import BadInput, RunFailed
from wolfrabbit.loader import load_game
from wolfrabbit.page.address import Address, open_browser
from wolfrabbit.play import POLL, UNHEARD, play, require_playable
from wolfrabbit.runtime.setup import Run
from wolfrabbit.status_text import headline, verdict
from wolfrabbit.terminal.keys import keyboard
from wolfrabbit.terminal.panel import KEYS, GamePanel
from wolfrabbit.world.game import Game


def is_attended(console: Console) -> bool:
    return console.is_terminal and os.isatty(0)


@contextmanager
def terminal(game: Game, console: Console, *, panel: bool) -> Iterator[Callable[[Status], str]]:
    """Gives a function that shows a status, and returns the verb that the keys ask for."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    attended, view = is_attended(console), GamePanel(game)
    told, finished, shown = "", 0, 0
    with ExitStack() as stack:
        pressed = stack.enter_context(keyboard()) if attended else str
        live = (
            stack.enter_context(Live(console=console, auto_refresh=False))
            if panel and console.is_terminal
            else None
        )

        def show(status: Status) -> str:
            nonlocal told, finished, shown
            shown += 1
            if live and (shown % 2 or status["over"]):
                live.update(view.render(status, keys=attended), refresh=True)
            elif not live and headline(status) != told:
                console.print(told := headline(status))
            results = status["results"]
            for number, result in enumerate(results, max(0, status.get("finished", 0) - len(results)) + 1):
                if number > finished:
                    finished = number
                    console.print(verdict(number, result))
            return KEYS.get(pressed(), "watch" * attended)

        yield show


def play_in_terminal(game: Game, run: Run, console: Console, page: Address | None) -> Status:
    require_playable(game, run)
    console.print("Starting the dataflow...")
    unopened = [page] if page else []
    with terminal(game, console, panel=bool(page)) as show:

        def show_and_open(status: Status) -> str:
            if unopened:
                console.print(unopened[0].words)
                open_browser(unopened.pop())
            return show(status)

        status = play(game, run, show_and_open, page=bool(page))
    print(status["tracebacks"], end="\n" * bool(status["tracebacks"]), file=sys.stderr)
    return status


def attach_terminal(which: int | None, console: Console) -> None:
    """Shows a game until it ends. Ctrl-C leaves the game running, and real robots then pause."""
    if not is_attended(console):
        raise BadInput("attach: needs a terminal, for a person's keys. Over SSH, use `ssh -t`.")
    games = {game: status for game in running_games() if which in (None, game.id) and (status := game.ask())}
    if not games:
        raise RunFailed("no running game answers. Attach on the computer that runs the referee.")
    if len(games) > 1:
        raise BadInput(f"several games are running. Add --id with one of {[game.id for game in games]}.")
    ((running, status),) = games.items()
    game = load_game(Path(status["game"]), overrides=status["overrides"], simulated=True)
    with suppress(KeyboardInterrupt), terminal(game, console, panel=True) as show:
        verb, heard = show(status), time.monotonic()
        while time.monotonic() - heard < UNHEARD:
            time.sleep(POLL)
            if answer := running.ask(verb):
                verb, heard = show(answer), time.monotonic()
        console.print("The game has ended.")
