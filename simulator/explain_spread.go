package simulator

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// A spread is a hard spread constraint, and the pods that it counts in each domain.
type spread struct {
	*v1.TopologySpreadConstraint
	counts map[string]int
	self   int // 1 if the pod counts itself
	least  int
	floor  string // where least comes from, in words
}

func (a *annotator) skews(node *v1.Node) (details []string) {
	if a.spreads == nil {
		for i := range a.pod.Spec.TopologySpreadConstraints {
			if c := &a.pod.Spec.TopologySpreadConstraints[i]; c.WhenUnsatisfiable == v1.DoNotSchedule {
				a.spreads = append(a.spreads, a.countSpread(c))
			}
		}
	}
	for _, s := range a.spreads {
		domain, labelled := node.Labels[s.TopologyKey]
		if count := s.counts[domain] + s.self; !labelled {
			details = append(details, "the node has no label "+s.TopologyKey)
		} else if count-s.least > int(s.MaxSkew) {
			details = append(details, fmt.Sprintf("%s=%s would have %d while %s, and maxSkew is %d", s.TopologyKey, domain, count, s.floor, s.MaxSkew))
		}
	}
	return details
}

func (a *annotator) countSpread(c *v1.TopologySpreadConstraint) spread {
	s := spread{TopologySpreadConstraint: c, counts: map[string]int{}}
	selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
	if err != nil {
		return s
	}
	revision := labels.Set{}
	for _, key := range c.MatchLabelKeys {
		if value, ok := a.pod.Labels[key]; ok {
			revision[key] = value
		}
	}
	extra, _ := labels.SelectorFromSet(revision).Requirements()
	if selector = selector.Add(extra...); selector.Matches(labels.Set(a.pod.Labels)) {
		s.self = 1
	}
	if selector.Empty() {
		selector = labels.Nothing() // it matches the pod itself, but the plugin counts no other for it
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(a.pod)
	for _, node := range a.snapshot.Nodes() {
		if !a.isSpreadDomain(c, affinity, node.Node()) {
			continue
		}
		count := 0
		for _, info := range node.Pods {
			if other := info.GetPod(); other.Namespace == a.pod.Namespace && other.DeletionTimestamp == nil && selector.Matches(labels.Set(other.Labels)) {
				count++
			}
		}
		s.counts[node.Node().Labels[c.TopologyKey]] += count
	}
	if wanted := int(ptr.Deref(c.MinDomains, 1)); len(s.counts) < wanted {
		s.floor = fmt.Sprintf("only %d of minDomains %d exist", len(s.counts), wanted)
		return s
	}
	for i, domain := range slices.Sorted(maps.Keys(s.counts)) {
		if i == 0 || s.counts[domain] < s.least {
			s.least, s.floor = s.counts[domain], fmt.Sprintf("%s has %d", domain, s.counts[domain])
		}
	}
	return s
}

func (a *annotator) isSpreadDomain(c *v1.TopologySpreadConstraint, affinity nodeaffinity.RequiredNodeAffinity, node *v1.Node) bool {
	for _, other := range a.pod.Spec.TopologySpreadConstraints {
		if _, ok := node.Labels[other.TopologyKey]; !ok && other.WhenUnsatisfiable == v1.DoNotSchedule {
			return false
		}
	}
	matches, _ := affinity.Match(node)
	_, tainted := a.untolerated(node.Spec.Taints)
	return (matches || ptr.Equal(c.NodeAffinityPolicy, new(v1.NodeInclusionPolicyIgnore))) &&
		(!tainted || !ptr.Equal(c.NodeTaintsPolicy, new(v1.NodeInclusionPolicyHonor)))
}
