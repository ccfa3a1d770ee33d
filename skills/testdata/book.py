"""Write in.xlsx with what Excel's own files have: saved results, a shared formula, a table, a chart and a text box."""

import datetime
import zipfile

import xlsxwriter  # type: ignore[import-untyped]

with xlsxwriter.Workbook("plain.xlsx") as book:
    sheet = book.add_worksheet("Stock")
    sheet.write_row("A1", ["Item", "Units", "Price"])
    for row, values in enumerate([["Kettle", 2], ["Mug", 5]], 1):
        sheet.write_row(row, 0, values)
    sheet.add_table("A1:B3", {"columns": [{"header": "Item"}, {"header": "Units"}]})
    sheet.write_column("C2", [10, 3], book.add_format({"num_format": "0.00"}))
    sheet.write_formula("E2", "=B2+1", value=3)
    sheet.write_formula("E3", "=B3+1", value=6)
    sheet.write("F2", datetime.date(2024, 5, 1), book.add_format({"num_format": "dd/mm/yyyy"}))
    sheet.merge_range("A5:B5", "Merged")
    sheet.insert_textbox("H1", "A remark")
    chart = book.add_chart({"type": "column"})
    chart.add_series({"values": "=Stock!$B$2:$B$3"})
    sheet.insert_chart("H9", chart)

with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("in.xlsx", "w") as shared:
    for name in plain.namelist():
        part = plain.read(name).replace(b"<f>B2+1</f>", b'<f t="shared" ref="E2:E3" si="0">B2+1</f>')
        shared.writestr(name, part.replace(b"<f>B3+1</f>", b'<f t="shared" si="0"/>'))
