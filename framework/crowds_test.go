package framework_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func softSpread(key, selector string) tu.PodOption {
	return func(pod *v1.Pod) {
		tu.Spread(key, 1, selector)(pod)
		pod.Spec.TopologySpreadConstraints[len(pod.Spec.TopologySpreadConstraints)-1].WhenUnsatisfiable = v1.ScheduleAnyway
	}
}

func softAntiAffinity(key, label, value string) tu.PodOption {
	return func(pod *v1.Pod) {
		term := v1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}}}
		pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 7, PodAffinityTerm: term}},
		}}
	}
}

// The sums behind soft spread and preferred affinity are kept from pod to pod. Here
// they grow large, while pods come, terminate and go, and nodes change zones.
func TestScoresOfLargeAppsAreThoseOfPlainMode(t *testing.T) {
	owner := tu.ReplicaSet("web", 1)
	kinds := [][]tu.PodOption{
		{tu.OwnedBy(owner)},
		{tu.OwnedBy(owner), tu.NodeSelector("disk=ssd")},
		{softSpread(host, "app=web"), softSpread(zone, "app=web")},
		{softSpread(host, "tier=front"), softSpread(zone, "app=web")},
		{softAntiAffinity(host, "app", "web")},
		{softAntiAffinity(zone, "tier", "front")},
	}
	r := rand.New(rand.NewPCG(1, 4))
	node := func(i int) *v1.Node {
		labels := [...]string{"disk=ssd", "disk=hdd"}[r.IntN(2)] + [...]string{"", "," + zone + "=a", "," + zone + "=b", "," + zone + "=c"}[r.IntN(4)]
		node := tu.Node(fmt.Sprint("node-", i), tu.NodeLabels(labels))
		if i%8 == 0 {
			delete(node.Labels, host)
		}
		return node
	}
	const nodes = 24
	snap := tu.Snapshot(t, owner)
	for i := range nodes {
		tu.Must(t, snap.Add(node(i)))
	}
	fast, err := framework.New(snap)
	tu.Must(t, err)
	defer fast.Close()
	plain, err := framework.New(snap, framework.Plain())
	tu.Must(t, err)
	defer plain.Close()

	for step := range 600 {
		pod := tu.Pod(fmt.Sprint("web-", step), append(kinds[r.IntN(len(kinds))], tu.Labels("app=web,tier="+[...]string{"front", "back"}[r.IntN(2)]))...)
		if got, want := answer(t, fast, snap, pod), answer(t, plain, snap, pod); got != want {
			t.Fatalf("step %d: the fast path says\n%s\nand plain mode\n%s", step, got, want)
		}
		tu.On(fmt.Sprint("node-", r.IntN(nodes)))(pod)
		switch pods := snapshot.List[*v1.Pod](snap); r.IntN(40) {
		case 0:
			tu.Must(t, snap.Put(node(r.IntN(nodes))))
		case 1:
			tu.Must(t, snap.Remove(tu.Objects(pods[:min(len(pods), 3)])...))
		case 2:
			tu.Terminating()(pod)
		}
		tu.Must(t, snap.Add(pod))
	}
}
