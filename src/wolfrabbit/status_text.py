"""A game's status and results in plain words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wolfrabbit.messages import Liveness
from wolfrabbit.safety.watchdog import SILENCE_PAUSE, SILENCE_TIMEOUT, silence_of, silent_stage

SLOW, CAUGHT_UP = 0.9, 0.99  # the shares of real time at which a game is first, and no longer, called slow

_OUTCOMES = {"captured": "the wolf caught the rabbit", "timeout": "the rabbit survived", "stopped": "stopped"}


class Pace(NamedTuple):
    speed: float  # of the game's clock, as a share of real time
    behind: str  # why it is slow, if it is


def pace(liveness: Liveness, *, was_behind: bool = False) -> Pace:
    """With `was_behind`, a speed that hovers round the threshold does not fill a log with changes."""
    behind = ""
    if liveness.speed == 0:
        behind = f"held: waiting for {liveness.stage or 'the terminal'}"
    elif liveness.speed < (CAUGHT_UP if was_behind else SLOW):
        behind = "slowed: this computer is behind"
    return Pace(round(liveness.speed, 2), behind)


def lost_referee(silence: float, liveness: Liveness | None) -> str:
    """The cause to show once the referee has said nothing for `silence` seconds, since it cannot give one."""
    if silence <= SILENCE_TIMEOUT:
        return ""
    return silent_stage(liveness, SILENCE_PAUSE) or silence_of("referee")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def score(of: Mapping[str, Any]) -> str:
    return ", ".join(_count(of.get(f"{noun}s", 0), noun) for noun in ("carrot", "chase", "escape"))


def headline(status: Mapping[str, Any]) -> str:
    cause = f" ({status['cause']})" if status["cause"] else ""
    behind = f" [{status['behind']}]" if status.get("behind") else ""
    if status.get("round"):
        return f"round {status['round']}: {status['phase']}{cause}; {score(status)}{behind}"
    return f"{status['phase']}{cause}" if status.get("real") or status["phase"] != "idle" else "starting"


def verdict(number: int, result: Mapping[str, Any]) -> str:
    cause = f"\n  {result['stop_cause']}" if result["stop_cause"] else ""
    outcome = f"{_OUTCOMES[result['outcome']]} after {result['duration']:.1f} s"
    return f"Round {number} (seed {result['seed']}): {outcome}; {score(result)}{cause}"
