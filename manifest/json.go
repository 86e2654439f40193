package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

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
