package simulator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func ExampleSimulator_Explain() {
	snap, err := snapshot.New(tu.Node("gpu", tu.Taint("gpu", v1.TaintEffectNoSchedule)), tu.Pod("db", tu.On("gpu"), tu.Requests("cpu=3")))
	if err != nil {
		log.Fatal(err)
	}
	sim, err := simulator.New(snap)
	if err != nil {
		log.Fatal(err)
	}
	defer sim.Close()

	explanation, err := sim.Explain(context.Background(), tu.Pod("web", tu.Requests("cpu=1500m")))
	if err != nil {
		panic(err)
	}
	for _, objection := range explanation.Nodes[0].Objections {
		fmt.Println(objection.Plugin, objection.Details)
	}
	// Output:
	// TaintToleration [taint gpu:NoSchedule]
	// NodeResourcesFit [needs 1.5, and 1 of 4 is free: 500m short]
}

// mustExplain also checks that the snapshot is left alone.
func mustExplain(t *testing.T, sim *simulator.Simulator, pod *v1.Pod) *simulator.Explanation {
	t.Helper()
	before := sim.Snapshot().Clone()
	explanation, err := sim.Explain(t.Context(), pod)
	tu.Must(t, err)
	if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
		t.Errorf("Explain changed the snapshot:\n%s", diff)
	}
	return explanation
}

func TestExplainNamesWhatIsInTheWay(t *testing.T) {
	type objects = []runtime.Object
	const zone, host = v1.LabelTopologyZone, v1.LabelHostname
	a, b := tu.Node("a", tu.Zone("x")), tu.Node("b", tu.Zone("y"))
	db := tu.Pod("db", tu.On("a"), tu.Labels("app=db"))
	mounted := func(edit func(*v1.PersistentVolumeClaim, *v1.PersistentVolume)) objects {
		claim, volume := tu.VolumeClaim("data", "disk", "1Gi"), tu.Volume("disk-1", "disk", "1Gi", nil)
		edit(claim, volume)
		tu.BindVolume(claim, volume)
		return objects{a, claim, volume, tu.Pod("db", tu.On("a"), tu.Mounts("data"))}
	}
	gpus := func(more ...runtime.Object) objects {
		return append(more, a, tu.DeviceClass("gpu"), tu.Devices("a", 3))
	}
	inlineDisk := func(pod *v1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: "inline", VolumeSource: v1.VolumeSource{ISCSI: &v1.ISCSIVolumeSource{IQN: "shared"}}})
	}
	train := tu.Pod("train", tu.Claims("want"))

	for _, c := range []struct {
		name    string
		cluster objects
		pod     *v1.Pod
		want    []string // the details on node a
	}{
		{"resources", objects{a, tu.Pod("db", tu.On("a"), tu.Requests("memory=15Gi"))}, tu.Pod("web", tu.Requests("memory=1536Mi,example.com/gpu=1")),
			[]string{"needs 1.5Gi, and 1Gi of 16Gi is free: 512Mi short", "needs 1, and the node has none"}},
		{"a nominated pod", objects{a, tu.Pod("next", tu.NominatedTo("a"), tu.Requests("cpu=3"))}, tu.Pod("web", tu.Requests("cpu=2")),
			[]string{"needs 2, and 1 of 4 is free: 1 short", "room is kept for the nominated default/next"}},
		{"only untolerated hard taints",
			objects{tu.Node("a", tu.Taint("one", "NoSchedule"), tu.Taint("fine", "NoSchedule"), tu.Taint("soft", "PreferNoSchedule"), tu.Taint("two", "NoExecute"))},
			tu.Pod("web", tu.Tolerates("fine")), []string{"taint one:NoSchedule", "taint two:NoExecute"}},
		{"a port", objects{a, tu.Pod("dns", tu.On("a"), tu.HostPort(53)), tu.Pod("proxy", tu.On("a"), tu.HostPort(80))}, tu.Pod("web", tu.HostPort(80)),
			[]string{"port 80/TCP is held by pod default/proxy"}},
		{"labels", objects{a}, tu.Pod("web", tu.NodeSelector("disk=ssd,"+host+"=a"), func(pod *v1.Pod) {
			pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: tu.NodesWith(zone, "y", "z")}}
		}), []string{"needs disk=ssd, and the node has no such label", "needs " + zone + ` in (y, z), and the node has "x"`}},
		{"affinity", objects{a, db}, tu.Pod("web", tu.Affinity(zone, "app=cache")), []string{"needs a pod with app=cache in " + zone + "=x"}},
		{"its anti-affinity", objects{a, db, tu.In("other", tu.Pod("db", tu.On("a"), tu.Labels("app=db")))}, tu.Pod("web", tu.AntiAffinity(zone, "app=db")),
			[]string{"avoids default/db in " + zone + "=x"}},
		{"another's anti-affinity", objects{a, tu.Node("c", tu.Zone("x")), tu.Pod("loner", tu.On("c"), tu.AntiAffinity(zone, "app=web"))}, tu.Pod("web", tu.Labels("app=web")),
			[]string{"is kept out of " + zone + "=x by default/loner"}},
		{"spread", objects{a, b, db}, tu.Pod("db-2", tu.Labels("app=db"), tu.Spread(zone, 1, "app=db")), []string{zone + "=x would have 2 while y has 0, and maxSkew is 1"}},
		{"too few domains", objects{a, b, db}, tu.Pod("db-2", tu.Labels("app=db"), tu.NodeSelector(zone+"=x"), tu.Spread(zone, 1, "app=db"), func(pod *v1.Pod) {
			pod.Spec.TopologySpreadConstraints[0].MinDomains = new(int32(2))
		}), []string{zone + "=x would have 2 while only 1 of minDomains 2 exist, and maxSkew is 1"}},
		{"a spread that selects everything counts nothing", objects{a, b, db}, tu.Pod("web", tu.Spread(zone, 1, "app=web"), tu.Spread(host, 1, "app=db"), tu.Labels("app=db"), func(pod *v1.Pod) {
			pod.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels = nil
			pod.Spec.TopologySpreadConstraints[0].LabelSelector.MatchExpressions = nil
		}), []string{host + "=a would have 2 while b has 0, and maxSkew is 1"}},
		{"no domain", objects{a}, tu.Pod("web", tu.Spread("rack", 1, "app=web")), []string{"the node has no label rack"}},
		{"a volume elsewhere", mounted(func(_ *v1.PersistentVolumeClaim, volume *v1.PersistentVolume) {
			volume.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: tu.NodesWith(zone, "y")}
		}), tu.Pod("web", tu.Mounts("data")), []string{"volume disk-1 of claim data needs " + zone + ` in (y), and the node has "x"`}},
		{"a volume's zone label", mounted(func(_ *v1.PersistentVolumeClaim, volume *v1.PersistentVolume) {
			volume.Labels = map[string]string{zone: "y"}
		}),
			tu.Pod("web", tu.Mounts("data")), []string{"volume disk-1 of claim data has " + zone + `=y, and the node has "x"`}},
		{"only the zone labels that fail", mounted(func(_ *v1.PersistentVolumeClaim, volume *v1.PersistentVolume) {
			volume.Labels = map[string]string{zone: "x__y", v1.LabelFailureDomainBetaZone: "x", v1.LabelTopologyRegion: "north"}
		}), tu.Pod("web", tu.Mounts("data")), []string{"volume disk-1 of claim data has " + v1.LabelTopologyRegion + "=north, and the node has no such label"}},
		{"no claim for a disk in use", objects{a, tu.Pod("db", tu.On("a"), inlineDisk), tu.StorageClass("disk"), tu.VolumeClaim("data", "disk", "1Gi")},
			tu.Pod("web", tu.Mounts("data"), inlineDisk), nil},
		{"a volume in use", mounted(func(claim *v1.PersistentVolumeClaim, _ *v1.PersistentVolume) {
			claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
		}), tu.Pod("web", tu.Mounts("data")), []string{"claim data is in use by pod default/db"}},
		{"no volume to bind", objects{a, tu.StaticStorageClass("local"), tu.VolumeClaim("data", "local", "1Gi")}, tu.Pod("web", tu.Mounts("data")),
			[]string{`claim data is unbound, and asks for 1Gi of class "local"`}},
		{"the attach limit", objects{a, tu.CSINode("a", 0), tu.StorageClass("disk"), tu.VolumeClaim("data", "disk", "1Gi")}, tu.Pod("web", tu.Mounts("data")),
			[]string{"driver " + tu.CSIDriver + " attaches at most 0"}},
		{"held and tainted devices",
			gpus(db, tu.Allocate(tu.DeviceClaim("has", "gpu", 1), db, "gpu-0"), tu.DeviceTaintRule("hot", "a"), tu.DeviceTaintRule("far", "b"), tu.DeviceClaim("want", "gpu", 1)),
			train, []string{"request gpu of claim want needs 1, and finds 0 of 3 free; 1 held by default/db; 2 tainted by DeviceTaintRule hot (hot:NoSchedule)"}},
		{"a tolerated device taint", gpus(tu.DeviceTaintRule("hot", "a"), tu.DeviceClaim("want", "gpu", 4, func(r *resourcev1.ExactDeviceRequest) {
			r.Tolerations = []resourcev1.DeviceToleration{{Operator: resourcev1.DeviceTolerationOpExists}}
		})), train, []string{"request gpu of claim want needs 4, and finds 3 of 3 free"}},
		{"a device selector", gpus(tu.DeviceClaim("want", "gpu", 1, func(r *resourcev1.ExactDeviceRequest) {
			r.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: `device.driver == "other"`}}}
		})), train, []string{"request gpu of claim want needs 1, and no device matches"}},
		{"devices elsewhere", gpus(b, tu.Devices("b", 1), tu.Allocate(tu.DeviceClaim("want", "gpu", 1), tu.Pod("first", tu.On("b")), "gpu-0")),
			train, []string{"claim want is already allocated, and needs metadata.name in (b)"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			nodes := mustExplain(t, tu.Simulator(t, c.cluster...), c.pod).Nodes
			var got []string
			for _, objection := range nodes[slices.IndexFunc(nodes, func(v simulator.Verdict) bool { return v.Node == "a" })].Objections {
				got = append(got, objection.Details...)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestExplainOrdersNodes(t *testing.T) {
	sim := tu.Simulator(t,
		tu.Node("a-both", tu.Cordoned(), tu.Allocatable("cpu=1")), tu.Node("b-cordoned", tu.Cordoned()),
		tu.Node("c-full"), tu.Pod("large", tu.On("c-full"), tu.Requests("cpu=4")),
		tu.Node("d-nearly"), tu.Pod("small", tu.On("d-nearly"), tu.Requests("cpu=2")),
		tu.Node("e-tight"), tu.Node("f-roomy", tu.Allocatable("cpu=64")))
	var got []string
	for _, verdict := range mustExplain(t, sim, tu.Pod("web", tu.Requests("cpu=3"))).Nodes {
		got = append(got, verdict.Node)
	}
	if diff := cmp.Diff([]string{"f-roomy", "e-tight", "d-nearly", "c-full", "b-cordoned", "a-both"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestExplainAgreesWithTheScheduler(t *testing.T) {
	snap := tu.Snapshot(t, tu.Cluster{Seed: 3, Nodes: 12, PodsPerNode: 20, Use: 0.9}.Objects()...)
	sim, plain := tu.SimulatorOf(t, snap), tu.SimulatorOf(t, snap.Clone(), framework.Plain())
	outcomes := map[bool]int{}
	for i, running := range snapshot.List[*v1.Pod](snap)[:120] {
		pod := running.DeepCopy()
		pod.Name, pod.UID, pod.Spec.NodeName = "new", "new", ""
		tu.Requests(fmt.Sprint("cpu=", i%16))(pod)
		got := mustExplain(t, sim, pod)
		for _, verdict := range got.Nodes {
			if verdict.Fits() {
				tu.WantFits(t, plain, pod, verdict.Node)
			} else {
				tu.WantRejected(t, plain, pod, verdict.Node, verdict.Objections[0].Plugin)
			}
		}
		fork := plain.Snapshot().Fork()
		want, err := plain.Schedule(t.Context(), pod)
		tu.Must(t, errors.Join(err, fork.Revert()))
		if diff := cmp.Diff(want.Rejection, got.Rejection); diff != "" || want.Fits() && got.Nodes[0].Node != want.Node {
			t.Errorf("like %s: the best node is %s, want %q\n%s", running.Name, got.Nodes[0].Node, want.Node, diff)
		}
		outcomes[got.Fits()]++
	}
	if len(outcomes) != 2 {
		t.Errorf("the pods should fit and not fit, but got %v", outcomes)
	}
}

func TestExplainPodsThatAreNotSimplyPending(t *testing.T) {
	running := tu.Pod("db", tu.On("a"), tu.Requests("cpu=4"))
	sim := tu.Simulator(t, tu.Node("a"), running, tu.Node("b", tu.Allocatable("cpu=1"), tu.Cordoned()))
	if e := mustExplain(t, sim, running); !e.Fits() || e.Nodes[0].Node != "a" {
		t.Errorf("a running pod should fit where it is: %+v", e)
	}
	if e := mustExplain(t, sim, tu.Pod("pinned", tu.On("b"))); !e.Fits() || e.Nodes[0].Node != "b" || e.Nodes[1].Fits() {
		t.Errorf("a pod that names a cordoned node should fit there alone: %+v", e)
	}
	gated := tu.Pod("gated", func(pod *v1.Pod) { pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "wait"}} })
	if e := mustExplain(t, sim, gated); e.Fits() || !e.Nodes[0].Fits() {
		t.Errorf("a gated pod should be held, though a node would take it: %+v", e)
	}
	if e := mustExplain(t, sim, tu.Pod("urgent", tu.Priority(1), tu.Requests("cpu=1"))); e.Fits() || e.Preemption == nil || e.Preemption.Victims[0].Name != "db" {
		t.Errorf("an urgent pod should fit only by preempting db: %+v", e)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sim.Explain(ctx, running); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v from a cancelled call", err)
	}
}
