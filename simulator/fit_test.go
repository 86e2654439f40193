package simulator_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// nodesOfPods returns each pod's node, or "-".
func nodesOfPods(result *simulator.FitResult) string {
	nodes := make([]string, len(result.Pods))
	for i, placement := range result.Pods {
		if nodes[i] = placement.Node; !placement.Fits() {
			nodes[i] = "-"
		}
	}
	return strings.Join(nodes, " ")
}

func TestFit(t *testing.T) {
	type pods = []*v1.Pod
	whole := tu.Requests("cpu=4")
	created := func(second int64) tu.PodOption {
		return func(pod *v1.Pod) { pod.CreationTimestamp = metav1.NewTime(time.Unix(second, 0)) }
	}
	hopeless := tu.Pod("hopeless", whole, tu.NominatedTo("a"), tu.NodeSelector("disk=ssd"), created(2))
	for name, test := range map[string]struct {
		pending, pods pods
		option        simulator.PlaceOption
		want          string
	}{
		"as given":               {pods: tu.Pods("web", 2, whole), want: "a -"},
		"priority first":         {pods: pods{tu.Pod("low", whole), tu.Pod("high", whole, tu.Priority(1))}, want: "- a"},
		"oldest first":           {pods: pods{tu.Pod("young", whole, created(2)), tu.Pod("old", whole, created(1))}, want: "- a"},
		"own node first":         {pods: pods{tu.Pod("p", whole), tu.Pod("static", whole, tu.On("a"))}, want: "- a"},
		"pending pods compete":   {pending: pods{tu.Pod("waiting", whole)}, pods: pods{tu.Pod("p", whole)}, want: "-"},
		"unless they are lesser": {pending: pods{tu.Pod("waiting", whole)}, pods: pods{tu.Pod("p", whole, tu.Priority(1))}, want: "a"},
		"or being deleted":       {pending: pods{tu.Pod("waiting", whole, tu.Terminating())}, pods: pods{tu.Pod("p", whole)}, want: "a"},
		"or ignored":             {pending: pods{tu.Pod("waiting", whole)}, pods: pods{tu.Pod("p", whole)}, option: simulator.IgnorePending(), want: "a"},
		"a failure says nothing of a different pod": {
			pods: pods{
				tu.Pod("db", tu.AntiAffinity(v1.LabelHostname, "app=web")), tu.Pod("web", tu.Labels("app=web")),
				tu.Pod("api", tu.Labels("app=api")), tu.Pod("web2", tu.Labels("app=web")), tu.In("other", tu.Pod("web", tu.Labels("app=web"))),
			},
			want: "a - a - a",
		},
		"retries down a chain": {
			pods: pods{
				tu.Pod("web", tu.Affinity(v1.LabelHostname, "app=api")),
				tu.Pod("api", tu.Labels("app=api"), tu.Affinity(v1.LabelHostname, "app=db")),
				tu.Pod("db", tu.Labels("app=db")),
			},
			want: "a a a",
		},
		"retries when a nomination is lost": {pending: pods{hopeless}, pods: pods{tu.Pod("p", whole, created(1))}, want: "a"},
	} {
		// Asking for reasons must not change the answer.
		for mode, options := range map[string][]simulator.PlaceOption{"with reasons": nil, "without": {simulator.WithoutReasons()}} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				if test.option != nil {
					options = append(options, test.option)
				}
				result, err := tu.Simulator(t, append(tu.Objects(test.pending), tu.Node("a"))...).Fit(t.Context(), test.pods, options...)
				tu.Must(t, err)
				if got := nodesOfPods(result); got != test.want || len(result.Unplaced()) != strings.Count(got, "-") {
					t.Errorf("nodes = %q, want %q", got, test.want)
				}
			})
		}
	}
}

func TestFitTellsApartReplicasWithTheirOwnVolumes(t *testing.T) {
	pods := tu.Pods("db", 2, func(pod *v1.Pod) {
		pod.Spec.Volumes = []v1.Volume{{Name: "tmp", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{}}}}
	})
	claim := tu.VolumeClaim("db-1-tmp", "disk", "1Gi")
	claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pods[1], v1.SchemeGroupVersion.WithKind("Pod"))}
	result, err := tu.Simulator(t, tu.Node("a"), tu.StorageClass("disk"), claim).Fit(t.Context(), pods)
	tu.Must(t, err)
	if got := nodesOfPods(result); got != "- a" {
		t.Errorf("nodes = %q, want only the pod that has its claim placed", got)
	}
}

func TestFitExplainsTheFinalState(t *testing.T) {
	sim := tu.Simulator(t, tu.Node("a"))
	needy := tu.Pod("needy", tu.Requests("cpu=1"), tu.Affinity(v1.LabelHostname, "app=db"))
	result, err := sim.Fit(t.Context(), []*v1.Pod{needy, tu.Pod("db", tu.Labels("app=db"), tu.Requests("cpu=4"))})
	tu.Must(t, err)
	want := []simulator.Reason{{Plugin: "NodeResourcesFit", Message: "Insufficient cpu", Nodes: 1}}
	if got := result.Pods[0].Rejection.Reasons; !slices.Equal(got, want) {
		t.Errorf("reasons = %v, want %v", got, want)
	}
}

func TestFitReportsAVictimThatItHadPlaced(t *testing.T) {
	sim := tu.Simulator(t, tu.Node("a"))
	result, err := sim.Fit(t.Context(), []*v1.Pod{
		tu.Pod("urgent", tu.Priority(9), tu.Requests("cpu=4"), tu.Affinity(v1.LabelHostname, "app=db")),
		tu.Pod("batch", tu.Requests("cpu=4")),
		tu.Pod("db", tu.Labels("app=db"), tu.Priority(9)),
	})
	tu.Must(t, err)
	if got, want := summary(result.Pods[1]), "preempted by Pod default/urgent on node a"; got != want || len(result.Preempted) != 1 {
		t.Errorf("batch: %q with %d victims, want %q and 1", got, len(result.Preempted), want)
	}
}

func TestFitWithBadInputPlacesNothing(t *testing.T) {
	objects := []runtime.Object{tu.Node("a"), tu.Pod("running", tu.On("a"))}
	for name, test := range map[string]struct {
		pod  *v1.Pod
		want error
	}{
		"nil":                {nil, snapshot.ErrInvalid},
		"no name":            {tu.Pod(""), snapshot.ErrInvalid},
		"twice":              {tu.Pod("first"), snapshot.ErrExists},
		"already running":    {tu.Pod("running"), framework.ErrBound},
		"gang with gate off": {tu.Pod("member", tu.MemberOf("gang")), simulator.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			sim := tu.Simulator(t, objects...)
			if _, err := sim.Fit(t.Context(), []*v1.Pod{tu.Pod("first"), test.pod}); !errors.Is(err, test.want) {
				t.Errorf("error = %v, want %v", err, test.want)
			}
			wantUnchanged(t, tu.Snapshot(t, objects...), sim)
		})
	}
}
