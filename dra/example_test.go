package dra_test

import (
	"fmt"
	"log"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Taint rules reach the slices of hypothetical nodes too.
func Example() {
	snap, err := snapshot.New(tu.Devices("a", 1), tu.DeviceTaintRule("maintenance", "b"))
	if err != nil {
		log.Fatal(err)
	}
	if err := snap.Add(tu.Devices("b", 1)); err != nil {
		log.Fatal(err)
	}

	slices, err := snap.DRA().ResourceSlices().ListWithDeviceTaintRules()
	if err != nil {
		log.Fatal(err)
	}
	for _, slice := range slices {
		fmt.Println(slice.Name, "has", len(slice.Spec.Devices[0].Taints), "taints")
	}
	// Output:
	// a-gpus has 0 taints
	// b-gpus has 1 taints
}
