"""Draw flow charts and sequence diagrams as SVG, from lines such as "A -> B: label"."""

import re
import textwrap
from dataclasses import dataclass

from . import layout, svg
from .files import InputError, read_text
from .layout import GAP, Place

MAX_ARROWS = 200
INK, LINE, FILL, DECISION = "#1f2933", "#52667a", "#eaf0f6", "#fff3d6"
HEAD = (
    '<marker id="head" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7" orient="auto">'
    f'<path d="M0 0L10 5L0 10z" fill="{LINE}"/></marker>'
)
Point = tuple[float, float]


@dataclass
class Arrow:
    start: str
    end: str
    label: str
    dashed: bool

    def draw(self, path: str) -> str:
        dashes = "6 4" if self.dashed else "none"
        return svg.tag(
            "path", d=path, fill="none", stroke=LINE, stroke_width=1.5, stroke_dasharray=dashes, marker_end="url(#head)"
        )


def parse(source: str) -> tuple[list[str], list[Arrow]]:
    names, arrows = [], []
    for number, line in enumerate(map(str.strip, read_text(source).splitlines()), 1):
        if not line or line.startswith(("#", "```")):
            continue
        parts = re.split(r"\s*(-+>+|\.\.>|→)\s*", line)
        parts[-1], label = [*re.split(r"\s*:\s+", parts[-1], maxsplit=1), ""][:2]
        if len(parts) == 1 or not all(parts) or "|" in line:
            raise InputError(f"{source}, line {number}: write {line!r} as 'A -> B' or 'A -> B: label'.")
        names += parts[::2]
        for i in range(1, len(parts), 2):
            arrows.append(Arrow(parts[i - 1], parts[i + 1], label if i == len(parts) - 2 else "", parts[i] == "..>"))
    if not 0 < len(arrows) <= MAX_ARROWS:
        raise InputError(f"{source} must have from 1 to {MAX_ARROWS} arrows, such as 'A -> B'.")
    return list(dict.fromkeys(names)), arrows


def size(text: str, padding: float = 0) -> Point:
    lines = textwrap.wrap(text, 24)
    widths = (sum(14 if ord(c) > 0x2E80 else 10 if c.isupper() else 8 for c in line) for line in lines)
    return max(widths, default=0) + 3 * padding, 18 * len(lines) + 2 * padding


def caption(text: str, x: float, y: float) -> str:
    lines = textwrap.wrap(text, 24)
    style = {"text_anchor": "middle", "font_family": "Helvetica, Arial, sans-serif", "font_size": 14, "fill": INK}
    return "".join(svg.tag("text", t, x=x, y=y + 14 + 18 * i - 9 * len(lines), **style) for i, t in enumerate(lines))


def label(text: str, x: float, y: float) -> str:
    width, height = size(text)
    return svg.tag("rect", x=x - width / 2, y=y - height / 2, width=width, height=height, fill="#fff") + caption(
        text, x, y
    )


def box(name: str, x: float, y: float) -> str:
    width, height = size(name, 12)
    fill, radius = (DECISION, height / 2) if name.endswith("?") else (FILL, 5)
    frame = svg.tag(
        "rect", x=x - width / 2, y=y - height / 2, width=width, height=height, rx=radius, fill=fill, stroke=LINE
    )
    return frame + caption(name, x, y)


def flow(source: str, *, out: str, across: bool = False) -> None:
    """Draw boxes and arrows, from the top down or, with --across, from left to right."""
    names, arrows = parse(source)

    def turned(first: float, second: float) -> Point:
        return (second, first) if across else (first, second)

    boxes = {name: Place(*turned(*size(name, 12))) for name in names}
    labels = [Place(*turned(*size(arrow.label))) for arrow in arrows]
    links = [(boxes[arrow.start], place, boxes[arrow.end]) for arrow, place in zip(arrows, labels, strict=True)]
    routes = layout.arrange(list(boxes.values()), links)
    shapes = [HEAD]
    for arrow, route in zip(arrows, routes, strict=True):
        first, *rest = ("{:.1f},{:.1f}".format(*turned(*point)) for point in curve(route))
        shapes.append(arrow.draw(f"M{first}C{' '.join(rest)}"))
    shapes += [label(a.label, *turned(p.across, p.along)) for a, p in zip(arrows, labels, strict=True) if a.label]
    shapes += [box(name, *turned(p.across, p.along)) for name, p in boxes.items()]
    places = [place for route in routes for place in route]
    extent = max(p.across + p.breadth / 2 for p in places) + GAP, max(p.along + p.depth / 2 for p in places) + GAP
    svg.save(out, *turned(*extent), "#fff", shapes)


def curve(route: list[Place]) -> list[Point]:
    """Return the points of a Bézier path along a route."""

    def port(box: Place, toward: Place, nudge: float = 0) -> Point:
        # Arrows fan out along the side of a box, so that they do not meet in one point.
        reach = box.breadth / 2 - 16
        offset = max(-reach, min(reach, (toward.across - box.across) / 3))
        return box.across + offset + nudge, box.along + box.depth / 2 * (1 if toward.layer > box.layer else -1)

    if route[0] is route[-1]:
        (x, y), turn = port(route[0], route[1]), route[1]
        bottom = turn.along + turn.depth / 2 + 10
        return [(x - 8, y), (turn.across - 24, bottom), (turn.across + 24, bottom), (x + 8, y)]
    stops = [port(route[0], route[1]), *((p.across, p.along) for p in route[1:-1]), port(route[-1], route[-2])]
    # Each bend follows the line between its neighbours, which keeps a long arrow from wobbling.
    slopes = [(c[0] - a[0]) / (c[1] - a[1]) for a, c in zip(stops[:1] + stops, stops[1:] + stops[-1:], strict=False)]
    points = stops[:1]
    for (x0, y0), (x1, y1), leaving, arriving in zip(stops, stops[1:], slopes, slopes[1:], strict=False):
        step = (y1 - y0) / 3
        points += [(x0 + leaving * step, y0 + step), (x1 - arriving * step, y1 - step), (x1, y1)]
    return points


def sequence(source: str, *, out: str) -> None:
    """Draw messages between parties, in order from the top."""
    names, arrows = parse(source)
    pitch = max(*(size(name, 12)[0] for name in names), *(size(arrow.label)[0] for arrow in arrows)) + 40
    columns = {name: pitch * (index + 0.5) for index, name in enumerate(names)}
    head = max(size(name, 12)[1] for name in names)
    y, shapes = GAP + head, []
    for arrow in arrows:
        start, end, height = columns[arrow.start], columns[arrow.end], size(arrow.label)[1]
        y += height + 24
        shapes.append(label(arrow.label, (start + end) / 2, y - height / 2 - 4))
        shapes.append(arrow.draw(f"M{start} {y}" + (f"H{end}" if start != end else "h36v18h-36")))
        y += 18 if start == end else 0
    lines = [svg.tag("path", d=f"M{x} {GAP + head / 2}V{y + GAP}", stroke="#c5ced8") for x in columns.values()]
    heads = [box(name, x, GAP + head / 2) for name, x in columns.items()]
    svg.save(out, pitch * len(names), y + 2 * GAP, "#fff", [HEAD, *lines, *heads, *shapes])


ACTIONS = [flow, sequence]
