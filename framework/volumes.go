package framework

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

var (
	volumeKind   = store.KindFor[*v1.PersistentVolume]()
	capacityKind = store.KindFor[*storagev1.CSIStorageCapacity]()
)

// volumes drives VolumeBinding. The shortcut shows it, for each node, only the
// volumes and storage capacity that may be within that node's reach.
type volumes struct {
	volumebinding.SchedulerVolumeBinder // the plugin's own

	f        *Framework
	plugin   *volumebinding.VolumeBinding
	recorder *volumeRecorder
	memo     *volumeMemo // nil in plain mode

	pod      *v1.Pod
	node     *v1.Node // nil during PreFilter
	unbound  bool     // PreFilter asked for volumes
	sorted   map[string][]store.Object
	sortedAt uint64
}

func newVolumes(f *Framework, h *handle) *volumes {
	v := &volumes{f: f, recorder: &volumeRecorder{Interface: h.client}}
	h.client = v.recorder
	if !f.plain {
		h.hub = f.newHub(true)
		h.hub.Narrow(volumeKind, v.volumes)
		h.hub.Narrow(capacityKind, v.capacities)
	}
	return v
}

func (v *volumes) attach(pl *plugin) {
	v.plugin = pl.instance.(*volumebinding.VolumeBinding)
	pl.reserve = pl.unlessSkipped(v.reserve)
	pl.score = crashAsError(pl.score, "a CSIStorageCapacity with no capacity, or a claim with no storageClassName")
	if !v.f.plain {
		withoutNodeList(pl)
		v.memo = v.f.rememberVolumes(pl)
		pl.uniform = pl.skippedIn
		v.SchedulerVolumeBinder, v.plugin.Binder = v.plugin.Binder, v
	}
}

// GetPodVolumeClaims is PreFilter's call. It lists no volumes yet.
func (v *volumes) GetPodVolumeClaims(logger klog.Logger, pod *v1.Pod) (*volumebinding.PodVolumeClaims, error) {
	v.pod, v.node, v.unbound = pod, nil, false
	return v.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
}

// FindPodVolumes is Filter's call. It lists the volumes now, for one node.
func (v *volumes) FindPodVolumes(logger klog.Logger, pod *v1.Pod, claims *volumebinding.PodVolumeClaims, node *v1.Node) (*volumebinding.PodVolumes, volumebinding.ConflictReasons, error) {
	v.node = node
	if v.unbound {
		var err error
		if claims, err = v.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod); err != nil {
			return nil, nil, err
		}
	}
	return v.SchedulerVolumeBinder.FindPodVolumes(logger, pod, claims, node)
}

// volumesByReach files a claimed volume under its claim, which is the only one
// that it can serve, and any other under labels of which a node must have one.
var volumesByReach = store.NewIndex(func(pv *v1.PersistentVolume) (keys []string) {
	class := storagehelpers.GetPersistentVolumeClass(pv)
	if ref := pv.Spec.ClaimRef; ref != nil {
		return []string{claimKey(class, ref.Namespace, ref.Name)}
	}
	if pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return []string{class}
	}
	for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool { return r.Operator == v1.NodeSelectorOpIn })
		if i < 0 {
			return []string{class}
		}
		for _, value := range term.MatchExpressions[i].Values {
			keys = append(keys, labelKey(class, term.MatchExpressions[i].Key, value))
		}
	}
	return keys
})

func claimKey(class, namespace, name string) string {
	return class + " claim " + namespace + " " + name
}

func (v *volumes) volumes(class string) ([]store.Object, bool) {
	if v.unbound = true; v.node == nil || v.f.store.Len(volumeKind) == 0 {
		return nil, true
	}
	if version := v.f.store.Version(volumeKind); version != v.sortedAt || v.sorted == nil {
		v.sorted, v.sortedAt = map[string][]store.Object{}, version
	}
	keys := append(labelKeys(class, v.node.Labels), class)
	for _, name := range snapshot.VolumeClaimsOf(v.pod) {
		keys = append(keys, claimKey(class, v.pod.Namespace, name))
	}
	var found []store.Object
	for _, key := range keys {
		if volumesByReach.Count(v.f.store, key) == 0 {
			continue
		}
		// Many nodes share a key such as a zone, so its volumes are sorted once.
		if v.sorted[key] == nil {
			v.sorted[key] = asObjects(volumesByReach.Find(v.f.store, key))
		}
		if found == nil {
			found = v.sorted[key]
		} else {
			found = slices.Concat(found, v.sorted[key])
			slices.SortFunc(found, store.Compare)
		}
	}
	return found, true
}

var capacitiesByReach = store.NewIndex(func(capacity *storagev1.CSIStorageCapacity) []string {
	if capacity.NodeTopology == nil || len(capacity.NodeTopology.MatchLabels) == 0 {
		return []string{""}
	}
	labels := capacity.NodeTopology.MatchLabels
	key := slices.Min(slices.Collect(maps.Keys(labels)))
	return []string{labelKey("", key, labels[key])}
})

func (v *volumes) capacities(string) ([]store.Object, bool) {
	return asObjects(capacitiesByReach.Find(v.f.store, append(labelKeys("", v.node.Labels), "")...)), true
}
