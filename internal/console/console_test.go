package console

import (
	"strings"
	"testing"
	"time"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`café "日本" a\b`:      `café "日本" a\b`,
		"\x1b[2J\r\n\t\x7f":  `\x1b[2J\r\n\t\x7f`,
		"\u009b31m\u202ecba": `\u009b31m\u202ecba`,
		"not UTF-8: \x9b31m": "not UTF-8: \ufffd31m",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestProgress(t *testing.T) {
	var screen strings.Builder
	c := New(&screen)
	c.nextDraw = time.Time{}
	c.Progress("not a terminal", 1, 2)

	c.terminal, c.nextDraw = true, time.Now().Add(time.Hour)
	c.Progress("too soon", 1, 2)

	c.nextDraw = time.Time{}
	c.Progress("pods", 1, 2)
	c.Warn("hot")
	c.Clear()
	if want := "\rpods: 1 of 2\r\r            \rwarning: hot\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
