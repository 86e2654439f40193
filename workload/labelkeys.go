package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/features"
)

// keyedSelector is a selector that takes some of its values from the pod's labels.
type keyedSelector struct {
	selector *metav1.LabelSelector
	keys     []string
	operator metav1.LabelSelectorOperator
}

func keyedSelectors(spec *v1.PodSpec) (found []keyedSelector) {
	add := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		if selector != nil && len(keys) > 0 {
			found = append(found, keyedSelector{selector, keys, operator})
		}
	}
	addTerms := func(required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm) {
		terms := slices.Clone(required)
		for _, weighted := range preferred {
			terms = append(terms, weighted.PodAffinityTerm)
		}
		for _, term := range terms {
			add(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
			add(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
	if spec.Affinity != nil {
		if a := spec.Affinity.PodAffinity; a != nil {
			addTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if a := spec.Affinity.PodAntiAffinity; a != nil {
			addTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	if enabled(features.MatchLabelKeysInPodTopologySpreadSelectorMerge) {
		for _, constraint := range spec.TopologySpreadConstraints {
			add(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn)
		}
	}
	return found
}

// usesLabelKeys reports whether a selector of the pod's follows any of labels.
func usesLabelKeys(pod *v1.Pod, labels ...string) bool {
	return slices.ContainsFunc(keyedSelectors(&pod.Spec), func(s keyedSelector) bool {
		return slices.ContainsFunc(s.keys, func(key string) bool { return slices.Contains(labels, key) })
	})
}

// mergeLabelKeys writes matchLabelKeys and mismatchLabelKeys into copies of their
// selectors. The API server does this, and the scheduler relies on it.
func mergeLabelKeys(pod *v1.Pod) {
	own := (&v1.PodSpec{Affinity: pod.Spec.Affinity, TopologySpreadConstraints: pod.Spec.TopologySpreadConstraints}).DeepCopy()
	pod.Spec.Affinity, pod.Spec.TopologySpreadConstraints = own.Affinity, own.TopologySpreadConstraints
	for _, s := range keyedSelectors(own) {
		for _, key := range s.keys {
			if value, ok := pod.Labels[key]; ok {
				s.selector.MatchExpressions = append(s.selector.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: s.operator, Values: []string{value}})
			}
		}
	}
}
