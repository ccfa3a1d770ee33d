"""Markdown as a flat list of blocks, which each kind of document lays out in its own way."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .files import InputError, existing, read_text

INK, ACCENT, TINT, RULE = "1F2933", "1F4E79", "EAF0F6", "C5CED8"


@dataclass
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    link: str = ""


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "item", "quote", "code", "table", "image", "rule"]
    spans: list[Span] = field(default_factory=list)
    level: int = 0  # of a heading or an item, from 1
    number: int | None = None  # of an item in a numbered list
    rows: list[list[str]] = field(default_factory=list)
    image: str = ""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def marker(self) -> str:
        return "•" if self.number is None else f"{self.number}."

    def shares(self) -> list[float]:
        """Divide a table's width among its columns."""
        widths = [min(max(map(len, column)), 40) + 6 for column in zip(*self.rows, strict=False)]
        return [width / sum(widths) for width in widths]

    def numeric(self, column: int) -> bool:
        return all(re.fullmatch(r"[-+\d.,%$€£¥\s]*", row[column]) for row in self.rows[1:])


def parse(file: str) -> list[Block]:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    blocks = flatten(SyntaxTreeNode(parser.parse(read_text(file))), Path(file).parent)
    if not blocks:
        raise InputError(f"{file} is empty. Write the content there as Markdown first.")
    return blocks


def flatten(parent: SyntaxTreeNode, folder: Path, depth: int = 0) -> list[Block]:
    blocks = []
    for node in parent.children:
        if node.type == "heading":
            blocks.append(Block("heading", spans(node), level=int(node.tag[1])))
        elif node.type == "paragraph":
            if text := spans(node):
                blocks.append(Block("quote" if parent.type == "blockquote" else "paragraph", text))
            blocks += [picture(child, folder) for child in node.walk() if child.type == "image"]
        elif node.type in ("fence", "code_block"):
            blocks.append(Block("code", [Span(node.content.rstrip("\n").expandtabs(4), code=True)]))
        elif node.type == "table":
            rows = [row.children for row in node.walk() if row.type == "tr"]
            blocks.append(Block("table", rows=[[cell_text(cell) for cell in row] for row in rows]))
        elif node.type == "hr":
            blocks.append(Block("rule"))
        elif node.type in ("bullet_list", "ordered_list"):
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                inner = flatten(item, folder, depth + 1)
                text = inner.pop(0).spans if inner and inner[0].kind == "paragraph" else []
                blocks += [Block("item", text, depth + 1, number if node.type == "ordered_list" else None), *inner]
        else:
            blocks += flatten(node, folder, depth)
    return blocks


def spans(node: SyntaxTreeNode, bold: bool = False, italic: bool = False, link: str = "") -> list[Span]:
    # Addresses and signatures are written a line at a time, so line breaks are kept.
    if node.type in ("softbreak", "hardbreak"):
        return [Span("\n")]
    if node.type in ("text", "code_inline"):
        return [Span(node.content, bold, italic, node.type == "code_inline", link)] if node.content else []
    if node.type == "image":
        return []
    style = bold or node.type == "strong", italic or node.type == "em", str(node.attrs.get("href", link))
    return [span for child in node.children for span in spans(child, *style)]


def cell_text(cell: SyntaxTreeNode) -> str:
    return "".join(span.text for span in spans(cell))


def picture(node: SyntaxTreeNode, folder: Path) -> Block:
    source = unquote(str(node.attrs["src"]))
    if "://" in source or not source.lower().endswith((".png", ".jpg", ".jpeg", ".gif")):
        raise InputError(f"the image {source} must be a PNG, JPEG or GIF file on disk.")
    return Block("image", [Span(node.content)], image=str(existing(folder / source)))


def right_to_left(text: str) -> bool:
    return next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L") != "L"


def table_text(rows: Iterable[Iterable[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * len(cells[0]), *cells[1:]])
