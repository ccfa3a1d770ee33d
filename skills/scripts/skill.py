"""Write a skill in the Agent Skills format."""

import json
import re
from pathlib import Path

from .files import InputError, write_text

STEPS = "1. TODO: the first step, with its exact command.\n2. TODO: how to check the result.\n"


def create(name: str, description: str, *, folder: str = ".agents/skills") -> None:
    """Start a skill whose front matter is valid."""
    if len(name) > 64 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        raise InputError("a name has at most 64 lower-case letters, digits and hyphens, as in release-notes.")
    description = " ".join(description.split())
    if not 0 < len(description) <= 1024:
        raise InputError("a description has from 1 to 1024 characters.")
    file = Path(folder, name, "SKILL.md")
    if file.exists():
        raise InputError(f"{file} exists already. Edit it, or choose another name.")
    # JSON's quoting is valid YAML, and keeps a colon in the text, or a name such as "no", from being misread.
    name, description = (json.dumps(value, ensure_ascii=False) for value in (name, description))
    write_text(str(file), ".md", f"---\nname: {name}\ndescription: {description}\n---\n{STEPS}")
    print(f"Now replace these lines of it:\n{STEPS}", end="")


ACTIONS = [create]
