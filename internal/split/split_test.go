package split

import (
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"sigs.k8s.io/yaml"
)

// values returns the decoded objects of a stream, with every list cut up however short.
func values(r io.Reader) ([]any, error) {
	var found []any
	err := stream(r, 0, func(p Piece) error {
		pieces, err := p.Expand()
		for _, piece := range pieces {
			var value any
			if err := json.Unmarshal(piece.Data, &value); err != nil {
				return err
			}
			found = append(found, value)
		}
		return err
	})
	return found, err
}

type list struct {
	Items []any `json:"items"`
}

func checkItems(t *testing.T, want list, got []any) {
	t.Helper()
	if len(want.Items)+len(got) > 0 && !reflect.DeepEqual(want.Items, got) {
		t.Fatalf("got %#v, want %#v", got, want.Items)
	}
}

// FuzzJSON checks that a list is cut into the items that a parser finds, however its bytes arrive.
func FuzzJSON(f *testing.F) {
	for _, items := range []string{`[]`, `null`, `[{"a":"]}\"\\"},{"items":[1]}, 2 ]`, "[\n{}\r\n]", `[{},]`} {
		f.Add(items)
	}
	f.Fuzz(func(t *testing.T, items string) {
		text := `{"items":` + items + `,"kind":"List"}`
		got, err := values(iotest.OneByteReader(strings.NewReader(text + text)))
		var want list
		if json.Unmarshal([]byte(items), &want.Items) != nil {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		want.Items = append(want.Items, want.Items...)
		checkItems(t, want, got)
	})
}

// FuzzYAML checks that cutting a list by its indentation gives an error or the items that a parser finds.
func FuzzYAML(f *testing.F) {
	for _, items := range []string{
		"- a: 1\n- b: [1,\n   2]\n",
		"  - a: |+\n      - x\n\n      # y\n\n# z\n  -\n    b: 2\n",
		"- a: \"one\n    - two\"\n- - nested\n",
		"- a: \"one\n- two\"\n",
		"-\n|",
		"  - a\n- b\n",
		"- &a {b: 1}\n- *a\n",
	} {
		f.Add(items)
	}
	f.Fuzz(func(t *testing.T, items string) {
		// The parser would stop at the end of the first document.
		if strings.Contains(items, "---") || strings.Contains(items, "...") || strings.Contains(items, "apiVersion") {
			return
		}
		text := items + "\nkind: List\n"
		got, err := values(strings.NewReader("items:\n" + text))
		if err != nil {
			return
		}
		var want list
		if data, err := yaml.YAMLToJSON([]byte("items:\n" + text)); err == nil && json.Unmarshal(data, &want) == nil {
			checkItems(t, want, got)
		}
	})
}
