package workload

import (
	"context"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/kube-whatif/whatif/snapshot"
)

// join adds an object that admission leaves alone.
func (a *applier) join(_ context.Context, in *input) error {
	if err := a.ensureNamespace(in.object.GetNamespace()); err != nil {
		return err
	}
	if isWorkload(in.object) {
		a.result.Workloads++
		return nil
	}
	live := lookup(a.snap, in.object)
	switch object := in.object.(type) {
	case *v1.PersistentVolumeClaim, *resourcev1.ResourceClaim, *schedulingv1beta1.PodGroup:
		return nil // left to createNeeds
	case *v1.Node:
		a.result.Nodes++
		if live == nil {
			a.newNodes = append(a.newNodes, object)
		}
	case *v1.PersistentVolume:
		if live == nil {
			a.supplied.Insert(volume.GetPersistentVolumeClass(object))
		}
	case *storagev1.StorageClass:
		if live == nil {
			a.supplied.Insert(object.Name)
		}
	}
	keepLiveState(in.object, live)
	return a.snap.Put(in.object)
}

// bindWaiting serves the cluster's claims that were waiting for a class or a volume
// that the input brings. Others are stuck for reasons that the input does not change.
func (a *applier) bindWaiting() error {
	if len(a.supplied) == 0 {
		return nil
	}
	var waiting []*v1.PersistentVolumeClaim
	for _, claim := range snapshot.List[*v1.PersistentVolumeClaim](a.snap) {
		if metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) || claim.DeletionTimestamp != nil {
			continue
		}
		claim = new(*claim)
		claim.ResourceVersion = ""
		a.storage().setDefaultClass(claim)
		if a.supplied.Has(volume.GetPersistentVolumeClaimClass(claim)) || len(a.storage().reservedFor(claim)) > 0 {
			waiting = append(waiting, claim)
		}
	}
	return a.snap.Put(a.storage().bind(waiting...)...)
}

// ensureNamespace adds a missing namespace, for the sake of selectors on its name.
func (a *applier) ensureNamespace(name string) error {
	ns := &v1.Namespace{}
	ns.Name = name
	if name == "" || lookup(a.snap, ns) != nil {
		return nil
	}
	scheme().Default(ns)
	return a.snap.Put(ns)
}

// keepLiveState gives an object that replaces a live one, which may be nil, the
// fields that the cluster fills in and that a manifest leaves out.
func keepLiveState(object, live snapshot.Object) {
	switch object := object.(type) {
	case *v1.Namespace:
		if live != nil {
			object.Labels = union(live.GetLabels(), object.Labels)
		}
	case *v1.Node:
		if live, ok := live.(*v1.Node); ok {
			keepNodeState(object, live)
		}
	case *v1.PersistentVolume:
		object.Status = v1.PersistentVolumeStatus{Phase: v1.VolumeAvailable}
		if live, ok := live.(*v1.PersistentVolume); ok {
			object.Spec.ClaimRef, object.Status = live.Spec.ClaimRef, live.Status
		}
	case *policyv1.PodDisruptionBudget:
		if live, ok := live.(*policyv1.PodDisruptionBudget); ok {
			object.Status = live.Status
		}
	}
}

func keepNodeState(node, live *v1.Node) {
	node.Labels, node.Annotations = union(live.Labels, node.Labels), union(live.Annotations, node.Annotations)
	node.Spec.Unschedulable = node.Spec.Unschedulable || live.Spec.Unschedulable
	if node.Spec.Taints == nil {
		node.Spec.Taints = live.Spec.Taints
	}
	if len(node.Status.Allocatable) == 0 {
		node.Status = live.Status
	}
}
