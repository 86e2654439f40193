package framework_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	tu "github.com/kube-whatif/whatif/testutils"
)

func mounting(source v1.VolumeSource, mount v1.VolumeMount) tu.PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: mount.Name, VolumeSource: source})
		pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, mount)
	}
}

func TestReplicasDifferOnlyInWhatNoPluginReads(t *testing.T) {
	token := func(name string, options ...string) tu.PodOption {
		return mounting(v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{}}, v1.VolumeMount{Name: name, BindMountOptions: options})
	}
	claim := v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}
	for name, c := range map[string]struct {
		option tu.PodOption
		alike  bool
	}{
		"token volume": {token("kube-api-access-x2v9k"), true},
		"hostname":     {func(pod *v1.Pod) { pod.Spec.Hostname = "b" }, true},
		"environment":  {func(pod *v1.Pod) { pod.Spec.Containers[0].Env = []v1.EnvVar{{Name: "RANK", Value: "1"}} }, true},

		"bind mount options": {token("token", "noexec"), false},
		"claim":              {mounting(claim, v1.VolumeMount{Name: "data"}), false},
		"image":              {tu.Image("other"), false},
		"labels":             {tu.Labels("tier=front"), false},
		"namespace":          {func(pod *v1.Pod) { pod.Namespace = "other" }, false},
		"node selector":      {tu.NodeSelector("disk=ssd"), false},
		"owner":              {tu.OwnedBy(tu.ReplicaSet("web", 1)), false},
		"port":               {tu.HostPort(80), false},
		"priority":           {tu.Priority(1), false},
		"requests":           {tu.Requests("cpu=1"), false},
		"spread":             {tu.Spread(zone, 1, "app=web"), false},
	} {
		t.Run(name, func(t *testing.T) {
			want := []int{0, 1, 0, 1}
			if c.alike {
				want = []int{0, 0, 0, 0}
			}
			pods := []*v1.Pod{tu.Pod("a"), tu.Pod("b", c.option), tu.Pod("c"), tu.Pod("d", c.option)}
			if got := newFramework(t, nil).Replicas(pods); !slices.Equal(got, want) {
				t.Errorf("Replicas = %v, want %v", got, want)
			}
		})
	}
}

func TestManyReplicasAreFoundConcurrently(t *testing.T) {
	// Copies share their maps and slices, as a workload's pods do.
	kinds := []*v1.Pod{pod(tu.Requests("cpu=1")), pod(tu.Requests("cpu=2"), tu.NodeSelector("disk=ssd")), pod(tu.Labels("app=web"))}
	var pods []*v1.Pod
	var want []int
	for i := range 2000 {
		pods, want = append(pods, new(*kinds[i%3])), append(want, i%3)
	}
	if got := newFramework(t, nil).Replicas(pods); !slices.Equal(got, want) {
		t.Errorf("Replicas = %v, want 0, 1 and 2 in turn", got)
	}
}

func TestSomePodsAreNobodysReplica(t *testing.T) {
	for name, c := range map[string]struct {
		option  tu.PodOption
		options []framework.Option
	}{
		"nominated":    {option: tu.NominatedTo("a")},
		"device claim": {option: tu.Claims("gpu")},
		"plain mode":   {tu.Image("app"), []framework.Option{framework.Plain()}},
	} {
		if got := newFramework(t, nil, c.options...).Replicas(tu.Pods("web", 2, c.option)); !slices.Equal(got, []int{0, 1}) {
			t.Errorf("%s: Replicas = %v", name, got)
		}
	}
}

// Encoding a Quantity writes its text into it, which would race with its owner.
func TestReplicasLeavesQuantitiesAlone(t *testing.T) {
	size := resource.NewQuantity(1<<30, resource.BinarySI)
	before := *size
	scratch := mounting(v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{SizeLimit: size}}, v1.VolumeMount{Name: "scratch"})
	if newFramework(t, nil).Replicas(tu.Pods("web", 1, scratch)); *size != before {
		t.Errorf("the caller's quantity became %#v", *size)
	}
}

func TestRoom(t *testing.T) {
	small := tu.Requests("cpu=1")
	for name, c := range map[string]struct {
		pod        *v1.Pod
		others     []runtime.Object
		most, want int
	}{
		"until it is full":   {pod(small), nil, 9, 4},
		"no more than asked": {pod(small), nil, 3, 3},
		"a port":             {pod(small, tu.HostPort(80)), nil, 9, 1},
		"spread":             {pod(small, tu.Spread(host, 1, "app=web")), nil, 9, 0},
		"a nominee":          {pod(small), cluster(tu.Pod("nominee", tu.NominatedTo("a"))), 9, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFramework(t, append(c.others, tu.Node("a", tu.Allocatable("cpu=4"))))
			cycle, err := f.Begin(t.Context(), c.pod)
			tu.Must(t, err)
			node, err := cycle.Find(framework.Search{})
			tu.Must(t, err)
			got, err := cycle.Room(node, c.most)
			if tu.Must(t, err); got != c.want || len(node.Pods) > 0 {
				t.Errorf("Room = %d and the node has %d pods, want %d and none", got, len(node.Pods), c.want)
			}
		})
	}
}
