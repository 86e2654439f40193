package workload

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/podtemplate"
)

// Replace returns the pending pod that takes an evicted pod's place. It comes from
// the controller's template if the snapshot holds that, and is otherwise a copy.
// It has a new UID and new claims of its own. A StatefulSet's pod keeps its name
// and its volumes, and a bare pod its name.
//
// Call Replace while the old pod is in the snapshot, and remove that before
// putting the new objects in.
func (f *Factory) Replace(pod *v1.Pod) (Made, error) {
	if pod == nil {
		return Made{}, fmt.Errorf("%w: a nil pod has no replacement", ErrInvalid)
	}
	r := replica{name: pod.Name, index: completionIndex(pod), seed: pod.Name + string(pod.UID)}
	switch owner, controlled := controllerRef(pod); {
	case owner.Kind == "StatefulSet":
		r.index = ordinal(pod)
	case controlled:
		r.name = cmp.Or(pod.GenerateName, owner.Name+"-") + suffix(pod.Namespace, r.seed)
		if owner.Kind == "DaemonSet" {
			r.node = pod.Spec.NodeName
		}
	}

	controller := controllerOf(f.snap, pod)
	if controller == nil || podtemplate.Of(controller) == nil || len(podtemplate.Of(controller).Spec.Containers) == 0 || heldBack(controller, pod) {
		return f.stamp(f.copyBlueprint(pod), r, nil), nil
	}
	b := f.blueprintOf(controller, pod)
	made := f.stamp(b, r, nil)
	if made.Refusal != "" || b.controller == nil {
		return made, nil
	}
	return f.checkSwap(made, b, pod)
}

// checkSwap refuses a replacement that quota has no room for even without the old
// pod, as after a quota was lowered. One pod answers for all of its controller's.
func (f *Factory) checkSwap(made Made, b *blueprint, old *v1.Pod) (Made, error) {
	refusal, known := f.replacing[b]
	if !known {
		quota, err := f.ledger(old.Namespace)
		if err != nil {
			return Made{}, err
		}
		if quota, err = quota.without(old); err != nil {
			return Made{}, err
		}
		refusal = quota.charge(b.pod)
		f.replacing[b] = refusal
	}
	if refusal != nil {
		made.Objects, made.Refusal = nil, refusal.Error()
	}
	return made, nil
}
