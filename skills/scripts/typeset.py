"""Lay out Markdown blocks on PDF pages."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fontTools.ttLib import TTFont, TTLibError
from fpdf import FPDF, FontFace, FPDFException

from .files import InputError, opening
from .markdown import ACCENT, INK, RULE, TINT, Block, right_to_left

LINE = 5.6  # millimetres, like every length here
FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.environ.get("WINDIR", "/Windows") + "/Fonts",
)
# The files of a family: regular, bold, italic, bold italic.
SANS = (
    ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSans-BoldOblique"),
    ("NotoSans-Regular", "NotoSans-Bold", "NotoSans-Italic", "NotoSans-BoldItalic"),
    ("Arial", "Arial Bold", "Arial Italic", "Arial Bold Italic"),
    ("arial", "arialbd", "ariali", "arialbi"),
)
MONO = ("DejaVuSansMono", "NotoSansMono-Regular", "Courier New", "consola")


def installed_fonts() -> dict[str, Path]:
    files = (file for folder in FONT_FOLDERS for file in sorted(Path(folder).expanduser().rglob("*.[ot]t[fc]")))
    return {file.stem: file for file in files}


def characters(font: Path) -> set[str]:
    with suppress(TTLibError, OSError), TTFont(font, fontNumber=0, lazy=True) as opened:
        if "glyf" in opened or "CFF " in opened:  # a bitmap font has no outlines to embed
            return set(map(chr, opened.getBestCmap() or ()))
    return set()


def covering(needed: set[str], fonts: dict[str, Path]) -> Iterator[Path]:
    """Yield fonts that between them have every needed character."""
    for name in sorted(fonts, key=lambda name: ("Sans" not in name, len(name))):
        if needed and "LastResort" not in name and (found := needed & characters(fonts[name])):
            needed = needed - found
            yield fonts[name]
    if needed:
        raise InputError(
            f"no installed font has {' '.join(sorted(needed)[:8])}. Remove those characters, make a .docx instead, "
            "or ask the user to install fonts (Debian: fonts-noto-core fonts-noto-cjk)."
        )


class Typesetter(FPDF):
    def __init__(self, blocks: list[Block]) -> None:
        super().__init__(format="A4")
        self.sans, self.mono = "helvetica", "courier"
        self.core_fonts_encoding = "cp1252"
        text = "".join(block.text + "".join(map("".join, block.rows)) for block in blocks)
        if text.encode("cp1252", "ignore").decode("cp1252") != text:
            self.embed_fonts({c for c in text + "•.0123456789" if unicodedata.category(c) not in ("Cc", "Cf")})
        self.set_margins(22, 22)
        self.set_auto_page_break(True, 22)
        self.add_page()
        self.set_draw_color(f"#{RULE}")
        self.c_margin = 0
        if blocks[0].kind == "heading":
            self.set_title(blocks[0].text)
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            self.draw(block)
            self.ln(1 if following and block.kind == following.kind == "item" else 3)

    def embed_fonts(self, needed: set[str]) -> None:
        fonts = installed_fonts()
        family = next(([fonts.get(name) for name in names] for names in SANS if names[0] in fonts), [None] * 4)
        regular = family[0] or next(covering({"a"}, fonts))
        self.sans, self.mono = "sans", "mono"
        mono = next((fonts[name] for name in MONO if name in fonts), regular)
        for style, file in zip(("", "B", "I", "BI"), family, strict=False):
            self.add_font("sans", style, file or regular)
        self.add_font("mono", "", mono)
        fallbacks = [regular, *covering(needed - characters(regular), fonts)]
        for number, file in enumerate(fallbacks):
            self.add_font(f"fallback{number}", "", file)
        self.set_fallback_fonts([f"fallback{number}" for number in range(len(fallbacks))], exact_match=False)
        self.set_text_shaping(True)

    def footer(self) -> None:
        self.set_y(-15)
        self.use(8.5)
        self.cell(0, LINE, str(self.page_no()), align="C")

    def use(self, size: float, style: str = "", color: str = INK, code: bool = False) -> None:
        self.set_font(self.mono if code else self.sans, "" if code else style, size)
        self.set_text_color(f"#{color}")

    def draw(self, block: Block) -> None:
        self.use(10.5)
        if block.kind == "heading":
            size = {1: 22, 2: 15}.get(block.level, 12)
            if self.will_page_break(size + 3 * LINE):  # it stays with what follows
                self.add_page()
            self.ln(3)
            self.use(size, "B", ACCENT)
            self.start_section(block.text, block.level - 1, strict=False)
            self.plain(block.text, size * 0.46)
        elif block.kind == "code":
            self.use(9, code=True)
            self.set_fill_color(f"#{TINT}")
            self.multi_cell(0, 4.6, block.text, align="L", fill=True, padding=3, new_x="LMARGIN")
        elif block.kind == "table":
            self.grid(block)
        elif block.kind == "image":
            with opening(block.image, "picture") as path:
                info = self.preload_image(path)[2]
                self.image(path, w=min(self.epw, info["w"] * 0.26, 150 * info["w"] / info["h"]))  # type: ignore[operator]
        elif block.kind == "rule":
            self.line(self.l_margin, self.y, self.l_margin + self.epw, self.y)
        else:
            self.flow(block)

    def plain(self, text: str, height: float) -> None:
        self.multi_cell(0, height, text, align="R" if right_to_left(text) else "L", new_x="LMARGIN")

    def flow(self, block: Block) -> None:
        marker = block.marker if block.kind == "item" else ""
        if right_to_left(block.text):  # spans would be placed from the left
            self.plain(f"{marker} {block.text}".strip(), LINE)
            return
        margin, indent = self.l_margin, 7 * (block.level or block.kind == "quote")
        if marker:
            self.cell(indent - 2, LINE, marker, align="R")
        self.set_left_margin(margin + indent)
        for span in block.spans:
            style = "B" * span.bold + "I" * (span.italic or block.kind == "quote") + "U" * bool(span.link)
            self.use(10.5, style, ACCENT if span.link else INK, span.code)
            self.write(LINE, span.text.replace("\t", " "), span.link)
        self.set_left_margin(margin)
        self.ln(LINE)

    def grid(self, block: Block) -> None:
        self.use(9.5)
        self.set_fill_color("#FFFFFF")
        try:
            with self.table(
                block.rows,
                col_widths=block.shares(),
                text_align=["RIGHT" if block.numeric(x) else "LEFT" for x in range(len(block.rows[0]))],
                headings_style=FontFace(emphasis="B", fill_color=f"#{TINT}"),
                borders_layout="HORIZONTAL_LINES",
                line_height=5,
                padding=(1.5, 2),
            ):
                pass
        except (ValueError, FPDFException) as error:
            raise InputError(f"a table does not fit the page ({error}). Use fewer columns or shorter cells.") from error
