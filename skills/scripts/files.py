"""Read what the user gives, and write results whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """A mistake that the caller can mend. Its message says how."""


def existing(file: str | Path) -> Path:
    if not Path(file).is_file():
        raise InputError(f"there is no file {file}. Check the path, or create it with the write tool first.")
    return Path(file)


def read_text(file: str | Path) -> str:
    try:
        return printable(existing(file).read_text("utf-8-sig"), str(file))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def printable(text: str, where: str) -> str:
    """Refuse the characters that XML cannot hold."""
    if found := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise InputError(f"{where} holds the control character {found[0]!r}. Use plain UTF-8 text.")
    return text


@contextmanager
def opening(file: str | Path, kind: str) -> Iterator[str]:
    """Name the file in whatever error a library has for a damaged one."""
    try:
        yield str(existing(file))
    except InputError, ImportError:
        raise
    except Exception as error:
        raise InputError(f"{file} is damaged, locked or no {kind} file ({error}). Ask for a {kind} copy.") from error


@contextmanager
def output(file: str, *suffixes: str) -> Iterator[Path]:
    """Yield a path to write, which takes the place of file if nothing fails."""
    if Path(file).suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}, and {file} does not.")
    target = Path(file).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".saving-{os.getpid()}{suffixes[0]}")
    try:
        if target.exists():
            staged.touch(0o600)
        yield staged
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
    print(f"Wrote {file}")


def write_text(file: str, suffix: str, text: str) -> None:
    with output(file, suffix) as path:
        path.write_bytes(text.encode())


def selection(ranges: str, count: int) -> list[int]:
    """Turn "3,1-2,5-" into indexes from 0, in the order given."""
    indexes: list[int] = []
    for part in ranges.replace(" ", "").split(","):
        found = re.fullmatch(r"(\d+)(-(\d*))?", part)
        first, last = (int(found[1]), int(found[3] or count) if found[2] else int(found[1])) if found else (0, 0)
        if not 1 <= first <= last <= count:
            raise InputError(f"{part!r} is not within 1-{count}. Write numbers and ranges, as in 1-2,4.")
        indexes += range(first - 1, last)
    return indexes


def pair(argument: str) -> tuple[str, str]:
    name, found, value = printable(argument, "an argument").partition("=")
    if not found:
        raise InputError(f"{argument!r} has no =. Write 'NAME=VALUE', in quotes.")
    return name.strip(), value
