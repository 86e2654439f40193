package framework_test

import (
	"context"
	"fmt"
	"log"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	snap, err := snapshot.New(tu.Node("gpu", tu.Taint("gpu", v1.TaintEffectNoSchedule)), tu.Node("plain"))
	check(err)
	f, err := framework.New(snap)
	check(err)
	defer f.Close()

	cycle, err := f.Begin(context.Background(), tu.Pod("web"))
	check(err)
	status, err := cycle.Filter("gpu")
	check(err)
	fmt.Println(status.Plugin(), "says:", status.Message())

	node, err := cycle.Find(framework.Search{})
	check(err)
	binding, err := cycle.Bind(node)
	check(err)
	fmt.Println("bound to", binding.Pod.Spec.NodeName)
	// Output:
	// TaintToleration says: node(s) had untolerated taint(s)
	// bound to plain
}
