package testutils

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

// GPUClass is the DeviceClass of a generated cluster's GPUs.
const GPUClass = "gpu"

// The size of a generated node, and of the apps on it.
const (
	nodeMilliCPU, nodeMiB    = 32_000, 128 << 10
	minReplicas, maxReplicas = 10, 50
	namespaces               = 20
)

// Cluster describes a large cluster, for benchmarks. Its nodes, node-00000 and
// on, have 32 CPUs and 128 GiB. Its pods belong to ReplicaSets of 10 to 50
// replicas, app-0 and on, in 20 namespaces, and obey their own constraints.
type Cluster struct {
	// Seed picks the apps' sizes and requests, and where their pods are.
	Seed               uint64
	Nodes, PodsPerNode int
	// Zones is the number of zones, zone-0 and on. Zero means 3.
	Zones int
	// Use is the share of CPU and memory that pods request, on average. No node
	// is overfull. Zero means 0.5.
	Use float64
	// Unconstrained leaves out pod constraints. Without it, a tenth of the apps
	// are spread over zones and a twentieth are anti-affine by host.
	Unconstrained bool
	// GPUsPerNode gives each node a ResourceSlice. UsedGPUsPerNode of its pods,
	// at most, each own a claim that holds one of those devices. The claims are
	// made from a ResourceClaimTemplate, which their ReplicaSets name.
	GPUsPerNode, UsedGPUsPerNode int
}

// Objects generates the cluster. The same description gives the same objects.
// As after decoding, they share no memory and each has a resourceVersion.
func (c Cluster) Objects() []runtime.Object {
	c.Zones, c.Use = cmp.Or(c.Zones, 3), cmp.Or(c.Use, 0.5)
	g := &generator{Cluster: c, random: rand.New(rand.NewPCG(c.Seed, 0))} //nolint:gosec // it must repeat
	for i := range namespaces {
		g.add(Namespace(namespaceName(i), ""))
		if c.usedGPUs() > 0 {
			g.add(In(namespaceName(i), gpuTemplate()))
		}
	}
	if c.GPUsPerNode > 0 {
		g.add(DeviceClass(GPUClass))
	}
	for i := range c.Nodes {
		g.addNode(i)
	}
	// Each round gives every node one pod, and an app stays within a round. So
	// it has at most one replica on a node.
	for round := range c.PodsPerNode {
		for order := g.nodeOrder(); len(order) > 0; {
			replicas := min(minReplicas+g.random.IntN(maxReplicas-minReplicas+1), len(order))
			g.addApp(round, order[:replicas])
			order = order[replicas:]
		}
	}
	return g.objects
}

func (c Cluster) usedGPUs() int { return min(c.UsedGPUsPerNode, c.GPUsPerNode) }

type generator struct {
	Cluster
	random  *rand.Rand
	objects []runtime.Object
	free    []room // by node
	apps    int
}

type room struct{ milliCPU, mib int }

func nodeName(i int) string      { return fmt.Sprintf("node-%05d", i) }
func namespaceName(i int) string { return fmt.Sprintf("team-%d", i%namespaces) }

// message is an API object with generated protobuf code.
type message interface {
	snapshot.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
	Reset()
}

// add passes an object through its wire form, so that even strings are its own.
func (g *generator) add(object message) {
	object.SetResourceVersion(strconv.Itoa(len(g.objects) + 1))
	data, err := object.Marshal()
	if err == nil {
		object.Reset()
		err = object.Unmarshal(data)
	}
	if err != nil {
		panic(err)
	}
	g.objects = append(g.objects, object)
}

func (g *generator) addNode(i int) {
	g.add(Node(nodeName(i),
		Allocatable(fmt.Sprintf("cpu=%dm,memory=%dMi,ephemeral-storage=200Gi,pods=%d", nodeMilliCPU, nodeMiB, max(110, g.PodsPerNode))),
		Zone(fmt.Sprintf("zone-%d", i%g.Zones)),
		NodeLabels("kubernetes.io/os=linux,kubernetes.io/arch=amd64,node.kubernetes.io/instance-type=standard-32"),
	))
	g.free = append(g.free, room{nodeMilliCPU, nodeMiB})
	if g.GPUsPerNode > 0 {
		g.add(Devices(nodeName(i), g.GPUsPerNode))
	}
}

// nodeOrder shuffles the nodes within each zone, so that any run of them is
// still even over the zones.
func (g *generator) nodeOrder() []int {
	order := make([]int, g.Nodes)
	for i := range order {
		j := i - g.Zones*g.random.IntN(i/g.Zones+1)
		order[i], order[j] = order[j], i
	}
	return order
}

// requests draws the size of an app's pods, and takes it from their nodes.
func (g *generator) requests(round int, nodes []int) room {
	share := func(total int) int {
		return int(float64(total) * g.Use / float64(g.PodsPerNode) * (0.5 + g.random.Float64()))
	}
	size, later := room{share(nodeMilliCPU), share(nodeMiB)}, g.PodsPerNode-round-1
	for _, node := range nodes {
		size = room{max(1, min(size.milliCPU, g.free[node].milliCPU-later)), max(1, min(size.mib, g.free[node].mib-later))}
	}
	for _, node := range nodes {
		g.free[node].milliCPU -= size.milliCPU
		g.free[node].mib -= size.mib
	}
	return size
}

func (g *generator) addApp(round int, nodes []int) {
	app, namespace, size := fmt.Sprintf("app-%d", g.apps), namespaceName(g.random.IntN(namespaces)), g.requests(round, nodes)
	options := []PodOption{
		Labels(fmt.Sprintf("app=%s,%s=%08x", app, appsv1.DefaultDeploymentUniqueLabelKey, g.random.Uint32())),
		Requests(fmt.Sprintf("cpu=%dm,memory=%dMi", size.milliCPU, size.mib)),
		Image("registry.example/" + app + ":1"),
		Priority(0), Tolerates(v1.TaintNodeNotReady), Tolerates(v1.TaintNodeUnreachable),
	}
	switch {
	case g.Unconstrained:
	case g.apps%10 == 0:
		options = append(options, Spread(v1.LabelTopologyZone, 1, "app="+app))
	case g.apps%20 == 1:
		options = append(options, AntiAffinity(v1.LabelHostname, "app="+app))
	}
	hasGPU := round < g.usedGPUs()
	if hasGPU {
		options = append(options, wantsGPU)
	}
	g.apps++
	owner := In(namespace, ReplicaSet(app, int32(len(nodes)), options...)) //nolint:gosec // at most maxReplicas
	g.add(owner)
	template := Pod(app, append(options, OwnedBy(owner))...)
	for i, node := range nodes {
		pod := new(*template)
		pod.Name = fmt.Sprintf("%s-%d", app, i)
		On(nodeName(node))(In(namespace, pod))
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
		if hasGPU {
			g.add(giveGPU(pod, deviceName(round)))
		}
		g.add(pod)
	}
}

// gpuClaim names both the ResourceClaimTemplate and a pod's entry for it.
const gpuClaim = "gpu"

func gpuTemplate() *resourcev1.ResourceClaimTemplate {
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: namespaced(gpuClaim)}
	template.Spec.Spec = DeviceClaim(gpuClaim, GPUClass, 1).Spec
	return template
}

func wantsGPU(pod *v1.Pod) {
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: gpuClaim, ResourceClaimTemplateName: new(gpuClaim)}}
	pod.Spec.Containers[0].Resources.Claims = []v1.ResourceClaim{{Name: gpuClaim}}
}

// giveGPU returns a running pod's own claim on a device, and notes it in the pod's status.
func giveGPU(pod *v1.Pod, device string) *resourcev1.ResourceClaim {
	claim := In(pod.Namespace, DeviceClaim(pod.Name, GPUClass, 1))
	claim.Annotations = map[string]string{resourcev1.PodResourceClaimAnnotation: gpuClaim}
	claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))}
	pod.Status.ResourceClaimStatuses = []v1.PodResourceClaimStatus{{Name: gpuClaim, ResourceClaimName: new(claim.Name)}}
	return Allocate(claim, pod, device)
}
