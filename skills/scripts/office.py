"""Edit the XML inside an Office file, so that everything else in it stays as it is."""

import re
import zipfile
from os.path import commonprefix
from pathlib import Path

from lxml import etree

from .files import InputError, opening, output, printable

Element = etree._Element
MAX_UNPACKED = 1 << 30
# Word and PowerPoint put these in place of what is typed.
AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u00a0\u202f\u2013", "''\"\"  -")


class Package:
    def __init__(self, file: str, kind: str) -> None:
        self.file = file
        with opening(file, kind) as path, zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise InputError(f"{file} unpacks to more than 1 GB. Split it first.")
            self.parts = {name: archive.read(name) for name in archive.namelist()}

    def get(self, name: str) -> Element:
        with opening(self.file, "valid Office"):
            return etree.fromstring(self.parts[name], etree.XMLParser(resolve_entities=False))

    def put(self, name: str, root: Element) -> None:
        self.parts[name] = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)

    def save(self, out: str) -> None:
        with (
            output(out, Path(self.file).suffix.lower()) as path,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for name, content in self.parts.items():
                archive.writestr(name, content)


def pieces(paragraph: Element) -> list[tuple[Element, str]]:
    """List a paragraph's text elements, tabs and breaks, without those of text boxes inside it."""
    return [
        (node, {"t": node.text or "", "tab": "\t", "br": "\n", "noBreakHyphen": "-"}[etree.QName(node).localname])
        for node in paragraph.iter("{*}t", "{*}tab", "{*}br", "{*}noBreakHyphen")
        if next(node.iterancestors("{*}p", "{*}pPr", "{*}del", "{*}moveFrom")) is paragraph
    ]


def text_of(paragraph: Element) -> str:
    return "".join(text for _, text in pieces(paragraph))


def set_text(node: Element, text: str) -> None:
    node.text = text
    if "drawingml" not in str(node.tag):
        node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def splice(paragraph: Element, start: int, end: int, new: str) -> None:
    """Put new in place of a stretch of text, in the run where that stretch starts."""
    offset = 0
    for node, text in pieces(paragraph):
        if offset < end and start < offset + len(text):
            if etree.QName(node).localname != "t":
                raise InputError("the change spans a tab or a line break. Replace the text on each side of it.")
            set_text(node, text[: max(start - offset, 0)] + new + text[end - offset :])
            new = ""
        offset += len(text)


def replace(file: str, kind: str, parts: str, old: str, new: str, out: str) -> None:
    """Replace text in the parts whose names match, however it is split into runs."""
    if not old or re.search("[\n\t]", printable(new, "the new text")):
        raise InputError("the old text must not be empty, and the new text must be one line with no tab.")
    # What both texts start and end with is left alone, and so keeps its own formatting.
    head = min(len(commonprefix([old, new])), len(old) - 1)
    tail = min(len(commonprefix([old[head:][::-1], new[head:][::-1]])), len(old) - head - 1)
    package, count = Package(file, kind), 0
    for name in filter(re.compile(parts).fullmatch, list(package.parts)):
        root, before = package.get(name), count
        for paragraph in root.iter("{*}p"):
            matches = re.finditer(re.escape(old.translate(AS_TYPED)), text_of(paragraph).translate(AS_TYPED))
            for match in reversed(list(matches)):
                splice(paragraph, match.start() + head, match.end() - tail, new[head : len(new) - tail])
                count += 1
        if count > before:
            package.put(name, root)
    if not count:
        raise InputError(f"{old!r} is not in {file}. Read the file, and copy a few words from one paragraph exactly.")
    package.save(out)
    print(f"Replaced {count} time(s).")
