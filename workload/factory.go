package workload

import (
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

// Factory makes the pods that a cluster's controllers would make. It never writes
// to its snapshot.
//
// It admits each template once and remembers the outcome, so a further pod costs
// O(its claims). Pods, claims and nodes may come and go while it is in use; after
// a change to DaemonSets, classes, LimitRanges or quotas, make a new one, which
// costs O(1). It is not safe for concurrent use.
type Factory struct {
	snap *snapshot.Snapshot

	// Each of these reads the snapshot on first use.
	plugins func() *plugins
	storage func() *storage
	daemons func() []daemon

	namespaces map[string]*namespace
	blueprints map[snapshot.Object]*blueprint // by controller
	growing    map[runtime.Object]*growth     // by the workload as given to OneMore
	replacing  map[*blueprint]error           // quota's verdict on a replacement
	refused    map[Ref]error                  // claims that Apply could not create
}

// namespace is what a factory remembers of one.
type namespace struct {
	limitRanges []*v1.LimitRange
	pods        map[Ref][]*v1.Pod
	replicaSets map[Ref][]*appsv1.ReplicaSet

	quota   *ledger
	counted bool    // quota is valid
	charged *v1.Pod // the last pod that OneMore added to quota
}

// Made is a pending pod with what it needs.
type Made struct {
	Pod *v1.Pod
	// Objects must be Put in the snapshot before the pod is scheduled: its new
	// claims, the volumes bound to them, and its controller if that is missing.
	Objects []runtime.Object
	// Refusal, if not empty, says why the pod would never reach the scheduler.
	// There are then no Objects.
	Refusal string
}

// NewFactory returns a factory that reads snap.
func NewFactory(snap *snapshot.Snapshot) *Factory {
	f := &Factory{
		snap:       snap,
		plugins:    sync.OnceValue(func() *plugins { return newPlugins(snap) }),
		storage:    sync.OnceValue(func() *storage { return newStorage(snap) }),
		namespaces: map[string]*namespace{},
		blueprints: map[snapshot.Object]*blueprint{},
		growing:    map[runtime.Object]*growth{},
		replacing:  map[*blueprint]error{},
		refused:    map[Ref]error{},
	}
	f.daemons = sync.OnceValue(f.findDaemons)
	return f
}

func (f *Factory) namespace(name string) *namespace {
	ns := f.namespaces[name]
	if ns == nil {
		ns = &namespace{limitRanges: snapshot.ListIn[*v1.LimitRange](f.snap, name)}
		f.namespaces[name] = ns
	}
	return ns
}

func (f *Factory) ledger(namespace string) (*ledger, error) {
	ns := f.namespace(namespace)
	if !ns.counted {
		quota, err := newLedger(f.snap, namespace)
		if err != nil {
			return nil, err
		}
		ns.quota, ns.counted, ns.charged = quota, true, nil
	}
	return ns.quota, nil
}

// blueprintOf returns the blueprint of a controller that the snapshot holds. The
// sample is one of its pods, or nil.
func (f *Factory) blueprintOf(controller snapshot.Object, sample *v1.Pod) *blueprint {
	b := f.blueprints[controller]
	if b == nil {
		b = f.newBlueprint(controller, revisionOf(controller, sample), sample)
		f.blueprints[controller] = b
	}
	if b.refusal != nil && sample != nil && f.lacksClasses(sample) {
		return f.copyBlueprint(sample)
	}
	return b
}

// lacksClasses reports whether a pod names a kind of class of which the snapshot
// holds none. The pod was admitted, so they exist and were left out of the dump.
func (f *Factory) lacksClasses(pod *v1.Pod) bool {
	return pod.Spec.PriorityClassName != "" && len(snapshot.List[*schedulingv1.PriorityClass](f.snap)) == 0 ||
		pod.Spec.RuntimeClassName != nil && len(snapshot.List[*nodev1.RuntimeClass](f.snap)) == 0
}
