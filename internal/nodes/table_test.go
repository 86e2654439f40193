package nodes_test

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
	tu "github.com/kube-whatif/whatif/testutils"
)

// newTable returns a table of the nodes n0, n1 and so on.
func newTable(size int) (*store.Store, *nodes.Table) {
	s := store.New()
	table := nodes.New(&s.Journal)
	for i := range size {
		table.SetNode(tu.Node(fmt.Sprint("n", i)))
	}
	return s, table
}

func TestListerAndStampsFollowSlotsAcrossPages(t *testing.T) {
	s, table := newTable(2*nodes.PageSize + 1)
	check := func() {
		t.Helper()
		list, _ := table.Lister().List()
		if len(list) != table.Len() {
			t.Fatalf("the lister has %d nodes, want %d", len(list), table.Len())
		}
		for slot, info := range table.Infos() {
			if at, _ := table.Slot(info.Node().Name); at != slot || list[slot] != fwk.NodeInfo(info) || table.Generations()[slot] != info.Generation {
				t.Fatalf("slot %d is out of step", slot)
			}
		}
	}
	check()
	before, mark := slices.Clone(table.Infos()), s.Mark()
	for _, write := range []func(){
		func() { table.RemoveNode("n3") },
		func() { table.RemoveNode("n70") },
		func() { table.AddPod(tu.Pod("a", tu.On("n100"))) },
		func() { table.SetNode(tu.Node("new")) },
		table.Sort,
		func() { s.Rollback(mark) },
	} {
		write()
		check()
	}
	if !slices.Equal(table.Infos(), before) {
		t.Error("the rollback did not restore each slot")
	}
}

func TestSortLetsZonesTakeTurns(t *testing.T) {
	_, table := newTable(0)
	for _, name := range []string{"b2", "a3", "a1", "b1", "a2"} {
		table.SetNode(tu.Node(name, tu.Zone(name[:1])))
	}
	table.Sort()
	var got []string
	for _, info := range table.Infos() {
		got = append(got, info.Node().Name)
	}
	if want := []string{"a1", "b1", "a2", "b2", "a3"}; !slices.Equal(got, want) {
		t.Errorf("order = %v, want %v", got, want)
	}
}

// There are enough label keys and pods to pass each threshold of the index.
func TestCandidatesCoverEveryMatch(t *testing.T) {
	const keys = 20
	_, table := newTable(10)
	var pods []*v1.Pod
	add := func(n int) {
		for range n {
			i := len(pods)
			pod := tu.In(fmt.Sprint("ns", i%2), tu.Pod(fmt.Sprint("p", i), tu.On(fmt.Sprint("n", i%10))))
			for key := range keys {
				tu.Labels(fmt.Sprintf("k%d=%d", key, i%(key+2)))(pod)
			}
			pods = append(pods, pod)
			table.AddPod(pod)
		}
	}
	add(1000)
	for key := range keys {
		for _, format := range []string{"k%d=1", "k%d in (0,1)", "k%d,k0=1", "k%d notin (1)"} {
			selector, err := labels.Parse(fmt.Sprintf(format, key))
			tu.Must(t, err)
			for _, namespaces := range [][]string{nil, {"ns1"}} {
				found := sets.New[*v1.Pod]()
				for info := range table.Candidates(selector, namespaces) {
					if pod := info.GetPod(); found.Has(pod) || !slices.Contains(pods, pod) {
						t.Fatalf("%v: pod %s is yielded twice, or has gone", selector, pod.Name)
					}
					found.Insert(info.GetPod())
				}
				for _, pod := range pods {
					if selector.Matches(labels.Set(pod.Labels)) && (namespaces == nil || pod.Namespace == "ns1") && !found.Has(pod) {
						t.Fatalf("%v in %v: pod %s is missed", selector, namespaces, pod.Name)
					}
				}
			}
		}
		add(3)
		table.RemovePod(pods[key])
		pods[key] = tu.In("gone", tu.Pod(fmt.Sprint("stand-in", key), tu.On("n0")))
		table.AddPod(pods[key])
		table = table.Clone(&store.New().Journal)
	}
}

func TestEventsOutliveTheLogOnlyAsARebuild(t *testing.T) {
	_, table := newTable(2)
	repelling, plain := tu.Pod("a", tu.On("n0"), tu.AntiAffinity(v1.LabelHostname, "app=a")), tu.Pod("b", tu.On("n1"))
	if list, _ := table.Lister().HavePodsWithRequiredAntiAffinityList(); len(list) != 0 {
		t.Fatalf("%d nodes have anti-affinity, want none", len(list))
	}
	start := table.Now()
	table.AddPod(repelling)
	for range 10_000 {
		recent := table.Now()
		table.AddPod(plain)
		table.RemovePod(plain)
		if events, ok := table.Since(recent); !ok || len(events) != 2 || events[0].Delta != 1 || events[1].Delta != -1 {
			t.Fatalf("Since = %v, %v, want the pod coming and going", events, ok)
		}
	}
	if _, ok := table.Since(start); ok {
		t.Error("the log has kept 20,000 events")
	}
	if list, _ := table.Lister().HavePodsWithRequiredAntiAffinityList(); len(list) != 1 {
		t.Errorf("%d nodes have anti-affinity, want 1", len(list))
	}
}

func TestPortStaysUsedWhileOnePodHasIt(t *testing.T) {
	_, table := newTable(1)
	pods := tu.Pods("web", 2, tu.On("n0"), tu.HostPort(80))
	table.AddPod(pods[0])
	table.AddPod(pods[1])
	table.RemovePod(pods[0])
	if !table.Get("n0").UsedPorts.CheckConflict("", "TCP", 80) {
		t.Error("the port was freed")
	}
}

func TestWriteLeavesEarlierInfosAlone(t *testing.T) {
	_, table := newTable(1)
	pods := tu.Pods("db", 4, tu.On("n0"), tu.Requests("cpu=1,example.com/gpu=1"), tu.Mounts("data"), tu.AntiAffinity(v1.LabelHostname, "app=x"))
	for _, pod := range pods[:3] {
		table.AddPod(pod)
	}
	held, other := table.Get("n0"), table.Clone(&store.New().Journal)
	table.AddPod(pods[3])
	other.AddPod(tu.Pod("x", tu.On("n0"), tu.AntiAffinity(v1.LabelHostname, "app=x")))
	if got := table.Get("n0").PodsWithAffinity[3].GetPod(); got != pods[3] {
		t.Errorf("the clone wrote pod %s into the original's list", got.Name)
	}
	table.RemovePod(pods[0])
	table.RemovePod(pods[1])
	if len(held.Pods) != 3 || held.Pods[0].GetPod() != pods[0] || held.Requested.MilliCPU != 3000 ||
		held.Requested.ScalarResources["example.com/gpu"] != 3 || held.PVCRefCounts["default/data"] != 3 {
		t.Errorf("an Info changed under its holder: %v", held)
	}
}

func TestCloneHasItsOwnIndexes(t *testing.T) {
	_, table := newTable(1)
	web := tu.Pod("web", tu.Labels("app=web"))
	read := func(table *nodes.Table) string {
		return fmt.Sprint(len(slices.Collect(table.TermOwners(nodes.Repels, web))), table.TermsRead(nodes.Repels, "app"),
			table.LowestPriority() == 0, table.Mounts("default/data"), table.NodesWithImage("model:1"))
	}
	before := read(table)
	clone := table.Clone(&store.New().Journal)
	clone.SetNode(tu.Node("n0", tu.HasImage("model:1", 1)))
	clone.AddPod(tu.Pod("db", tu.On("n0"), tu.Mounts("data"), tu.AntiAffinity(v1.LabelHostname, "app=web")))
	if got, want := read(clone), "1 true true true 1"; got != want || read(table) != before {
		t.Errorf("the clone reads %q and the original %q, want %q and %q", got, read(table), want, before)
	}
}

func TestRollbackForgetsPodsOnMissingNodesAndTheirClaims(t *testing.T) {
	s, table := newTable(1)
	mark := s.Mark()
	table.AddPod(tu.Pod("stray", tu.On("later")))
	table.AddPod(tu.Pod("db", tu.On("n0"), tu.Mounts("data")))
	mounted := table.Mounts("default/data")
	s.Rollback(mark)
	table.SetNode(tu.Node("later"))
	if !mounted || table.Mounts("default/data") || len(table.Get("later").Pods) != 0 {
		t.Error("a pod outlived the rollback")
	}
}
