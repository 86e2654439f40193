package simulator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Would three replicas fit if the cluster had one more node?
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	snap, err := snapshot.New(tu.Node("a", tu.Allocatable("cpu=4")))
	check(err)
	sim, err := simulator.New(snap)
	check(err)
	defer sim.Close()

	fork := snap.Fork()
	defer fork.Revert()
	check(snap.Add(tu.Node("b", tu.Allocatable("cpu=4"))))
	result, err := sim.Fit(context.Background(), tu.Pods("web", 3, tu.Requests("cpu=3")), simulator.WithoutPreemption())
	check(err)
	for _, placement := range result.Pods {
		if placement.Fits() {
			fmt.Println(placement.Pod.Name, "goes to", placement.Node)
		} else {
			fmt.Println(placement.Pod.Name, "waits:", placement.Rejection.Message)
		}
	}
	// Output:
	// web-0 goes to a
	// web-1 goes to b
	// web-2 waits: 0/2 nodes are available: 2 Insufficient cpu.
}
