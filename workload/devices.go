package workload

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/snapshot"
)

// deviceTemplate is an entry of a pod's resourceClaims that names a template.
type deviceTemplate struct {
	name string
	// like is the model of each pod's own claim. If it is nil, the pods share
	// their group's claim, which is named in shared.
	like   *resourcev1.ResourceClaim
	shared *string
}

func (f *Factory) deviceTemplates(pod, sample *v1.Pod) ([]deviceTemplate, error) {
	var templates []deviceTemplate
	for i := range pod.Spec.ResourceClaims {
		entry := &pod.Spec.ResourceClaims[i]
		if entry.ResourceClaimTemplateName == nil {
			if err := f.refused[Ref{"ResourceClaim", pod.Namespace, ptr.Deref(entry.ResourceClaimName, "")}]; err != nil {
				return nil, err
			}
			continue
		}
		if shared := f.groupClaim(pod, entry); shared != nil {
			templates = append(templates, deviceTemplate{name: entry.Name, shared: shared})
			continue
		}
		like, err := f.claimFromTemplate(pod.Namespace, *entry.ResourceClaimTemplateName, entry.Name)
		if err != nil {
			if like = f.claimFromSample(sample, entry); like == nil {
				return nil, err
			}
		}
		templates = append(templates, deviceTemplate{name: entry.Name, like: like})
	}
	return templates, nil
}

func (f *Factory) claimFromTemplate(namespace, name, entry string) (*resourcev1.ResourceClaim, error) {
	template, ok := snapshot.Get[*resourcev1.ResourceClaimTemplate](f.snap, namespace, name)
	if !ok {
		return nil, fmt.Errorf("ResourceClaimTemplate %q not found", name)
	}
	return modelClaim(namespace, entry, &template.Spec.ObjectMeta, &template.Spec.Spec), nil
}

// claimFromSample models a claim on the one that an earlier pod was given.
func (f *Factory) claimFromSample(sample *v1.Pod, entry *v1.PodResourceClaim) *resourcev1.ResourceClaim {
	if sample == nil {
		return nil
	}
	name, _, err := resourceclaim.Name(sample, entry)
	if err != nil || name == nil {
		return nil
	}
	claim, ok := snapshot.Get[*resourcev1.ResourceClaim](f.snap, sample.Namespace, *name)
	if !ok {
		return nil
	}
	return modelClaim(sample.Namespace, entry.Name, &claim.ObjectMeta, &claim.Spec)
}

func modelClaim(namespace, entry string, meta *metav1.ObjectMeta, spec *resourcev1.ResourceClaimSpec) *resourcev1.ResourceClaim {
	return &resourcev1.ResourceClaim{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Name:        entry,
		Namespace:   namespace,
		Labels:      meta.Labels,
		Annotations: with(meta.Annotations, resourcev1.PodResourceClaimAnnotation, entry),
	}}
}

// claimFor returns the claim that the ResourceClaim controller makes for a pod
// or a pod group.
func claimFor(owner snapshot.Object, like *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	uid := string(owner.GetUID())
	name := owner.GetName() + "-" + like.Name + "-" + suffix(uid)[:5]
	claim := &resourcev1.ResourceClaim{ObjectMeta: derive(&like.ObjectMeta, name, uid), Spec: like.Spec}
	claim.OwnerReferences = ownedBy(owner)
	return claim
}

func addDeviceClaims(made *Made, b *blueprint, quota *ledger) error {
	status := &made.Pod.Status
	for _, template := range b.devices {
		name := template.shared
		if template.like != nil {
			if err := quota.charge(template.like); err != nil {
				return fmt.Errorf("resource claim %s: %w", template.name, err)
			}
			claim := claimFor(made.Pod, template.like)
			made.Objects, name = append(made.Objects, claim), &claim.Name
		}
		status.ResourceClaimStatuses = append(status.ResourceClaimStatuses, v1.PodResourceClaimStatus{Name: template.name, ResourceClaimName: name})
	}
	return nil
}
