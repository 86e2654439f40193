package simulator

import (
	"context"
	"fmt"
	"iter"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/parallel"
	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// findNamesakes notes the stored pods that the counted ones will replace.
func (p *planner) findNamesakes() error {
	const batch = 256
	stored := make([]*v1.Pod, p.queue.counted)
	parallel.Share(len(stored), batch, func(indexes iter.Seq[int]) {
		for i := range indexes {
			stored[i] = store.Get[*v1.Pod](p.store, p.queue.pods[i].Namespace, p.queue.pods[i].Name)
		}
	})
	p.namesakes = map[store.Key]store.Object{}
	for _, pod := range stored {
		if pod == nil {
			continue
		}
		if pod.Spec.NodeName != "" && !snapshot.Finished(pod) {
			return fmt.Errorf("%s: %w", store.IDOf(pod), framework.ErrBound)
		}
		p.namesakes[keyOf(pod)] = pod
	}
	return nil
}

// sketch counts n replicas on the node in a slot, which is all that the plugins see
// of them, but stores no pod: most proposals are taken back.
func (p *planner) sketch(slot, n int, replica func(int) *v1.Pod) {
	before, bound, node := len(p.sketched), make([]v1.Pod, n), p.nodes.Infos()[slot].Node().Name
	for i := range bound {
		pod := &bound[i]
		*pod = *snapshot.WithUID(replica(i))
		pod.Spec.NodeName = node
		p.sketched = append(p.sketched, snapshot.Change{Old: p.namesakes[keyOf(pod)], New: pod})
	}
	p.nodes.AddReplicas(slot, bound)
	p.store.OnRollback(func() { p.sketched = p.sketched[:before] })
}

// placeDaemon puts a DaemonSet pod on its node. One that does not fit stays pending
// on a real node too. Its pin makes each a shape of its own, but says nothing new of
// that node, so it is first tried without.
func (p *planner) placeDaemon(ctx context.Context, pod *v1.Pod, slot int) error {
	free := *pod
	free.Spec.Affinity = podtemplate.Unpinned(pod.Spec.Affinity)
	cycle, node, err := p.find(ctx, &free, only(slot))
	if err != nil {
		return err
	}
	if node != nil {
		if n, err := cycle.Room(node, 1); err != nil {
			return err
		} else if n == 1 {
			p.sketch(slot, 1, func(int) *v1.Pod { return pod })
			return nil
		}
	}
	_, _, err = p.try(ctx, pod, only(slot))
	return err
}
