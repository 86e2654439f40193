package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"github.com/kube-whatif/whatif/internal/console"
	"github.com/kube-whatif/whatif/internal/report"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS template.CSS
	//go:embed page.js
	pageJS template.JS
)

// rowsShown keeps tables short, so that the nodes are in sight below them.
const rowsShown = 5

// Page is a web page about an answer that changes nodes.
type Page struct {
	// Title is the command that was run.
	Title    string
	Answer   report.Answer
	Nodes    []report.NodeUse
	Warnings []string
}

// Write writes the page as one file that loads nothing else.
func (p Page) Write(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"text": console.Text, "count": report.Count}).Parse(pageHTML)
	if err != nil {
		return err
	}
	summary := p.Answer.Summary(false)
	var tables []pageTable
	for _, section := range summary.Sections {
		if len(section.Rows) > 0 {
			tables = append(tables, pageTable{section, fold(section.Rows, rowsShown)})
		}
	}
	hash := sha256.Sum256([]byte(pageJS))
	out := bufio.NewWriter(w)
	if err := page.Execute(out, pageData{
		Page: p, Verdict: summary.Verdict, Tables: tables, Cluster: newCluster(p.Nodes),
		CSS: pageCSS, JS: pageJS, JSHash: base64.StdEncoding.EncodeToString(hash[:]),
	}); err != nil {
		return err
	}
	return out.Flush()
}

type pageData struct {
	Page
	Verdict string
	Tables  []pageTable
	Cluster cluster
	CSS     template.CSS
	JS      template.JS
	JSHash  string // only this script may run
}

type pageTable struct {
	report.Section
	Folded folded[report.Row]
}

// folded is a list whose tail shows on request. A browser lays out only what
// shows, which keeps a page of thousands of nodes quick.
type folded[T any] struct{ Head, Tail []T }

func fold[T any](items []T, show int) folded[T] {
	show = min(show, len(items))
	return folded[T]{slices.Clip(items[:show]), items[show:]}
}
