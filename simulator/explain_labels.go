package simulator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
)

// labels names each part of the pod's node selector and affinity that a node fails.
func (a *annotator) labels(node *v1.Node) (details []string) {
	for _, key := range slices.Sorted(maps.Keys(a.pod.Spec.NodeSelector)) {
		want := a.pod.Spec.NodeSelector[key]
		if got, ok := node.Labels[key]; !ok || got != want {
			details = append(details, fmt.Sprintf("needs %s=%s, and %s", key, want, labelOf(node, key)))
		}
	}
	if affinity := a.pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		details = append(details, unmet(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, node)...)
	}
	return details
}

// unmet says, for each term of a selector that a node does not match, what the
// term first asks that the node lacks.
func unmet(selector *v1.NodeSelector, node *v1.Node) (details []string) {
	if reaches(selector, node) {
		return nil
	}
	fails := func(term v1.NodeSelectorTerm) bool {
		return !reaches(&v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}, node)
	}
	for _, term := range selector.NodeSelectorTerms {
		verb := "needs"
		if len(details) > 0 {
			verb = "or needs"
		}
		if i := slices.IndexFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool {
			return fails(v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{r}})
		}); i >= 0 {
			r := term.MatchExpressions[i]
			details = append(details, fmt.Sprintf("%s %s, and %s", verb, requirementText(r), labelOf(node, r.Key)))
			continue
		}
		for _, r := range term.MatchFields {
			if fails(v1.NodeSelectorTerm{MatchFields: []v1.NodeSelectorRequirement{r}}) {
				details = append(details, verb+" "+requirementText(r))
			}
		}
	}
	return details
}

// reaches reports whether a selector, which may be nil, allows a node.
func reaches(selector *v1.NodeSelector, node *v1.Node) bool {
	if selector == nil {
		return true
	}
	matches, _ := corev1helpers.MatchNodeSelectorTerms(node, selector) // a bad term matches nothing
	return matches
}

func requirementText(r v1.NodeSelectorRequirement) string {
	if len(r.Values) == 0 {
		return r.Key + " " + string(r.Operator)
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), nameSome(r.Values))
}

func labelOf(node *v1.Node, key string) string {
	if value, ok := node.Labels[key]; ok {
		return fmt.Sprintf("the node has %q", value)
	}
	return "the node has no such label"
}
