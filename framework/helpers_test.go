package framework_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// No goroutine outlives Close, or a New that fails.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	host = v1.LabelHostname
	zone = v1.LabelTopologyZone
)

// inBothModes runs a test on the fast path and in plain mode.
func inBothModes(t *testing.T, objects []runtime.Object, test func(*testing.T, *simulator.Simulator)) {
	t.Helper()
	t.Run("fast", func(t *testing.T) { test(t, tu.Simulator(t, objects...)) })
	t.Run("plain", func(t *testing.T) { test(t, tu.SimulatorOf(t, tu.Snapshot(t, objects...), framework.Plain())) })
}

func cluster(objects ...runtime.Object) []runtime.Object { return objects }

// zones returns a node for each zone, of the same name.
func zones(names ...string) (nodes []runtime.Object) {
	for _, name := range names {
		nodes = append(nodes, tu.Node(name, tu.Zone(name)))
	}
	return nodes
}

// wantFeasible asks three times, because a shape is remembered from its second.
func wantFeasible(t *testing.T, sim *simulator.Simulator, pod *v1.Pod, want ...string) {
	t.Helper()
	for range 3 {
		var got []string
		for _, node := range sim.Snapshot().Nodes() {
			placement, err := sim.Check(t.Context(), pod, node.Node().Name)
			tu.Must(t, err)
			if placement.Fits() {
				got = append(got, placement.Node)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("pod %s fits on %v, want %v", pod.Name, got, want)
		}
	}
}

func newFramework(t *testing.T, objects []runtime.Object, options ...framework.Option) *framework.Framework {
	t.Helper()
	f, err := framework.New(tu.Snapshot(t, objects...), options...)
	tu.Must(t, err)
	t.Cleanup(func() { tu.Must(t, f.Close()) })
	return f
}

const configHeader = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func withConfig(t *testing.T, body string) framework.Option {
	t.Helper()
	config, err := framework.ParseConfig([]byte(configHeader + body))
	tu.Must(t, err)
	return framework.WithConfig(config)
}

func withInstance(plugin fwk.Plugin) framework.Option {
	return framework.WithPlugin(plugin.Name(), func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return plugin, nil })
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("error = %v, want %v", got, want)
	}
}

func wantErrorText(t *testing.T, got error, want string) {
	t.Helper()
	if got == nil || !strings.Contains(got.Error(), want) {
		t.Errorf("error = %v, want it to contain %q", got, want)
	}
}
