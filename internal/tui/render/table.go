package render

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxTableRows is how many rows are held back to be aligned with each other.
const maxTableRows = 100

// table aligns the lines of a table, and wraps its widest columns if it does not fit.
func table(lines []string, base Style, width int) []string {
	cells, widths := tableCells(lines, base)
	room := width - 3*(len(widths)-1)
	for len(widths) > 0 && sum(widths) > room && slices.Max(widths) > 4 {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest] = min(widths[widest]-1, max(room, 4))
	}
	var rows []string
	for _, line := range cells {
		columns, height := make([][]string, len(widths)), 1
		for i, cell := range line {
			columns[i] = Wrap(cell, widths[i])
			height = max(height, len(columns[i]))
		}
		for y := range height {
			row, separator := make([]string, len(widths)), " │ "
			for i, column := range columns {
				if line == nil {
					row[i], separator = Dim.Paint(strings.Repeat("─", widths[i])), "─┼─"
				} else if y < len(column) {
					row[i] = column[y]
				}
				row[i] = Pad(row[i], widths[i])
			}
			rows = append(rows, strings.TrimRight(strings.Join(row, Dim.Paint(separator)), " "))
		}
	}
	return rows
}

// tableCells returns each line's styled cells, nil for the rule under the head.
func tableCells(lines []string, base Style) (cells [][]string, widths []int) {
	isRule := func(n int) bool { return n == 1 && n < len(lines) && strings.Trim(lines[n], "|:- ") == "" }
	cells = make([][]string, len(lines))
	for n, line := range lines {
		if isRule(n) {
			continue
		}
		style := base
		if isRule(n + 1) {
			style += Bold
		}
		line = strings.TrimSuffix(strings.ReplaceAll(Untab(line[1:]), `\|`, "\x00"), "|")
		for i, cell := range strings.Split(line, "|") {
			cell = inline(strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|"), style)
			if cells[n] = append(cells[n], cell); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	return cells, widths
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
