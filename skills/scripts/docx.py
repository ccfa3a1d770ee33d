"""Read, create and edit Word documents."""

import copy
import re
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from . import markdown, office
from .files import InputError, opening, output
from .markdown import Block, Span
from .office import Element

ASIDES = r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml"


def read(file: str) -> None:
    """Print the text as Markdown."""
    package = office.Package(file, ".docx")
    styles = {style.style_id: style.name or "" for style in load(file).styles}
    for name in sorted(package.parts, key=lambda name: "document" not in name):
        if name.startswith("word/document") and name.endswith(".xml"):
            print(*lines(package.get(name), styles), sep="\n\n")
        elif re.fullmatch(ASIDES, name) and (text := "\n".join(lines(package.get(name), styles))):
            print(f"\n[{name[5:-4].rstrip('0123456789')}]\n{text}")


def lines(parent: Element, styles: dict[str, str]) -> Iterator[str]:
    for node in parent:
        if node.tag == qn("w:tbl"):
            rows = (row.findall("{*}tc") for row in node.iterfind("{*}tr"))
            yield markdown.table_text([" ".join(lines(cell, {})) for cell in row] for row in rows)
        elif not str(node.tag).endswith("}Fallback"):  # a second copy of a text box
            if node.tag == qn("w:p") and (text := office.text_of(node).strip()):
                yield prefix(node, styles) + text
            yield from lines(node, styles)


def prefix(paragraph: Element, styles: dict[str, str]) -> str:
    style = paragraph.find("{*}pPr/{*}pStyle")
    name = "" if style is None else styles.get(style.get(qn("w:val"), ""), "")
    if name == "Title" or name.startswith("Heading "):
        return "#" * (int(name[-1]) if name[-1].isdigit() else 1) + " "
    return "- " if name.startswith("List") or paragraph.find("{*}pPr/{*}numPr") is not None else ""


def create(source: str, *, out: str) -> None:
    """Make a document of a Markdown file."""
    blocks, document = markdown.parse(source), template()
    document.core_properties.title = blocks[0].text[:255] if blocks[0].kind == "heading" else ""
    Writer(document).write(blocks)
    save(document, out)


def insert(file: str, source: str, *, out: str, after: str = "") -> None:
    """Add a Markdown file's content at the end, or after the paragraph that holds some text."""
    document = load(file)
    body = document.element.body
    old = set(body)
    wanted = after.translate(office.AS_TYPED)
    places = [p for p in body.iterfind(qn("w:p")) if wanted in office.text_of(p).translate(office.AS_TYPED)]
    if after and len(places) != 1:
        raise InputError(f"{len(places)} paragraphs hold {after!r}. Give text that is in just one, outside tables.")
    Writer(document).write(markdown.parse(source))
    if after:
        for node in reversed([node for node in body if node not in old]):
            places[0].addnext(node)
    save(document, out)


def replace(file: str, old: str, new: str, *, out: str) -> None:
    """Replace text everywhere, keeping its formatting."""
    office.replace(file, ".docx", r"word/(document|header|footer|footnotes|endnotes)\d*\.xml", old, new, out)


def load(file: str) -> Document:
    with opening(file, ".docx") as path:
        return docx.Document(path)


def save(document: Document, out: str) -> None:
    with output(out, ".docx") as path:
        document.save(str(path))


def element(tag: str, **attributes: str) -> Element:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def template() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(25)
    document.styles["Normal"].font.name = "Calibri"
    for level, size in enumerate((22, 15, 12), 1):
        style = document.styles[f"Heading {level}"]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(markdown.ACCENT)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(14), Pt(6)
    for border in document.styles["Table Grid"].element.xpath(".//w:tblBorders/*"):
        border.set(qn("w:color"), markdown.RULE)
    return document


class Writer:
    """Adds blocks to the end of a document, in that document's styles."""

    def __init__(self, document: Document) -> None:
        self.document = document
        page = document.sections[-1]
        self.width = (page.page_width or Mm(210)) - (page.left_margin or 0) - (page.right_margin or 0)
        self.lists: dict[int, int] = {}  # the numbering in use at each depth

    def write(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.kind == "table":
                self.table(block)
            elif block.kind == "image":
                with opening(block.image, "picture") as path:
                    shape = self.document.add_picture(path)
                scale = min(1, self.width / shape.width, Mm(200) / shape.height)
                shape.width, shape.height = Emu(int(shape.width * scale)), Emu(int(shape.height * scale))
            else:
                name = {"heading": f"Heading {block.level}", "quote": "Quote"}.get(block.kind)
                paragraph = self.item(block) if block.kind == "item" else self.paragraph(name)
                self.fill(paragraph, block.spans)

    def paragraph(self, style: str | None) -> Paragraph:
        self.lists.clear()
        return self.document.add_paragraph(style=style and self.style(style))

    def style(self, name: str) -> str:
        # Word saves only the styles that a document uses.
        if name not in self.document.styles:
            self.document.styles.element.append(copy.deepcopy(template().styles[name].element))
        return name

    def item(self, block: Block) -> Paragraph:
        name = "List Bullet" if block.number is None else "List Number"
        name += f" {min(block.level, 3)}" if block.level > 1 else ""
        listed = name in self.document.styles and self.document.styles[name].element.xpath(".//w:numId/@w:val")
        if not listed:
            paragraph = self.document.add_paragraph(f"{block.marker}\t")
            paragraph.paragraph_format.left_indent = Mm(7 * block.level)
            paragraph.paragraph_format.first_line_indent = Mm(-7)
            return paragraph
        paragraph = self.document.add_paragraph(style=name)
        if block.number is not None:
            if block.number == 1 or block.level not in self.lists:
                numbering = self.document.part.numbering_part.element
                fresh = numbering.add_num(numbering.num_having_numId(int(listed[0])).abstractNumId.val)
                fresh.add_lvlOverride(0).add_startOverride(block.number)
                self.lists[block.level] = fresh.numId
            properties = paragraph.paragraph_format.element.get_or_add_pPr()
            properties.get_or_add_numPr().get_or_add_numId().val = self.lists[block.level]
        return paragraph

    def fill(self, paragraph: Paragraph, spans: list[Span]) -> None:
        if markdown.right_to_left("".join(span.text for span in spans)):
            properties = paragraph.paragraph_format.element.get_or_add_pPr()
            properties.insert_element_before(element("bidi"), "w:spacing", "w:ind", "w:jc")
        for span in spans:
            run = paragraph.add_run(span.text)
            run.bold, run.italic = span.bold or None, span.italic or None
            run.font.rtl = markdown.right_to_left(span.text) or None
            if span.code:
                run.font.name, run.font.size = "Courier New", Pt(9.5)
            if span.link:
                run.underline, run.font.color.rgb = True, RGBColor.from_string(markdown.ACCENT)
                target = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                link = OxmlElement("w:hyperlink", {qn("r:id"): target})
                place: Element = run.element
                place.addprevious(link)
                link.append(run.element)

    def table(self, block: Block) -> None:
        table = self.document.add_table(len(block.rows), len(block.rows[0]), self.style("Table Grid"))
        table.rows[0]._tr.get_or_add_trPr().append(element("tblHeader"))
        for x, (column, share) in enumerate(zip(table.columns, block.shares(), strict=False)):
            column.width = width = Emu(int(self.width * share))
            alignment = WD_ALIGN_PARAGRAPH.RIGHT if block.numeric(x) else None
            for y, cell in enumerate(column.cells):
                cell.width, paragraph = width, cell.paragraphs[0]
                paragraph.alignment = alignment
                paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(3)
                self.fill(paragraph, [Span(block.rows[y][x], bold=y == 0)])
                if y == 0:
                    cell._tc.get_or_add_tcPr().append(element("shd", val="clear", fill=markdown.TINT))
        self.paragraph(None).paragraph_format.space_after = Pt(0)


ACTIONS = [read, create, insert, replace]
