package workload

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-whatif/whatif/snapshot"
)

// removeOld stores a workload, and removes the pods that it no longer wants.
func (a *applier) removeOld(ctx context.Context, in *input) error {
	if pod, ok := in.object.(*v1.Pod); ok {
		live, exists := snapshot.Get[*v1.Pod](a.snap, pod.Namespace, pod.Name)
		in.newPod = !exists || !samePod(a.bareBlueprint(pod).pod, live)
		if exists && in.newPod {
			return a.remove(live)
		}
		return nil
	}
	if !isWorkload(in.object) {
		return nil
	}

	r := a.newRollout(in.object)
	r.keepHistory()
	if r.unchanged() {
		return a.snap.Put(in.object)
	}
	in.rollout = r
	a.rolled.Insert(refOf(in.object))
	dependents, err := a.dependents(ctx, r)
	if err != nil {
		return err
	}
	if err := a.snap.Put(append(dependents, in.object)...); err != nil {
		return err
	}
	return a.remove(r.shed()...)
}

func (a *applier) remove(pods ...*v1.Pod) error {
	for _, pod := range pods {
		if lookup(a.snap, pod) == nil { // the input had both the pod and its Deployment
			continue
		}
		if err := a.snap.Remove(pod); err != nil {
			return err
		}
		a.result.Removed = append(a.result.Removed, pod)
	}
	return nil
}

// samePod reports whether a live pod is the admitted one, as far as scheduling
// goes. The live one may be trimmed, and webhooks may have added to it.
func samePod(admitted, live *v1.Pod) bool {
	running := slices.Concat(live.Spec.InitContainers, live.Spec.Containers)
	for _, c := range slices.Concat(admitted.Spec.InitContainers, admitted.Spec.Containers) {
		if !slices.ContainsFunc(running, func(other v1.Container) bool {
			return c.Name == other.Name && c.Image == other.Image && equality.Semantic.DeepEqual(c.Resources, other.Resources)
		}) {
			return false
		}
	}
	placement := func(pod *v1.Pod) *v1.PodTemplateSpec {
		s := &pod.Spec
		template := &v1.PodTemplateSpec{Spec: v1.PodSpec{
			NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, TopologySpreadConstraints: s.TopologySpreadConstraints,
			Resources: s.Resources, ResourceClaims: s.ResourceClaims, PriorityClassName: s.PriorityClassName, RuntimeClassName: s.RuntimeClassName,
		}}
		template.Labels = pod.Labels
		// Those with a time limit are mostly admission's, and differ between clusters.
		template.Spec.Tolerations = slices.DeleteFunc(slices.Clone(s.Tolerations), func(t v1.Toleration) bool { return t.TolerationSeconds != nil })
		return template
	}
	return equality.Semantic.DeepDerivative(placement(admitted), placement(live)) &&
		slices.Equal(snapshot.VolumeClaimsOf(admitted), snapshot.VolumeClaimsOf(live))
}
