package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/internal/split"
	"github.com/kube-whatif/whatif/internal/trim"
)

// decoding is a way to decode JSON.
type decoding = json.Options

var (
	scalars        = json.JoinUnmarshalers(json.UnmarshalFunc(unmarshalQuantity), json.UnmarshalFunc(unmarshalTime))
	leniently      = json.JoinOptions(split.Tolerant, json.WithUnmarshalers(scalars))
	skippingInPods = json.JoinOptions(leniently, json.WithUnmarshalers(json.JoinUnmarshalers(scalars, trim.SkipInPods)))
	strictly       = json.JoinOptions(leniently, json.RejectUnknownMembers(true), jsontext.AllowDuplicateNames(false))
)

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d\d`)

// unmarshalQuantity refuses the likes of 1e999999999, on which arithmetic would take hours.
func unmarshalQuantity(data []byte, q *resource.Quantity) error {
	const longest = 64
	if len(data) > longest || bytes.ContainsAny(data, "eE") && hugeExponent.Match(data) {
		return fmt.Errorf("%w: the quantity %s has too many digits", ErrLimit, excerpt(data))
	}
	if q.UnmarshalJSON(data) != nil {
		return fmt.Errorf("%s is not a quantity, such as 500m or 2Gi", excerpt(data))
	}
	return nil
}

// unmarshalTime spares the common case the second JSON decoder that Time's own method starts.
func unmarshalTime(data []byte, t *metav1.Time) error {
	if string(data) == "null" || t.Time.UnmarshalJSON(data) != nil {
		return t.UnmarshalJSON(data)
	}
	t.Time = t.Local()
	return nil
}

// unmarshal decodes data, with errors in the terms of someone who writes manifests.
func unmarshal(data []byte, into any, how decoding) error {
	err := json.Unmarshal(data, into, how)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s: %w", fieldPath(syntax.JSONPointer), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := fieldPath(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%s: unknown field", field)
	case semantic.Err == nil:
		return fmt.Errorf("%s: want %s, not %s", field, wanted(semantic.GoType), jsonKinds[semantic.JSONKind])
	case errors.Is(err, strconv.ErrSyntax), errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s: %s is not a valid %s", field, excerpt(semantic.JSONValue), semantic.GoType.Kind())
	}
	return fmt.Errorf("%s: %w", field, semantic.Err)
}

var jsonKinds = map[jsontext.Kind]string{'"': "a string", '0': "a number", 't': "a boolean", 'f': "a boolean", '{': "a map", '[': "a list"}

func wanted(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string (quote the value)"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	default:
		return "a number"
	}
}

// fieldPath writes /spec/containers/0/image as spec.containers[0].image.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return printable(strings.TrimPrefix(path.String(), "."))
}

var sniffers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// sniff returns the type that an object states, reading no more of it than it must.
// In a typed list, an item that reaches its metadata without stating one is taken to have none.
func sniff(data []byte, inTypedList bool) (stated metav1.TypeMeta, isObject bool) {
	decoder := sniffers.Get().(*jsontext.Decoder)
	defer sniffers.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), split.Tolerant)
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return stated, false
	}
	for stated.Kind == "" || stated.APIVersion == "" {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() != '"' {
			break
		}
		name := token.String()
		if name == "metadata" && inTypedList {
			break
		}
		value, _ := decoder.ReadValue() // the splitter has checked the syntax
		switch name {
		case "kind":
			_ = json.Unmarshal(value, &stated.Kind) // what is no string counts as missing
		case "apiVersion":
			_ = json.Unmarshal(value, &stated.APIVersion)
		}
	}
	return stated, true
}

// outline is the few fields of any object that rare paths look at.
type outline struct {
	Metadata struct {
		Namespace    string `json:"namespace"`
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int64 `json:"replicas"`
	} `json:"spec"`
	Items jsontext.Value `json:"items"`
}

// outlineOf returns as much as can be read.
func outlineOf(data []byte) (o outline) {
	_ = json.Unmarshal(data, &o, split.Tolerant)
	return o
}

func hasItems(data []byte) bool    { return outlineOf(data).Items != nil }
func hasReplicas(data []byte) bool { return outlineOf(data).Spec.Replicas != nil }

// nameIn returns the object's namespace and name, or "" if it has no name.
func nameIn(data []byte) string {
	m := outlineOf(data).Metadata
	name := cmp.Or(m.Name, m.GenerateName)
	if name == "" || m.Namespace == "" {
		return name
	}
	return m.Namespace + "/" + name
}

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
