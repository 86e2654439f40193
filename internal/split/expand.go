package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// Expand returns the JSON pieces that p holds: p itself if it is JSON. This is the
// costly part of reading YAML, and may run concurrently.
func (p Piece) Expand() ([]Piece, error) {
	if p.Form != YAMLDocument && p.Form != YAMLItem {
		return []Piece{p}, nil
	}
	data, err := toJSON(p.Data, p.Line)
	if err != nil {
		return nil, err
	}
	pieces, err := splitInMemory(data, true)
	for i := range pieces {
		if p.Form == YAMLItem {
			pieces[i].Implied, pieces[i].Eventual = p.Implied, p.Eventual
		}
		if len(pieces) == 1 {
			pieces[i].Line = p.Line
		}
	}
	return pieces, located(p.Line, err)
}

// RepeatedKey reports a key that a YAML piece has twice in one map. The last one counts.
func (p Piece) RepeatedKey() error {
	// Overriding a merged key looks the same to the parser.
	if p.Form != YAMLDocument && p.Form != YAMLItem || bytes.Contains(p.Data, []byte("<<")) {
		return nil
	}
	_, err := yaml.YAMLToJSONStrict(p.Data)
	return relocated(err, p.Line)
}

// toJSON converts one YAML document, which starts at a line of the stream, as kubectl does.
func toJSON(text []byte, line int) ([]byte, error) {
	if needsVetting(text) {
		if err := vet(text); err != nil {
			return nil, relocated(err, line)
		}
	}
	data, err := yaml.YAMLToJSON(text)
	return data, relocated(err, line)
}

var parserLine = regexp.MustCompile(`line (\d+): (.*)`)

// relocated turns the parser's line, within a piece, into a line of the stream.
func relocated(err error, first int) error {
	if err == nil {
		return nil
	}
	if match := parserLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		return &LineError{first + line - 1, errors.New(match[2])}
	}
	return located(first, err)
}

// needsVetting reports whether text may have aliases, or go on after its first value.
// A map whose keys start in the first column can only end with the text.
func needsVetting(text []byte) bool {
	if marksName(text, '&') && marksName(text, '*') || bytes.Contains(text, []byte("\r---")) {
		return true
	}
	return !isNameByte(text[0]) && !bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("- "))
}

// marksName reports whether text has a mark that is followed by a name.
func marksName(text []byte, mark byte) bool {
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte{mark}); !found || len(text) > 0 && isNameByte(text[0]) {
			return found
		}
	}
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// vet refuses what the converter would get wrong: it ignores all but the first
// value, and copies an alias of a long string any number of times.
func vet(text []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	var root yamlv3.Node
	if err := decoder.Decode(&root); err != nil {
		return err
	}
	if expandedSize(&root, map[*yamlv3.Node]int{}) > MaxSize {
		return fmt.Errorf("%w: aliases expand one object to more than %d MiB", ErrLimit, MaxSize>>20)
	}
	if err := decoder.Decode(&root); !errors.Is(err, io.EOF) {
		return errors.New("text follows the end of the object: check its indentation and line endings")
	}
	return nil
}

// expandedSize returns the size of node with its aliases written out, or just over MaxSize.
func expandedSize(node *yamlv3.Node, anchors map[*yamlv3.Node]int) int {
	if node.Kind == yamlv3.AliasNode {
		return anchors[node.Alias]
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchors), MaxSize+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
