package framework_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
	tu "github.com/kube-whatif/whatif/testutils"
)

// probe is an out-of-tree plugin that answers as told, and notes its calls.
type probe struct {
	name    string
	answers map[string]*fwk.Status // by extension point
	score   int64
	calls   []string
	sawPods int
	closed  bool
}

func (p *probe) call(point, subject string) *fwk.Status {
	p.calls = append(p.calls, point+" "+subject)
	return p.answers[point]
}

func (p *probe) count(call string) (n int) {
	for _, made := range p.calls {
		if made == call {
			n++
		}
	}
	return n
}

func (p *probe) Name() string                                 { return p.name }
func (p *probe) PreFilterExtensions() fwk.PreFilterExtensions { return nil }
func (p *probe) ScoreExtensions() fwk.ScoreExtensions         { return nil }

func (p *probe) Close() error {
	p.closed = true
	return nil
}

func (p *probe) PreFilter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	p.sawPods = 0
	for _, node := range nodes {
		p.sawPods += len(node.GetPods())
	}
	return nil, p.call("PreFilter", pod.Name)
}

func (p *probe) Filter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ fwk.NodeInfo) *fwk.Status {
	return p.call("Filter", pod.Name)
}

func (p *probe) Score(_ context.Context, _ fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	if node.Node().Name != "b" {
		return 0, nil
	}
	return p.score, p.call("Score", pod.Name)
}

func (p *probe) Reserve(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) *fwk.Status {
	return p.call("Reserve", pod.Name)
}

func (p *probe) Unreserve(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) {
	p.call("Unreserve", pod.Name)
}

func (p *probe) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	return p.call("Permit", pod.Name), time.Hour
}

func TestPluginSeesEverythingEveryTime(t *testing.T) {
	// Even under the name of an in-tree plugin that has a shortcut.
	for _, name := range []string{"Probe", "NodePorts", "PodTopologySpread"} {
		p := &probe{name: name, score: 100}
		sim := tu.SimulatorOf(t, tu.Snapshot(t, zones("a", "b")...), withInstance(p))
		for i, pod := range tu.Pods("web", 4) {
			if tu.WantScheduled(t, sim, pod); p.sawPods != i || p.count("Filter "+pod.Name) < 2 {
				t.Errorf("%s saw %d of %d pods, in the calls %v", name, p.sawPods, i, p.calls)
			}
		}
		if tu.Must(t, sim.Close()); !p.closed {
			t.Errorf("%s was not closed", name)
		}
	}
}

func TestPluginScoreCountsAndIsChecked(t *testing.T) {
	p := &probe{name: "Probe", score: 100}
	sim := tu.SimulatorOf(t, tu.Snapshot(t, zones("a", "b")...), withInstance(p))
	tu.WantScheduled(t, sim, tu.Pod("first"), "b")
	p.score = 101
	_, err := sim.Schedule(t.Context(), tu.Pod("second"))
	wantErrorText(t, err, "plugin Probe gave node b the score 101")
}

func TestRevertUnreservesNewestFirst(t *testing.T) {
	p := &probe{name: "Probe"}
	sim := tu.SimulatorOf(t, tu.Snapshot(t, tu.Node("a")), withInstance(p))
	tu.WantScheduled(t, sim, tu.Pod("kept"))
	fork := sim.Snapshot().Fork()
	tu.WantScheduled(t, sim, tu.Pod("first"))
	tu.WantScheduled(t, sim, tu.Pod("second"))
	p.calls = nil
	tu.Must(t, fork.Revert())
	if want := []string{"Unreserve second", "Unreserve first"}; !slices.Equal(p.calls, want) {
		t.Errorf("calls = %q, want %q", p.calls, want)
	}
}

func TestPluginRefusalOrFailureLeavesNoTrace(t *testing.T) {
	objects := append(zones("a", "b"), tu.DeviceClass("gpu"), tu.Devices("a", 1), tu.Devices("b", 1), tu.DeviceClaim("gpu", "gpu", 1),
		tu.StorageClass("disk"), tu.VolumeClaim("data", "disk", "1Gi"))
	pod, broken := tu.Pod("p", tu.Claims("gpu"), tu.Mounts("data")), errors.New("broken")
	for _, point := range []string{"PreFilter", "Filter", "Score", "Reserve", "Permit"} {
		t.Run(point, func(t *testing.T) {
			p := &probe{name: "Probe", answers: map[string]*fwk.Status{point: fwk.AsStatus(broken)}}
			sim := tu.SimulatorOf(t, tu.Snapshot(t, objects...), withInstance(p))
			_, err := sim.Schedule(t.Context(), pod)
			wantError(t, err, broken)
			wantErrorText(t, err, "Probe")
			if point != "Score" {
				p.answers[point] = fwk.NewStatus(fwk.Unschedulable, "no")
				tu.WantUnschedulable(t, sim, pod, "Probe")
			}
			if diff := tu.Diff(tu.Snapshot(t, objects...), sim.Snapshot()); diff != "" || p.count("Reserve p") != p.count("Unreserve p") {
				t.Errorf("after the calls %q the snapshot has changed:\n%s", p.calls, diff)
			}
		})
	}
}

func TestPermitThatWaitsLetsThePodPass(t *testing.T) {
	p := &probe{name: "Probe", answers: map[string]*fwk.Status{"Permit": fwk.NewStatus(fwk.Wait)}}
	tu.WantScheduled(t, tu.SimulatorOf(t, tu.Snapshot(t, tu.Node("a")), withInstance(p)), tu.Pod("p"), "a")
}

func TestConfigurationDecidesWhereAPluginRuns(t *testing.T) {
	p := &probe{name: "Probe", answers: map[string]*fwk.Status{"Filter": fwk.NewStatus(fwk.Unschedulable, "no")}}
	sim := tu.SimulatorOf(t, tu.Snapshot(t, tu.Node("a")), withInstance(p), withConfig(t, `
profiles:
- schedulerName: default-scheduler
- schedulerName: strict
  plugins: {filter: {enabled: [{name: Probe}]}}
`))
	tu.WantFits(t, sim, tu.Pod("p"), "a")
	tu.WantRejected(t, sim, tu.Pod("p", scheduler("strict")), "a", "Probe")
}

func TestPluginInformersFollowWritesAndReverts(t *testing.T) {
	var handle fwk.Handle
	pods := 0
	factory := func(_ context.Context, _ runtime.Object, h fwk.Handle) (fwk.Plugin, error) {
		handle = h
		_, err := h.SharedInformerFactory().Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { pods++ }, DeleteFunc: func(any) { pods-- },
		})
		return &probe{name: "Probe"}, err
	}
	snap := tu.Snapshot(t, tu.Node("a"), tu.Pod("old", tu.On("a")))
	sim := tu.SimulatorOf(t, snap, framework.WithPlugin("Probe", factory))
	counts := []int{pods}
	fork := snap.Fork()
	tu.WantScheduled(t, sim, tu.Pod("new"))
	counts = append(counts, pods)
	tu.Must(t, fork.Revert())
	counts = append(counts, pods)

	_, err := handle.ClientSet().CoreV1().Pods("default").Get(t.Context(), "old", metav1.GetOptions{})
	wantErrorText(t, err, "a simulation has no API server")

	tu.Must(t, sim.Close())
	tu.Must(t, snap.Add(tu.Pod("late")))
	if counts = append(counts, pods); !slices.Equal(counts, []int{1, 2, 1, 1}) {
		t.Errorf("the plugin counted %v pods, want 1, 2, 1 and 1", counts)
	}
}

func TestPluginThatWantsWhatNoSnapshotHoldsIsRefused(t *testing.T) {
	_, err := framework.New(tu.Snapshot(t), framework.WithPlugin("Probe", func(_ context.Context, _ runtime.Object, h fwk.Handle) (fwk.Plugin, error) {
		h.SharedInformerFactory().Core().V1().ConfigMaps().Lister()
		return &probe{name: "Probe"}, nil
	}))
	wantErrorText(t, err, "ConfigMap")
}

// The scheduler documents these numbers under percentageOfNodesToScore.
func TestSearchStopsAtEnoughNodesAndRotates(t *testing.T) {
	for _, test := range []struct{ nodes, percentage, want int }{{80, 0, 80}, {150, 0, 100}, {1000, 0, 420}, {6000, 0, 300}, {1000, 30, 300}, {1000, 100, 1000}} {
		p := &probe{name: "Probe"}
		var objects []runtime.Object
		for i := range test.nodes {
			objects = append(objects, tu.Node(fmt.Sprintf("n%04d", i)))
		}
		f := newFramework(t, objects, withInstance(p), withConfig(t, fmt.Sprint("percentageOfNodesToScore: ", test.percentage)))
		for _, first := range []int{0, test.want} {
			p.calls = nil
			cycle, err := f.Begin(t.Context(), tu.Pod("p"))
			tu.Must(t, err)
			node, err := cycle.Find(framework.Search{})
			tu.Must(t, err)
			if first+test.want > test.nodes {
				first = 0 // the search wraps round, and ties go by name
			}
			if got := p.count("Filter p"); got != test.want || node.Node() != objects[first] {
				t.Errorf("%+v: filtered %d nodes and chose %s, want n%04d", test, got, node.Node().Name, first)
			}
		}
	}
}
