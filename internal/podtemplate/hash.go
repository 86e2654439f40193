package podtemplate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Hash returns a digest of a defaulted template. Templates that the controllers
// hold equal have the same one: 1Gi equals 1073741824, and an empty list equals
// none. What a cluster adds to a template and kubectl apply leaves there, such as
// the mark of a rollout restart, does not count.
//
// Captures store the digest, so it must not change between releases. Unset fields
// are left out of it, which lets the API gain new ones.
func Hash(template *v1.PodTemplateSpec) string {
	t := *template
	t.Annotations = without(t.Annotations, "kubectl.kubernetes.io/restartedAt")
	t.Labels = without(t.Labels, batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name")
	sum := sha256.Sum256(appendValue(make([]byte, 0, 4096), reflect.ValueOf(&t).Elem()))
	return hex.EncodeToString(sum[:16])
}

func without(m map[string]string, keys ...string) map[string]string {
	m = maps.Clone(m)
	for _, key := range keys {
		delete(m, key)
	}
	return m
}

// appendValue appends a canonical text of v: nothing at all if v is empty.
func appendValue(b []byte, v reflect.Value) []byte {
	if v.IsZero() {
		return b
	}
	switch v.Kind() {
	case reflect.Pointer:
		return appendValue(append(b, '&'), v.Elem())
	case reflect.String:
		return strconv.AppendQuote(b, v.String())
	case reflect.Slice:
		for i := range v.Len() {
			b = append(appendValue(append(b, '['), v.Index(i)), ']')
		}
		return b
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(x, y reflect.Value) int { return strings.Compare(x.String(), y.String()) })
		for _, key := range keys {
			b = strconv.AppendQuote(append(b, '<'), key.String())
			b = append(appendValue(b, v.MapIndex(key)), '>')
		}
		return b
	case reflect.Struct:
		return appendStruct(b, v)
	default:
		return fmt.Append(b, v)
	}
}

func appendStruct(b []byte, v reflect.Value) []byte {
	switch v.Type() {
	case reflect.TypeFor[resource.Quantity]():
		q, _ := reflect.TypeAssert[resource.Quantity](v)
		if q.IsZero() {
			return b
		}
		b, exponent := q.AsCanonicalBytes(b)
		return fmt.Appendf(b, "e%d", exponent)
	case reflect.TypeFor[metav1.Time]():
		t, _ := reflect.TypeAssert[metav1.Time](v)
		return strconv.AppendInt(b, t.Unix(), 10)
	}
	for i := range v.NumField() {
		start := len(b)
		if b = appendValue(b, v.Field(i)); len(b) > start {
			b = append(slices.Insert(b, start, '{'), ":"+v.Type().Field(i).Name+"}"...)
		}
	}
	return b
}
