package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// A world makes random objects. Names and labels come from small sets, so that
// objects meet, and pods from a few templates, so that caches are hit.
//
// Each world uses only some features. With all at once, every pod would be
// stopped by the first few filters.
type world struct {
	*rand.Rand
	size              int // the number of node names
	theme             theme
	volumes, devices  bool
	features          []func(*world, *v1.Pod)
	templates         []*v1.Pod
	requests          []resourcev1.DeviceClaim
	makers            []func() []snapshot.Object
	version, lastName int
}

// A theme is the feature that every template of a world has.
type theme int

const (
	anyTheme theme = iota
	spreadTheme
	affinityTheme
	preemptionTheme
	volumeTheme
	deviceTheme
	themes
)

func (w *world) themed(pod *v1.Pod) {
	pick(w, [themes][]func(*world, *v1.Pod){
		anyTheme: w.features, spreadTheme: {spread, spread, spread, owner}, affinityTheme: {podAffinity},
		preemptionTheme: {priority}, volumeTheme: volumeFeatures, deviceTheme: deviceFeatures,
	}[w.theme]...)(w, pod)
}

var (
	zones      = []string{"a", "b", "c"}
	apps       = []string{"web", "db", "cache"}
	namespaces = []string{"default", "default", "default", "other"}
	taintKeys  = []string{"dedicated", "spot"}
	images     = []string{"small:1", "big:1", "untagged", "host:5000/untagged"}
)

const (
	extendedResource = "example.com/gpu"
	declaredFeature  = "RestartAllContainersOnContainerExits"
)

func newWorld(seed uint64) *world {
	w := &world{}
	w.reseed(seed)
	w.size, w.theme = pick(w, 2, 3, 3, 4, 4, 6, 6, 8, 12, 70), pick(w, theme(w.IntN(int(themes))), pick(w, deviceTheme, volumeTheme, preemptionTheme, theme(w.IntN(int(themes)))))
	w.volumes, w.devices = w.theme == volumeTheme || w.oneIn(8), w.theme == deviceTheme || w.oneIn(8)
	w.makers = []func() []snapshot.Object{
		w.boundPod, w.boundPod, w.boundPod, w.pendingPod, one(w.anyNode), one(w.anyNode),
		one(w.namespace), one(w.service), one(w.controller), one(w.budget),
	}
	for _, feature := range podFeatures {
		if w.oneIn(4) || w.theme == anyTheme {
			w.features = append(w.features, feature)
		}
	}
	w.features = append(w.features, requests, appLabels)
	if w.volumes {
		w.features = append(w.features, volumeFeatures...)
		w.makers = append(w.makers, w.volume, w.volume, w.volume, one(w.storageClass), one(w.csiNode), one(w.csiDriver), one(w.capacity), one(w.attachment))
	}
	if w.devices {
		w.requests = []resourcev1.DeviceClaim{w.deviceRequests(), w.deviceRequests(), w.deviceRequests(), w.deviceRequests()}
		w.features = append(w.features, deviceFeatures...)
		w.makers = append(w.makers, w.anyPool, w.anyPool, one(w.deviceClaim), one(w.deviceClaim), one(w.deviceClass), one(w.taintRule))
	}
	for range 8 {
		w.templates = append(w.templates, w.template())
	}
	return w
}

func (w *world) reseed(seed uint64) { w.Rand = rand.New(rand.NewPCG(seed, 1)) }

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func one[T snapshot.Object](maker func() T) func() []snapshot.Object {
	return func() []snapshot.Object { return []snapshot.Object{maker()} }
}

func (w *world) name(prefix string, n int) string { return fmt.Sprint(prefix, w.IntN(n)) }
func (w *world) nodeName() string                 { return w.name("n", w.size) }

// now never repeats, so that the scheduler has no ties to break by chance.
func (w *world) now() metav1.Time {
	w.version++
	return metav1.NewTime(time.Unix(1_700_000_000+int64(w.version), 0))
}

// stamped gives objects a new resourceVersion.
func (w *world) stamped(objects ...snapshot.Object) []runtime.Object {
	for _, object := range objects {
		object.SetCreationTimestamp(w.now())
		object.SetResourceVersion(strconv.Itoa(w.version))
	}
	return tu.Objects(objects)
}

// any returns objects of some kind, which may replace others.
func (w *world) any() []runtime.Object { return w.stamped(pick(w, w.makers...)()...) }

// cluster returns a first state, in which later objects replace earlier ones.
func (w *world) cluster() []runtime.Object {
	objects := w.stamped(tu.Namespace("default", "team=a"), tu.Namespace("other", "team=b"))
	for i := range w.size - w.IntN(2) {
		node := w.node(fmt.Sprint("n", i))
		objects = append(objects, w.stamped(node)...)
		if w.devices && !w.oneIn(4) {
			objects = append(objects, w.stamped(w.pool(node.Name)...)...)
		}
		if w.volumes && w.oneIn(2) {
			objects = append(objects, w.stamped(tu.CSINode(node.Name, 1+w.Int32N(3)))...)
		}
	}
	if w.volumes {
		objects = append(objects, w.stamped(tu.StaticStorageClass("local"), tu.StorageClass("dynamic"), w.csiDriver(), w.capacity(), w.capacity(), w.capacity())...)
		for range 12 {
			objects = append(objects, w.stamped(w.volume()...)...)
		}
	}
	if w.devices {
		objects = append(objects, w.stamped(tu.DeviceClass("gpu"), w.deviceClass(), w.deviceClaim(), w.deviceClaim(), w.deviceClaim())...)
	}
	if w.theme == preemptionTheme {
		for range 4 * w.size {
			objects = append(objects, w.stamped(w.boundPod()...)...)
		}
	}
	for range w.IntN(10 + 3*w.size) {
		objects = append(objects, w.any()...)
	}
	return objects
}

func (w *world) anyNode() *v1.Node { return w.node(w.nodeName()) }

func (w *world) node(name string) *v1.Node {
	node := tu.Node(name, tu.Allocatable("cpu=8"))
	if w.theme == preemptionTheme || w.oneIn(3) {
		tu.Allocatable(pick(w, "cpu=1500m", "cpu=2,memory=4Gi", "pods=2", "cpu=2,pods=3"))(node)
	}
	for _, o := range []struct {
		oneIn int
		apply tu.NodeOption
	}{
		{1, tu.Zone(pick(w, zones...))},
		{10, func(n *v1.Node) { delete(n.Labels, v1.LabelTopologyZone) }},
		{10, tu.NodeLabels(v1.LabelHostname + "=" + w.nodeName())},
		{2, tu.NodeLabels("disk=" + pick(w, "ssd", "hdd"))},
		{6, tu.Taint(pick(w, taintKeys...), pick(w, v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute))},
		{5, tu.Taint(pick(w, taintKeys...), v1.TaintEffectPreferNoSchedule)},
		{12, tu.Cordoned()},
		{3, tu.HasImage("small:1", 200<<20)},
		{3, tu.HasImage("big:1", 900<<20)},
		{4, tu.HasImage("untagged:latest", 500<<20)},
		{4, tu.HasImage("host:5000/untagged:latest", 700<<20)},
		{4, tu.Allocatable(extendedResource + "=" + pick(w, "0", "1", "2"))},
		{2, func(n *v1.Node) { n.Status.DeclaredFeatures = []string{declaredFeature} }},
	} {
		if w.oneIn(o.oneIn) {
			o.apply(node)
		}
	}
	return node
}

func (w *world) namespace() *v1.Namespace {
	return tu.Namespace(pick(w, "default", "other"), "team="+pick(w, "a", "b"))
}

func (w *world) service() *v1.Service {
	service := tu.In(pick(w, namespaces...), &v1.Service{ObjectMeta: metav1.ObjectMeta{Name: w.name("service", 3)}})
	service.Spec.Selector = pick(w, nil, map[string]string{"app": pick(w, apps...)},
		map[string]string{"tier": "front"}, map[string]string{"app": pick(w, apps...), "tier": "front"})
	return service
}

func (w *world) controller() snapshot.Object {
	meta, app := metav1.ObjectMeta{Name: "owner"}, pick(w, apps...)
	return tu.In(pick(w, namespaces...), pick[snapshot.Object](w,
		&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: w.selector()}},
		&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: w.selector()}},
		&v1.ReplicationController{ObjectMeta: meta, Spec: v1.ReplicationControllerSpec{Selector: map[string]string{"app": app}}},
	))
}

func (w *world) budget() snapshot.Object {
	return tu.Budget(w.name("budget", 2), "app="+pick(w, apps...), w.Int32N(2))
}

func (w *world) selector() *metav1.LabelSelector {
	app := pick(w, apps...)
	if w.oneIn(20) {
		return nil
	}
	if w.oneIn(2) {
		return tu.Selector("app=" + app)
	}
	return tu.Selector(pick(w, "", "app", "!tier", "tier=front", "app in (web,db)", "app notin ("+app+")", "app="+app+",tier=front", "index=1"))
}

// template returns a new kind of pod or, as often, one that differs from an
// earlier kind in one respect: that is what a cache key can get wrong.
func (w *world) template() *v1.Pod {
	if len(w.templates) > 0 && w.oneIn(2) {
		pod := pick(w, w.templates...).DeepCopy()
		pick(w, (*world).themed, pick(w, w.features...))(w, pod)
		return pod
	}
	pod := tu.Pod("template")
	appLabels(w, pod)
	requests(w, pod)
	if w.theme != affinityTheme || !w.oneIn(3) {
		w.themed(pod)
	}
	for range w.IntN(3) {
		pick(w, w.features...)(w, pod)
	}
	return pod
}

// pod returns a replica of a template, and the claims that it owns.
func (w *world) pod(name string) (*v1.Pod, []snapshot.Object) {
	return w.replica(pick(w, w.templates...), name)
}

func (w *world) replica(template *v1.Pod, name string) (*v1.Pod, []snapshot.Object) {
	pod := template.DeepCopy()
	pod.Name = name
	tu.In(pod.Namespace, pod)
	pod.Status.StartTime = new(w.now())
	if _, ok := pod.Labels["index"]; ok {
		pod.Labels["index"] = w.name("", 3)
	}
	return pod, slices.Concat(w.ownedVolumeClaims(pod), w.ownedDeviceClaims(pod))
}

// newName returns a pod name that is not in use.
func (w *world) newName() string {
	w.lastName++
	return fmt.Sprint("new", w.lastName)
}

func (w *world) boundPod() []snapshot.Object {
	pod, owned := w.pod(w.name("p", 4*w.size))
	pod.Spec.NodeName, pod.Status.Phase = w.nodeName(), v1.PodRunning
	switch w.IntN(16) {
	case 0:
		pod.Status.Phase = pick(w, v1.PodSucceeded, v1.PodFailed)
	case 1, 2:
		tu.Terminating()(pod)
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.DisruptionTarget, Status: v1.ConditionTrue, Reason: v1.PodReasonPreemptionByScheduler}}
	case 3, 4:
		resizing(w, pod)
	}
	return append(owned, pod)
}

func (w *world) pendingPod() []snapshot.Object {
	pod, owned := w.pod(w.name("pending", 4))
	if w.oneIn(2) {
		pod.Status.NominatedNodeName = w.nodeName()
	}
	if w.oneIn(8) {
		pod.Spec.SchedulerName = "another"
	}
	return append(owned, pod)
}
