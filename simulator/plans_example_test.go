package simulator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func ExampleSimulator_ScaleUp() {
	snap, err := snapshot.New(tu.Node("old", tu.Allocatable("cpu=2")))
	if err != nil {
		log.Fatal(err)
	}
	sim, err := simulator.New(snap)
	if err != nil {
		log.Fatal(err)
	}
	defer sim.Close()

	small, large := tu.NodeGroup(tu.Node("small", tu.Allocatable("cpu=2"))), tu.NodeGroup(tu.Node("large", tu.Allocatable("cpu=8")))
	small.Spec.Cost, large.Spec.Cost = new(1.5), new(4.0)
	pods := tu.Pods("web", 12, tu.Requests("cpu=1"))
	plan, err := sim.ScaleUp(context.Background(), pods, []*nodegroup.NodeGroup{small, large}, simulator.ScaleUpOptions{})
	if err == nil {
		err = snap.Apply(plan.Changes)
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, added := range plan.NewNodes {
		fmt.Println(added.Node.Name, "takes", len(snap.PodsOn(added.Node.Name)))
	}
	fmt.Println("cost", *plan.Cost)
	// Output:
	// small-new-1 takes 2
	// large-new-1 takes 8
	// cost 5.5
}
