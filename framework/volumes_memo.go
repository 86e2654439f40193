package framework

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/store"
)

// A volumeMemo keeps what one volume plugin says of each pattern on each node, for
// the cycles that scan. An outcome stands while the node and the cluster's storage do.
type volumeMemo struct {
	f        *Framework
	patterns memo.Cache[volumeOutcomes]
	cycle    *Cycle
	outcomes volumeOutcomes // of that cycle's pod, or nil if it has no pattern
	spared   bool           // the plugin has missed a Filter call of that cycle
}

// volumeOutcomes are by the node's generation.
type volumeOutcomes map[int64]volumeOutcome

type volumeOutcome struct {
	status *fwk.Status
	score  int64
	scored bool
}

// rememberVolumes puts a memo in front of a plugin's Filter and Score.
func (f *Framework) rememberVolumes(pl *plugin) *volumeMemo {
	m := &volumeMemo{f: f, patterns: memo.Cache[volumeOutcomes]{Limit: 64}}
	filter, score := pl.filter, pl.score
	pl.filter = func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
		outcomes := m.current()
		if o, known := outcomes[node.GetGeneration()]; known {
			m.spared = true
			return o.status
		}
		o := volumeOutcome{status: filter(ctx, state, pod, node)}
		// An inline disk may be one of the pod's volumes under another name.
		if outcomes == nil || slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return hasInlineDisk(p.GetPod()) }) {
			return o.status
		}
		if isVerdict(o.status) {
			outcomes[node.GetGeneration()] = o
		}
		return o.status
	}
	if score != nil {
		pl.score = func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
			outcomes := m.current()
			o, known := outcomes[node.GetGeneration()]
			if o.scored {
				return o.score, nil
			}
			if known && m.spared {
				// Score reads the volumes that Filter found.
				if status := filter(ctx, state, pod, node); !status.IsSuccess() {
					return 0, status
				}
			}
			n, status := score(ctx, state, pod, node)
			if known && status.IsSuccess() {
				outcomes[node.GetGeneration()] = volumeOutcome{o.status, n, true}
			}
			return n, status
		}
	}
	return m
}

func (m *volumeMemo) current() volumeOutcomes {
	c := m.f.current
	if !c.scanning {
		return nil
	}
	if m.cycle != c {
		m.cycle, m.outcomes, m.spared = c, nil, false
		if m.f.writePattern(c.pod) {
			m.patterns.Follow(m.f.storageVersion())
			outcomes, found := m.patterns.Get(&m.f.key)
			if !found || len(*outcomes) > 2*m.f.nodes.Len() {
				*outcomes = volumeOutcomes{}
			}
			m.outcomes = *outcomes
		}
	}
	return m.outcomes
}

var storageKinds = []*store.Kind{
	volumeKind, capacityKind, store.KindFor[*storagev1.StorageClass](), store.KindFor[*storagev1.CSIDriver](),
	store.KindFor[*storagev1.CSINode](), store.KindFor[*storagev1.VolumeAttachment](),
}

// storageVersion grows with each write that can change a pattern's outcome on a node
// that has not changed. Of claims, those are the ones that a pod on a node mounts.
func (f *Framework) storageVersion() uint64 {
	if f.stopWatching == nil {
		f.stopWatching = f.store.Watch(func(before, after store.Object) {
			object := store.Change{Old: before, New: after}.Object()
			if _, isClaim := object.(*v1.PersistentVolumeClaim); isClaim && f.isMounted(object) {
				f.mountedClaimWrites++
			}
		})
	}
	version := f.mountedClaimWrites
	for _, kind := range storageKinds {
		version += f.store.Version(kind)
	}
	return version
}
