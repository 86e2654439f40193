// Package split cuts a stream of Kubernetes YAML or JSON into one piece for each
// object, so that a list of any length can be decoded in parallel and in bounded memory.
package split

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxSize is the most text that one object may take. An API server stores 1.5 MiB.
const MaxSize = 16 << 20

var (
	// ErrLimit is wrapped by every error for input past a limit.
	ErrLimit = errors.New("limit exceeded")
	// ErrTruncated is wrapped by every error for input that ends early.
	ErrTruncated = errors.New("the file is cut short")
	// ErrEmpty is returned for a stream with nothing but blanks and comments.
	ErrEmpty = errors.New("the file is empty")

	errTooBig   = fmt.Errorf("%w: one object takes more than %d MiB", ErrLimit, MaxSize>>20)
	errNoObject = fmt.Errorf("%w: more than %d MiB of text holds no object", ErrLimit, MaxSize>>20)
)

// Form says what a piece holds.
type Form int

// The forms of a piece. The first three are JSON; [Piece.Expand] turns the others into JSON.
const (
	Object             Form = iota
	AutoscalerNode          // {"Node": ..., "Pods": [...]}, from Cluster Autoscaler's debugging snapshot
	AutoscalerTemplate      // the same, for the node group in Piece.Group
	YAMLDocument
	YAMLItem // a sequence with one entry
)

// Piece is the text of one object, or of a short YAML document.
type Piece struct {
	Form Form
	Data []byte
	// Line is where the piece starts, or 0 if that is not known.
	Line int
	// Implied is the type of the items of the list around the piece, if the list has stated one so far.
	Implied metav1.TypeMeta
	// Eventual is set if the list may yet state its type. Read it only after [Stream] has returned.
	Eventual *metav1.TypeMeta
	Group    string
}

// Stream calls emit for each piece of r, in order. Documents may be YAML or JSON,
// and the logs that kubectl cluster-info dump prints between them are skipped.
// A piece's Data is valid only until emit returns.
func Stream(r io.Reader, emit func(Piece) error) error { return stream(r, wholeListSize, emit) }

func stream(r io.Reader, wholeListSize int, emit func(Piece) error) error {
	in := &cursor{buffer: bufio.NewReaderSize(r, 64<<10), line: 1}
	asJSON, asYAML := newJSONSplitter(emit), &yamlSplitter{in: in, emit: emit, wholeListSize: wholeListSize}
	var lastEnd int64 // of a document or logs
	for empty := true; ; {
		ahead, err := in.peek()
		if len(ahead) == 0 {
			switch {
			case !errors.Is(err, io.EOF):
				return located(in.line, err)
			case empty:
				return ErrEmpty
			}
			return nil
		}
		if in.offset-lastEnd > MaxSize {
			return located(in.line, errNoObject)
		}
		ahead = ahead[:min(len(ahead), lookahead)]
		switch {
		case len(bytes.TrimLeft(ahead, " \t\r")) == 0: // the line may go on
			in.discard(len(ahead))
			continue
		case bytes.HasPrefix(ahead, byteOrderMark): // of the next of several joined files
			in.discard(len(byteOrderMark))
			continue
		case isMarker(ahead):
			in.discard(len("---"))
			continue
		case bytes.HasPrefix(ahead, startOfLogs):
			err = in.skipLogs()
		case jsonStart.Match(ahead):
			empty, err = false, asJSON.stream(in)
		case isBlank(ahead) || ahead[0] == '%' || bytes.HasPrefix(ahead, endOfDump):
			if err := in.skipLine(); err != nil {
				return located(in.line, err)
			}
			continue
		default:
			empty, err = false, asYAML.document()
		}
		if err != nil {
			return located(in.line, err)
		}
		lastEnd = in.offset
	}
}

var (
	byteOrderMark = []byte("\uFEFF")
	startOfLogs   = []byte("==== START logs for ")
	endOfLogs     = []byte("==== END logs for ")
	endOfDump     = []byte("Cluster info dumped to ")

	// YAML's flow style opens with a bracket too, but leaves its keys unquoted.
	jsonStart = regexp.MustCompile(`^[ \t]*[\[{][\[{\s]*["\]}]`)
)

// isMarker reports whether text starts with the start or end of a YAML document.
func isMarker(text []byte) bool {
	return (bytes.HasPrefix(text, []byte("---")) || bytes.HasPrefix(text, []byte("..."))) && endsWord(text[3:])
}

func endsWord(rest []byte) bool { return len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0 }

// isBlank reports whether the first line of text is empty or only a comment.
func isBlank(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	line = bytes.Trim(line, " \t\r")
	return len(line) == 0 || line[0] == '#' && !bytes.Contains(line, []byte{'\r'}) // which ends a comment too
}

// LineError is an error at a line of the stream.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// located gives err a line, unless it has one.
func located(line int, err error) error {
	if _, ok := errors.AsType[*LineError](err); ok || err == nil {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrTruncated
	}
	return &LineError{line, err}
}
