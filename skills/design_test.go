package skills_test

import (
	"encoding/xml"
	"image"
	"image/color"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWebappTesting(t *testing.T) {
	d := newDesk(t, "chromium")
	d.shows(d.follow("webapp-testing"), `textbox "Name"`, "No problems", "ok: see:Saved Test", "No problems")
	if width := d.picture("shot.png").Bounds().Dx(); width != 1280 {
		t.Errorf("the screenshot is %d pixels wide", width)
	}

	d.write("app.html", d.read("app.html")+`<img src="absent.png"><p style="width: 900px">wide`)
	server := httptest.NewServer(http.FileServer(http.Dir(d.dir)))
	defer server.Close()
	output, err := d.try("run web check " + server.URL + "/app.html --width 375 'click:Save draft' fill:Size=large 'fill:#who=茶' press:Enter 'see:茶 (large)' gone:wide")
	if err == nil {
		t.Error("a broken page passed")
	}
	for _, want := range []string{"ok: see:茶 (large)", "404", "missing is not defined", "'gone:wide' failed", "sideways at 375px", "no alt text"} {
		d.shows(output, want)
	}
}

func TestFrontendDesign(t *testing.T) {
	d := newDesk(t, "chromium")
	commands := d.commands("frontend-design")
	d.sh(commands[0])
	d.refuses(commands[0], "exists already")
	d.refuses(commands[1], "still says TODO")
	d.write("index.html", strings.ReplaceAll(d.read("index.html"), "TODO ", ""))
	d.shows(d.sh(commands[1]+" --dark --out dark.png"), "the main promise", "No problems")
	if paper := color.GrayModel.Convert(d.picture("dark.png").At(1, 1)).(color.Gray); paper.Y > 40 {
		t.Errorf("the dark page's background is %v", paper)
	}
}

func TestThemeDesign(t *testing.T) {
	d := newDesk(t)
	// The grey just misses the limit: it is the usual example of WCAG's formula.
	d.shows(d.follow("theme-design"), "--primary: #0f766e", "prefers-color-scheme: dark", "4.47:1, only for large text")
	d.refuses("run theme css tael --out theme.css", "'tael' is no colour")
	d.write("sweep.py", `
import itertools, pathlib, sys
sys.path.insert(0, str(pathlib.Path(sys.argv[1]).parent))
from scripts.theme import palette, ratio
for digits, dark in itertools.product(itertools.product("048cf", repeat=3), (False, True)):
    p = palette("".join(digits), dark)
    pairs = itertools.product("text muted primary accent success danger".split(), ("background", "surface"))
    assert all(ratio(p[a], p[b]) >= 4.5 for a, b in [*pairs, ("on-primary", "primary")]), p
`)
	d.sh(`python3 sweep.py "$0"`)
}

type drawing struct {
	Width  int `xml:"width,attr"`
	Height int `xml:"height,attr"`
	Boxes  []struct {
		X      float64 `xml:"x,attr"`
		Y      float64 `xml:"y,attr"`
		Width  string  `xml:"width,attr"`
		Height string  `xml:"height,attr"`
	} `xml:"rect"`
	Texts []string `xml:"text"`
}

func TestDiagram(t *testing.T) {
	d := newDesk(t, "chromium")
	d.write("diagram.txt", d.example("diagram", "text")+"Ship --> <b>通知 & co -> Order: again\nShip -> Ship: retry\nOrder -> Ship\n")
	d.shows(d.follow("diagram")+d.sh("run diagram flow diagram.txt --across --out across.svg"), "<b>通知 & co", "No problems")
	for _, file := range []string{"diagram.svg", "sequence.svg", "across.svg"} {
		var svg drawing
		d.check(xml.Unmarshal([]byte(d.read(file)), &svg))
		if len(svg.Texts) != 10 {
			t.Errorf("%s has the texts %q, want 5 boxes and 5 labels", file, svg.Texts)
		}
		var placed []image.Rectangle
		for _, box := range svg.Boxes[1:] { // the first is the background
			width, _ := strconv.Atoi(box.Width)
			height, _ := strconv.Atoi(box.Height)
			area := image.Rect(0, 0, width, height).Add(image.Pt(int(box.X), int(box.Y)))
			if !area.In(image.Rect(0, 0, svg.Width, svg.Height)) || slices.ContainsFunc(placed, area.Overlaps) {
				t.Errorf("in %s, %v is off the page or covers one of %v", file, area, placed)
			}
			placed = append(placed, area)
		}
	}
	d.write("diagram.txt", "A -> B\ngraph TD\n")
	d.refuses("run diagram flow diagram.txt --out diagram.svg", "line 2")
}

func TestGenerativeArt(t *testing.T) {
	d := newDesk(t, "chromium")
	d.follow("generative-art")
	picture, colors := d.picture("art.png"), map[color.Color]bool{}
	for x := range 1000 {
		colors[picture.At(x, x)] = true
	}
	if size := picture.Bounds().Size(); size != image.Pt(1600, 1000) || len(colors) < 6 {
		t.Errorf("the picture is %v with %d colours", size, len(colors))
	}
	for _, style := range []string{"flow", "circles", "tiles", "ridges"} {
		d.sh("for n in 1 01 2; do run art draw " + style + " --seed $n --width 300 --height 300 --out $n.svg; done")
		d.check(xml.Unmarshal([]byte(d.read("1.svg")), new(drawing)))
		if d.read("1.svg") != d.read("01.svg") || d.read("1.svg") == d.read("2.svg") {
			t.Errorf("%s does not follow its seed", style)
		}
	}
}
