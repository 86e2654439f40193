package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/oracle"
	"github.com/kube-whatif/whatif/snapshot"
)

// coverage counts what was compared, so that a generator which stops reaching
// a plugin or a feature fails the test.
type coverage struct{ counts map[string]int }

const verdicts = "verdicts compared with kube-scheduler"

func (c *coverage) add(what string, n int) { c.counts[what] += n }

func (c *coverage) addIf(what string, happened bool) {
	if c.add(what, 0); happened {
		c.add(what, 1)
	}
}

func (c *coverage) note(scheduler *oracle.Scheduler, e *oracle.Evaluation) {
	if e == nil {
		c.add("plugin errors compared", 1)
		return
	}
	plugins := scheduler.Framework.ListPlugins()
	c.add(verdicts, len(e.Statuses))
	for _, status := range e.Statuses {
		for _, filter := range plugins.Filter.Enabled {
			c.addIf(filter.Name+" accepted", status == nil && !e.Skipped.Has(filter.Name))
			c.addIf(filter.Name+" rejected", status != nil && status.Plugin() == filter.Name)
		}
	}
	c.add("nodes scored", len(e.Scores))
	for _, scorer := range plugins.Score.Enabled {
		distinct := map[int64]bool{}
		for _, node := range e.Scores {
			for _, score := range node.Scores {
				if score.Name == scorer.Name {
					distinct[score.Score] = true
				}
			}
		}
		c.addIf(scorer.Name+" ranked nodes", len(distinct) > 1)
	}
}

// noteAllocations counts the DRA features in the claims of a pod just placed.
func (c *coverage) noteAllocations(snap *snapshot.Snapshot, pod *v1.Pod, tookDevices bool) {
	pod, _ = snapshot.Get[*v1.Pod](snap, pod.Namespace, pod.Name)
	c.addIf("devices: taken", tookDevices)
	c.addIf("devices: extended resource", pod.Status.ExtendedResourceClaimStatus != nil)
	for name := range resourceclaim.PodClaims(pod) {
		claim, _ := snapshot.Get[*resourcev1.ResourceClaim](snap, pod.Namespace, name)
		c.addIf("devices: shared claim", len(claim.Status.ReservedFor) > 1)
		for _, result := range claim.Status.Allocation.Devices.Results {
			c.addIf("devices: admin access", ptr.Deref(result.AdminAccess, false))
			c.addIf("devices: consumable capacity", result.ShareID != nil)
			c.addIf("devices: prioritized list", strings.Contains(result.Request, "/"))
			c.addIf("devices: binding conditions", len(result.BindingConditions) > 0)
			c.addIf("devices: tolerations", len(result.Tolerations) > 0)
			c.addIf("devices: another node's pool", result.Pool != pod.Spec.NodeName)
			_, partitioned := snapshot.Get[*resourcev1.ResourceSlice](snap, "", result.Pool+"-gpus-counters")
			c.addIf("devices: shared counters", partitioned)
		}
	}
}

func newCoverage() *coverage {
	c := &coverage{map[string]int{}}
	for _, what := range []string{
		verdicts, "messages compared", "preemptions compared", "bindings compared", "volumes bound", "volumes to provision",
		"devices: taken", "verdicts through the public listers", "placements compared with plain mode",
	} {
		c.add(what, 0)
	}
	return c
}

func (c *coverage) report(t *testing.T) {
	t.Helper()
	var table strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&table, "\n%9d %s", c.counts[what], what)
		if c.counts[what] == 0 && !t.Failed() {
			defer t.Errorf("never reached: %s", what)
		}
	}
	t.Log(table.String())
}
