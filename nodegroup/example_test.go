package nodegroup_test

import (
	"fmt"
	"log"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-whatif/whatif/nodegroup"
)

func ExampleNodeGroup_Stamp() {
	var group nodegroup.NodeGroup
	group.Name = "small"
	group.Spec.Template.Status.Allocatable = v1.ResourceList{
		"cpu":    resource.MustParse("4"),
		"memory": resource.MustParse("16Gi"),
		"pods":   resource.MustParse("110"),
	}
	if err := group.Validate(); err != nil {
		log.Fatal(err)
	}

	node, _ := group.Stamp("small-1")
	fmt.Println(node.Labels, node.Status.Capacity.Cpu(), group.Size())
	// Output: map[kubernetes.io/hostname:small-1] 4 6
}
