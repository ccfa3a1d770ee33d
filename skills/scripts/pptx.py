"""Read, create and edit PowerPoint decks."""

import math
from typing import Any

import pptx
from lxml import etree
from pptx.dml.color import RGBColor
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.presentation import Presentation
from pptx.util import Inches, Pt

from . import markdown, office
from .files import InputError, opening, output, selection
from .markdown import Block

# python-pptx types its shapes too loosely to check.
Shape = Any
Box = tuple[int, int, int, int]  # left, top, width, height
SIZES = (28, 24, 22, 20, 18, 16)


def read(file: str) -> None:
    """Print each slide's text and notes."""
    for number, slide in enumerate(load(file).slides, 1):
        print(f"\n[slide {number}]")
        for node in slide.element.iter(qn("a:p"), qn("a:tbl"), qn("p:pic"), qn("c:chart")):
            if node.tag == qn("a:tbl"):
                rows = ([" ".join(map(office.text_of, c.iter(qn("a:p")))) for c in row.tc_lst] for row in node.tr_lst)
                print(markdown.table_text(rows))
            elif node.tag != qn("a:p"):
                print("[picture]" if node.tag == qn("p:pic") else "[chart]")
            elif next(node.iterancestors(qn("a:tbl")), None) is None and (text := office.text_of(node)):
                print(text)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text:
            print(f"Notes: {notes.text}")


def create(source: str, *, out: str) -> None:
    """Make a deck of a Markdown file. Each # or ## heading starts a slide."""
    deck = template()
    add_slides(deck, source)
    save(deck, out)


def add(file: str, source: str, *, out: str) -> None:
    """Add a Markdown file's slides at the end, in the deck's own design."""
    deck = load(file)
    add_slides(deck, source)
    save(deck, out)


def replace(file: str, old: str, new: str, *, out: str) -> None:
    """Replace text in slides and notes, keeping its formatting."""
    office.replace(file, ".pptx", r"ppt/(slides|notesSlides|diagrams)/[^/]+\.xml", old, new, out)


def keep(file: str, slides: str, *, out: str) -> None:
    """Keep only some slides, in the order given."""
    deck = load(file)
    order = deck.element.get_or_add_sldIdLst()
    old = list(order)
    order[:] = [old[index] for index in dict.fromkeys(selection(slides, len(old)))]
    # Sections and custom shows list the slides too, and PowerPoint calls a deck damaged if they disagree.
    for listing in deck.element.xpath("p:custShowLst | p:extLst/p:ext[*[local-name()='sectionLst']]"):
        listing.getparent().remove(listing)
    dropped = {deck.part.rels.pop(entry.rId).target_part: n for n, entry in enumerate(old, 1) if entry not in order}
    if linked := [dropped[part] for part in deck.part.package.iter_parts() if part in dropped]:
        raise InputError(f"another slide links to slide {linked[0]}, which would stay hidden in the file. Keep it too.")
    save(deck, out)


def load(file: str) -> Presentation:
    with opening(file, ".pptx") as path:
        return pptx.Presentation(path)


def save(deck: Presentation, out: str) -> None:
    with output(out, ".pptx") as path:
        deck.save(str(path))
    print(f"It has {len(deck.slides)} slides.")


def template() -> Presentation:
    """Widen and restyle the library's blank deck, in its master, so that slides added later match."""
    deck: Any = pptx.Presentation()
    deck.core_properties.author = deck.core_properties.last_modified_by = ""
    deck.core_properties.title = deck.core_properties.comments = ""
    deck.slide_width = deck.slide_width * 4 // 3
    deck.element.sldSz.attrib.pop("type", None)
    master = deck.slide_master
    for page in master, *deck.slide_layouts:
        for shape in page.shapes:
            if shape.element.xpath(".//a:xfrm"):
                shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    for old, new in ("1F497D", markdown.ACCENT), ("4F81BD", markdown.ACCENT), ("EEECE1", markdown.TINT):
        theme._blob = theme.blob.replace(old.encode(), new.encode())
    title = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")[0]
    title.set("algn", "l")
    title.find(qn("a:defRPr")).attrib.update({"sz": "3200", "b": "1"})
    title.find(".//" + qn("a:schemeClr")).set("val", "tx2")
    cover = deck.slide_layouts[0]
    cover.background.fill.solid()
    cover.background.fill.fore_color.rgb = RGBColor.from_string(markdown.ACCENT)
    for shape, top, size in zip(cover.placeholders, (1.6, 4.1), (44, 24), strict=False):
        shape.left, shape.top, shape.width, shape.height = Inches(1), Inches(top), Inches(11.3), Inches(2.3)
        shape.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM if size == 44 else MSO_ANCHOR.TOP
        style = shape.element.xpath(".//a:lstStyle")[0]
        style.clear()
        level = child(style, "lvl1pPr", marL="0", indent="0", algn="l")
        child(level, "buNone")
        child(child(child(level, "defRPr", sz=f"{size}00"), "solidFill"), "schemeClr", val="bg1")
    result: Presentation = deck
    return result


def child(parent: office.Element, tag: str, **attributes: str) -> office.Element:
    return etree.SubElement(parent, qn(f"a:{tag}"), attributes)


def add_slides(deck: Presentation, source: str) -> None:
    slides: list[list[Block]] = []
    for block in markdown.parse(source):
        if block.kind == "heading" and block.level <= 2:
            slides.append([block])
        elif block.kind != "rule":
            if not slides:
                raise InputError(f"{source} must start with a heading, such as: # Title")
            slides[-1].append(block)
    for title, *blocks in slides:
        add_slide(deck, title, blocks)


def add_slide(deck: Presentation, title: Block, blocks: list[Block]) -> None:
    notes = [block.text for block in blocks if block.kind == "quote"]
    figures = [block for block in blocks if block.kind in ("table", "image")]
    text = [block for block in blocks if block.kind not in ("quote", "table", "image")]
    if len(figures) > 1:
        raise InputError(f"the slide {title.text!r} has several tables or images. Give each its own ## heading.")
    cover = title.level == 1 and len(blocks) <= 2 + len(notes) and all(b.kind in ("paragraph", "quote") for b in blocks)
    slide, body = new_slide(deck, cover)
    slide.shapes.title.text = title.text
    left, top, width, height = body.left, body.top, body.width, body.height
    if figures:
        taken = width * 42 // 100 if text else 0
        body.left, body.top, body.width, body.height = left, top, width * 40 // 100, height
        add_figure(slide, figures[0], (left + taken, top, width - taken, height), title.text)
    if text:
        add_text(body, text, title.text, cover)
    else:
        body.element.getparent().remove(body.element)
    if notes:
        slide.notes_slide.notes_text_frame.text = "\n".join(notes)


def new_slide(deck: Any, cover: bool) -> tuple[Any, Shape]:
    """Add a slide of the first layout that has a title and the right kind of body."""
    for kind in [PP_PLACEHOLDER.SUBTITLE] * cover + [
        PP_PLACEHOLDER.OBJECT,
        PP_PLACEHOLDER.BODY,
        PP_PLACEHOLDER.SUBTITLE,
    ]:
        for layout in deck.slide_layouts:
            places = {shape.placeholder_format.type: shape.placeholder_format.idx for shape in layout.placeholders}
            if kind in places and 0 in places.values():
                slide = deck.slides.add_slide(layout)
                return slide, next(s for s in slide.placeholders if s.placeholder_format.type == kind)
    raise InputError("the deck has no layout with a title and a body. Create a new deck instead.")


def fitting_size(rows: list[list[tuple[str, float]]], height: int, padding: int, title: str) -> int:
    """Estimate the largest font size at which rows of texts, each in a given width, fit a height."""

    def lines(text: str, width: float, size: int) -> int:
        ems = (sum(1 if ord(c) > 0x2E80 else 0.52 for c in line) for line in text.split("\n"))
        return sum(max(1, math.ceil(em * Pt(size) / max(width - Pt(40), Pt(size)))) for em in ems)

    for size in SIZES:
        if sum(max(lines(*cell, size) for cell in row) * Pt(size * 1.2) + Pt(padding) for row in rows) <= height:
            return size
    raise InputError(f"the slide {title!r} holds too much to fit. Shorten it, or split it with another ## heading.")


def add_text(body: Shape, blocks: list[Block], title: str, cover: bool) -> None:
    size = fitting_size([[(block.text, body.width)] for block in blocks], body.height, 10, title)
    for index, block in enumerate(blocks):
        paragraph = body.text_frame.add_paragraph() if index else body.text_frame.paragraphs[0]
        paragraph.space_before = Pt(10)
        properties = paragraph._p.get_or_add_pPr()
        if markdown.right_to_left(block.text):
            properties.attrib.update({"rtl": "1", "algn": "r"})
        if block.kind != "item":
            properties.attrib.update({"marL": "0", "indent": "0"})
            child(properties, "buNone")
        else:
            paragraph.level = min(block.level - 1, 4)
            if block.number is not None:
                properties.attrib.update({"marL": str(Pt(36 * block.level)), "indent": str(-Pt(36))})
                child(properties, "buAutoNum", type="arabicPeriod")
        for span in block.spans:
            for number, line in enumerate(span.text.split("\n")):
                if number:
                    paragraph.add_line_break()
                run = paragraph.add_run()
                run.text, run.hyperlink.address = line, span.link or None
                run.font.bold, run.font.italic = span.bold or block.kind == "heading" or None, span.italic or None
                run.font.name = "Courier New" if span.code else None
                run.font.size = None if cover else Pt(size - 2 * (paragraph.level > 0 or block.kind == "code"))


def add_figure(slide: Any, block: Block, box: Box, title: str) -> None:
    left, top, width, height = box
    if block.kind == "image":
        with opening(block.image, "picture") as path:
            picture = slide.shapes.add_picture(path, left, top)
        scale = min(width / picture.width, height / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture.left += (width - picture.width) // 2
        picture.element.nvPicPr.cNvPr.set("descr", block.text)
        return
    widths = [width * share for share in block.shares()]
    size = fitting_size([list(zip(row, widths, strict=False)) for row in block.rows], height, 6, title) - 4
    rows = len(block.rows)
    table = slide.shapes.add_table(rows, len(widths), left, top, width, min(height, rows * Pt(size * 2))).table
    for x, column in enumerate(table.columns):
        column.width = int(widths[x])
        for y, row in enumerate(block.rows):
            cell = table.cell(y, x)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.alignment = PP_ALIGN.RIGHT if block.numeric(x) else None
            run = paragraph.add_run()
            run.text, run.font.size = row[x], Pt(size)


ACTIONS = [read, create, add, replace, keep]
