package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	daemoncontroller "k8s.io/kubernetes/pkg/controller/daemon"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/kube-whatif/whatif/internal/podtemplate"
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
	return daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(podtemplate.Unpinned(affinity), node)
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
