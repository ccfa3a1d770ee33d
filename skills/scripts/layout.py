"""Arrange a directed graph in layers, so that most arrows point one way and few cross."""

import itertools
from dataclasses import dataclass, field
from statistics import mean

GAP, LAYER_GAP = 28, 22


@dataclass(eq=False)
class Place:
    """Room for a box, a label or a passing arrow. Across runs within a layer, along from one layer to the next."""

    breadth: float = 0
    depth: float = 0
    layer: int = 0
    across: float = 0
    along: float = 0
    neighbours: list[Place] = field(default_factory=list)


def arrange(boxes: list[Place], arrows: list[tuple[Place, Place, Place]]) -> list[list[Place]]:
    """Position the boxes and the labels of arrows (from, label, to). Return the places that each arrow passes."""
    assign_layers(boxes, [(start, end) for start, _, end in arrows])
    routes = []
    for start, label, end in arrows:
        step = 1 if start.layer < end.layer else -1
        between = [Place(layer=layer) for layer in range(start.layer + step, end.layer, step)] or [Place()]
        middle = len(between) // 2
        label.layer = between[middle].layer if start is not end else start.layer + 1
        between[middle] = label
        routes.append(route := [start, *between, end])
        for one, other in itertools.pairwise(route):
            one.neighbours.append(other)
            other.neighbours.append(one)
    places = list(dict.fromkeys([*boxes, *(place for route in routes for place in route)]))
    layers = [[p for p in places if p.layer == layer] for layer in sorted({p.layer for p in places})]
    along = float(GAP)
    for layer in layers:
        depth = max(place.depth for place in layer)
        for place in layer:
            place.along = along + depth / 2
        along += depth + LAYER_GAP
        spread(layer, [0.0] * len(layer))
    for side in (-1, 1) * 4 + (-1, 0, 0, 0):
        for layer in layers[:: -1 if side == 1 else 1]:
            wishes = {place: wish(place, side) for place in layer}
            layer.sort(key=wishes.__getitem__)
            spread(layer, [wishes[place] for place in layer])
    edge = min(place.across - place.breadth / 2 for place in places) - GAP
    for place in places:
        place.across -= edge
    return routes


def assign_layers(boxes: list[Place], arrows: list[tuple[Place, Place]]) -> None:
    """Put boxes in the even layers. The odd ones are for labels."""
    seen: set[Place] = set()
    order: list[Place] = []

    def visit(box: Place) -> None:
        if box not in seen:
            seen.add(box)
            for start, end in arrows:
                if start is box:
                    visit(end)
            order.insert(0, box)

    for box in boxes:
        visit(box)
    # An arrow against this order closes a cycle, and is the one drawn backwards.
    for index, box in enumerate(order):
        box.layer = max((start.layer + 2 for start, end in arrows if end is box and start in order[:index]), default=0)


def wish(place: Place, side: int) -> float:
    """Return the middle of a place's neighbours in the layer before (-1), after (1) or both (0)."""
    return mean([n.across for n in place.neighbours if side in (0, n.layer - place.layer)] or [place.across])


def spread(layer: list[Place], wishes: list[float]) -> None:
    """Move each place as near to its wish as it gets without overlapping the next."""
    offsets = [0.0]
    for one, other in itertools.pairwise(layer):
        offsets.append(offsets[-1] + (one.breadth + other.breadth) / 2 + GAP)
    groups: list[list[float]] = []  # places that touch move as one
    for wanted, offset in zip(wishes, offsets, strict=False):
        groups.append([wanted - offset])
        while len(groups) > 1 and mean(groups[-2]) > mean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    shifts = (shift for group in groups for shift in [mean(group)] * len(group))
    for place, offset, shift in zip(layer, offsets, shifts, strict=False):
        place.across = offset + shift
