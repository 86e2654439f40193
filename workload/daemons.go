package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	daemoncontroller "k8s.io/kubernetes/pkg/controller/daemon"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/snapshot"
)

// daemon is a DaemonSet, known or inferred, with the blueprint of its pods.
type daemon struct {
	set       *appsv1.DaemonSet
	blueprint *blueprint
}

// DaemonPods returns the pods that the cluster's DaemonSets would make for a new
// node. Each is pending, and pinned to the node by its affinity. Quota is not
// applied. A DaemonSet that the snapshot lacks is inferred from its pods.
func (f *Factory) DaemonPods(node *v1.Node) ([]Made, error) {
	if node == nil || node.Name == "" {
		return nil, fmt.Errorf("%w: DaemonSet pods need a node with a name", ErrInvalid)
	}
	var made []Made
	for _, d := range f.daemons() {
		if runsOn(d.set, node) {
			made = append(made, f.stamp(d.blueprint, daemonReplica(d.set, node.Name), nil))
		}
	}
	return made, nil
}

// countGeneration numbers a DaemonSet's template as the API server does. Its pods
// have the number as a label.
func countGeneration(set *appsv1.DaemonSet, r *rollout) {
	const key = appsv1.DeprecatedTemplateGeneration
	generation := max(1, atoi(set.Annotations[key]))
	if r.live != nil {
		if generation = max(1, atoi(r.live.GetAnnotations()[key])); !r.same {
			generation++
		}
	}
	set.Annotations = with(set.Annotations, key, strconv.Itoa(generation))
}

func runsOn(set *appsv1.DaemonSet, node *v1.Node) bool {
	runs, _ := daemoncontroller.NodeShouldRunDaemonPod(klog.Logger{}, node, set)
	return runs
}

func daemonReplica(set *appsv1.DaemonSet, node string) replica {
	return replica{name: set.Name + "-" + suffix(set.Name, node), node: node}
}

// pinned returns a copy of affinity that requires one node.
func pinned(affinity *v1.Affinity, node string) *v1.Affinity {
	return daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(unpinned(affinity), node)
}

// unpinned returns a copy of affinity that requires nothing of the node.
func unpinned(affinity *v1.Affinity) *v1.Affinity {
	free := ptr.Deref(affinity, v1.Affinity{})
	free.NodeAffinity = new(ptr.Deref(free.NodeAffinity, v1.NodeAffinity{}))
	free.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	return &free
}

// findDaemons takes O(DaemonSet pods), and O(nodes) for each set that it infers.
func (f *Factory) findDaemons() []daemon {
	running := map[Ref][]*v1.Pod{}
	for pod := range f.snap.DaemonPods() {
		if ref, ok := controllerRef(pod); ok && pod.DeletionTimestamp == nil && f.snap.Node(pod.Spec.NodeName) != nil {
			running[ref] = append(running[ref], pod)
		}
	}

	var daemons []daemon
	for _, set := range snapshot.List[*appsv1.DaemonSet](f.snap) {
		if set.DeletionTimestamp == nil {
			daemons = append(daemons, daemon{set, f.blueprintOf(set, newest(running[refOf(set)]))})
		}
		delete(running, refOf(set))
	}
	byName := func(a, b Ref) int { return cmp.Compare(a.String(), b.String()) }
	for _, ref := range slices.SortedFunc(maps.Keys(running), byName) {
		daemons = append(daemons, f.inferDaemon(ref, running[ref]))
	}
	return daemons
}

// newest returns the pod most likely to be of the current template, or nil.
func newest(pods []*v1.Pod) *v1.Pod {
	if len(pods) == 0 {
		return nil
	}
	return slices.MaxFunc(pods, func(a, b *v1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
}

// inferDaemon rebuilds a DaemonSet from its pods. They keep its node selector and
// tolerations, but the pin has overwritten its node affinity. If the set avoids
// nodes that it could run on, a new node must therefore have one of the labels
// that tell its nodes from those.
func (f *Factory) inferDaemon(ref Ref, pods []*v1.Pod) daemon {
	b := f.copyBlueprint(newest(pods))
	set := &appsv1.DaemonSet{}
	set.Namespace, set.Name, set.Spec.Template.Spec = ref.Namespace, ref.Name, b.pod.Spec
	affinity := unpinned(b.pod.Spec.Affinity)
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
