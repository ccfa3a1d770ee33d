"""Read, create and edit Excel workbooks. Only the formula action writes formulas."""

import csv
import datetime
import io
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.formula.translate import Translator
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import FORMULAE, get_column_letter

from .files import InputError, opening, output, pair, printable, read_text
from .sheet import Sheet, Value, addresses

MAX_TEXT = 32767
CURRENCY = "(?: ?[$€£¥] ?)?"
WITH_COMMA = rf"-?{CURRENCY}[\d.]+,[\d,.]*\d%?{CURRENCY}"


def read(file: str, *, sheet: str = "") -> None:
    """Print sheets as CSV, with row numbers and column letters."""
    warnings.simplefilter("ignore")  # they are about what saving would lose
    with opening(file, ".xlsx") as path:
        formulas, values = (openpyxl.load_workbook(path, read_only=True, data_only=only) for only in (False, True))
    if sheet and sheet not in formulas.sheetnames:
        raise InputError(f"there is no sheet {sheet!r}. Choose from {formulas.sheetnames}.")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for written, computed in zip(formulas.worksheets, values.worksheets, strict=False):
        if sheet not in ("", written.title):
            continue
        tables: list[Any] = [written, computed]
        for table in tables:
            table.reset_dimensions()  # some programs record a wrong size
        rows = [
            list(map(shown, *both, strict=False)) for both in zip(written.iter_rows(), computed.values, strict=False)
        ]
        width = max((x for row in rows for x, cell in enumerate(row, 1) if cell), default=0)
        print(f"[sheet {written.title}]")
        writer.writerow(["row", *map(get_column_letter, range(1, width + 1))])
        writer.writerows([number, *row[:width]] for number, row in enumerate(rows, 1) if any(row))


def shown(cell: Any, value: object) -> str:
    text = "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, datetime.datetime):
        text = text.removesuffix(" 00:00:00")
    if cell.data_type == "f":
        return f"{text or 'not calculated yet'} [{getattr(cell.value, 'text', cell.value)}]"
    return text


def create(*sources: str, out: str, decimal: str = "") -> None:
    """Make a workbook with a sheet for each CSV file."""
    if not sources or decimal not in ("", ".", ","):
        raise InputError("name at least one CSV file. --decimal, if given, is . or ,")
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = None
    for source in sources:
        title = re.sub(r"[][\\/*?:']", " ", Path(source).stem)[:28]
        fill(book.create_sheet(title), read_csv(source, decimal), decimal)
    with output(out, ".xlsx") as path:
        book.save(path)


def read_csv(source: str, decimal: str) -> list[list[str]]:
    text = re.sub(r"\Asep=.\n", "", read_text(source))  # a hint that some programs add for Excel
    head = re.sub(r'"[^"]*"', "", text[:10_000]).splitlines()
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in head))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise InputError(f'{source}, line {reader.line_num}: {error}. Close each ", and double one inside.') from error
    if not any(map(any, rows)) or len(rows) > 1 << 20 or max(map(len, rows)) > 1 << 14:
        raise InputError(f"{source} is empty, or has more rows or columns than a sheet can hold.")
    # Where semicolons separate cells, 1.234 is usually a thousand and more.
    unclear = re.compile(WITH_COMMA + (r"|-?[1-9]\d{0,2}\.\d{3}" if delimiter == ";" else ""))
    for number, row in enumerate(rows, 1):
        for cell in row:
            if len(cell) > MAX_TEXT:
                raise InputError(f"{source}, row {number}: a cell holds at most {MAX_TEXT} characters. Shorten it.")
            if not decimal and unclear.fullmatch(cell.strip()):
                raise InputError(
                    f"{source}, row {number}: {cell} can be read in two ways. "
                    "Add --decimal ',' if commas mark decimals in this file, else --decimal '.'"
                )
    return rows


def typed(text: str, decimal: str = "") -> tuple[Value, str]:
    """Return the number or date that text plainly is, and the format that shows it as written; else the text."""
    plain, group = text.strip(), {"": "(?!)", ".": "[, \u00a0\u202f]", ",": "[. \u00a0\u202f]"}[decimal]
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    if number := re.fullmatch(rf"(-?)({CURRENCY})({whole})(?:[{decimal or '.'}]([0-9]+))?(%|{CURRENCY})", plain):
        sign, before, written, fraction, after = number.groups("")
        digits = re.sub(group, "", written)
        if len(digits) <= 15:  # Excel would round a longer one
            form = ("0" if digits == written else "#,##0") + ("." + "0" * len(fraction)).rstrip(".")
            form = re.sub("([ $€£¥]+)", r'"\1"', before + form + after)
            return float(f"{sign}{digits}.{fraction}0e{-2 if after == '%' else 0}"), form
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE][-+][0-9]{2}", plain):
        return float(plain), "General"
    if re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d", plain):
        with suppress(ValueError):
            return datetime.date.fromisoformat(plain), "yyyy-mm-dd"
    return text, "@"


def fill(sheet: Any, rows: list[list[str]], decimal: str) -> None:
    for x in range(max(map(len, rows))):
        texts = [row[x] if x < len(row) else "" for row in rows]
        # One code such as 01234 shows that its neighbours are codes too.
        codes = any(re.fullmatch(r"0\d+|\d{16,}", text) for text in texts)
        for y, text in enumerate(texts, 1):
            if text:
                cell = sheet.cell(y, x + 1)
                cell.value, cell.number_format = (text, "@") if codes or y == 1 else typed(text, decimal)
                if isinstance(cell.value, str):
                    cell.data_type = "s"
                    cell.alignment = Alignment("left", indent=1, wrap_text=len(text) > 60 or "\n" in text)
        width = max(sum(2 if ord(c) > 0x2E80 else 1 for c in text) for text in texts)
        sheet.column_dimensions[get_column_letter(x + 1)].width = min(width, 60) + 4
    for cell in sheet[1]:
        cell.font, cell.fill = Font(name="Calibri", size=11, bold=True, color="FFFFFF"), PatternFill("solid", "1F4E79")
        if sheet.max_row > 1 and isinstance(sheet.cell(2, cell.column).value, (float, datetime.date)):
            cell.alignment = Alignment(horizontal="right")
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0


def set_(file: str, *changes: str, out: str, sheet: str = "", text: bool = False) -> None:
    """Put values in cells, given as B2=VALUE. With --text, numbers are text too."""
    if not changes:
        raise InputError("name at least one cell, as in 'B2=42'.")
    table = Sheet(file, sheet)
    for cells, value in map(pair, changes):
        if not text and re.fullmatch(WITH_COMMA, value):
            raise InputError(f"{value} can be read in two ways. Write a number like 1234.5, or add --text.")
        for address in addresses(cells):
            table.put(address, value, value if text else typed(value)[0])
    table.save(out)


def formula(file: str, cells: str, expression: str, *, out: str, sheet: str = "") -> None:
    """Put a formula in a cell, or fill a range with it."""
    table, targets = Sheet(file, sheet), addresses(cells)
    expression = "=" + printable(expression, "the formula").strip().removeprefix("=")
    bare = re.sub(r""""[^"]*"|'[^']*'|\{[^}]*}""", "", expression)
    if expression == "=" or bare.count("(") != bare.count(")") or re.search('[";]', bare):
        raise InputError(f'{expression} is no formula. Close each ( and ", and separate arguments with commas.')
    first = Translator("=" + "".join(map(stored, Tokenizer(expression).items)), targets[0])
    for address in targets:
        table.put_formula(address, first.translate_formula(address))
    table.save(out)


def stored(token: Token) -> str:
    """Excel knows a function that is newer than the file format only by a prefix."""
    name = token.value.upper()
    newer = token.type == "FUNC" and name[:-1] not in FORMULAE and re.fullmatch(r"[A-Z][A-Z\d.]*\(", name)
    return f"_xlfn.{name}" if newer else token.value


ACTIONS = [read, create, set_, formula]
