"""Hashes of all that decides a round. A saved round is reused only while they stay the same."""

import ast
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from modulefinder import ModuleFinder
from pathlib import Path

from wolfrabbit.confinement.installation import PACKAGE
from wolfrabbit.paths import CALIBRATION, DATAFLOW, MODELS, SHARE
from wolfrabbit.tournament.journal import NAME as JOURNAL

NOT_WORK = ".git", ".ipynb_checkpoints", ".DS_Store", "__pycache__", "__MACOSX"  # what tools leave behind
DOCUMENTS = ".yml", ".yaml", ".xml"  # these may name other files
MAX_WATCHED = 1_000  # files in a folder that the user's own code names


def digest(*parts: str | bytes) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_hash(files: Iterable[Path], folder: Path) -> str:
    """The SHA-256 of the lines that `sha256sum` prints for those files, from that folder, in order."""
    lines = (f"{file_hash(file)}  {os.path.relpath(file, folder)}\n" for file in sorted(files, key=str))
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def files_in(folder: Path, depth: int = 20) -> Iterator[Path]:
    """Every plain file, down to that depth. Links, virtual environments and what tools leave are passed over."""
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or path.name in NOT_WORK:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and depth and not os.path.lexists(path / "pyvenv.cfg"):
            yield from files_in(path, depth - 1)


@cache  # so a worker that has been running since before an edit still has the hash of the code that it loaded
def release_hash() -> str:
    """Returns a hash of wolfrabbit's own code, dataflows, profiles and model, wherever they are installed."""
    code = (path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(PACKAGE / "share"))
    folders = SHARE / "operators", SHARE / "nodes", SHARE / "dataflows", CALIBRATION, MODELS / "default"
    shared = [DATAFLOW, *(path for folder in folders for path in files_in(folder))]
    return digest(files_hash(code, PACKAGE), files_hash(shared, SHARE))


def used_files_hash(path: Path) -> str:
    """Returns a hash of one of the user's files or folders, and of the files that it imports or names."""
    found: set[Path] = set()
    waiting = [path]
    while waiting:
        if (each := waiting.pop().resolve()) not in found:
            with suppress(OSError):  # what cannot be read cannot decide a round
                if each.is_dir() and not (each / JOURNAL).exists():
                    found.update(islice(files_in(each), MAX_WATCHED))
                elif each.is_file():
                    waiting += _uses(each)
                    found.add(each)
    return files_hash((each for each in found if os.access(each, os.R_OK)), path.parent)


def _uses(file: Path) -> list[Path]:
    folder = file.parent
    if file.suffix.lower() in DOCUMENTS:
        return [folder / word for word in re.findall(r"[\w./-]+\.\w+", file.read_text(errors="replace"))]
    if file.suffix.lower() != ".py":
        return []
    finder, texts = ModuleFinder([str(folder)]), set()
    # A file that never runs may be broken.
    with suppress(SyntaxError, ImportError, AttributeError, ValueError):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        texts = {
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        finder.run_script(str(file))
    imported = (getattr(module, "__file__", None) for module in finder.modules.values())
    return [*map(Path, filter(None, imported)), *(path for text in texts for path in _named(text, folder))]


def _named(text: str, folder: Path) -> list[Path]:
    """What a string in the code may stand for: a file, a folder beside it, or any file there that ends as it does."""
    if not text.isprintable() or os.path.isfile(folder / text):  # noqa: PTH113, since this never raises
        return [folder / text] * text.isprintable()
    if (top := text.removeprefix("./").partition("/")[0]).strip(".") and os.path.isdir(folder / top):  # noqa: PTH112
        return [folder / top]
    suffix = re.fullmatch(r"\S*(\.[A-Za-z]\w*)", text)
    return [*folder.glob(f"*{suffix[1]}")] if suffix else []
