package simulator

import (
	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/snapshot"
)

// sketch counts replicas on a node, which is all that the plugins see of them, but
// stores no pod: most proposals are taken back. It returns how many it has counted,
// and leaves to Bind a pod whose name one on a node has.
func (p *planner) sketch(replicas []int, node string) int {
	before, bound := len(p.sketched), make([]v1.Pod, 0, len(replicas))
	for n, i := range replicas {
		pod, change := p.queue.pods[i], snapshot.Change{}
		if stored, ok := snapshot.Get[*v1.Pod](p.snapshot, pod.Namespace, pod.Name); ok && stored.Spec.NodeName != "" {
			break
		} else if ok {
			change.Old = stored
		}
		bound = append(bound, *snapshot.WithUID(pod))
		bound[n].Spec.NodeName, bound[n].Status.NominatedNodeName, change.New = node, "", &bound[n]
		p.sketched = append(p.sketched, change)
	}
	if len(bound) > 0 {
		slot, _ := p.nodes.Slot(node)
		p.nodes.AddReplicas(slot, bound)
		p.store.OnRollback(func() { p.sketched = p.sketched[:before] })
	}
	return len(bound)
}
