package workload

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/snapshot"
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

// heldBack reports whether a StatefulSet's partition keeps a pod on an earlier
// template than the set's.
func heldBack(controller snapshot.Object, pod *v1.Pod) bool {
	set, ok := controller.(*appsv1.StatefulSet)
	if !ok || set.Spec.UpdateStrategy.RollingUpdate == nil || set.Status.CurrentRevision == set.Status.UpdateRevision {
		return false
	}
	return ordinal(pod) < firstOrdinal(set)+int(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate.Partition, 0))
}

// ordinal returns the number that ends the name of a StatefulSet's pod, or -1.
func ordinal(pod *v1.Pod) int { return atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:]) }

func firstOrdinal(set *appsv1.StatefulSet) int {
	if set.Spec.Ordinals == nil {
		return 0
	}
	return int(set.Spec.Ordinals.Start)
}
