package split

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
)

// cursor is a position in the stream, shared by the JSON and YAML splitters.
type cursor struct {
	buffer *bufio.Reader
	line   int
	offset int64
	err    error // bufio reports an error once only
}

// lookahead is enough bytes to tell what starts at a position.
const lookahead = 512

// peek returns at least lookahead bytes, or else all that are left and the error that follows them.
func (c *cursor) peek() ([]byte, error) {
	if c.err == nil {
		_, c.err = c.buffer.Peek(lookahead)
	}
	ahead, _ := c.buffer.Peek(c.buffer.Buffered())
	return ahead, c.err
}

// discard moves past n bytes that peek has returned.
func (c *cursor) discard(n int) {
	passed, _ := c.buffer.Peek(n)
	c.line += newlines(passed)
	c.offset += int64(n)
	_, _ = c.buffer.Discard(n) // cannot fail: they are buffered
}

// takeLine moves past the next line and hands it to use, in parts if it is long.
func (c *cursor) takeLine(use func(part []byte) error) error {
	for {
		ahead, err := c.peek()
		if len(ahead) == 0 {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		end := bytes.IndexByte(ahead, '\n') + 1
		part := ahead[:cmp.Or(end, len(ahead))]
		if err := use(part); err != nil {
			return err
		}
		c.discard(len(part))
		if end > 0 {
			return nil
		}
	}
}

func (c *cursor) skipLine() error {
	start := c.offset
	return c.takeLine(func([]byte) error {
		if c.offset-start > MaxSize {
			return errNoObject
		}
		return nil
	})
}

// skipLogs moves past one container's logs. Their last line may lack its newline.
func (c *cursor) skipLogs() error {
	for {
		ahead, err := c.peek()
		if at := bytes.Index(ahead, endOfLogs); at >= 0 {
			c.discard(at)
			return c.skipLine()
		}
		if errors.Is(err, io.EOF) {
			return ErrTruncated
		} else if err != nil {
			return err
		}
		c.discard(len(ahead) - len(endOfLogs))
	}
}

func newlines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// loan lends a cursor's bytes to a decoder, which reads ahead. They count as read
// only when the decoder asks for more, so what it has not used can be given back.
type loan struct {
	in    *cursor
	lent  []byte
	taken int // since the last item
}

func (l *loan) Read(p []byte) (int, error) {
	l.settle(0)
	if l.taken > MaxSize {
		return 0, errTooBig
	}
	ahead, err := l.in.peek()
	if len(ahead) == 0 {
		return 0, err
	}
	l.lent = ahead[:copy(p[:min(len(p), 16<<10)], ahead)]
	l.taken += len(l.lent)
	return len(l.lent), nil
}

// settle moves the cursor past all but the last unused bytes of the loan.
func (l *loan) settle(unused int) {
	l.in.discard(len(l.lent) - unused)
	l.lent = nil
}

// line returns the line on which the unused bytes start.
func (l *loan) line(unused []byte) int { return l.in.line + newlines(l.lent) - newlines(unused) }
