package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// wholeListSize is the size up to which a YAML list stays one piece, so that its
// items may refer to each other's anchors. Only programs write longer ones.
const wholeListSize = 1 << 20

// yamlSplitter cuts up YAML by its indentation alone: no parser can stream a sequence.
type yamlSplitter struct {
	in            *cursor
	emit          func(Piece) error
	wholeListSize int
	documentState
}

// documentState is what is known of the current document.
type documentState struct {
	text  []byte // the document, less the items already emitted
	first int    // its first line
	// While in the items: their indentation, and where those not yet emitted start.
	inItems bool
	indent  int
	items   []position
	// Once items have been emitted: what they are like, and their eventual type.
	like     *Piece
	eventual *metav1.TypeMeta
}

type position struct{ offset, line int }

var (
	itemsKey = regexp.MustCompile(`^items:\s*(#|$)`)
	// Two objects that run together repeat these, and a parser would keep only the second.
	onceOnly = [...]string{"apiVersion:", "kind:", "items:"}
)

// document splits the document at the cursor, and leaves the cursor at its end.
func (s *yamlSplitter) document() error {
	s.documentState = documentState{text: s.text[:0], first: s.in.line, eventual: new(metav1.TypeMeta)}
	var seen [len(onceOnly)]bool
	wholeList := [...]bool{true, true, true}
	for {
		ahead, err := s.in.peek()
		if len(ahead) == 0 && !errors.Is(err, io.EOF) {
			return err
		}
		if len(ahead) == 0 || isMarker(ahead) || bytes.HasPrefix(ahead, startOfLogs) {
			return s.finish()
		}
		if bytes.HasPrefix(ahead, byteOrderMark) {
			s.in.discard(len(byteOrderMark))
			continue
		}
		for i, key := range onceOnly {
			if ahead[0] != key[0] || !bytes.HasPrefix(ahead, []byte(key)) {
				continue
			}
			if seen == wholeList && i == 0 { // as after kubectl get -o yaml >> FILE
				return s.finish()
			}
			if seen[i] {
				return fmt.Errorf("%q is there twice: put a line with --- between objects", key)
			}
			seen[i] = true
		}
		start := position{len(s.text), s.in.line}
		if err := s.in.takeLine(s.add); err != nil {
			return err
		}
		if err := s.classify(start); err != nil {
			return err
		}
	}
}

func (s *yamlSplitter) add(part []byte) error {
	if s.text = append(s.text, part...); len(s.text) > MaxSize {
		return errTooBig
	}
	return nil
}

// classify notes what the line just added, at start, does to the items.
func (s *yamlSplitter) classify(start position) error {
	line := s.text[start.offset:]
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case !s.inItems:
		s.inItems = indent == 0 && itemsKey.Match(line)
		return nil
	case len(s.items) > 0 && indent > s.indent, isBlank(content):
		return nil
	}
	isItem := content[0] == '-' && endsWord(content[1:]) && (len(s.items) == 0 || indent == s.indent)
	if err := s.emitItems(start.offset); err != nil {
		return err
	}
	if s.inItems = isItem; isItem {
		s.indent = indent
		s.items = append(s.items, position{len(s.text) - len(line), start.line})
	} else {
		s.items = nil
	}
	return nil
}

// emitItems takes the items before end out of the text, if the list is a long one.
func (s *yamlSplitter) emitItems(end int) error {
	if len(s.items) == 0 || s.like == nil && end < s.wholeListSize {
		return nil
	}
	start := s.items[0].offset
	if s.like == nil {
		h, err := s.header(s.text[:start])
		if err != nil {
			return err
		}
		s.like = new(h.item(YAMLItem, s.eventual))
	}
	s.items = append(s.items, position{offset: end})
	for i, next := range s.items[1:] {
		p := *s.like
		p.Data, p.Line = s.text[s.items[i].offset:next.offset], s.items[i].line
		if err := s.emit(p); err != nil {
			return err
		}
	}
	s.text, s.items = append(s.text[:start], s.text[end:]...), s.items[:0]
	return nil
}

func (s *yamlSplitter) finish() error {
	if err := s.emitItems(len(s.text)); err != nil {
		return err
	}
	if s.like == nil {
		return s.emit(Piece{Form: YAMLDocument, Data: s.text, Line: s.first})
	}
	h, err := s.header(s.text)
	if err != nil {
		return err
	}
	*s.eventual = itemType(h.TypeMeta)
	return h.check(true)
}

func (s *yamlSplitter) header(text []byte) (h header, err error) {
	data, err := toJSON(text, s.first)
	if err == nil {
		err = json.Unmarshal(data, &h, Tolerant)
	}
	return h, err
}
