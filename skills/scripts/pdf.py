"""Read, create and edit PDF files."""

import logging
from typing import Any

from pypdf import PdfReader, PdfWriter

from . import markdown
from .files import InputError, opening, output, pair, selection
lazy from .typeset import Typesetter  # slow to import

logging.disable(logging.WARNING)  # about flaws that the libraries get past


def read(file: str, *, pages: str = "1-", password: str = "") -> None:
    """Print the text of pages, and the form's fields."""
    reader = load(file, password)
    for index in selection(pages, len(reader.pages)):
        text = reader.pages[index].extract_text().strip() or "(no text: it may be a scan, which needs OCR)"
        print(f"[page {index + 1} of {len(reader.pages)}]\n{text}")
    for name, field in fields(reader).items():
        print(f"[field] {name}={field.get('/V', '')}", f"(one of {choices(field)})" if choices(field) else "")


def create(source: str, *, out: str) -> None:
    """Make a PDF of a Markdown file."""
    document = Typesetter(markdown.parse(source))
    with output(out, ".pdf") as path:
        path.write_bytes(document.output())
    print(f"It has {document.pages_count} page(s).")


def merge(*files: str, out: str) -> None:
    """Join files, in the order given."""
    if len(files) < 2:
        raise InputError("name at least two files to merge.")
    writer = PdfWriter()
    for number, reader in enumerate(map(editable, files), 1):
        if number > 1 and fields(reader):
            reader.add_form_topname(f"file{number}")  # fields of one name would share one value
        writer.append(reader)
    save(writer, out)


def keep(file: str, pages: str, *, out: str) -> None:
    """Keep only some pages, in the order given."""
    reader, writer = editable(file), PdfWriter()
    writer.append(reader, pages=selection(pages, len(reader.pages)))
    save(writer, out)


def rotate(file: str, *, out: str, pages: str = "1-", degrees: int = 90) -> None:
    """Turn pages clockwise."""
    if degrees % 90:
        raise InputError("--degrees must be 90, 180 or 270.")
    writer = PdfWriter(clone_from=editable(file))
    for index in set(selection(pages, len(writer.pages))):
        writer.pages[index].rotate(degrees)
    save(writer, out)


def fill(file: str, *changes: str, out: str) -> None:
    """Fill in a form's fields, given as NAME=VALUE."""
    reader, values = editable(file), dict(map(pair, changes))
    form = fields(reader)
    if not values or not values.keys() <= form.keys():
        raise InputError(f"give 'NAME=VALUE' for fields of this form, which are: {list(form) or 'none'}.")
    for name, value in values.items():
        states = choices(form[name])
        if len(states) == 2 and "Off" in states and value not in states:  # each checkbox has its own word for yes
            value = {"yes": states[states[0] == "Off"], "no": "Off"}.get(value.lower(), value)
        if states and value not in states:
            raise InputError(f"{name} must be one of {states}.")
        if value.encode("cp1252", "ignore").decode("cp1252") != value:
            raise InputError(f"a form's font may not show {value!r}. Ask the user to type it in a PDF viewer.")
        if form[name]["/FT"] == "/Btn":
            values[name] = f"/{value}"
    writer = PdfWriter(clone_from=reader)
    writer.update_page_form_field_values(None, values, auto_regenerate=True)
    save(writer, out)


def fields(reader: PdfReader) -> dict[str, Any]:
    return {name: field for name, field in (reader.get_fields() or {}).items() if "/FT" in field}


def choices(field: Any) -> list[str]:
    return [str(s[0] if isinstance(s, list) else s).removeprefix("/") for s in field.get("/_States_", [])]


def load(file: str, password: str = "") -> PdfReader:
    with opening(file, "PDF") as path:
        reader = PdfReader(path)
        if reader.is_encrypted and not reader.decrypt(password):
            raise InputError(f"{file} needs a password. Ask the user for it; only read takes --password.")
        if not reader.pages:
            raise InputError(f"{file} has no pages.")
        return reader


def editable(file: str) -> PdfReader:
    reader = load(file)
    if reader.is_encrypted:
        print(f"{file} is encrypted, and the result is not.")
    return reader


def save(writer: PdfWriter, out: str) -> None:
    with output(out, ".pdf") as path:
        writer.write(path)
    print(f"It has {len(writer.pages)} page(s).")


ACTIONS = [read, create, merge, keep, rotate, fill]
