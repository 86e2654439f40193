package workload

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/podtemplate"
)

// inferDaemon rebuilds a DaemonSet from its pods. They keep its node selector and
// tolerations, but the pin has overwritten its node affinity. If the set avoids
// nodes that it could run on, a new node must therefore have one of the labels
// that tell its nodes from those.
func (f *Factory) inferDaemon(ref Ref, pods []*v1.Pod) daemon {
	b := f.copyBlueprint(newest(pods))
	set := &appsv1.DaemonSet{}
	set.Namespace, set.Name, set.Spec.Template.Spec = ref.Namespace, ref.Name, b.pod.Spec
	affinity := podtemplate.Unpinned(b.pod.Spec.Affinity)
	set.Spec.Template.Spec.Affinity = affinity

	hosts := sets.New[string]()
	for _, pod := range pods {
		hosts.Insert(pod.Spec.NodeName)
	}
	marks := with(f.snap.Node(pods[0].Spec.NodeName).Node().Labels)
	delete(marks, v1.LabelHostname)
	avoids := false
	for _, info := range f.snap.Nodes() {
		node := info.Node()
		if host := hosts.Has(node.Name); host || runsOn(set, node) {
			avoids = avoids || !host
			maps.DeleteFunc(marks, func(key, value string) bool {
				actual, ok := node.Labels[key]
				return (ok && actual == value) != host
			})
		}
	}
	if avoids && len(marks) > 0 {
		required := &v1.NodeSelector{}
		for _, key := range slices.Sorted(maps.Keys(marks)) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, v1.NodeSelectorTerm{
				MatchExpressions: []v1.NodeSelectorRequirement{{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{marks[key]}}},
			})
		}
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	return daemon{set, b}
}
