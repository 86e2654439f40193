package manifest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/manifest"
)

func ExampleReadCluster() {
	set, err := manifest.ReadCluster(context.Background(), []string{"testdata/pod.yaml"})
	if err != nil {
		log.Fatal(err)
	}
	pod := set.Objects[0].(*v1.Pod)
	web := pod.Spec.Containers[0]
	fmt.Println(set.Source(pod), pod.Name, web.Resources.Requests.Cpu(), web.Env)
	// Output: testdata/pod.yaml:3 web-6d4cf56db6-x7k2p 250m []
}

func ExampleReadWorkloads() {
	stdin := strings.NewReader(`
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - {name: web, image: web, resorces: {}}
`)
	_, err := manifest.ReadWorkloads(context.Background(), []string{"-"}, manifest.WithStdin(stdin))
	fmt.Println(err)
	// Output: standard input:2: Pod web: spec.containers[0].resorces: unknown field
}

func ExampleReadGroups() {
	stdin := strings.NewReader(`
apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: large}
spec:
  cost: 0.7
  template:
    status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}}
`)
	groups, err := manifest.ReadGroups(context.Background(), []string{"-"}, manifest.WithStdin(stdin))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(groups[0].Name, *groups[0].Spec.Cost)
	// Output: large 0.7
}
