package framework_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// answer is all that a framework says of a pod: statuses, scores and victims.
func answer(t *testing.T, f *framework.Framework, snap *snapshot.Snapshot, pod *v1.Pod) string {
	t.Helper()
	cycle, err := f.Begin(t.Context(), pod)
	tu.Must(t, err)
	_, err = cycle.Score(nil) // a cycle that scores remembers most
	tu.Must(t, err)
	var lines, feasible []string
	for _, node := range snap.Nodes() {
		status, err := cycle.Filter(node.Node().Name)
		if tu.Must(t, err); status == nil {
			feasible = append(feasible, node.Node().Name)
		}
		lines = append(lines, node.Node().Name+": "+status.Message())
	}
	scores, err := cycle.Score(feasible)
	tu.Must(t, err)
	for _, node := range scores {
		lines = append(lines, fmt.Sprint(node.Name, node.Scores))
	}
	preemption, err := cycle.Preempt(framework.Search{})
	if tu.Must(t, err); preemption != nil {
		for _, victim := range preemption.Victims {
			lines = append(lines, "evict "+victim.Name)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// A change is one thing that alters an answer: another pod, or a write. After
// the first answer has been remembered, the fast path must notice it.
type change struct {
	config      string
	objects     []runtime.Object
	pod, other  *v1.Pod
	put, forget []runtime.Object
}

func testChanges(t *testing.T, changes map[string]change) {
	t.Helper()
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			config, snap := withConfig(t, c.config), tu.Snapshot(t, c.objects...)
			fast, err := framework.New(snap, config)
			tu.Must(t, err)
			defer fast.Close()
			ask := func(pod *v1.Pod) string {
				fresh := tu.Snapshot(t, snap.Objects()...)
				plain, err := framework.New(fresh, config, framework.Plain())
				tu.Must(t, err)
				defer plain.Close()
				want := answer(t, plain, fresh, pod)
				for range 3 {
					if got := answer(t, fast, snap, pod); got != want {
						t.Fatalf("the fast path says\n%s\nand a fresh load in plain mode\n%s", got, want)
					}
				}
				return want
			}
			before, fork := ask(c.pod), snap.Fork()
			tu.Must(t, snap.Put(c.put...))
			tu.Must(t, snap.Forget(c.forget...))
			if c.other == nil {
				c.other = c.pod
			}
			if ask(c.other) == before {
				t.Errorf("the change makes no difference to\n%s", before)
			}
			tu.Must(t, fork.Revert())
			ask(c.pod)
		})
	}
}

func pod(options ...tu.PodOption) *v1.Pod { return tu.Pod("p", options...) }

// running returns a pod of an app on a node.
func running(app, node string, options ...tu.PodOption) *v1.Pod {
	return tu.Pod(app+"-on-"+node, append(options, tu.Labels("app="+app), tu.On(node))...)
}

func twoZones(objects ...runtime.Object) []runtime.Object { return append(zones("a", "b"), objects...) }

func requiresNodes(selector *v1.NodeSelector) tu.PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}}
	}
}

func TestShapesNotice(t *testing.T) {
	tainted := twoZones(tu.Node("c", tu.Taint("gpu", v1.TaintEffectNoSchedule)))
	testChanges(t, map[string]change{
		"requests":      {objects: tainted, pod: pod(tu.Requests("cpu=1")), other: pod(tu.Requests("cpu=5"))},
		"tolerations":   {objects: tainted, pod: pod(), other: pod(tu.Tolerates("gpu"))},
		"node affinity": {objects: tainted, pod: pod(requiresNodes(tu.NodesWith(zone, "a"))), other: pod(requiresNodes(tu.NodesWith(zone, "b")))},
		"ports":         {objects: twoZones(running("x", "a", tu.HostPort(80))), pod: pod(tu.HostPort(80)), other: pod(tu.HostPort(81))},
		"a node's pods": {objects: tainted, pod: pod(tu.Requests("cpu=1")), put: cluster(running("x", "a", tu.Requests("cpu=2")))},
		"a lost taint":  {objects: tainted, pod: pod(), other: pod(tu.Requests("cpu=1")), put: cluster(tu.Node("c"))},
		"a filter that comes first": {
			config:  "profiles: [{plugins: {filter: {enabled: [{name: PodTopologySpread}]}}}]",
			objects: cluster(tu.Node("zoneless")), pod: pod(tu.Requests("cpu=5")), other: spreadPod("p", tu.Requests("cpu=5")),
		},
	})
}

func TestImagesNotice(t *testing.T) {
	has := tu.HasImage("model:latest", 900<<20)
	objects := twoZones(tu.Node("c", has))
	testChanges(t, map[string]change{
		"an implied tag": {objects: objects, pod: pod(), other: pod(tu.Image("model"))},
		"another holder": {objects: objects, pod: pod(tu.Image("model:latest")), put: cluster(tu.Node("d", has))},
		"an image volume": {objects: objects, pod: pod(), other: pod(func(p *v1.Pod) {
			p.Spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{Image: &v1.ImageVolumeSource{Reference: "model:latest"}}}}
		})},
	})
}

func TestSpreadNotices(t *testing.T) {
	onA := twoZones(running("web", "a"))
	honoursTaints := func(pod *v1.Pod) *v1.Pod {
		pod.Spec.TopologySpreadConstraints[0].NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor)
		return pod
	}
	service := &v1.Service{ObjectMeta: tu.Pod("web").ObjectMeta, Spec: v1.ServiceSpec{Selector: map[string]string{"app": "web", "tier": "front"}}}
	testChanges(t, map[string]change{
		"tolerations": {
			objects: append(zones("a"), tu.Node("b", tu.Zone("b"), tu.Taint("gpu", v1.TaintEffectNoSchedule)), running("web", "a")),
			pod:     honoursTaints(spreadPod("p")), other: honoursTaints(spreadPod("p", tu.Tolerates("gpu"))),
		},
		"node affinity": {objects: onA, pod: spreadPod("p"), other: spreadPod("p", requiresNodes(tu.NodesWith(zone, "a")))},
		"a namespace":   {objects: onA, pod: spreadPod("p"), other: tu.In("other", spreadPod("p"))},
		"a selector":    {objects: onA, pod: spreadPod("p"), other: pod(tu.Labels("app=db"), tu.Spread(zone, 1, "app=db"))},
		"a second constraint": {
			objects: onA, pod: pod(tu.Spread(host, 1, "app=db")), other: spreadPod("p", tu.Spread(host, 1, "app=db")),
		},
		"a Service": {
			objects: append(zones("a"), tu.Node("b", tu.Zone("a")), running("web", "a", tu.Labels("tier=front"))),
			pod:     pod(tu.Labels("app=web,tier=front")), put: cluster(service),
		},
	})
}

func TestAffinityNotices(t *testing.T) {
	avoids := func(app string) tu.PodOption { return tu.AntiAffinity(host, "app="+app) }
	everywhere := running("db", "a", avoids("web"))
	everywhere.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = tu.Selector("")
	alsoInShop := func(pod *v1.Pod) {
		term := &pod.Spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm
		term.Namespaces, term.NamespaceSelector = []string{"default"}, tu.Selector("team=shop")
	}
	prefers := func(selectors ...string) tu.PodOption {
		return func(pod *v1.Pod) {
			pod.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{}}
			for _, selector := range selectors {
				terms := &pod.Spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution
				*terms = append(*terms, v1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: v1.PodAffinityTerm{TopologyKey: host, LabelSelector: tu.Selector(selector)}})
			}
		}
	}
	web, db := tu.Labels("app=web"), running("db", "a")
	testChanges(t, map[string]change{
		"a pod that goes":          {objects: twoZones(db), pod: pod(avoids("db")), forget: cluster(db)},
		"a namespace":              {objects: twoZones(db), pod: pod(avoids("db")), other: tu.In("other", pod(avoids("db")))},
		"a match with itself":      {objects: twoZones(), pod: pod(tu.Affinity(host, "app=web")), other: pod(web, tu.Affinity(host, "app=web"))},
		"a label that others read": {objects: twoZones(running("db", "a", avoids("web"))), pod: pod(avoids("x")), other: pod(web, avoids("x"))},
		"a term for any namespace": {objects: twoZones(), pod: tu.In("other", pod(web)), put: cluster(everywhere)},
		"another pod's preference": {objects: twoZones(), pod: pod(web), put: cluster(running("db", "a", prefers("app=web")))},
		"a namespace's labels": {
			objects: twoZones(tu.Namespace("other", ""), running("db", "a"), tu.In("other", running("db", "b"))),
			pod:     pod(prefers("app=db"), alsoInShop), put: cluster(tu.Namespace("other", "team=shop")),
		},
		"a pod that two terms match": {
			objects: append(zones("a", "b", "c"), db, running("web", "b")), pod: pod(prefers("app=db")), other: pod(prefers("app=db", "app in (db,web)")),
		},
	})
}

func TestDevicesNotice(t *testing.T) {
	model := func(name string) func(*resourcev1.Device) {
		return func(d *resourcev1.Device) {
			d.Attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"model": {StringValue: &name}}
		}
	}
	class := func(model string) *resourcev1.DeviceClass {
		class := extendedGPUs("a", 0)[0].(*resourcev1.DeviceClass)
		class.Spec.Selectors[0].CEL.Expression = fmt.Sprintf("device.attributes[%q].model == %q", tu.DeviceDriver, model)
		return class
	}
	held := tu.Allocate(tu.DeviceClaim("held", "gpu", 1), running("x", "a"), "gpu-0")
	gpus := func(more ...runtime.Object) []runtime.Object {
		return append(twoZones(class("x"), tu.Devices("a", 2, model("x")), tu.DeviceClaim("one", "gpu", 1), tu.DeviceClaim("three", "gpu", 3)), more...)
	}
	zonal, mixed := tu.Devices("rack", 1, model("x")), tu.Devices("a", 2, model("x"))
	zonal.Spec.NodeName, zonal.Spec.NodeSelector = nil, tu.NodesWith(zone, "b")
	model("y")(&mixed.Spec.Devices[1])
	one, extended := pod(tu.Claims("one")), pod(tu.Requests("example.com/gpu=1"))
	const packs = "profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: example.com/gpu}]}}}]}]"
	testChanges(t, map[string]change{
		"a claim's requests":   {objects: gpus(), pod: one, other: pod(tu.Claims("three"))},
		"a pod's requests":     {objects: gpus(), pod: extended, other: pod(tu.Requests("example.com/gpu=3"))},
		"an allocated claim":   {objects: gpus(held, tu.Devices("b", 1, model("x"))), pod: one, other: pod(tu.Claims("held"))},
		"a class":              {objects: gpus(), pod: one, put: cluster(class("y"))},
		"a shared slice":       {objects: gpus(), pod: one, put: cluster(zonal)},
		"a node's labels":      {objects: gpus(zonal), pod: one, put: cluster(tu.Node("b", tu.Zone("c")))},
		"a taint rule":         {objects: gpus(tu.DeviceTaintRule("old", "b")), pod: one, put: cluster(tu.DeviceTaintRule("new", "a"))},
		"an allocation scored": {config: packs, objects: gpus(), pod: extended, put: cluster(held)},
		"a device scored":      {config: packs, objects: gpus(), pod: extended, put: cluster(mixed)},
	})
}

// Node a can attach one volume and has one, node b has room for any.
func TestVolumePatternsNotice(t *testing.T) {
	const ebs = "ebs.csi.aws.com"
	class, limit := tu.StorageClass("disk"), tu.CSINode("a", 1)
	class.Provisioner, limit.Spec.Drivers[0].Name = ebs, ebs
	limit.Annotations = map[string]string{v1.MigratedPluginsAnnotationKey: "kubernetes.io/aws-ebs"}
	bound := func(name, handle string, nodes *v1.NodeSelector) (*v1.PersistentVolumeClaim, *v1.PersistentVolume) {
		claim, pv := tu.VolumeClaim(name, "disk", "1Gi"), tu.Volume(name, "disk", "1Gi", nodes)
		pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: ebs, VolumeHandle: handle}
		tu.BindVolume(claim, pv)
		return claim, pv
	}
	own := func(name, handle string, nodes *v1.NodeSelector) []runtime.Object {
		claim, pv := bound(name, handle, nodes)
		return cluster(claim, pv)
	}
	with := func(holder tu.PodOption, more ...[]runtime.Object) []runtime.Object {
		common := twoZones(class, limit, running("db", "a", holder), tu.VolumeClaim("new", "disk", "1Gi"))
		return slices.Concat(common, own("mine", "vol-1", nil), slices.Concat(more...))
	}
	held, holds := own("held", "vol-0", nil), tu.Mounts("held")
	mine, fresh, other := pod(tu.Mounts("mine")), pod(tu.Mounts("new")), pod(tu.Mounts("other"))

	twin, _ := bound("held", "vol-0", nil)
	twin.Name = "other"
	oldClaim, oldVolume := bound("held", "", nil)
	disk := &v1.AWSElasticBlockStoreVolumeSource{VolumeID: "vol-0"}
	oldVolume.Spec.PersistentVolumeSource = v1.PersistentVolumeSource{AWSElasticBlockStore: disk}
	inline := func(pod *v1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: "inline", VolumeSource: v1.VolumeSource{AWSElasticBlockStore: disk}})
	}
	elsewhere, elsewhereVolume := bound("other", "vol-2", nil)
	elsewhereVolume.Spec.CSI.Driver = tu.CSIDriver
	pinned, promised := tu.VolumeClaim("other", "disk", "1Gi"), tu.Volume("promised", "disk", "1Gi", tu.NodesWith(zone, "b"))
	pinned.Annotations = map[string]string{"volume.kubernetes.io/selected-node": "b"}
	promised.Spec.ClaimRef = &v1.ObjectReference{Namespace: "default", Name: "other"}
	nothing, roomier, onlyB := func(*v1.Pod) {}, limit.DeepCopy(), class.DeepCopy()
	roomier.Spec.Drivers[0].Allocatable.Count = new(int32(2))
	onlyB.AllowedTopologies = []v1.TopologySelectorTerm{{MatchLabelExpressions: []v1.TopologySelectorLabelRequirement{{Key: zone, Values: []string{"b"}}}}}
	attachment := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "left"}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: ebs, NodeName: "a", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("held")},
	}}
	static := func(more ...runtime.Object) []runtime.Object {
		return append(twoZones(tu.StaticStorageClass("disk"), tu.VolumeClaim("new", "disk", "1Gi")), more...)
	}

	testChanges(t, map[string]change{
		"a claim that the node has":   {objects: with(holds, held), pod: mine, other: pod(holds)},
		"a second claim of a volume":  {objects: with(holds, held, cluster(twin)), pod: mine, other: other},
		"a second volume of a disk":   {objects: with(holds, held, own("other", "vol-0", nil)), pod: mine, other: other},
		"an in-tree volume of a disk": {objects: with(holds, cluster(oldClaim, oldVolume), own("other", "vol-0", nil)), pod: mine, other: other},
		"an inline disk on the node":  {objects: with(inline, own("other", "vol-0", nil)), pod: mine, other: other},
		"an inline disk of the pod":   {objects: with(nothing), pod: mine, other: pod(tu.Mounts("mine"), inline)},
		"one claim twice":             {objects: with(nothing, held), pod: pod(tu.Mounts("mine"), holds), other: pod(holds, holds)},
		"another driver":              {objects: with(holds, held, cluster(elsewhere, elsewhereVolume)), pod: mine, other: other},
		"another zone":                {objects: with(nothing, own("other", "vol-2", tu.NodesWith(zone, "b"))), pod: mine, other: other},
		"a selected node":             {objects: with(nothing, cluster(pinned)), pod: fresh, other: other},
		"a promised volume":           {objects: static(promised, tu.VolumeClaim("other", "disk", "1Gi")), pod: fresh, other: other},
		"a size, by its score":        {objects: static(tu.Volume("large", "disk", "8Gi", nil), tu.VolumeClaim("other", "disk", "7Gi")), pod: fresh, other: other},
		"a mounted claim that goes":   {objects: with(holds, held), pod: fresh, forget: held[:1]},
		"a higher limit":              {objects: with(holds, held), pod: fresh, put: cluster(roomier)},
		"a class's topology":          {objects: with(nothing), pod: fresh, put: cluster(onlyB)},
		"an attachment":               {objects: with(nothing, held), pod: fresh, put: cluster(attachment)},
	})
}

func TestVolumesNotice(t *testing.T) {
	volume := func(name string, nodes *v1.NodeSelector) *v1.PersistentVolume {
		return tu.Volume(name, "disk", "1Gi", nodes)
	}
	static := func(more ...runtime.Object) []runtime.Object {
		return append(twoZones(tu.StaticStorageClass("disk"), tu.VolumeClaim("data", "disk", "1Gi")), more...)
	}
	either, promised := tu.NodesWith(zone, "a"), volume("promised", nil)
	either.NodeSelectorTerms = append(either.NodeSelectorTerms, tu.NodesWith(host, "b").NodeSelectorTerms...)
	promised.Spec.ClaimRef = &v1.ObjectReference{Namespace: "default", Name: "data"}
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: tu.CSIDriver}, Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}}
	capacity := &storagev1.CSIStorageCapacity{
		ObjectMeta: tu.Pod("all").ObjectMeta, StorageClassName: "disk", NodeTopology: tu.Selector(zone), Capacity: new(resource.MustParse("9Gi")),
	}
	mounts := pod(tu.Mounts("data"))
	testChanges(t, map[string]change{
		"a volume that shrinks": {objects: static(volume("pv", nil)), pod: mounts, put: cluster(tu.Volume("pv", "disk", "1Mi", nil))},
		"a volume of two terms": {objects: static(), pod: mounts, put: cluster(volume("pv", either))},
		"a promised volume":     {objects: static(), pod: mounts, put: cluster(promised)},
		"capacity":              {objects: twoZones(tu.StorageClass("disk"), tu.VolumeClaim("data", "disk", "1Gi"), driver), pod: mounts, put: cluster(capacity)},
	})
}

func TestPreemptionNotices(t *testing.T) {
	half, urgent := tu.Requests("cpu=2"), tu.Priority(9)
	full := append(zones("a"), running("x", "a", half, tu.Priority(1)), running("y", "a", half, tu.Priority(2)))
	testChanges(t, map[string]change{
		"a filter that is not local": {objects: full, pod: pod(urgent, tu.AntiAffinity(host, "app=x")), other: pod(urgent, tu.AntiAffinity(host, "app=y"))},
		"a nominee":                  {objects: full, pod: pod(urgent, half), put: cluster(tu.Pod("waiting", urgent, half, tu.NominatedTo("a")))},
		"a lesser pod":               {objects: full, pod: pod(half), put: cluster(running("x", "a", half, tu.Priority(-1)))},
	})
}
