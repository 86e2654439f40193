package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tolerant makes JSON decoding accept what Kubernetes' own decoder accepts.
var Tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// jsonSplitter cuts up JSON values, one at a time.
type jsonSplitter struct {
	decoder  *jsontext.Decoder
	source   *loan // nil for a value in memory
	fromYAML bool
	emit     func(Piece) error
}

func newJSONSplitter(emit func(Piece) error) *jsonSplitter {
	return &jsonSplitter{decoder: new(jsontext.Decoder), emit: emit}
}

// stream splits the value at the cursor, and leaves the cursor just after it.
func (s *jsonSplitter) stream(in *cursor) error {
	s.source = &loan{in: in}
	s.decoder.Reset(s.source, Tolerant)
	err := s.value()
	unused := s.decoder.UnreadBuffer()
	if err == nil {
		s.source.settle(len(unused))
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unused = unused[min(max(syntax.ByteOffset-s.decoder.InputOffset(), 0), int64(len(unused))):]
		err = syntax.Err
	} else if errors.Is(err, errTooBig) {
		err = errTooBig
	}
	return located(s.source.line(unused), err)
}

// Items returns the pieces of a JSON list that is itself an item of a list.
func Items(list []byte) ([]Piece, error) { return splitInMemory(list, false) }

func splitInMemory(data []byte, fromYAML bool) ([]Piece, error) {
	var pieces []Piece
	s := &jsonSplitter{
		decoder:  jsontext.NewDecoder(bytes.NewBuffer(data), Tolerant),
		fromYAML: fromYAML,
		emit: func(p Piece) error {
			p.Data = bytes.Clone(p.Data)
			pieces = append(pieces, p)
			return nil
		},
	}
	if err := s.value(); err != nil {
		return nil, err
	}
	for i, p := range pieces {
		if p.Eventual != nil {
			pieces[i].Implied, pieces[i].Eventual = *p.Eventual, nil
		}
	}
	return pieces, nil
}

func (s *jsonSplitter) value() error {
	switch s.decoder.PeekKind() {
	case '{':
		return s.object()
	case '[':
		return s.each(Piece{})
	default:
		return s.piece(Piece{})
	}
}

// object emits the items of a list, or else the object itself.
func (s *jsonSplitter) object() error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	var (
		line     = s.line()
		rest     = []byte{'{'} // the members that are not items
		eventual = new(metav1.TypeMeta)
		seen     = map[string]bool{}
	)
	readHeader := func() (h header, err error) {
		err = json.Unmarshal(closed(rest), &h, Tolerant)
		return h, err
	}
	for s.decoder.PeekKind() != '}' {
		token, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if seen[name] {
			return fmt.Errorf("%q is there twice", name)
		}
		switch name {
		case "items":
			// A foreign file may have a header of any shape; it then implies nothing.
			h, _ := readHeader()
			seen[name], err = true, s.each(h.item(Object, eventual))
		case "NodeList":
			seen[name], err = true, s.each(Piece{Form: AutoscalerNode})
		case "TemplateNodes":
			seen[name], err = true, s.each(Piece{Form: AutoscalerTemplate})
		case "UnscheduledPodsCanBeScheduled":
			seen[name], err = true, s.each(Piece{Implied: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}})
		default:
			var value jsontext.Value
			value, err = s.decoder.ReadValue()
			rest, _ = jsontext.AppendQuote(rest, name) // invalid UTF-8 is replaced
			rest = append(append(append(rest, ':'), value...), ',')
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	if len(seen) == 0 {
		return s.emit(Piece{Data: closed(rest), Line: line})
	}
	h, err := readHeader()
	if err != nil {
		return err
	}
	*eventual = itemType(h.TypeMeta)
	return h.check(s.fromYAML && seen["items"])
}

// closed returns a copy of an object's members with its closing brace.
func closed(members []byte) []byte {
	return append(bytes.Clone(bytes.TrimSuffix(members, []byte{','})), '}')
}

// each emits every value in an array, or in an object of templates, as a piece like p.
func (s *jsonSplitter) each(p Piece) error {
	open, err := s.decoder.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	named := p.Form == AutoscalerTemplate
	if named && open.Kind() != '{' || !named && open.Kind() != '[' {
		return fmt.Errorf("%s is not a list of objects", s.decoder.StackPointer())
	}
	for next := s.decoder.PeekKind(); next != ']' && next != '}'; next = s.decoder.PeekKind() {
		if named {
			name, err := s.decoder.ReadToken()
			if err != nil {
				return err
			}
			p.Group = name.String()
		}
		if err := s.piece(p); err != nil {
			return err
		}
	}
	_, err = s.decoder.ReadToken()
	return err
}

// piece emits the next value as a piece like p.
func (s *jsonSplitter) piece(p Piece) error {
	value, err := s.decoder.ReadValue()
	if errors.Is(err, io.EOF) {
		return ErrTruncated
	} else if err != nil {
		return err
	}
	p.Data = value
	if s.source != nil {
		p.Line, s.source.taken = s.line()-newlines(value), 0
	}
	return s.emit(p)
}

func (s *jsonSplitter) line() int {
	if s.source == nil {
		return 0
	}
	return s.source.line(s.decoder.UnreadBuffer())
}
