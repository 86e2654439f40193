package e2e

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestFit(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{})

	c.run("scores", func(c *cluster) {
		c.want(c.fit(
			tu.Node("small", tu.Allocatable("cpu=3,memory=7Gi")),
			tu.Node("medium", tu.Allocatable("cpu=7,memory=11Gi")),
			tu.Node("large", tu.Allocatable("cpu=17,memory=61Gi")),
			tu.ReplicaSet("web", 7, tu.Requests("cpu=1300m,memory=2Gi")),
		), 7, 0)
	})

	c.run("a reason for each node", func(c *cluster) {
		ssd := tu.NodeLabels("disk=ssd")
		c.fit(
			tu.Node("free", ssd),
			tu.Node("small", ssd, tu.Allocatable("cpu=1,memory=1Gi")),
			tu.Node("tainted", ssd, tu.Taint("gpu", v1.TaintEffectNoSchedule)),
			tu.Node("cordoned", ssd, tu.Cordoned()),
			tu.Node("hostile", ssd),
			tu.Node("other"),
			tu.Pod("loner", on("hostile"), tu.AntiAffinity(v1.LabelHostname, "app=web")),
		)
		c.want(c.fit(tu.ReplicaSet("web", 3, tu.Requests("cpu=2,memory=2Gi"), tu.NodeSelector("disk=ssd"), tu.HostPort(80))), 1, 2)
	})

	c.run("a full zone holds the others back", func(c *cluster) {
		c.want(c.fit(
			tu.Node("a", tu.Zone("a"), tu.Allocatable("cpu=1")), tu.Node("b", tu.Zone("b")), tu.Node("c", tu.Zone("c")),
			tu.ReplicaSet("web", 7, tu.Requests("cpu=1"), tu.Spread(v1.LabelTopologyZone, 1, "app=web")),
		), 5, 2)
	})

	c.run("a pending pod follows the one it waits for", func(c *cluster) {
		c.want(c.fit(tu.Node("a"), tu.Node("b"), tu.Pod("cache", tu.Affinity(v1.LabelHostname, "app=db"))), 0, 1)
		c.want(c.fit(tu.ReplicaSet("db", 1, on("b"))), 2, 0)
	})

	c.run("claims that are missing or unbound", func(c *cluster) {
		now := tu.StaticStorageClass("now")
		now.VolumeBindingMode = nil
		c.want(c.fit(
			tu.Node("a"), now, tu.VolumeClaim("unbound", "now", "1Gi"),
			tu.Pod("no-claim", tu.Mounts("absent")), tu.Pod("no-volume", tu.Mounts("unbound")),
		), 0, 2)
		c.want(c.fit(tu.Volume("disk", "now", "1Gi", nil)), 1, 1)
	})

	c.run("local volumes", func(c *cluster) {
		c.want(c.fit(
			tu.Node("a"), tu.Node("b"), tu.StaticStorageClass("local"),
			tu.Volume("small", "local", "1Gi", tu.NodesWith(v1.LabelHostname, "a")),
			tu.Volume("large", "local", "10Gi", tu.NodesWith(v1.LabelHostname, "b")),
			tu.VolumeClaim("first", "local", "5Gi"), tu.VolumeClaim("second", "local", "5Gi"),
			tu.Pod("first", tu.Mounts("first")),
		), 1, 0)
		c.want(c.fit(tu.Pod("second", tu.Mounts("second"))), 0, 1)
	})

	c.run("devices and a taint rule", func(c *cluster) {
		rule := tu.DeviceTaintRule("broken", "b")
		c.want(c.fit(
			tu.Node("a"), tu.Devices("a", 2), tu.Node("b"), tu.Devices("b", 4), tu.DeviceClass("gpu"), rule,
			gpuTemplate(), tu.ReplicaSet("train", 3, ownGPU),
		), 2, 1)

		rule.Spec.DeviceSelector.Device = new("gpu-0")
		c.want(c.fit(rule), 1, 0)
		c.want(c.fit(tu.ReplicaSet("train", 6, ownGPU)), 2, 1)
	})

	c.run("an extended resource from plugins and from devices", func(c *cluster) {
		gpus := tu.DeviceClass("gpu")
		gpus.Spec.ExtendedResourceName = new("example.com/gpu")
		c.want(c.fit(
			tu.Node("a", tu.Allocatable("example.com/gpu=1")), tu.Node("b"), tu.Devices("b", 2), gpus,
			tu.ReplicaSet("train", 3, func(pod *v1.Pod) { pod.Spec.Containers[0].Resources.Limits = tu.Resources("example.com/gpu=1") }),
		), 3, 0)
		c.want(c.fit(gpuTemplate(), tu.Pod("late", ownGPU)), 0, 1)
	})

	c.run("a shared claim", func(c *cluster) {
		c.want(c.fit(
			tu.Node("a"), tu.Devices("a", 1), tu.Node("b"), tu.Devices("b", 2), tu.DeviceClass("gpu"), tu.DeviceClaim("pair", "gpu", 2),
			tu.Pod("first", tu.Claims("pair")),
		), 1, 0)
		c.want(c.fit(tu.ReplicaSet("rest", 3, tu.Claims("pair"), tu.Requests("cpu=2"))), 2, 1)
	})
}

func TestPreemption(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{})
	polite := priorityClass("polite", 1000)
	polite.PreemptionPolicy = new(v1.PreemptNever)
	c.apply(priorityClass("low", 1), priorityClass("medium", 10), priorityClass("high", 100), polite)

	// Victims are bare pods, so the outcome has their names and they do not come back.
	full := func(c *cluster) {
		c.fit(tu.Node("a"), tu.Node("b"),
			tu.Pod("a-low", on("a"), class("low"), tu.Requests("cpu=2"), tu.Labels("guarded=yes")),
			tu.Pod("a-medium", on("a"), class("medium"), tu.Requests("cpu=2")),
			tu.Pod("b-medium", on("b"), class("medium"), tu.Requests("cpu=3")),
			tu.Pod("b-high", on("b"), class("high"), tu.Requests("cpu=1")),
		)
	}

	c.run("the least important", func(c *cluster) {
		full(c)
		c.wantVictims(c.fit(tu.Pod("urgent", class("high"), tu.Requests("cpu=2"))), "a-low")
	})
	c.run("several", func(c *cluster) {
		full(c)
		c.wantVictims(c.fit(tu.Pod("urgent", class("high"), tu.Requests("cpu=4"))), "a-low", "a-medium")
	})
	c.run("around a budget", func(c *cluster) {
		full(c)
		c.protect(minAvailable("guarded=yes", 1))
		c.wantVictims(c.fit(tu.Pod("urgent", class("high"), tu.Requests("cpu=3"))), "b-medium")
	})
	c.run("never", func(c *cluster) {
		full(c)
		c.want(c.fit(tu.Pod("patient", class("polite"), tu.Requests("cpu=2"))), 0, 1)
	})
}

func (c *cluster) wantVictims(p prediction, want ...string) {
	c.t.Helper()
	var got []string
	for _, pod := range p.Preempted {
		got = append(got, pod.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Errorf("the victims are %v, want %v", got, want)
	}
}
