"""Install a script's libraries in the cache folder, which a sandbox can write and keeps between sessions."""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from .files import InputError

ROOT = Path(__file__).resolve().parent.parent


def requirements(script: str) -> list[str]:
    lines = (line.partition("#") for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines())
    return [library.strip() for library, _, scripts in lines if library and script in scripts.split()]


def folder(script: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    version = zlib.crc32(" ".join(requirements(script)).encode())
    return cache / "mini-agentic-python" / f"{script}-{sys.implementation.cache_tag}-{version:08x}"


def activate(script: str) -> None:
    sys.path.insert(1, str(folder(script)))


def missing(script: str, what: str) -> InputError:
    command = shlex.join([Path(sys.executable).stem, (ROOT / "run.py").as_posix(), "install", script])
    call = json.dumps({"command": command, "network": True, "timeout": 600}, ensure_ascii=False)
    return InputError(f"{what} is not installed. Call run with {call}, then run this command again.")


def browser() -> str | None:
    """Find the user's own Chromium or Chrome."""
    names = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")
    paths = (
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
    )
    return next(filter(None, map(shutil.which, names + paths)), None)


def install(script: str) -> None:
    target = folder(script)
    if requirements(script) and not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        # The folder appears whole or not at all, whatever interrupts pip.
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            staged = Path(scratch, "libraries")
            download([*installer(), "--quiet", "--only-binary=:all:", f"--target={staged}", *requirements(script)])
            if not target.exists():
                staged.rename(target)
    if script == "web" and not browser():
        os.environ["PYTHONPATH"] = str(target)
        download([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"])
    print("Installed. Now run the command that failed again.")


def installer() -> list[str]:
    # With --target, pip also works where the system's Python is externally managed.
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--no-user", "--no-warn-conflicts"]
    if shutil.which("uv"):
        return ["uv", "pip", "install", f"--python={sys.executable}"]
    raise InputError("this Python has no pip. Ask the user to install it (Debian: sudo apt install python3-pip).")


def download(command: list[str]) -> None:
    # Run in the workspace, "python -m pip" would start a pip.py that lies there.
    environment = {"PIP_RETRIES": "1", "PIP_ROOT_USER_ACTION": "ignore", **os.environ}
    if subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode:
        raise InputError(
            "the install failed. If it had no network, run it again with network: true. Else report the cause."
        )
