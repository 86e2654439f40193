package snapshot_test

import (
	"fmt"
	"log"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func Example() {
	snap, err := snapshot.New(tu.Node("a"), tu.Pod("db", tu.On("a"), tu.Requests("cpu=1")))
	if err != nil {
		log.Fatal(err)
	}

	fork := snap.Fork()
	if err := snap.Add(tu.Pod("web", tu.On("a"), tu.Requests("cpu=500m"))); err != nil {
		log.Fatal(err)
	}
	fmt.Println("in the fork:", snap.Node("a").Requested.MilliCPU, "and", len(fork.Changes()), "change")

	if err := fork.Revert(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("after it:", snap.Node("a").Requested.MilliCPU)
	// Output:
	// in the fork: 1500 and 1 change
	// after it: 1000
}

func ExampleSnapshot_Problems() {
	snap, err := snapshot.New(tu.Pod("db", tu.On("gone"), tu.Mounts("data")))
	if err != nil {
		log.Fatal(err)
	}
	for _, problem := range snap.Problems() {
		fmt.Println(problem)
	}
	// Output:
	// Pod default/db refers to Node gone, which is missing
	// Pod default/db refers to PersistentVolumeClaim data, which is missing
}
