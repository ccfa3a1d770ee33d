"""Derive a readable colour theme from one colour."""

import colorsys
import re
from pathlib import Path
from urllib.parse import quote

from .files import InputError, write_text

READABLE = 4.5  # WCAG 2 AA, for text
NAMED = {
    "red": "c62828", "orange": "e8590c", "yellow": "eab308", "green": "2f855a", "teal": "0f766e", "blue": "2563eb",
    "navy": "1f4e79", "purple": "7c3aed", "pink": "db2777", "brown": "8b5a2b", "gray": "64748b", "grey": "64748b",
    "black": "000000", "white": "ffffff",
}  # fmt: skip
SANS, SERIF = 'system-ui, "Segoe UI", Roboto, sans-serif', 'Charter, "Iowan Old Style", Georgia, serif'
# The heading font, the body font and the corner radius.
MOODS = {
    "modern": (SANS, SANS, "8px"),
    "classic": (SERIF, SERIF, "2px"),
    "friendly": (f"ui-rounded, {SANS}", SANS, "18px"),
    "technical": ("ui-monospace, Menlo, Consolas, monospace", SANS, "0"),
}


def rgb(color: str) -> list[float]:
    digits = NAMED.get(color.lower(), color.removeprefix("#"))
    if not re.fullmatch(r"(?:[0-9a-fA-F]{3}){1,2}", digits):
        raise InputError(f"{color!r} is no colour. Write six hex digits, as in 0f766e, or one of: {', '.join(NAMED)}.")
    return [byte / 255 for byte in bytes.fromhex(digits if len(digits) == 6 else "".join(d * 2 for d in digits))]


def shade(hue: float, lightness: float, saturation: float) -> str:
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation)).hex()


def ratio(first: str, second: str) -> float:
    def luminance(color: str) -> float:
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in rgb(color))
        return float(sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))) + 0.05

    return max(luminance(first), luminance(second)) / min(luminance(first), luminance(second))


def palette(color: str, dark: bool) -> dict[str, str]:
    hue, lightness, saturation = colorsys.rgb_to_hls(*rgb(color))
    tint = min(saturation, 0.25)
    background, surface, border, text = (
        shade(hue, level, tint) for level in ((0.08, 0.13, 0.26, 0.93) if dark else (0.99, 0.95, 0.84, 0.12))
    )

    def readable(hue: float, lightness: float, saturation: float) -> str:
        """Move a colour away from the surface, which is closer to it than the background, until it reads well."""
        while ratio(shade(hue, lightness, saturation), surface) < READABLE:
            lightness = min(1, max(0, lightness + (0.01 if dark else -0.01)))
        return shade(hue, lightness, saturation)

    return {
        "background": background,
        "surface": surface,
        "border": border,
        "text": text,
        "muted": readable(hue, 0.68 if dark else 0.38, tint / 2),
        "primary": readable(hue, lightness, saturation),
        "on-primary": background,
        "accent": readable(hue + 0.1, 0.5, min(saturation, 0.65)),
        "success": readable(0.39, 0.45, 0.55),
        "danger": readable(0.0, 0.55, 0.7),
    }


def variables(color: str, mood: str) -> str:
    if mood not in MOODS:
        raise InputError(f"--mood must be one of: {', '.join(MOODS)}.")

    def root(values: dict[str, str], indent: str = "") -> str:
        lines = [":root {", *(f"  --{name}: {value};" for name, value in values.items()), "}"]
        return "".join(f"{indent}{line}\n" for line in lines)

    shape = dict(zip(("font-heading", "font-body", "radius"), MOODS[mood], strict=True))
    return (
        root({**palette(color, dark=False), **shape})
        + f"@media (prefers-color-scheme: dark) {{\n{root(palette(color, dark=True), '  ')}}}\n"
        + ":root { color-scheme: light dark; }\n"
    )


def css(color: str, *, out: str, mood: str = "modern") -> None:
    """Write a light and a dark theme as CSS variables."""
    text = variables(color, mood)
    write_text(out, ".css", text)
    print(text, end="")


def page(color: str, *, out: str, mood: str = "modern") -> None:
    """Write a page to start from, with its theme and styles in a .css file of the same name."""
    sheet = Path(out).with_suffix(".css")
    for file in Path(out), sheet:
        if file.exists():
            raise InputError(f"{file} exists already. Edit it, or choose another --out.")
    template = Path(__file__).with_name("page.html").read_text("utf-8")
    before, styles, after = re.split(r"</?style>\n", template)
    theme, link = variables(color, mood), f'<link rel="stylesheet" href="{quote(sheet.name)}">\n'
    write_text(out, ".html", before + link + after)
    write_text(str(sheet), ".css", theme + styles)


def contrast(text: str, background: str) -> None:
    """Say whether one colour can be read on another."""
    found = ratio(text, background)
    verdict = "fine for all text" if found >= READABLE else "only for large text" if found >= 3 else "too low for text"
    print(f"{int(found * 100) / 100:.2f}:1, {verdict}")


ACTIONS = [css, page, contrast]
