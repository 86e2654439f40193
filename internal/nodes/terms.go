package nodes

import (
	"iter"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/cow"
)

// Effect tells apart what a pod's affinity terms do to pods that come later.
type Effect int

// The effects.
const (
	Repels Effect = iota // required anti-affinity
	Scores               // every other term
)

// anchor is something that a pod must have for a term to match it. The zero
// namespace and the zero label each stand for any.
type anchor struct {
	namespace string
	label
}

// termIndex finds the pods whose affinity terms may match a given pod.
type termIndex struct {
	owners [2]cow.Sets[anchor, fwk.PodInfo] // by Effect
	keys   [2]cow.Map[string, int]          // label keys that the terms read
}

func (x *termIndex) clone() *termIndex {
	return &termIndex{
		owners: [...]cow.Sets[anchor, fwk.PodInfo]{x.owners[Repels].Clone(), x.owners[Scores].Clone()},
		keys:   [...]cow.Map[string, int]{x.keys[Repels].Clone(), x.keys[Scores].Clone()},
	}
}

func (x *termIndex) update(pod fwk.PodInfo, delta int) {
	for _, term := range pod.GetRequiredAntiAffinityTerms() {
		x.file(Repels, term, pod, delta)
	}
	for _, term := range pod.GetRequiredAffinityTerms() {
		x.file(Scores, term, pod, delta)
	}
	for _, term := range pod.GetPreferredAffinityTerms() {
		x.file(Scores, term.AffinityTerm, pod, delta)
	}
	for _, term := range pod.GetPreferredAntiAffinityTerms() {
		x.file(Scores, term.AffinityTerm, pod, delta)
	}
}

func (x *termIndex) file(effect Effect, term fwk.AffinityTerm, pod fwk.PodInfo, delta int) {
	choices, selectable := choicesOf(term.Selector)
	if !selectable {
		return
	}
	requirements, _ := term.Selector.Requirements()
	for i := range requirements {
		cow.Count(&x.keys[effect], requirements[i].Key(), delta)
	}
	required := choice{values: []string{""}}
	if len(choices) > 0 {
		required = choices[0]
	}
	namespaces := NamespacesOf(term)
	if namespaces == nil {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		for _, value := range required.values {
			x.owners[effect].Update(anchor{namespace, label{required.key, value}}, pod, delta)
		}
	}
}

// NamespacesOf returns the namespaces that a term can match in, or nil if it
// selects them by label.
func NamespacesOf(term fwk.AffinityTerm) []string {
	if _, selects := term.NamespaceSelector.Requirements(); selects {
		return nil
	}
	return term.Namespaces.UnsortedList()
}

func (t *Table) termIndex() *termIndex {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.terms == nil {
		t.indexes.terms = new(termIndex)
		for _, info := range t.infos {
			for _, pod := range info.PodsWithAffinity {
				t.indexes.terms.update(pod, +1)
			}
		}
	}
	return t.indexes.terms
}

// TermOwners yields a superset of the pods on nodes that have a term with this
// effect which matches pod. It may yield one more than once.
func (t *Table) TermOwners(effect Effect, pod *v1.Pod) iter.Seq[fwk.PodInfo] {
	owners := &t.termIndex().owners[effect]
	return func(yield func(fwk.PodInfo) bool) {
		if owners.Empty() {
			return
		}
		visit := func(l label) bool {
			for _, namespace := range [...]string{pod.Namespace, ""} {
				for owner := range owners.Members(anchor{namespace, l}) {
					if !yield(owner) {
						return false
					}
				}
			}
			return true
		}
		if !visit(label{}) {
			return
		}
		for key, value := range pod.Labels {
			if !visit(label{key, value}) {
				return
			}
		}
	}
}

// TermsRead reports whether a pod on a node has a term with this effect that
// reads a label key.
func (t *Table) TermsRead(effect Effect, key string) bool {
	_, found := t.termIndex().keys[effect].Get(key)
	return found
}
