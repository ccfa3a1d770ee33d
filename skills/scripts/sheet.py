"""Change cells in a worksheet's own XML. Saving through openpyxl would lose shapes, slicers and much of each chart."""

import datetime
import re
from collections.abc import Iterator
from functools import cached_property

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import coordinate_to_tuple, rows_from_range
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel
from openpyxl.worksheet.cell_range import CellRange

from .files import InputError
from .office import Element, Package, set_text

type Value = str | float | datetime.date
BOOK, LINKS, TYPES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "[Content_Types].xml"


def addresses(cells: str) -> list[str]:
    try:
        if re.fullmatch(r"[A-Z]+\d+(:[A-Z]+\d+)?", cells.upper()):
            area = CellRange(cells.upper())
            if area.max_col <= 1 << 14 and area.size["rows"] * area.size["columns"] <= 1 << 20:
                return [address for row in rows_from_range(area.coord) for address in row]
    except ValueError:
        pass
    raise InputError(f"{cells!r} is no cell or range. Write B2 or B2:B9, and name a sheet with --sheet.")


def add(parent: Element, tag: str) -> Element:
    return etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{tag}")


class Sheet:
    def __init__(self, file: str, name: str) -> None:
        self.package = Package(file, ".xlsx")
        self.book = self.package.get(BOOK)
        links = {link.get("Id"): link.get("Target", "") for link in self.package.get(LINKS)}
        self.parts: dict[str, str] = {}
        for sheet in self.book.iterfind("{*}sheets/{*}sheet"):
            target = links[sheet.xpath("string(@*[local-name()='id'])")]
            self.parts[sheet.get("name", "")] = target[1:] if target.startswith("/") else f"xl/{target}"
        if name not in self.parts and (name or len(self.parts) != 1):
            raise InputError(f"choose a sheet with --sheet, from {list(self.parts)}.")
        self.part = self.parts[name or next(iter(self.parts))]
        self.root = self.package.get(self.part)
        self.data = next(self.root.iterfind("{*}sheetData"), self.root)
        if self.data is self.root or not all(node.get("r") for node in self.data.iter("{*}row", "{*}c")):
            raise InputError(
                "this sheet has no addressed cells. Ask the user to save it again in a spreadsheet program."
            )
        self.rows = {int(row.get("r", "")): row for row in self.data}
        self.merged = [CellRange(area.get("ref", "")) for area in self.root.iterfind("{*}mergeCells/{*}mergeCell")]
        self.headers = list(self.table_headers())

    def table_headers(self) -> Iterator[str]:
        folder, _, name = self.part.rpartition("/")
        if (links := f"{folder}/_rels/{name}.rels") in self.package.parts:
            for link in self.package.get(links):
                if link.get("Type", "").endswith("/table"):
                    table = self.package.get(f"xl/tables/{link.get('Target', '').rpartition('/')[2]}")
                    if table.get("headerRowCount") != "0":
                        yield from next(rows_from_range(table.get("ref", "")))

    @cached_property
    def formats(self) -> list[str]:
        """The number format of each cell style."""
        styles = self.package.get("xl/styles.xml")
        own = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")}
        known = {**BUILTIN_FORMATS, **own}
        return [known.get(int(style.get("numFmtId", 0)), "") for style in styles.iterfind("{*}cellXfs/*")]

    def put(self, address: str, text: str, value: Value) -> None:
        """Store value, or its text where the cell's format would misshow it."""
        cell = self.emptied(address)
        form = self.formats[int(cell.get("s", 0))]
        if form == "@" or (isinstance(value, datetime.date) and not is_date_format(form)):
            value = text
        if isinstance(value, datetime.date):
            old_mac = any(p.get("date1904") in ("1", "true") for p in self.book.iterfind("{*}workbookPr"))
            value = to_excel(value, MAC_EPOCH if old_mac else WINDOWS_EPOCH)
        if not isinstance(value, str):
            add(cell, "v").text = str(value).removesuffix(".0")
        elif value:
            cell.set("t", "inlineStr")
            set_text(add(add(cell, "is"), "t"), value)

    def put_formula(self, address: str, formula: str) -> None:
        add(self.emptied(address), "f").text = formula[1:]

    def emptied(self, address: str) -> Element:
        """Return a cell with its style and no content."""
        y, x = coordinate_to_tuple(address)
        if address in self.headers:
            raise InputError(f"{address} names a column of an Excel table, which only Excel can rename safely.")
        for area in self.merged:
            if not area.isdisjoint(CellRange(address)) and (y, x) != (area.min_row, area.min_col):
                raise InputError(f"{address} is hidden in the merged cells {area}. Use the first of them.")
        if y not in self.rows:
            self.rows[y] = add(self.data, "row")
            self.rows[y].set("r", str(y))
        row = self.rows[y]
        cell = row.find(f"{{*}}c[@r='{address}']")
        if cell is None:
            cell = add(row, "c")
            cell.set("r", address)
            row.attrib.pop("spans", "")
            row[:] = sorted(row, key=lambda c: coordinate_to_tuple(c.get("r", "XFD1"))[1])
        for formula in cell.iterfind("{*}f[@ref]"):
            self.release(formula, address)
        cell[:] = []
        for attribute in "t", "cm", "vm":
            cell.attrib.pop(attribute, "")
        return cell

    def release(self, formula: Element, address: str) -> None:
        """Give each cell that shares a formula a copy of its own."""
        if formula.get("t") == "shared":
            origin, group = Translator(f"={formula.text}", address), formula.get("si")
            for cell in self.data.iter("{*}c"):
                for shared in cell.iterfind(f"{{*}}f[@si='{group}']"):
                    shared.text = origin.translate_formula(cell.get("r"))[1:]
                    shared.attrib.clear()
        elif formula.get("ref") != address:
            raise InputError(f"{address} holds an array formula for {formula.get('ref')}. Ask the user to change it.")

    def save(self, out: str) -> None:
        self.data[:] = [self.rows[y] for y in sorted(self.rows)]
        etree.strip_elements(self.root, "{*}dimension")
        self.package.put(self.part, self.root)
        # Results saved with formulas may now be wrong. Without them, programs calculate afresh.
        for part in self.parts.values():
            root = self.package.get(part)
            if stale := root.findall("{*}sheetData/*/{*}c[{*}f][{*}v]"):
                for cell in stale:
                    etree.strip_elements(cell, "{*}v")
                    cell.attrib.pop("t", "")
                self.package.put(part, root)
        for settings in self.book.iterfind("{*}calcPr"):
            settings.set("fullCalcOnLoad", "1")
        self.package.put(BOOK, self.book)
        # Excel calls a file damaged if this index lists a cell that has no formula.
        if self.package.parts.pop("xl/calcChain.xml", None):
            for part in LINKS, TYPES:
                root = self.package.get(part)
                root[:] = [entry for entry in root if not any("calcChain" in value for value in entry.values())]
                self.package.put(part, root)
        self.package.save(out)
