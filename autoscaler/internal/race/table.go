package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Rows are printed as they finish, so the columns have fixed widths.
const columns = "%-40s %9s %9s %7s %-10s %9s %9s  %s\n"

func printHeader(out io.Writer) {
	_, _ = fmt.Fprintf(out, columns, "ROW", "OURS", "PEER", "RATIO", "TARGET", "OUR CPU", "PEER CPU", "ANSWER")
}

func printResult(out io.Writer, r row, res result) {
	ratio, target := "-", "-"
	if r.target > 0 {
		target = fmt.Sprintf("%.2gx", r.target)
	}
	if res.peer.elapsed > 0 {
		times := float64(res.peer.elapsed) / float64(res.ours.elapsed)
		ratio = fmt.Sprintf("%.1fx", times)
		if times < r.target || res.ours.heap > res.peer.heap {
			target += " MISSED"
		}
	}
	notes := []string{res.answer}
	for _, m := range []measurement{res.ours, res.peer} {
		if m.note != "" {
			notes = append(notes, m.note)
		}
		if m.heap > 0 {
			notes = append(notes, fmt.Sprintf("%s keeps %d MiB", m.side, m.heap>>20))
		}
		if m.inside > 0 {
			notes = append(notes, fmt.Sprintf("%s %.0f%% outside the snapshot", m.side, 100-100*float64(m.inside)/float64(m.elapsed)))
		}
	}
	_, _ = fmt.Fprintf(out, columns, r.name, milliseconds(res.ours.elapsed), milliseconds(res.peer.elapsed), ratio, target,
		milliseconds(res.ours.cpu), milliseconds(res.peer.cpu), strings.Join(notes, "; "))
}

func milliseconds(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1fms", d.Seconds()*1000)
}
