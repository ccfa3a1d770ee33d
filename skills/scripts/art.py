"""Draw abstract pictures as SVG. The same options give the same picture."""

import colorsys
import math
import random
from collections.abc import Callable, Iterator

from . import svg, theme
from .files import InputError

SHORT_SIDE = 1000  # pictures are drawn at this size, then scaled


class Canvas:
    def __init__(self, width: float, height: float, colors: list[str], seed: int) -> None:
        self.width, self.height, self.colors = width, height, colors
        self.random = random.Random(seed)
        self.waves = [[self.random.uniform(-1, 1) for _ in range(3)] for _ in range(5)]

    def field(self, x: float, y: float) -> float:
        """Return a value between -1 and 1 that varies smoothly over the canvas."""
        return sum(math.sin((a * x + b * y) / 150 + c * math.pi) for a, b, c in self.waves) / len(self.waves)

    def color(self, x: float, y: float) -> str:
        """Choose a colour, so that neighbours tend to share one."""
        place = (self.field(y, x) + 0.5 + self.random.gauss(0, 0.18)) * len(self.colors)
        return self.colors[int(place) % len(self.colors)]

    def point(self) -> tuple[float, float]:
        return self.random.uniform(0, self.width), self.random.uniform(0, self.height)


def flow(canvas: Canvas) -> Iterator[str]:
    taken: set[tuple[int, int]] = set()
    for attempt in range(int(canvas.width * canvas.height / 200)):
        x, y = canvas.point()
        points: list[tuple[float, float]] = []
        while len(points) < 70 and (int(x // 11), int(y // 11)) not in taken:
            points.append((x, y))
            angle = canvas.field(x, y) * 2.6
            x, y = x + 6 * math.cos(angle), y + 6 * math.sin(angle)
        if len(points) > (25 if attempt < 1000 else 5):
            taken.update((int((x + d) // 11), int((y + e) // 11)) for x, y in points for d in (-3, 3) for e in (-3, 3))
            line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            color, width = canvas.color(x, y), canvas.random.choice((2, 4, 7, 7))
            yield svg.tag(
                "polyline", points=line, fill="none", stroke=color, stroke_width=width, stroke_linecap="round"
            )


def circles(canvas: Canvas) -> Iterator[str]:
    placed: list[tuple[float, float, float]] = []
    for _ in range(6000):
        x, y = canvas.point()
        edge = min(x, y, canvas.width - x, canvas.height - y) - 30
        radius = min([130, edge, *(math.hypot(x - a, y - b) - r - 4 for a, b, r in placed)])
        if radius >= 4:
            placed.append((x, y, radius))
            for ring in range(1 + int(radius // 28)):
                yield svg.tag("circle", cx=x, cy=y, r=radius - ring * 24, fill=canvas.color(x + ring * 300, y))


def tiles(canvas: Canvas) -> Iterator[str]:
    side = SHORT_SIDE // 8
    shapes = (f"M0 0H{side}A{side} {side} 0 0 1 0 {side}Z", f"M0 0H{side}L0 {side}Z", f"M0 0A1 1 0 0 0 {side} 0Z")
    for x in range(0, int(canvas.width), side):
        for y in range(0, int(canvas.height), side):
            back, front = canvas.random.sample(canvas.colors, 2)
            turn = f"translate({x} {y}) rotate({90 * canvas.random.randrange(4)} {side / 2} {side / 2})"
            yield svg.tag("rect", x=x, y=y, width=side, height=side, fill=back, shape_rendering="crispEdges")
            yield svg.tag("path", d=canvas.random.choice(shapes), fill=front, transform=turn)


def ridges(canvas: Canvas) -> Iterator[str]:
    for layer in range(14):
        base = canvas.height * (0.2 + layer / 17)
        heights = ((x, canvas.field(x * 1.6, layer * 70)) for x in range(0, int(canvas.width) + 8, 8))
        line = " ".join(f"{x},{base + 150 * height:.1f}" for x, height in heights)
        floor = f"{canvas.width + 8:.0f},{canvas.height:.0f} 0,{canvas.height:.0f}"
        yield svg.tag("polygon", points=f"{line} {floor}", fill=canvas.colors[layer % len(canvas.colors)])


STYLES: dict[str, Callable[[Canvas], Iterator[str]]] = {f.__name__: f for f in (flow, circles, tiles, ridges)}


def draw(
    style: str,
    *,
    out: str,
    color: str = "teal",
    seed: int = 1,
    width: int = 1600,
    height: int = 1000,
    dark: bool = False,
) -> None:
    """Draw a picture in one of the styles."""
    if style not in STYLES:
        raise InputError(f"the style must be one of: {', '.join(STYLES)}.")
    if not 0 < max(width, height) <= 8 * min(width, height):
        raise InputError("--width and --height must be positive, and neither more than 8 times the other.")
    hue, _, saturation = colorsys.rgb_to_hls(*theme.rgb(color))
    steps = ((0.04, 0.26), (0, 0.4), (-0.04, 0.62), (0.6, 0.76), (0.55, 0.6))
    colors = [theme.shade(hue + turn, lightness, min(saturation, 0.62)) for turn, lightness in steps]
    scale = min(width, height) / SHORT_SIDE
    shapes = STYLES[style](Canvas(width / scale, height / scale, colors, seed))
    paper = theme.shade(hue, 0.08, min(saturation, 0.3)) if dark else "#f7f3ea"
    svg.save(out, width, height, paper, [f'<g transform="scale({scale})">', *shapes, "</g>"])


ACTIONS = [draw]
