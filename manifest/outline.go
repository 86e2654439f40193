package manifest

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/internal/split"
)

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
