"""Start a built-in skill's script: run.py SCRIPT ACTION ARGUMENTS, or run.py install SCRIPT."""

import argparse
import importlib
import inspect
import io
import sys
from collections.abc import Callable

if sys.version_info < (3, 15):  # noqa: UP036 (an older one would fail further on, without saying why)
    sys.exit("error: this script needs Python 3.15 or later. Ask the user to install it.")

from scripts import libraries
from scripts.files import InputError

SCRIPTS = ("pdf", "docx", "xlsx", "pptx", "theme", "diagram", "art", "web", "mcp", "skill")


def call(script: str, actions: list[Callable[..., None]], words: list[str]) -> None:
    """Call the action that words name. Its keyword-only parameters are the options."""
    by_name = {action.__name__.rstrip("_"): action for action in actions}
    if not words or words[0] not in by_name:
        listing = "".join(f"\n  {name}: {action.__doc__}" for name, action in by_name.items())
        raise InputError(f"after {script}, name one of:{listing}")
    action = by_name[words[0]]
    parameters = inspect.signature(action).parameters.values()
    parser = argparse.ArgumentParser(prog=f"run.py {script} {words[0]}", description=action.__doc__)
    for p in parameters:
        if p.default is False:
            parser.add_argument(f"--{p.name}", action="store_true")
        elif p.kind is p.KEYWORD_ONLY:
            kind = int if p.annotation is int else str
            parser.add_argument(f"--{p.name}", type=kind, default=p.default, required=p.default is p.empty)
        elif p.kind is p.VAR_POSITIONAL:
            parser.add_argument(p.name, nargs="*", default=[])
        else:
            parser.add_argument(p.name)
    options = vars(parser.parse_intermixed_args(words[1:]))
    arguments: list[str] = []
    for p in parameters:
        if p.kind is not p.KEYWORD_ONLY:
            arguments += options.pop(p.name) if p.kind is p.VAR_POSITIONAL else [options.pop(p.name)]
    action(*arguments, **options)


def main(words: list[str]) -> None:
    if len(words) == 2 and words[0] == "install" and words[1] in SCRIPTS:
        libraries.install(words[1])
        return
    if not words or words[0] not in SCRIPTS:
        raise InputError(f"the first argument must be one of: {', '.join(SCRIPTS)}")
    script = words[0]
    libraries.activate(script)
    try:
        call(script, importlib.import_module(f"scripts.{script}").ACTIONS, words[1:])
    except ImportError as error:
        raise libraries.missing(script, f"the library {error.name}") from error
    except (AttributeError, TypeError) as error:  # how an old copy from the system's packages fails
        if libraries.folder(script).exists() or not libraries.requirements(script):
            raise
        raise libraries.missing(script, f"{error}; probably a recent version of a library") from error


if __name__ == "__main__":
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        main(sys.argv[1:])
    except BrokenPipeError:  # a reader such as head has seen enough
        sys.stdout = io.StringIO()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
