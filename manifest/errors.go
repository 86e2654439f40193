package manifest

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/kube-whatif/whatif/internal/split"
)

var (
	// ErrLimit is wrapped by errors for input far beyond any real cluster's.
	ErrLimit = split.ErrLimit
	// ErrTruncated is wrapped by errors for files that end early.
	ErrTruncated = split.ErrTruncated
	// ErrNoWorkload is wrapped by the error of [ReadWorkloads] for input with nothing to place.
	ErrNoWorkload = errors.New("no workload or node")
	// ErrForbidden is wrapped by the error of [ReadLive] for missing permissions.
	ErrForbidden = errors.New("missing permission")
)

// The limits on one read. Kubernetes supports 150,000 pods, and real dumps compress 20 to 100 times.
const (
	maxObjects     = 2_000_000
	maxListNesting = 8
	maxInflation   = 300
)

var errTooManyObjects = fmt.Errorf("%w: more than %d objects", ErrLimit, maxObjects)

// describe prefixes err with the object in data.
func describe(kind string, data []byte, err error) error {
	return fmt.Errorf("%s: %w", printable(strings.TrimSpace(kind+" "+nameIn(data))), err)
}

// printable keeps a file's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func excerpt(data []byte) string {
	const longest = 120
	if len(data) > longest {
		return printable(string(data[:longest])) + "..."
	}
	return printable(string(data))
}
