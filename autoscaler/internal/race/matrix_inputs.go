package main

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

// An input is awkward pods to place, and what the cluster needs for them.
type input struct {
	name string
	// pods is how many to place on 5,000 nodes: fewer where the others are slow.
	pods int
	// pod returns the ith pod, and the objects that are its own.
	pod func(i int) (*v1.Pod, []runtime.Object)
	// cluster, if set, adds to or changes the cluster's objects.
	cluster func(objects []runtime.Object) []runtime.Object
	// unfit says that no pod must find a node. Otherwise all must.
	unfit bool
	// scoredOnly says that the peer cannot do this at all.
	scoredOnly bool
}

func (in input) on(c *cluster) (objects []runtime.Object, pods []*v1.Pod) {
	objects = slices.Clone(c.objects)
	if in.cluster != nil {
		objects = in.cluster(objects)
	}
	for i := range min(in.pods*max(5000/c.Nodes, 1), c.Nodes/2) {
		pod, own := in.pod(i)
		objects, pods = append(objects, own...), append(pods, pod)
	}
	return objects, pods
}

// member returns a replica that differs from the others, as in a StatefulSet or
// an indexed Job.
func member(i int, options ...tu.PodOption) *v1.Pod {
	name := fmt.Sprint("db-", i)
	pod := tu.Pod(name, append([]tu.PodOption{tu.Requests("cpu=100m,memory=256Mi"), tu.Labels(fmt.Sprintf("app=db,member=%s", name))}, options...)...)
	pod.Spec.Hostname = name
	pod.Spec.Containers[0].Env = []v1.EnvVar{{Name: "INDEX", Value: fmt.Sprint(i)}}
	return pod
}

func members(options ...tu.PodOption) func(int) (*v1.Pod, []runtime.Object) {
	return func(i int) (*v1.Pod, []runtime.Object) { return member(i, options...), nil }
}

func softSpread(pod *v1.Pod) {
	tu.Spread(v1.LabelTopologyZone, 1, "app=db")(pod)
	tu.Spread(v1.LabelHostname, 1, "app=db")(pod)
	for i := range pod.Spec.TopologySpreadConstraints {
		pod.Spec.TopologySpreadConstraints[i].WhenUnsatisfiable = v1.ScheduleAnyway
	}
}

func softAntiAffinity(pod *v1.Pod) {
	term := v1.PodAffinityTerm{TopologyKey: v1.LabelHostname, LabelSelector: tu.Selector("app=db")}
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: term}},
	}}
}

// withVolume gives each member a claim of its own.
func withVolume(class string) func(int) (*v1.Pod, []runtime.Object) {
	return func(i int) (*v1.Pod, []runtime.Object) {
		claim := tu.VolumeClaim(fmt.Sprint("data-", i), class, "1Gi")
		return member(i, tu.Mounts(claim.Name)), []runtime.Object{claim}
	}
}

// oneNamespace moves everything to the namespace of the new pods.
func oneNamespace(objects []runtime.Object) []runtime.Object {
	for i, object := range objects {
		if meta := object.(metav1.Object); meta.GetNamespace() != "" {
			objects[i] = tu.In(metav1.NamespaceDefault, object.DeepCopyObject().(metav1.Object)).(runtime.Object)
		}
	}
	return objects
}

func imageName(i int) string { return fmt.Sprintf("registry.example/team/app-%03d:1", i%500) }

// withImages gives each node 50 of 500 images, by tag and by digest, as a kubelet reports them.
func withImages(objects []runtime.Object) []runtime.Object {
	for i, object := range objects {
		if node, ok := object.(*v1.Node); ok {
			node = node.DeepCopy()
			for n := range 50 {
				name := imageName(i + 7*n)
				node.Status.Images = append(node.Status.Images, v1.ContainerImage{Names: []string{name + "@sha256:0", name}, SizeBytes: 200 << 20})
			}
			objects[i] = node
		}
	}
	return objects
}

// perNode adds objects once, and more for each node.
func perNode(each func(node string) []runtime.Object, once ...runtime.Object) func([]runtime.Object) []runtime.Object {
	return func(objects []runtime.Object) []runtime.Object {
		for _, node := range peer.All[*v1.Node](objects) {
			objects = append(objects, each(node.Name)...)
		}
		return append(objects, once...)
	}
}

func podInputs() []input {
	owner := tu.ReplicaSet("db", 1)
	withDriver := perNode(func(node string) []runtime.Object { return []runtime.Object{tu.CSINode(node, 25)} },
		tu.StorageClass("disk"), &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: tu.CSIDriver}})
	return []input{
		{name: "plain", pods: 1000, pod: members()},
		{name: "all-differ", pods: 200, pod: members(antiAffine("db"), spread("db"))},
		{name: "many-shapes", pods: 2500, pod: func(i int) (*v1.Pod, []runtime.Object) {
			return member(i, tu.Requests(fmt.Sprintf("cpu=%dm,memory=%dMi", 100+i%500, 256+i))), nil
		}},
		{name: "zone-anti-affinity", pods: 200, pod: func(i int) (*v1.Pod, []runtime.Object) {
			trio := fmt.Sprint("trio=", i/3)
			return member(i, tu.Labels(trio), tu.AntiAffinity(v1.LabelTopologyZone, trio)), nil
		}},
		{name: "not-in", pods: 100, cluster: oneNamespace, pod: members(tu.Spread(v1.LabelHostname, 100, "app notin (other)"))},
		{name: "one-namespace", pods: 200, cluster: oneNamespace, pod: func(i int) (*v1.Pod, []runtime.Object) {
			app := fmt.Sprint("new-", i/10)
			return member(i, tu.Labels("app="+app), spread(app)), nil
		}},
		{name: "soft-spread", pods: 300, scoredOnly: true, pod: members(softSpread)},
		{name: "soft-anti-affinity", pods: 1000, scoredOnly: true, pod: members(softAntiAffinity)},
		{name: "default-spread", pods: 1000, scoredOnly: true, pod: members(tu.OwnedBy(owner)),
			cluster: func(objects []runtime.Object) []runtime.Object { return append(objects, owner) }},
		{name: "images", pods: 300, scoredOnly: true, cluster: withImages, pod: func(i int) (*v1.Pod, []runtime.Object) {
			return member(i, tu.Image(imageName(i))), nil
		}},
		{name: "nowhere", pods: 100, unfit: true, pod: members(tu.Requests("cpu=33"))},
		{name: "preemption", pods: 40, scoredOnly: true, pod: members(tu.Requests("cpu=31"), tu.Priority(1000))},
		{
			name: "local-volumes", pods: 2,
			cluster: perNode(func(node string) []runtime.Object {
				here := tu.NodesWith(v1.LabelHostname, node)
				return []runtime.Object{tu.Volume(node+"-a", "local", "1Ti", here), tu.Volume(node+"-b", "local", "1Ti", here)}
			}, tu.StaticStorageClass("local")),
			pod: withVolume("local"),
		},
		{name: "provisioned-volumes", pods: 300, cluster: withDriver, pod: withVolume("disk")},
		{name: "bound-volumes", pods: 300, cluster: withDriver, pod: func(i int) (*v1.Pod, []runtime.Object) {
			pod, own := withVolume("disk")(i)
			volume := tu.Volume(fmt.Sprint("disk-", i), "disk", "1Gi", tu.NodesWith(v1.LabelTopologyZone, fmt.Sprint("zone-", i%3)))
			tu.BindVolume(own[0].(*v1.PersistentVolumeClaim), volume)
			return pod, append(own, volume)
		}},
	}
}
