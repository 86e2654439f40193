package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/snapshot"
)

// volumeTemplate is a volume for which each pod has a claim of its own.
type volumeTemplate struct {
	index   int // in the pod's volumes
	like    *v1.PersistentVolumeClaim
	refusal error // matters only if the claim does not exist yet
}

// mountClaimTemplates puts a volume for each of a set's claim templates first
// among the pod's, in place of any of the same name.
func mountClaimTemplates(pod *v1.Pod, set *appsv1.StatefulSet) {
	var mounts []v1.Volume
	for i := range set.Spec.VolumeClaimTemplates {
		name := set.Spec.VolumeClaimTemplates[i].Name
		mounts = append(mounts, v1.Volume{Name: name, VolumeSource: claimSource(name)})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(volume v1.Volume) bool { return volume.Name == name })
	}
	pod.Spec.Volumes = slices.Concat(mounts, pod.Spec.Volumes)
}

func claimSource(name string) v1.VolumeSource {
	return v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
}

func (f *Factory) volumeTemplates(b *blueprint) ([]volumeTemplate, error) {
	var templates []volumeTemplate
	add := func(index int, labels, annotations map[string]string, spec *v1.PersistentVolumeClaimSpec) {
		like := &v1.PersistentVolumeClaim{Spec: *spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
			Name: b.pod.Spec.Volumes[index].Name, Namespace: b.pod.Namespace, Labels: labels, Annotations: annotations,
		}}
		templates = append(templates, volumeTemplate{index, like, f.admitVolumeClaim(like)})
	}
	if set, ok := b.controller.(*appsv1.StatefulSet); ok {
		selector := ptr.Deref(set.Spec.Selector, metav1.LabelSelector{})
		for i := range set.Spec.VolumeClaimTemplates {
			template := &set.Spec.VolumeClaimTemplates[i]
			add(i, union(template.Labels, selector.MatchLabels), template.Annotations, &template.Spec)
		}
	}
	for i := len(templates); i < len(b.pod.Spec.Volumes); i++ {
		switch volume := &b.pod.Spec.Volumes[i]; {
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			template := volume.Ephemeral.VolumeClaimTemplate
			add(i, template.Labels, template.Annotations, &template.Spec)
		case volume.PersistentVolumeClaim != nil:
			if err := f.refused[Ref{"PersistentVolumeClaim", b.pod.Namespace, volume.PersistentVolumeClaim.ClaimName}]; err != nil {
				return nil, err
			}
		}
	}
	return templates, nil
}

// admitVolumeClaim edits a new claim as admission would, or says why it would
// refuse it. Quota is left to the ledger.
func (f *Factory) admitVolumeClaim(claim *v1.PersistentVolumeClaim) error {
	claim.Status = v1.PersistentVolumeClaimStatus{}
	scheme().Default(claim)
	f.storage().setDefaultClass(claim)
	return asInternal(claim, func(internal *core.PersistentVolumeClaim) error {
		return eachRange(f.namespace(claim.Namespace).limitRanges, internal, limitranger.PersistentVolumeClaimValidateLimitFunc)
	})
}

func (f *Factory) addVolumeClaims(made *Made, b *blueprint, quota *ledger) error {
	if len(b.volumes) == 0 {
		return nil
	}
	pod := made.Pod
	if _, ok := b.controller.(*appsv1.StatefulSet); ok {
		pod.Spec.Volumes = slices.Clone(pod.Spec.Volumes)
	}
	var fresh []volumeTemplate
	var claims []*v1.PersistentVolumeClaim
	for _, template := range b.volumes {
		volume := &pod.Spec.Volumes[template.index]
		claim := new(*template.like)
		if volume.Ephemeral != nil {
			claim.ObjectMeta = derive(&claim.ObjectMeta, ephemeral.VolumeClaimName(pod, volume), string(pod.UID))
			claim.OwnerReferences = ownedBy(pod)
		} else {
			claim.ObjectMeta = derive(&claim.ObjectMeta, volume.Name+"-"+pod.Name, "claim")
			volume.VolumeSource = claimSource(claim.Name)
			if _, exists := snapshot.Get[*v1.PersistentVolumeClaim](f.snap, claim.Namespace, claim.Name); exists {
				continue
			}
		}
		fresh, claims = append(fresh, template), append(claims, claim)
	}
	for _, template := range fresh {
		err := template.refusal
		if err == nil {
			err = quota.charge(template.like)
		}
		if err != nil {
			return fmt.Errorf("volume %s: %w", template.like.Name, err)
		}
	}
	made.Objects = append(made.Objects, f.storage().bind(claims...)...)
	return nil
}
