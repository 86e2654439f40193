package e2e

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apiserver/pkg/util/feature"
	featuretesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	tu "github.com/kube-whatif/whatif/testutils"
)

// TestGang runs alone, since the library's feature gates are those of the process.
func TestGang(t *testing.T) {
	featuretesting.SetFeatureGatesDuringTest(t, feature.DefaultFeatureGate, featuretesting.FeatureOverrides{features.GenericWorkload: true, features.WorkloadWithJob: true})
	c := start(t, controlplane.Options{FeatureGates: "GenericWorkload=true,WorkloadWithJob=true", RuntimeConfig: "scheduling.k8s.io/v1beta1=true"})
	c.apply(priorityClass("medium", 10), priorityClass("high", 100))
	train := func(pods int32, options ...tu.PodOption) *batchv1.Job {
		return job("train", pods, append(options, tu.MemberOf("train"), tu.Requests("cpu=3"))...)
	}

	c.run("starts whole or not at all", func(c *cluster) {
		c.want(c.fit(tu.Node("a"), tu.Node("b"), tu.Gang("train", 3), train(3)), 0, 3)
		c.want(c.fit(tu.Node("c")), 3, 0)
	})

	c.run("members beyond the minimum may wait", func(c *cluster) {
		c.want(c.fit(tu.Node("a"), tu.Node("b"), tu.Gang("train", 2), train(3)), 2, 1)
	})

	c.run("a Job that is its own gang", func(c *cluster) {
		own := job("train", 2, tu.Requests("cpu=3"))
		tu.Must(c.t, yaml.UnmarshalStrict([]byte("scheduling: {schedulingPolicy: {gang: {}}}"), &own.Spec))
		c.want(c.fit(tu.Node("a"), own), 0, 2)
		c.want(c.fit(tu.Node("b")), 2, 0)
	})

	urgent := tu.Gang("train", 2)
	urgent.Spec.PriorityClassName = "high"
	c.run("preempts", func(c *cluster) {
		c.fit(tu.Node("a"), tu.Node("b"), tu.Pod("low", on("a"), tu.Requests("cpu=2")), tu.Pod("tiny", on("b"), tu.Requests("cpu=1")))
		c.wantVictims(c.fit(urgent, train(2, class("high"))), "low")
	})

	c.run("preempts where it scores best, not where it costs least", func(c *cluster) {
		c.fit(tu.Node("small"), tu.Node("large", tu.Allocatable("cpu=32")),
			tu.Pod("least", on("small"), tu.Requests("cpu=4")),
			tu.Pod("medium", on("large"), tu.Requests("cpu=27"), class("medium")), tu.Pod("spared", on("large"), tu.Requests("cpu=5")))
		c.wantVictims(c.fit(urgent, train(2, class("high"))), "medium")
	})

	c.run("preempts nobody in vain", func(c *cluster) {
		c.fit(tu.Node("a"), tu.Node("b"), tu.Pod("low", on("a"), tu.Requests("cpu=2")), tu.Pod("peer", on("b"), tu.Requests("cpu=2"), class("high")))
		c.wantVictims(c.fit(urgent, train(2, class("high"))))
	})
}
