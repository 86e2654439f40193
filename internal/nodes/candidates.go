package nodes

import (
	"iter"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	fwk "k8s.io/kube-scheduler/framework"
)

// choice says that a label has one of some values.
type choice struct {
	key    string
	values []string
}

// choicesOf returns the choices that every match of a selector satisfies. It
// returns false for a selector that matches nothing.
func choicesOf(selector labels.Selector) (choices []choice, selectable bool) {
	requirements, selectable := selector.Requirements()
	for i := range requirements {
		switch r := &requirements[i]; r.Operator() {
		case selection.In, selection.Equals, selection.DoubleEquals:
			values := r.ValuesUnsorted()
			slices.Sort(values)
			choices = append(choices, choice{r.Key(), slices.Compact(values)})
		default:
		}
	}
	return choices, selectable
}

// Candidates yields, once each, a superset of the pods on nodes that match
// selector in namespaces. Nil namespaces means all.
func (t *Table) Candidates(selector labels.Selector, namespaces []string) iter.Seq[fwk.PodInfo] {
	choices, selectable := choicesOf(selector)
	if namespaces != nil {
		choices = append(choices, choice{namespaceKey, namespaces})
	}
	return func(yield func(fwk.PodInfo) bool) {
		if !selectable {
			return
		}
		if len(choices) == 0 {
			t.allPods(yield)
			return
		}
		index, best := t.narrowest(choices)
		for _, value := range best.values {
			for pod := range index.pods.Members(label{best.key, value}) {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// narrowest returns the choice that the fewest pods satisfy. It tries the keys
// that are indexed first, and indexes others only while many pods remain.
func (t *Table) narrowest(choices []choice) (index *labelIndex, best choice) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.labels == nil {
		t.indexes.labels = new(labelIndex)
	}
	index = t.indexes.labels
	fewest := math.MaxInt
	for _, build := range [...]bool{false, true} {
		for _, c := range choices {
			if !index.has(c.key) {
				if !build || fewest <= fewPods {
					continue
				}
				t.indexKey(c.key)
			}
			n := 0
			for _, value := range c.values {
				n += index.pods.Len(label{c.key, value})
			}
			if n < fewest {
				best, fewest = c, n
			}
		}
	}
	return index, best
}
