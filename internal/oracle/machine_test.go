package oracle_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// A model is a cluster as a plain map. A fork of it is a copy.
type model map[string]runtime.Object

func nameOf(object runtime.Object) string {
	named := object.(snapshot.Object)
	return reflect.TypeOf(object).Elem().Name() + " " + named.GetNamespace() + "/" + named.GetName()
}

func modelOf(objects []runtime.Object) model {
	m := model{}
	m.put(objects)
	return m
}

func (m model) put(objects []runtime.Object) {
	for _, object := range objects {
		m[nameOf(object)] = object
	}
}

func (m model) objects() []runtime.Object {
	var objects []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(m)) {
		objects = append(objects, m[name])
	}
	return objects
}

// An engine is a snapshot with its open forks and what runs on it.
type engine struct {
	*snapshot.Snapshot
	sim       *simulator.Simulator
	framework *framework.Framework
	forks     []*snapshot.Fork
}

// A cluster is one state held three ways, which every operation keeps equal.
type cluster struct {
	fast, plain *engine
	model       model
	saved       []model // by open fork
}

// A machine runs random operations on a cluster and its clones.
type machine struct {
	*world
	*cluster
	t        *rapid.T
	config   *framework.Config
	coverage *coverage
	clusters []*cluster
	// oracleEvery is how many steps pass, on average, between starts of the real
	// scheduler. Plain mode is compared after each.
	oracleEvery int
	inputs      map[runtime.Object]runtime.Object // each with a deep copy
}

// seeds mixes several draws, because rapid favours a few small numbers.
var seeds = rapid.Map(rapid.SliceOfN(rapid.Uint64(), 3, 3), func(n []uint64) uint64 {
	return rand.New(rand.NewPCG(n[0], n[1])).Uint64() + n[2]
})

func newMachine(t *rapid.T, config *framework.Config, seen *coverage, oracleEvery int) *machine {
	m := &machine{
		t: t, world: newWorld(seeds.Draw(t, "world")), config: config, coverage: seen, oracleEvery: oracleEvery,
		inputs: map[runtime.Object]runtime.Object{},
	}
	state := modelOf(m.input(m.world.cluster()...))
	m.open(tu.Snapshot(t, state.objects()...), tu.Snapshot(t, state.objects()...), state)
	return m
}

func (m *machine) open(fast, plain *snapshot.Snapshot, state model) {
	m.cluster = &cluster{fast: m.newEngine(fast), plain: m.newEngine(plain, framework.Plain()), model: state}
	m.clusters = append(m.clusters, m.cluster)
}

func (m *machine) newEngine(snap *snapshot.Snapshot, options ...framework.Option) *engine {
	options = append(options, framework.WithConfig(m.config))
	f, err := framework.New(snap, options...)
	tu.Must(m.t, err)
	m.t.Cleanup(func() { tu.Must(m.t, f.Close()) })
	return &engine{Snapshot: snap, sim: tu.SimulatorOf(m.t, snap, options...), framework: f}
}

// input notes objects that nobody may write to.
func (m *machine) input(objects ...runtime.Object) []runtime.Object {
	for _, object := range objects {
		m.inputs[object] = object.DeepCopyObject()
	}
	return objects
}

func (m *machine) both(do func(*engine) error) {
	m.t.Helper()
	tu.Must(m.t, do(m.fast))
	tu.Must(m.t, do(m.plain))
}

// run takes steps, each from a seed of its own so that rapid can drop the others.
func (m *machine) run(maxSteps int) {
	operations := []func(){
		m.put, m.put, m.put, m.put, m.put, m.edit, m.edit, m.forget, m.remove, m.remove,
		m.fork, m.fork, m.revert, m.revert, m.commit, m.clone, m.sync,
		m.schedule, m.schedule, m.schedule, m.schedule, m.fit, m.cancel,
	}
	for _, seed := range rapid.SliceOfN(seeds, maxSteps/2, maxSteps).Draw(m.t, "steps") {
		m.reseed(seed)
		pick(m.world, operations...)()
		m.checkModel()
		m.checkVerdicts()
	}
	for _, m.cluster = range m.clusters {
		m.checkModel()
		m.checkRebuild()
	}
	for input, original := range m.inputs {
		if !reflect.DeepEqual(input, original) && !equality.Semantic.DeepEqual(input, original) {
			m.t.Fatalf("%s was written to", nameOf(input))
		}
	}
}

func (m *machine) checkModel() {
	if !maps.Equal(modelOf(m.fast.Objects()), m.model) {
		m.t.Fatalf("the snapshot differs from the model:\n%s", tu.Diff(tu.Snapshot(m.t, m.model.objects()...), m.fast.Snapshot))
	}
}

func (m *machine) checkRebuild() {
	if diff := tu.Diff(tu.Snapshot(m.t, m.model.objects()...), m.fast.Snapshot); diff != "" {
		m.t.Fatalf("the snapshot differs from a fresh load (-fresh +got):\n%s", diff)
	}
}

// adopt takes over the outcome of an operation that the model cannot predict.
func (m *machine) adopt() {
	if diff := tu.Diff(m.plain.Snapshot, m.fast.Snapshot); diff != "" {
		m.t.Fatalf("the snapshots differ (-plain +fast):\n%s", diff)
	}
	m.model = modelOf(m.fast.Objects())
}

func (m *machine) write(objects []runtime.Object) {
	for _, object := range m.input(objects...) {
		m.t.Logf("put %s", nameOf(object))
	}
	m.both(func(e *engine) error { return e.Put(objects...) })
	m.model.put(objects)
}

func (m *machine) put() { m.write(m.any()) }

// edit changes one thing about a node or a pod that is there.
func (m *machine) edit() {
	var edited snapshot.Object
	switch object := m.existing().DeepCopyObject().(type) {
	case *v1.Node:
		pick(m.world, tu.Zone(pick(m.world, zones...)), tu.Taint(taintKeys[0], v1.TaintEffectNoSchedule), tu.NodeLabels("disk=ssd"))(object)
		edited = object
	case *v1.Pod:
		pick(m.world, appLabels, resizing, func(_ *world, pod *v1.Pod) { tu.Terminating()(pod) })(m.world, object)
		edited = object
	default:
		return
	}
	m.write(m.stamped(edited))
}

func (m *machine) existing() runtime.Object {
	if len(m.model) == 0 {
		m.put()
	}
	return pick(m.world, m.model.objects()...)
}

func (m *machine) forget() {
	object := m.existing()
	m.t.Logf("forget %s", nameOf(object))
	m.both(func(e *engine) error { return e.Forget(object) })
	delete(m.model, nameOf(object))
}

func (m *machine) remove() {
	object := m.existing()
	m.t.Logf("remove %s", nameOf(object))
	m.both(func(e *engine) error { return e.Remove(object) })
	m.adopt()
}

func (m *machine) fork() {
	m.t.Logf("fork")
	m.saved = append(m.saved, maps.Clone(m.model))
	m.both(func(e *engine) error {
		e.forks = append(e.forks, e.Fork())
		return nil
	})
}

// endFork returns the model as it was when the fork began.
func (m *machine) endFork(end func(*snapshot.Fork) error) model {
	last := len(m.saved) - 1
	if last < 0 {
		return m.model
	}
	before := m.saved[last]
	replayed := maps.Clone(before)
	for _, change := range m.fast.forks[last].Changes() {
		if replayed[nameOf(change.Object())] = change.New; change.New == nil {
			delete(replayed, nameOf(change.Old))
		}
	}
	if !maps.Equal(replayed, m.model) {
		m.t.Fatalf("the fork's changes do not lead from its start to its end")
	}
	m.both(func(e *engine) error {
		fork := e.forks[last]
		e.forks = e.forks[:last]
		return end(fork)
	})
	m.saved = m.saved[:last]
	return before
}

func (m *machine) revert() {
	m.t.Logf("revert")
	m.model = m.endFork((*snapshot.Fork).Revert)
	m.checkRebuild()
}

func (m *machine) commit() {
	m.t.Logf("commit")
	m.endFork((*snapshot.Fork).Commit)
}

// clone goes on with any of the clusters, the new one included.
func (m *machine) clone() {
	if len(m.clusters) < 3 {
		m.open(m.fast.Clone(), m.plain.Clone(), maps.Clone(m.model))
	}
	i := m.IntN(len(m.clusters))
	m.t.Logf("clone, and go on with cluster %d", i)
	m.cluster = m.clusters[i]
}

// sync moves to a state with objects gone, new, and equal but not the same.
func (m *machine) sync() {
	m.t.Logf("sync")
	next := model{}
	for _, object := range pick(m.world, append([]model{m.model}, m.saved...)...).objects() {
		if !m.oneIn(15) {
			next[nameOf(object)] = pick(m.world, object, object, object.DeepCopyObject())
		}
	}
	for range 3 {
		next.put(m.input(m.any()...))
	}
	objects := next.objects()
	m.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	m.both(func(e *engine) error { return e.Sync(objects...) })
	m.model = next
	m.checkRebuild()
	m.adopt()
}

// newPods returns replicas of a template, whose own claims it has stored.
func (m *machine) newPods(n int) (pods []*v1.Pod) {
	template := pick(m.world, m.templates...)
	for range n {
		pod, owned := m.replica(template, m.newName())
		m.write(m.stamped(owned...))
		m.input(pod)
		pods = append(pods, pod)
	}
	return pods
}

// cancel ends the context of a Fit after a few pods, which must leave no trace.
func (m *machine) cancel() {
	pods, after := m.newPods(4), m.IntN(4)
	m.t.Logf("cancel after %d pods", after)
	ctx, cancel := context.WithCancel(m.t.Context())
	defer cancel()
	if _, err := m.fast.sim.Fit(ctx, pods, simulator.WithProgress(func(_ string, done, _ int) {
		if done >= after && done < len(pods) {
			cancel()
		}
	})); err == nil {
		m.t.Fatalf("a cancelled Fit succeeded")
	}
}
