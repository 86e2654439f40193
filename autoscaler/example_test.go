package autoscaler_test

import (
	"context"
	"fmt"
	"log"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/cluster-autoscaler/pkg/estimator"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Cluster Autoscaler's own estimator, on this snapshot.
func Example() {
	ctx := context.Background()
	factory := informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
	snap, err := autoscaler.NewClusterSnapshot(ctx, factory)
	if err != nil {
		log.Fatal(err)
	}
	// A real program starts the factory here, and waits for its caches.
	if err := snap.SetClusterState(ctx, []*v1.Node{tu.Node("old")}, nil, nil, nil); err != nil {
		log.Fatal(err)
	}

	binpacker := estimator.NewBinpackingNodeEstimator(snap,
		estimator.NewThresholdBasedEstimationLimiter(nil), estimator.NewDecreasingPodOrderer(), nil, nil, false)
	pending := []estimator.PodEquivalenceGroup{{Pods: tu.Pods("web", 10, tu.Requests("cpu=1"))}}
	template := framework.NewNodeInfo(tu.Node("template", tu.Allocatable("cpu=4")), nil)
	nodes, pods := binpacker.Estimate(ctx, pending, template, nil)
	fmt.Println(len(pods), "pods need", nodes, "nodes")
	// Output: 10 pods need 3 nodes
}
