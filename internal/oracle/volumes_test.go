package oracle_test

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

const volumeNames = 6

var volumeFeatures = []func(*world, *v1.Pod){
	mount, mount, mount, ephemeralVolume, ephemeralVolume,
	func(w *world, pod *v1.Pod) {
		setVolume(pod, "inline", v1.VolumeSource{ISCSI: &v1.ISCSIVolumeSource{IQN: w.name("iqn", 2), ReadOnly: w.oneIn(3)}})
	},
}

func setVolume(pod *v1.Pod, name string, source v1.VolumeSource) {
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Name == name })
	pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: name, VolumeSource: source})
}

func mount(w *world, pod *v1.Pod) {
	name := w.name("data", volumeNames)
	setVolume(pod, name, v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

func ephemeralVolume(w *world, pod *v1.Pod) {
	template := &v1.PersistentVolumeClaimTemplate{Spec: w.volumeClaim("").Spec}
	setVolume(pod, "scratch", v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{VolumeClaimTemplate: template}})
}

func ownedBy[T snapshot.Object](pod *v1.Pod, object T) T {
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))})
	return tu.In(pod.Namespace, object)
}

func (w *world) ownedVolumeClaims(pod *v1.Pod) (claims []snapshot.Object) {
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil && !w.oneIn(10) {
			claim := tu.VolumeClaim(pod.Name+"-"+volume.Name, "", "1Gi")
			claim.Spec = volume.Ephemeral.VolumeClaimTemplate.Spec
			claims = append(claims, ownedBy(pod, claim))
		}
	}
	return claims
}

func (w *world) className() string { return pick(w, "local", "dynamic") }

func (w *world) volumeClaim(name string) *v1.PersistentVolumeClaim {
	return tu.In(pick(w, namespaces...), tu.VolumeClaim(name, w.className(), pick(w, "1Gi", "5Gi")))
}

// volume returns a volume and a claim: strangers, promised or bound.
func (w *world) volume() []snapshot.Object {
	claim := w.volumeClaim(w.name("data", volumeNames))
	pv := tu.Volume(w.name("pv", 2*volumeNames), *claim.Spec.StorageClassName, pick(w, "2Gi", "5Gi", "8Gi"), pick(w, nil, w.nodeSelector()))
	if pv.Spec.NodeAffinity == nil && !w.oneIn(4) {
		pv.Labels = map[string]string{v1.LabelTopologyZone: pick(w, "a", "b", "a__c")}
	}
	if w.oneIn(3) {
		claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
		pv.Spec.AccessModes = append(pv.Spec.AccessModes, v1.ReadWriteOncePod)
	}
	switch w.IntN(5) {
	case 0, 1:
		tu.BindVolume(claim, pv)
	case 2:
		pv.Spec.ClaimRef = &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	}
	return []snapshot.Object{pv, claim}
}

func (w *world) storageClass() *storagev1.StorageClass {
	class := pick(w, tu.StorageClass, tu.StorageClass, tu.StaticStorageClass)(w.className())
	switch w.IntN(6) {
	case 0:
		class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	case 1, 2:
		class.AllowedTopologies = []v1.TopologySelectorTerm{{
			MatchLabelExpressions: []v1.TopologySelectorLabelRequirement{{Key: v1.LabelTopologyZone, Values: zones[:2]}},
		}}
	}
	return class
}

func (w *world) csiNode() *storagev1.CSINode { return tu.CSINode(w.nodeName(), w.Int32N(3)) }

func (w *world) csiDriver() *storagev1.CSIDriver {
	return &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: tu.CSIDriver}, Spec: storagev1.CSIDriverSpec{
		StorageCapacity: new(!w.oneIn(4)), PreventPodSchedulingIfMissing: new(w.oneIn(4)),
	}}
}

func (w *world) capacity() *storagev1.CSIStorageCapacity {
	zone := fmt.Sprintf("%s=%s", v1.LabelTopologyZone, pick(w, zones...))
	return &storagev1.CSIStorageCapacity{
		ObjectMeta:       metav1.ObjectMeta{Namespace: "default", Name: w.name("capacity", 5)},
		StorageClassName: pick(w, "dynamic", w.className()),
		Capacity:         new(resource.MustParse(pick(w, "2Gi", "10Gi", "20Gi"))),
		NodeTopology:     pick(w, nil, tu.Selector(""), tu.Selector("disk"), tu.Selector(zone), tu.Selector(zone), tu.Selector(zone+",disk=ssd")),
	}
}

func (w *world) attachment() *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: w.name("attachment", 4)}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: tu.CSIDriver, NodeName: w.nodeName(),
		Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new(w.name("pv", 2*volumeNames))},
	}}
}
