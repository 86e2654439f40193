package workload

import (
	"errors"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/snapshot"
)

// blueprint is a template that has been through admission. That is exact for all
// its pods, since admission reads nothing that tells them apart.
type blueprint struct {
	// controller is the pods' direct owner. It is nil for a bare pod and for a
	// copy of a running one.
	controller snapshot.Object
	pod        *v1.Pod
	refusal    error
	seed       string // of the pods' UIDs
	mergeLate  bool   // a selector follows a label that differs between the pods
	volumes    []volumeTemplate
	devices    []deviceTemplate
}

// replica is what tells one pod of a blueprint from the others.
type replica struct {
	name  string
	index int    // in a StatefulSet or an indexed Job
	node  string // of a DaemonSet's pod
	seed  string // differs between pods that bear one name in turn
}

// newBlueprint admits a controller's template. The sample is a pod that the
// controller made earlier, or nil. It fills gaps in the snapshot.
func (f *Factory) newBlueprint(controller snapshot.Object, revision string, sample *v1.Pod) *blueprint {
	template := podtemplate.Of(controller).DeepCopy()
	pod := &v1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name:            controller.GetName(),
		GenerateName:    controller.GetName() + "-",
		Namespace:       controller.GetNamespace(),
		Labels:          template.Labels,
		Annotations:     template.Annotations,
		OwnerReferences: ownedBy(controller),
	}}
	switch controller := controller.(type) {
	case *appsv1.StatefulSet:
		pod.Labels = with(pod.Labels, appsv1.ControllerRevisionHashLabelKey, revision)
		pod.Spec.Subdomain = controller.Spec.ServiceName
		mountClaimTemplates(pod, controller)
	case *appsv1.DaemonSet:
		generation, _ := daemonutil.GetTemplateGeneration(controller) // the controller too ignores a bad one
		made := daemonutil.CreatePodTemplate(*template, generation, revision)
		pod.Labels, pod.Spec = made.Labels, made.Spec
	case *batchv1.Job:
		joinJobGroup(pod, controller, sample)
	}
	b := &blueprint{controller: controller, pod: pod, seed: refOf(controller).String() + revision}
	f.admit(b, sample)
	return b
}

// bareBlueprint admits a pod that has no controller.
func (f *Factory) bareBlueprint(pod *v1.Pod) *blueprint {
	b := &blueprint{pod: pod.DeepCopy(), seed: string(pod.UID)}
	b.pod.Status = v1.PodStatus{}
	f.admit(b, nil)
	return b
}

// copyBlueprint makes pods like one that is running, and so was admitted already.
func (f *Factory) copyBlueprint(sample *v1.Pod) *blueprint {
	pod := &v1.Pod{Spec: sample.Spec, Status: v1.PodStatus{Phase: v1.PodPending, QOSClass: sample.Status.QOSClass}}
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: sample.Namespace, GenerateName: sample.GenerateName,
		Labels: sample.Labels, Annotations: sample.Annotations, OwnerReferences: sample.OwnerReferences,
	}
	pod.Spec.NodeName, pod.Spec.EphemeralContainers = "", nil
	b := &blueprint{pod: pod, seed: string(sample.UID)}
	b.refusal = f.findClaims(b, sample)
	return b
}

func (f *Factory) admit(b *blueprint, sample *v1.Pod) {
	if err := f.admitPod(b.pod); err != nil {
		b.refusal = errors.New(reason(err))
		return
	}
	b.mergeLate = usesLabelKeys(b.pod, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, batchv1.JobCompletionIndexAnnotation)
	if !b.mergeLate {
		mergeLabelKeys(b.pod)
	}
	b.refusal = f.findClaims(b, sample)
}

func (f *Factory) findClaims(b *blueprint, sample *v1.Pod) (err error) {
	if b.volumes, err = f.volumeTemplates(b); err != nil {
		return err
	}
	b.devices, err = f.deviceTemplates(b.pod, sample)
	return err
}

// stamp makes one pod with its claims, and charges them to quota.
func (f *Factory) stamp(b *blueprint, r replica, quota *ledger) Made {
	made := Made{Pod: b.podFor(r)}
	err := b.refusal
	if err == nil {
		err = quota.charge(b.pod)
	}
	if err == nil {
		err = f.addVolumeClaims(&made, b, quota)
	}
	if err == nil {
		err = addDeviceClaims(&made, b, quota)
	}
	if err != nil {
		return Made{Pod: made.Pod, Refusal: err.Error()}
	}
	return made
}

func (b *blueprint) podFor(r replica) *v1.Pod {
	pod := new(*b.pod)
	pod.ObjectMeta = derive(&b.pod.ObjectMeta, r.name, b.seed+r.seed)
	switch controller := b.controller.(type) {
	case *appsv1.StatefulSet:
		pod.Labels = with(pod.Labels, appsv1.StatefulSetPodNameLabel, r.name, appsv1.PodIndexLabel, strconv.Itoa(r.index))
		pod.Spec.Hostname = r.name
	case *batchv1.Job:
		if isIndexed(controller) {
			index := strconv.Itoa(r.index)
			pod.Labels = with(pod.Labels, batchv1.JobCompletionIndexAnnotation, index)
			pod.Annotations = with(pod.Annotations, batchv1.JobCompletionIndexAnnotation, index)
			pod.Spec.Hostname = controller.Name + "-" + index
		}
	}
	if r.node != "" {
		pod.Spec.Affinity = pinned(pod.Spec.Affinity, r.node)
	}
	if b.mergeLate {
		mergeLabelKeys(pod)
	}
	return pod
}

// numbered returns the nth replica, which for a StatefulSet is ordinal n.
func (b *blueprint) numbered(n int) replica {
	number := strconv.Itoa(n)
	if _, ok := b.controller.(*appsv1.StatefulSet); !ok {
		number = strings.Repeat("0", max(0, 5-len(number))) + number // so that names sort by number
	}
	return replica{name: b.pod.GenerateName + number, index: n}
}
