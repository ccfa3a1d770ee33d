package skills_test

import (
	"strings"
	"testing"
)

const asCSV = "csv:Text - txt - csv (StarCalc):44,34,76"

var report = []string{
	"Quarterly report", "rose by 12%", "café", "North Espresso machines 120 48,000",
	"1. Open the second shop", "2. Hire two people", "one for repairs", "1. Review prices", "total = sum(",
}

func TestPDF(t *testing.T) {
	d := newDesk(t, "soffice", "pdftotext", "pdfinfo", "pdfimages")
	d.convert("pdf", "letter.fodt form.html")
	d.sh("cp letter.pdf in.pdf")
	d.shows(d.follow("pdf"), "[page 1 of 1]", "words of a paragraph")

	d.shows(d.sh("pdftotext -layout doc.pdf -"), report...)
	d.shows(d.sh("pdfimages -list doc.pdf"), "image 60 40")
	d.shows(d.sh("pdftotext merged.pdf -"), "words of a paragraph", "Quarterly report")
	d.shows(d.sh("pdftotext part.pdf -"), "Quarterly report", "words of a paragraph")
	d.shows(d.sh("pdfinfo turned.pdf"), "Page rot: 90")
	d.shows(d.sh("pdftotext filled.pdf -"), "New value")
	d.shows(d.sh("run pdf read filled.pdf"), "name=New value", "agree=/on")
	d.sh("cmp letter.pdf in.pdf")

	d.refusesEach(map[string]string{
		"run pdf keep in.pdf 2 --out x.pdf":             "not within 1-1",
		"run pdf read doc.md":                           "no PDF file",
		"run pdf create doc.md --out doc.md":            "must end in .pdf",
		"run pdf fill form.pdf surname=x --out x.pdf":   "'name', 'agree'",
		"run pdf fill form.pdf agree=maybe --out x.pdf": "must be one of",
		"run pdf fill form.pdf name=茶 --out x.pdf":      "may not show",
	})
}

func TestPDFInOtherScripts(t *testing.T) {
	d := newDesk(t, "pdftotext")
	d.write("doc.md", "# Отчёт\n\nΕλληνικά **жирный** 中文\n\nשלום\n")
	d.shows(d.sh("run pdf create doc.md --out doc.pdf; pdftotext doc.pdf -"), "Отчёт", "Ελληνικά жирный 中文", "שלום")
	d.write("doc.md", "No font has \U0010FFF0")
	d.refuses("run pdf create doc.md --out doc.pdf", "no installed font has \U0010FFF0")
	d.write("doc.md", "![](https://example.com/a.png)")
	d.refuses("run pdf create doc.md --out doc.pdf", "file on disk")
}

func TestDocx(t *testing.T) {
	d := newDesk(t, "soffice", "pdftotext")
	d.convert("docx", "letter.fodt")
	d.sh("cp letter.docx in.docx")
	d.write("more.md", "### Добавка 中文\n\n- one\n\n| a | b |\n|-|-|\n| c | d |\n")
	d.shows(d.follow("docx"), "Some old text, and", "[header] Header with old text")
	d.sh(`cmp letter.docx in.docx; chmod 640 in.docx; run docx replace in.docx "shop's total: 100" "shop's total: 2 <&> 5" --out in.docx`)

	d.convert("pdf", "doc.docx new.docx longer.docx")
	d.shows(d.sh("pdftotext -layout doc.pdf -"), report...)
	d.shows(d.sh("pdftotext new.pdf -"), "Header with new text", "Some new text, and")
	d.shows(d.sh("pdftotext -layout longer.pdf -"), "words of a paragraph", "Добавка 中文", "• one", "c d", "total")
	d.convert("html", "in.docx")
	d.shows(d.read("in.html"), "shop’s total: <b>2 &lt;&amp;&gt; 5</b> euros")
	d.shows(d.sh("ls -l in.docx"), "-rw-r-----")
	d.shows(d.sh("run docx read doc.docx"), "# Quarterly report", "| North | Espresso machines | 120 | 48,000 |")

	d.refusesEach(map[string]string{
		"run docx replace in.docx absent x --out in.docx":         "'absent' is not in in.docx",
		"run docx insert in.docx more.md --after t --out in.docx": "2 paragraphs",
		"run docx read letter.fodt":                               "no .docx file",
		"run docx create absent.md --out in.docx":                 "there is no file absent.md",
	})
}

func TestPptx(t *testing.T) {
	d := newDesk(t, "soffice", "pdftotext")
	d.write("in.md", "# Первый 中文\n\n## Second\n- Some ol**d te**xt\n\n> Notes with old text\n")
	d.sh("run pptx create in.md --out in.pptx")
	d.shows(d.follow("pptx"), "[slide 2] Second Some old text Notes: Notes with old text", "Replaced 2")
	d.write("example.md", d.example("pptx", "markdown"))
	d.shows(d.sh("run pptx create example.md --out example.pptx"), "2 slides")

	d.convert("pdf", "slides.pptx new.pptx shorter.pptx")
	d.shows(d.sh("pdftotext -layout slides.pdf -"), "Quarterly review", "North grew by 12%", "North 120 48,000", "2. Hire")
	d.shows(d.sh("pdftotext new.pdf -"), "Первый 中文", "Some new text")
	d.shows(d.part("new.pptx", "ppt/slides/slide2.xml"), `b="1"`, "<a:t> te</a:t>")
	shorter := d.sh("pdftotext shorter.pdf -")
	d.shows(shorter, "Первый", "Quarterly review", "Sales rose")
	d.lacks(shorter, "Second")
	d.lacks(d.sh("python3 -m zipfile -l shorter.pptx"), "slides/slide2.xml")

	d.write("full.md", "## Full\n"+strings.Repeat("- a point\n", 30))
	d.refuses("run pptx create full.md --out in.pptx", "'Full' holds too much")
}

func TestXlsxEdits(t *testing.T) {
	d := newDesk(t, "soffice")
	d.sh("python3 book.py")
	d.shows(d.follow("xlsx"), "[sheet Stock] row,A,B,C,D,E,F", "2,Kettle,2,10,,3 [=B2+1],2024-05-01", "6 [=B3+1]")
	d.sh(`run xlsx set in.xlsx 'A9==1+1' A3=007 C2=7.5 E2=0 F2=2025-02-01 A7=茶 --out more.xlsx
		run xlsx formula more.xlsx B7 'concat(A3, "(;")' --out more.xlsx`)

	d.convert(asCSV, "new.xlsx sums.xlsx more.xlsx")
	d.shows(d.read("new.csv"), "New text,42,10.00,,43,")
	d.shows(d.read("sums.csv"), "Kettle,2,10.00,20", "Mug,5,3.00,15")
	d.shows(d.read("more.csv"), "Kettle,2,7.50,,0,01/02/2025", "007,5,3.00,,6", "茶,007(;", "=1+1")
	d.shows(d.part("more.xlsx", "xl/worksheets/sheet1.xml"), "_xlfn.CONCAT(")
	for _, part := range []string{"xl/charts/chart1.xml", "xl/drawings/drawing1.xml", "xl/styles.xml"} {
		if d.part("more.xlsx", part) != d.part("in.xlsx", part) {
			t.Errorf("%s changed", part)
		}
	}

	d.refusesEach(map[string]string{
		"run xlsx set in.xlsx B5=x --out in.xlsx":              "merged cells A5:B5",
		"run xlsx set in.xlsx A1=x --out in.xlsx":              "Excel table",
		"run xlsx set in.xlsx B2=1,200 --out in.xlsx":          "two ways",
		"run xlsx set in.xlsx A0=x --out in.xlsx":              "no cell or range",
		"run xlsx set in.xlsx A2=x --sheet Stok --out in.xlsx": "['Stock']",
		"run xlsx formula in.xlsx D2 '=SUM(B2' --out in.xlsx":  "is no formula",
	})
}

func TestXlsxKeepsTextAsText(t *testing.T) {
	d := newDesk(t, "soffice")
	d.write("euro.csv", "\ufeffsep=;\r\nName;Sum;Card\r\n#N/A;1.234,50;1234567890123456789\r\nb;2,5 €;1e5\r\nc;12,5%;\r\n")
	d.refuses("run xlsx create euro.csv --out euro.xlsx", "row 2: 1.234,50 can be read in two ways")
	d.sh(`run xlsx create data.csv --out typed.xlsx; run xlsx create euro.csv --decimal , --out euro.xlsx
		run xlsx formula typed.xlsx G2:G4 '=COUNT(A2:F2)' --out typed.xlsx`)

	d.convert(asCSV, "--outdir out typed.xlsx euro.xlsx")
	d.shows(d.read("out/typed.csv"), "Grinder,3,129.50,00123,2025-01-31,=1+1,3",
		`"Kettle, steel",12,40.00,45001,2025-02-15,+44 20 7946 0000,3`, "茶壶,7,18.25,45002,2025-03-01,@home,3")
	d.shows(d.read("out/euro.csv"), `#N/A,"1,234.50",1234567890123456789`, "b,2.5 €,1e5", "c,12.5%")

	d.write("bad.csv", "a,b\n\"open,1\n")
	d.refuses("run xlsx create bad.csv --out typed.xlsx", "bad.csv, line 2")
	d.write("bad.csv", "caf\xe9\n")
	d.refuses("run xlsx create bad.csv --out typed.xlsx", "Save it as UTF-8")
}
