package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kube-whatif/whatif/internal/console"
	"github.com/kube-whatif/whatif/internal/report"
)

// shortRows is how much of a section a short table shows.
const shortRows = 20

// Select Graphic Rendition codes.
const (
	bold  = "1"
	faint = "2"
	red   = "1;31"
	green = "1;32"
)

// Style says how to write tables.
type Style struct {
	// Wide has a row for every pod and node, and leaves none out.
	Wide  bool
	Color bool
}

// Table writes an answer for a terminal: the verdict, then its tables.
func Table(w io.Writer, answer report.Answer, style Style) error {
	p := printer{bufio.NewWriter(w), style}
	summary := answer.Summary(style.Wide)
	word := p.paint(red, "No:")
	if answer.Yes() {
		word = p.paint(green, "Yes:")
	}
	p.line(word + " " + console.Text(summary.Verdict))
	for _, section := range summary.Sections {
		if len(section.Rows) > 0 {
			p.section(section)
		}
	}
	if summary.Hint != "" {
		p.line("\n" + p.paint(faint, console.Text(summary.Hint)))
	}
	return p.out.Flush()
}

type printer struct {
	out *bufio.Writer
	Style
}

// line leaves errors to Flush, which returns the first.
func (p printer) line(text string) { _, _ = p.out.WriteString(text + "\n") }

func (p printer) paint(code, text string) string {
	if !p.Color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p printer) section(s report.Section) {
	p.line("")
	indent, rows := "", s.Rows
	if s.Title != "" {
		p.line(p.paint(bold, console.Text(s.Title)))
		indent = "  "
	}
	if !p.Wide {
		rows = rows[:min(len(rows), shortRows)]
	}
	var widths columns
	widths.fit(s.Columns)
	for _, row := range rows {
		widths.fit(row.Cells)
	}
	if len(s.Columns) > 0 {
		p.line(indent + p.paint(faint, widths.align(s.Columns)))
	}
	for _, row := range rows {
		p.line(indent + widths.align(row.Cells))
		for _, note := range row.Notes {
			p.line(indent + "  " + console.Text(note))
		}
	}
	if more := len(s.Rows) - len(rows); more > 0 {
		p.line(indent + p.paint(faint, fmt.Sprintf("... and %d more; -o wide shows all", more)))
	}
}

// columns has the width of each. A tabwriter would start afresh after each note.
type columns []int

func cell(text string) string { return cmp.Or(console.Text(text), "-") }

func (c *columns) fit(cells []string) {
	for i, text := range cells {
		if i == len(*c) {
			*c = append(*c, 0)
		}
		(*c)[i] = max((*c)[i], utf8.RuneCountInString(cell(text)))
	}
}

func (c *columns) align(cells []string) string {
	var line strings.Builder
	for i, text := range cells {
		fmt.Fprintf(&line, "%-*s   ", (*c)[i], cell(text))
	}
	return strings.TrimRight(line.String(), " ")
}
