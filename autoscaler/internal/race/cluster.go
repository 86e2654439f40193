package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

type cluster struct {
	tu.Cluster
	objects []runtime.Object
}

// newCluster shuffles the objects, because an informer lists them in map order.
func newCluster(description tu.Cluster) *cluster {
	objects := description.Objects()
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] }) //nolint:gosec // it must repeat
	return &cluster{description, objects}
}

// with returns the cluster's objects and the claims of a workload.
func (c *cluster) with(w workload) []runtime.Object {
	return slices.Concat(c.objects, tu.Objects(w.claims))
}

const changedLabel = "changed"

// changed returns the same pointers, but a new version of each hundredth pod.
func (c *cluster) changed() []runtime.Object {
	objects, seen := slices.Clone(c.objects), 0
	for i, object := range objects {
		if pod, ok := object.(*v1.Pod); ok {
			if seen++; seen%100 == 0 {
				pod = pod.DeepCopy()
				pod.Labels[changedLabel], pod.ResourceVersion = "", pod.ResourceVersion+"0"
				objects[i] = pod
			}
		}
	}
	return objects
}

// checkPods fails unless pods are as many as the cluster has, with so many changed.
func (c *cluster) checkPods(pods []*v1.Pod, percentChanged int) (string, error) {
	changed := 0
	for _, pod := range pods {
		if _, ok := pod.Labels[changedLabel]; ok {
			changed++
		}
	}
	answer := fmt.Sprintf("%d pods, %d changed", len(pods), changed)
	if want := c.Nodes * c.PodsPerNode; len(pods) != want || changed != want*percentChanged/100 {
		return "", fmt.Errorf("the snapshot has %s", answer)
	}
	return answer, nil
}

// nodeName is what tu.Cluster calls its ith node.
func nodeName(i int) string { return fmt.Sprintf("node-%05d", i) }

// firstNodes names 50 nodes, or a tenth of a small cluster.
func (c *cluster) firstNodes() []string {
	var names []string
	for _, node := range peer.All[*v1.Node](c.objects) {
		names = append(names, node.Name)
	}
	slices.Sort(names)
	return names[:min(50, len(names)/10)]
}

const newPool = "pool=new"

func newNode(name string) *v1.Node {
	return tu.Node(name, tu.Allocatable("cpu=32,memory=128Gi"), tu.Zone("zone-0"), tu.NodeLabels(newPool))
}

// template is a new node with one DaemonSet pod, and 8 GPUs if the cluster has any.
func (c *cluster) template() *ca.NodeInfo {
	agent := tu.Pod("agent", tu.On("template"), tu.Requests("cpu=100m,memory=128Mi"))
	agent.OwnerReferences = []metav1.OwnerReference{
		*metav1.NewControllerRef(&metav1.ObjectMeta{Name: "agent", UID: "agent"}, appsv1.SchemeGroupVersion.WithKind("DaemonSet")),
	}
	var devices []*resourcev1.ResourceSlice
	if c.GPUsPerNode > 0 {
		devices = append(devices, tu.Devices("template", 8))
	}
	return ca.NewNodeInfo(newNode("template"), devices, ca.NewPodInfo(agent, nil))
}
