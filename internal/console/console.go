// Package console writes to a person's terminal: warnings, errors, progress and
// colour. Whatever it prints stays text.
package console

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	// Work that ends sooner than quietFor shows no progress.
	quietFor    = 400 * time.Millisecond
	redrawEvery = 100 * time.Millisecond
)

// Console is standard error. It is safe for concurrent use.
type Console struct {
	mu       sync.Mutex
	w        io.Writer
	terminal bool
	nextDraw time.Time
	drawn    int // the length of the progress line on the screen
}

// New returns a console that shows progress only if w is a terminal.
func New(w io.Writer) *Console {
	return &Console{w: w, terminal: IsTerminal(w), nextDraw: time.Now().Add(quietFor)}
}

// Warn prints a warning.
func (c *Console) Warn(message string) { c.Say("warning: " + message) }

// Say prints a line.
func (c *Console) Say(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
	_, _ = fmt.Fprintln(c.w, Text(message))
}

// Progress replaces the progress line. Total is zero if it is not known.
func (c *Console) Progress(stage string, done, total int) {
	if !c.terminal {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Before(c.nextDraw) {
		return
	}
	c.nextDraw = now.Add(redrawEvery)
	line := fmt.Sprintf("%s: %d", Text(stage), done)
	if total > 0 {
		line += fmt.Sprintf(" of %d", total)
	}
	c.draw(line)
}

// Clear takes the progress line away.
func (c *Console) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
}

// draw overwrites with blanks, which needs no escape codes.
func (c *Console) draw(line string) {
	if c.drawn > 0 || line != "" {
		_, _ = fmt.Fprintf(c.w, "\r%-*s\r", c.drawn, line)
	}
	c.drawn = len(line)
}

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Text spells out, as Go would, each character that a terminal might obey or
// hide: escapes, line breaks, marks that turn the text around.
func Text(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return s
	}
	var text strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return text.String()
}
