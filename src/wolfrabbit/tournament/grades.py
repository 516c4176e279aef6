"""Gives every submission one row of grades, and a file of feedback."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wolfrabbit.outputs import write_csv, write_file, writing
from wolfrabbit.strategies.explanation import plain_text
from wolfrabbit.strategies.naming import script_of
from wolfrabbit.tournament.entries import Entrant, Entrants
from wolfrabbit.tournament.journal import Match
from wolfrabbit.tournament.marking import HEADLINES, mark_keys
from wolfrabbit.tournament.runner import PlayedMatch
from wolfrabbit.tournament.scores import Row, ranks, standing
from wolfrabbit.tournament.submissions import Submission, display_name
from wolfrabbit.tournament.tables import replay_command, shown_mark
from wolfrabbit.world.game import OPPONENT

FEEDBACK = "feedback"  # the folder
PRINTS_SHOWN = 10  # rounds that an entry forfeits, and as many others, whose prints go in its feedback
LONGEST_REASON = 2_000  # characters; a spreadsheet's cell holds only so many


class Record(NamedTuple):
    """How one entry did."""

    entry: Entrant
    row: Row  # of its part's ranking
    rounds: list[PlayedMatch]

    def has_forfeited(self, match: Match) -> bool:
        return match.forfeit in (self.entry.roles or (self.entry.part,))


def write_grades(
    folder: Path, entrants: Entrants, played: Sequence[PlayedMatch], results: Mapping[str, Any]
) -> list[Row]:
    """Writes grades.csv and the feedback, and returns the rows."""
    records = _records(entrants, played, results)
    parts = [
        part for part in HEADLINES if any(r.entry.part == part for each in records.values() for r in each)
    ]
    grades = {submission: _grade(submission, each) for submission, each in records.items()}
    for part in parts:
        _add_marks(grades, records, part)
    _add_ranks([grade for submission, grade in grades.items() if records[submission]], parts)
    for (submission, grade), name in zip(grades.items(), _file_names(entrants.submissions), strict=True):
        grade["feedback"] = f"{FEEDBACK}/{name}"
        text = "\n".join(_feedback(submission, grade, records[submission]))
        write_file(folder / FEEDBACK / name, f"{text}\n".encode(errors="replace"))
    rows = [*grades.values()]
    with writing(folder / FEEDBACK):
        for stale in {*folder.glob(f"{FEEDBACK}/*.txt")} - {folder / row["feedback"] for row in rows}:
            stale.unlink()
    if rows:
        write_csv(folder / "grades.csv", rows)
    else:
        write_file(folder / "grades.csv", "submission,status,reason,file,hash,rank\r\n")
    return rows


def _records(
    entrants: Entrants, played: Sequence[PlayedMatch], results: Mapping[str, Any]
) -> dict[Submission, list[Record]]:
    rows = {(row["stage"], row["name"]): row for row in results["stages"]}
    rows |= {("wolf", row["name"]): row for row in results["wolves"]}
    rows |= {("rabbit", row["name"]): row for row in results["rabbits"]}
    rounds = defaultdict(list)
    for pairing, match in played:
        for key in (("wolf", pairing.wolf), ("rabbit", pairing.rabbit), (pairing.stage, pairing.entry)):
            rounds[key].append((pairing, match))
    return {
        submission: [Record(e, rows[e.part, e.name], rounds[e.part, e.name]) for e in entrants.of(submission)]
        for submission in entrants.submissions
    }


def _grade(submission: Submission, records: Sequence[Record]) -> Row:
    causes = [m.stop_cause or "" for r in records for _, m in r.rounds if r.has_forfeited(m)]
    reasons = dict.fromkeys([*(f"{cause}." for cause in causes[:1]), *submission.problems])
    files = dict.fromkeys(submission.shown(script) for r in records if (script := script_of(r.entry.code)[0]))
    return {
        "submission": submission.name,
        "status": "refused" if not records else "forfeited" if causes else "ok",
        "reason": plain_text(" ".join(reasons), LONGEST_REASON),
        "file": display_name("; ".join(files) or str(submission.path)),
        "hash": submission.hash,
        "rank": None,
        "rounds": sum(len(record.rounds) for record in records),
        "forfeits": len(causes),
    }


def _add_marks(grades: dict[Submission, Row], records: Mapping[Submission, list[Record]], part: str) -> None:
    """A submission with several entries for a part gets the marks of its best. Only submissions are ranked."""
    best = {
        submission: min(rows, key=lambda row: row["rank"])
        for submission, each in records.items()
        if (rows := [record.row for record in each if record.entry.part == part])
    }
    ranked = dict(zip(best, ranks([standing(part, row) for row in best.values()]), strict=True))
    keys = [HEADLINES[part].key] if part in OPPONENT else mark_keys(part)
    for submission, grade in grades.items():
        grade[f"{part}_rank"] = ranked.get(submission)
        grade |= {key: best.get(submission, {}).get(key) for key in keys}


def _add_ranks(grades: Sequence[Row], parts: Sequence[str]) -> None:
    """Ranks submissions by the sum of their parts' ranks. One that leaves a part out comes last in it."""
    last = {key: 1 + sum(bool(grade[key]) for grade in grades) for key in (f"{part}_rank" for part in parts)}
    sums = [sum(grade[key] or rank for key, rank in last.items()) for grade in grades]
    for grade, rank in zip(grades, ranks(sums), strict=True):
        grade["rank"] = rank


def _file_names(submissions: Sequence[Submission]) -> Iterator[str]:
    """Names that any disk takes, and that differ even on one that ignores case."""
    taken = set()
    for number, submission in enumerate(submissions, 1):
        name = re.sub(r'[<>:"/\\|?*]', "_", submission.name).encode()[:200].decode(errors="ignore")
        while name.casefold() in taken:
            name += f"-{number}"
        taken.add(name.casefold())
        yield f"{name}.txt"


def _feedback(submission: Submission, grade: Row, records: Sequence[Record]) -> Iterator[str]:
    """Yields the lines of one submission's feedback. They never show what another printed or raised."""
    yield f"{submission.name}: {grade['status']}" + (f", rank {grade['rank']}" if records else "")
    yield f"File: {grade['file']}"
    yield f"SHA-256: {submission.hash or 'none'}"
    for problem in dict.fromkeys(submission.problems):
        yield f"\nDid not play: {display_name(problem)}"
    if submission.printed:
        yield f"\nIt printed:\n{_quoted(submission.printed)}"
    for record in records:
        part, row = record.entry.part, record.row
        yield f"\nAs the {part}, {display_name(record.entry.code)}"
        yield f"{HEADLINES[part].title.capitalize()}: {shown_mark(part, row)}; rounds: {row['rounds']}"
        if part not in OPPONENT:
            yield from (f"  {key}: {row[key]:g}" for key in mark_keys(part) if row[key] is not None)
        yield from _rounds(record)


def _rounds(record: Record) -> Iterator[str]:
    """Yields the lines about an entry's rounds, with those that it forfeited first."""
    part, shown = record.entry.part, {True: 0, False: 0}
    for pairing, match in sorted(record.rounds, key=lambda each: not record.has_forfeited(each[1])):
        forfeited = record.has_forfeited(match)
        against = f", against {getattr(pairing, OPPONENT[part])}" if part in OPPONENT else ""
        outcome = "forfeited" if forfeited else "the opponent forfeited" if match.forfeit else match.outcome
        result = f"{outcome} after {match.duration:g} s; carrots: {match.carrots}"
        yield f"\n{pairing.arena}, seed {match.seed}{against}: {result}"
        if match.stop_cause and (forfeited or not match.forfeit):
            yield f"  {match.stop_cause}"
        yield f"  {replay_command(pairing, match.seed)}"
        printed = "".join(match.printed.get(role, "") for role in record.entry.roles or (part,))
        if printed and shown[forfeited] < PRINTS_SHOWN:
            shown[forfeited] += 1
            yield _quoted(printed)


def _quoted(text: str) -> str:
    """Every line is marked, so that a submission cannot print what looks like a command to copy."""
    return textwrap.indent(text.rstrip(), "  | ", lambda _: True)
