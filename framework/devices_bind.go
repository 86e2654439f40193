package framework

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// reserve runs Reserve, and then stores what PreBind would send to the API
// server: each allocation, and the pod as a consumer of each of its claims.
func (d *devices) reserve(c *Cycle, b *Binding) *fwk.Status {
	name, state := b.Pod.Spec.NodeName, c.state
	if d.class != nil {
		if node := d.f.nodes.Get(name); d.last != node.Node() {
			if status := d.try(c.ctx, c.pod, node); !status.IsSuccess() {
				return status
			}
		}
		state = d.lastState
	}
	if utilfeature.DefaultFeatureGate.Enabled(features.DRANodeAllocatableResources) {
		b.Pod.Status.NodeAllocatableResourceClaimStatuses = dynamicresources.ExtractPodNodeAllocatableResourceClaimStatus(klog.FromContext(c.ctx), state, name)
	}
	d.manager.signalled = d.manager.signalled[:0]
	if status := d.plugin.Reserve(c.ctx, state, b.Pod, name); !status.IsSuccess() {
		return status
	}
	for _, claim := range d.manager.signalled {
		if err := d.storeAllocation(claim, b.Pod); err != nil {
			return fwk.AsStatus(err)
		}
	}
	for _, claim := range claimsOf(d.f.store, b.Pod) {
		if status := d.addConsumer(claim, b); status != nil {
			return status
		}
	}
	return nil
}

// storeAllocation takes over the plugin's own copy of a claim.
func (d *devices) storeAllocation(claim *resourcev1.ResourceClaim, pod *v1.Pod) error {
	if stored := store.Get[*resourcev1.ResourceClaim](d.f.store, claim.Namespace, claim.Name); stored == nil {
		// The plugin made this one up for extended resources.
		if len(claim.Spec.Devices.Requests) == 0 {
			return nil
		}
		claim.UID = derivedUID(pod.UID, "extended resources")
		claim.Name = claim.GenerateName + string(claim.UID[:8])
		pod.Status.ExtendedResourceClaimStatus = &v1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
	}
	for i := range claim.Status.Allocation.Devices.Results {
		if result := &claim.Status.Allocation.Devices.Results[i]; result.ShareID != nil {
			result.ShareID = new(derivedUID(claim.UID, fmt.Sprint("share ", i)))
		}
	}
	return d.f.snapshot.Put(claim)
}

// derivedUID replaces a random UID, so that the same input gives the same objects.
func derivedUID(from types.UID, purpose string) types.UID {
	return types.UID(uuid.NewSHA1(uuid.Nil, []byte(string(from)+" "+purpose)).String())
}

func (d *devices) addConsumer(claim *resourcev1.ResourceClaim, b *Binding) *fwk.Status {
	b.AwaitsDevices = b.AwaitsDevices || awaitsConditions(claim)
	consumer, err := d.consumerOf(claim, b.Pod)
	if err != nil {
		return fwk.AsStatus(err)
	}
	if slices.Contains(claim.Status.ReservedFor, consumer) {
		return nil
	}
	if len(claim.Status.ReservedFor) >= resourcev1.ResourceClaimReservedForMaxSize {
		// The API server would refuse the update.
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable,
			fmt.Sprintf("%s already has its limit of %d consumers", store.IDOf(claim), resourcev1.ResourceClaimReservedForMaxSize))
	}
	reserved := *claim
	reserved.Status.ReservedFor = append(slices.Clip(claim.Status.ReservedFor), consumer)
	return fwk.AsStatus(d.f.snapshot.Update(&reserved))
}

// consumerOf returns the pod, or its group if the claim is the group's.
func (d *devices) consumerOf(claim *resourcev1.ResourceClaim, pod *v1.Pod) (resourcev1.ResourceClaimConsumerReference, error) {
	if utilfeature.DefaultFeatureGate.Enabled(features.DRAWorkloadResourceClaims) {
		group := store.Get[*schedulingv1beta1.PodGroup](d.f.store, pod.Namespace, snapshot.PodGroupOf(pod))
		for i := range pod.Spec.ResourceClaims {
			if name, _, _ := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i]); name != nil && *name == claim.Name {
				return resourceclaim.BindTo(pod, group, &pod.Spec.ResourceClaims[i])
			}
		}
	}
	return resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: pod.Name, UID: pod.UID}, nil
}

// awaitsConditions reports whether a claim has binding conditions that no
// earlier consumer has waited out.
func awaitsConditions(claim *resourcev1.ResourceClaim) bool {
	return allocated(claim) && len(claim.Status.Devices) == 0 &&
		slices.ContainsFunc(claim.Status.Allocation.Devices.Results, func(r resourcev1.DeviceRequestAllocationResult) bool {
			return len(r.BindingConditions) > 0
		})
}

// ReleaseClaims does what DynamicResources does when Find has found no node. If
// an allocated claim ruled a node out, it frees the pod's claims that have no
// other consumer, so that the next cycle can allocate them elsewhere. It reports
// whether there were any.
func (c *Cycle) ReleaseClaims() (released bool, err error) {
	f, pod, uid := c.f, c.pod, c.pod.UID
	for _, claim := range f.snapshot.DRA().ClaimsOwnedBy(uid) {
		if forExtendedResources(claim) {
			released, err = true, errors.Join(err, f.snapshot.Forget(claim))
		}
	}
	if len(pod.Spec.ResourceClaims) == 0 || !slices.ContainsFunc(c.unmatched, func(u slotStatus) bool {
		return slices.Contains(u.status.Reasons(), "resourceclaim not available on the node")
	}) {
		return released, err
	}
	for _, claim := range claimsOf(f.store, pod) {
		if consumers := claim.Status.ReservedFor; allocated(claim) && (len(consumers) == 0 || len(consumers) == 1 && consumers[0].UID == uid) {
			free := *claim
			free.Status = resourcev1.ResourceClaimStatus{}
			released, err = true, errors.Join(err, f.snapshot.Update(&free))
		}
	}
	return released, err
}
