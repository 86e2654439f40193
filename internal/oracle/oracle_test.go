package oracle_test

import (
	"flag"
	"os"
	"runtime/debug"
	"strconv"
	"testing"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"pgregory.net/rapid"

	"github.com/kube-whatif/whatif/framework"
	tu "github.com/kube-whatif/whatif/testutils"
)

var soak = flag.Bool("soak", false, "run the long versions of the tests")

// TestMain makes a run repeatable. -rapid.seed=0 picks a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	klog.SetLogger(klog.Logger{}) // plugins log what they make of untidy clusters
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

func TestAgainstTheScheduler(t *testing.T) {
	defaults, err := latest.Default()
	tu.Must(t, err)
	file, err := os.ReadFile("testdata/custom.yaml")
	tu.Must(t, err)
	custom, err := framework.ParseConfig(file)
	tu.Must(t, err)

	seen := newCoverage()
	for _, variant := range []struct {
		name   string
		config *framework.Config
		gates  featuregatetesting.FeatureOverrides
		worlds int
	}{
		{name: "default profile", config: defaults, worlds: 80},
		{name: "custom profile", config: custom, worlds: 20},
		{name: "other gates", config: defaults, worlds: 10, gates: featuregatetesting.FeatureOverrides{
			features.InterPodAffinityHostnameFastPath: true,
			features.DRANodeAllocatableResources:      true,
			features.GenericWorkload:                  true,
			features.DRADeviceTaintRules:              false,
		}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, variant.gates)
			oracleEvery := 4
			if *soak {
				variant.worlds, oracleEvery = 9*variant.worlds, 1
			}
			tu.Must(t, flag.Set("rapid.checks", strconv.Itoa(variant.worlds)))
			rapid.Check(t, func(t *rapid.T) {
				newMachine(t, variant.config, seen, oracleEvery).run(50)
			})
		})
	}
	seen.report(t)
	if compared := seen.counts[verdicts]; *soak && compared < 1_000_000 {
		t.Errorf("compared %d verdicts, want at least 1,000,000", compared)
	}
}
