package web

import (
	"fmt"
	"html/template"
	"io/fs"
	"math"
	"path"
	"strings"
	"time"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	locale "golang.org/x/text/message"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/registry"
)

// parsePages sets each page in the layout, and names it after its file.
func parsePages(reg *registry.Registry) (map[string]*template.Template, error) {
	unit := currency.MustParseISO(reg.Currency) // the registry has checked it
	english := locale.NewPrinter(language.English)
	functions := template.FuncMap{
		"number":           func(n any) string { return english.Sprintf("%d", n) },
		"signed":           func(n int64) string { return strings.Replace(english.Sprintf("%+d", n), "-", "−", 1) },
		"money":            func(smallest int64) string { return money(english, unit, smallest) },
		"date":             func(t time.Time) string { return t.Format("2\u00a0Jan\u00a02006") },
		"prompt":           prompt,
		"shortestPassword": func() int { return accounts.ShortestPassword },
	}
	names, err := fs.Glob(files, "pages/*.html")
	pages := map[string]*template.Template{}
	for i := 0; i < len(names) && err == nil; i++ {
		name := strings.TrimSuffix(path.Base(names[i]), ".html")
		pages[name], err = template.New("layout.tmpl").Funcs(functions).ParseFS(files, "pages/*.tmpl", names[i])
	}
	return pages, err
}

func money(printer *locale.Printer, unit currency.Unit, smallest int64) string {
	decimals, _ := currency.Standard.Rounding(unit)
	amount := float64(smallest) / math.Pow10(decimals)
	if amount == math.Trunc(amount) {
		decimals = 0
	}
	return printer.Sprint(currency.Symbol(unit)) + printer.Sprintf(fmt.Sprintf("%%.%df", decimals), amount)
}

func prompt(t registry.Tokens) int64 { return t.Input + t.CacheRead + t.CacheWrite }
