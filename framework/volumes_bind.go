package framework

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
)

// reserve moves the plugin's choice of volumes into the snapshot. The plugin
// keeps it in a private cache that no revert would reach, and shows it only in
// the updates that PreBind sends. So PreBind runs against a recorder, with a
// context that ends its wait for the controllers at once, and Unreserve then
// empties the cache.
func (v *volumes) reserve(c *Cycle, b *Binding) *fwk.Status {
	node := b.Pod.Spec.NodeName
	if v.memo != nil && v.memo.cycle == c && v.memo.spared {
		// Reserve takes the volumes from Filter, which the memo may have spared.
		if status := v.plugin.Filter(c.ctx, c.state, c.pod, v.f.nodes.Get(node)); !status.IsSuccess() {
			return status
		}
	}
	if status := v.plugin.Reserve(c.ctx, c.state, b.Pod, node); !status.IsSuccess() {
		return status
	}
	over, cancel := context.WithCancel(c.ctx)
	cancel()
	v.recorder.updates = nil
	status := v.plugin.PreBind(over, c.state, b.Pod, node)
	v.plugin.Unreserve(c.ctx, c.state, b.Pod, node)
	if err := status.AsError(); err != nil && !errors.Is(err, over.Err()) {
		return status
	}

	for _, object := range v.recorder.updates {
		updates := []runtime.Object{object}
		if volume, ok := object.(*v1.PersistentVolume); ok {
			updates = v.completeBinding(volume)
		}
		if err := v.f.snapshot.Put(updates...); err != nil {
			return fwk.AsStatus(err)
		}
	}
	return nil
}

// completeBinding plays the PersistentVolume controller. A claim that is to be
// provisioned has no volume yet, and stays pinned to its node.
func (v *volumes) completeBinding(volume *v1.PersistentVolume) []runtime.Object {
	ref := volume.Spec.ClaimRef
	claim := store.Get[*v1.PersistentVolumeClaim](v.f.store, ref.Namespace, ref.Name).DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBindCompleted, "yes")
	claim.Spec.VolumeName = volume.Name
	claim.Status.Phase, claim.Status.Capacity, claim.Status.AccessModes = v1.ClaimBound, volume.Spec.Capacity, volume.Spec.AccessModes
	bound := *volume
	bound.Status.Phase = v1.VolumeBound
	return []runtime.Object{&bound, claim}
}

// volumeRecorder is a client that accepts updates of volumes and their claims.
type volumeRecorder struct {
	kubernetes.Interface
	updates []runtime.Object
}

type (
	coreRecorder struct {
		corev1client.CoreV1Interface
		*volumeRecorder
	}
	persistentVolumeRecorder struct {
		corev1client.PersistentVolumeInterface
		*volumeRecorder
	}
	claimRecorder struct {
		corev1client.PersistentVolumeClaimInterface
		*volumeRecorder
	}
)

func (r *volumeRecorder) CoreV1() corev1client.CoreV1Interface {
	return coreRecorder{r.Interface.CoreV1(), r}
}

func (r coreRecorder) PersistentVolumes() corev1client.PersistentVolumeInterface {
	return persistentVolumeRecorder{r.CoreV1Interface.PersistentVolumes(), r.volumeRecorder}
}

func (r coreRecorder) PersistentVolumeClaims(namespace string) corev1client.PersistentVolumeClaimInterface {
	return claimRecorder{r.CoreV1Interface.PersistentVolumeClaims(namespace), r.volumeRecorder}
}

func (r persistentVolumeRecorder) Update(_ context.Context, volume *v1.PersistentVolume, _ metav1.UpdateOptions) (*v1.PersistentVolume, error) {
	r.updates = append(r.updates, volume)
	return volume, nil
}

func (r claimRecorder) Update(_ context.Context, claim *v1.PersistentVolumeClaim, _ metav1.UpdateOptions) (*v1.PersistentVolumeClaim, error) {
	r.updates = append(r.updates, claim)
	return claim, nil
}
