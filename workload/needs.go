package workload

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

// createNeeds admits the objects that pods refer to and that join left out: claims
// and pod groups.
func (a *applier) createNeeds(ctx context.Context, in *input) error {
	switch object := in.object.(type) {
	case *schedulingv1beta1.PodGroup:
		return a.createGroup(ctx, object)
	case *v1.PersistentVolumeClaim, *resourcev1.ResourceClaim:
		return a.createClaim(object)
	}
	return nil
}

// createGroup leaves a live group its status and the claims that it has.
func (a *applier) createGroup(ctx context.Context, group *schedulingv1beta1.PodGroup) error {
	objects, err := a.admitGroup(ctx, group)
	if err != nil {
		return err
	}
	if live, ok := lookup(a.snap, group).(*schedulingv1beta1.PodGroup); ok {
		group.Status = live.Status
		return a.snap.Put(group)
	}
	return a.snap.Put(objects...)
}

// createClaim leaves a live claim as it is, since little of it can be changed. A
// refused claim refuses the pods that need it.
func (a *applier) createClaim(claim snapshot.Object) error {
	if lookup(a.snap, claim) != nil {
		return nil
	}
	quota, err := a.ledger(claim.GetNamespace())
	if err != nil {
		return err
	}
	objects := []runtime.Object{claim}
	var refusal error
	switch claim := claim.(type) {
	case *v1.PersistentVolumeClaim:
		refusal = a.admitVolumeClaim(claim)
		objects = a.storage().bind(claim)
	case *resourcev1.ResourceClaim:
		claim.Status = resourcev1.ResourceClaimStatus{}
	}
	if refusal == nil {
		refusal = quota.charge(claim)
	}
	if refusal != nil {
		ref := refOf(claim)
		a.refused[ref] = fmt.Errorf("%s %s: %w", ref.Kind, ref.Name, refusal)
		return nil
	}
	return a.snap.Put(objects...)
}
