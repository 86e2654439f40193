package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/kube-whatif/whatif/manifest"
	tu "github.com/kube-whatif/whatif/testutils"
)

const podsPerNode = 30

// BenchmarkCommand times the built program from start to exit, on JSON dumps of
// clusters that are half full. The questions grow with the cluster.
func BenchmarkCommand(b *testing.B) {
	program := build(b)
	for _, nodes := range []int{50, 500, 5000} {
		b.Run(fmt.Sprintf("nodes=%d", nodes), func(b *testing.B) {
			dump, objects := writeDump(b, tu.Cluster{Nodes: nodes, PodsPerNode: podsPerNode})
			for _, c := range commands(b, nodes, objects) {
				b.Run(c.name, func(b *testing.B) { c.time(b, program, "--from", dump) })
			}
		})
	}
}

// BenchmarkStartup times a question so small that starting is all the work, beside kubectl's own start.
func BenchmarkStartup(b *testing.B) {
	b.Run("whatif", func(b *testing.B) {
		dump, _ := writeDump(b, tu.Cluster{Nodes: 3})
		fit := invocation{args: []string{"fit", "-f", writeDeployment(b, 1, 1)}, yes: `^Yes: 1 new pod fits\.`}
		fit.time(b, build(b), "--from", dump)
	})
	b.Run("kubectl", func(b *testing.B) {
		kubectl, err := exec.LookPath("kubectl")
		if err != nil {
			b.Skip("kubectl is not on the PATH")
		}
		invocation{args: []string{"version", "--client"}, yes: `Client Version: `}.time(b, kubectl)
	})
}

// commands returns what to time on a cluster of so many nodes and objects.
func commands(b *testing.B, nodes, objects int) []invocation {
	b.Helper()
	// A node has about 16 of its 32 CPUs free: room for a small pod, and not for two large ones.
	small, large := writeDeployment(b, nodes, 1), writeDeployment(b, 2*nodes, 10)
	var all []invocation
	inFormats := func(command string, formats []string, answers map[string]string) {
		for _, format := range formats {
			all = append(all, invocation{name: command + "/" + format, args: []string{command, "-f", small, "-o", format}, yes: answers[format]})
		}
	}

	fit, lastNode := fmt.Sprintf(`%d new pods fit\.`, nodes), nodeName(nodes-1)
	inFormats("fit", allFormats, map[string]string{
		"table": `^Yes: ` + fit,
		"wide":  `^Yes: ` + fit + `(?s:.*)Deployment/web +node-`,
		"json":  fmt.Sprintf(`"placed": %d,`, nodes),
		"yaml":  fmt.Sprintf(`(?m)^placed: %d$`, nodes),
		"html":  fit + `(?s:.*)` + lastNode,
	})
	explained := fmt.Sprintf(`^Yes: \S+ fits on %d of %[1]d nodes`, nodes)
	inFormats("explain", textFormats, map[string]string{
		"table": explained,
		"wide":  explained + `(?s:.*)` + lastNode + ` +\d+`,
		"json":  `"fits": true(?s:.*)"name": "` + lastNode + `",\s+"scores"`,
		"yaml":  `^fits: true(?s:.*)name: ` + lastNode + `\s+scores:`,
	})

	// A drain may be a no: in a small cluster, an anti-affine app can have a pod on nearly every node.
	drain := func(name string, leaving int, args ...string) invocation {
		return invocation{
			name: name, args: append([]string{"drain"}, args...),
			yes: fmt.Sprintf(`^Yes: %d nodes can be \w+, and %d pods move\.`, leaving, leaving*podsPerNode),
			no:  fmt.Sprintf(`^No: %d nodes cannot be \w+: \d+ of %d pods `, leaving, leaving*podsPerNode),
		}
	}
	tenth := make([]string, nodes/10)
	for i := range tenth {
		tenth[i] = nodeName(i)
	}
	scaled := fmt.Sprintf(`^Yes: %d new pods fit with \d+ new nodes`, 2*nodes)
	return append(all,
		invocation{name: "scale-up/table", args: []string{"scale-up", "-f", large}, yes: scaled},
		invocation{name: "scale-up-packed/table", args: []string{"scale-up", "-f", large, "--packed"}, yes: scaled},
		drain("drain/table", len(tenth), tenth...),
		drain("drain-lost/table", (nodes+2)/3, "--lost", "-l", "topology.kubernetes.io/zone=zone-0"),
		invocation{name: "consolidate/table", args: []string{"consolidate"}, yes: fmt.Sprintf(`^Yes: \d+ of %d nodes can go, and \d+ pods move`, nodes)},
		invocation{name: "capacity/table", args: []string{"capacity", "-f", small}, yes: `^Yes: there is room for \d+ more replicas(?s:.*)Insufficient cpu`},
		invocation{name: "capture/json", args: []string{"capture", filepath.Join(b.TempDir(), "capture.json")}, yes: fmt.Sprintf(`^wrote %d objects`, objects)},
	)
}

func nodeName(i int) string { return fmt.Sprintf("node-%05d", i) }

// invocation is a command line, and what it must print.
type invocation struct {
	name string
	args []string
	// yes and no match the output that goes with each exit status. With none, that status is wrong.
	yes, no string
}

func (c invocation) time(b *testing.B, program string, moreArgs ...string) {
	b.Helper()
	var output bytes.Buffer
	for b.Loop() {
		output.Reset()
		cmd := exec.CommandContext(b.Context(), program, slices.Concat(c.args, moreArgs)...)
		cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
		cmd.Stdout, cmd.Stderr = &output, &output
		err := cmd.Run()

		b.StopTimer()
		want := map[int]string{exitYes: c.yes, exitNo: c.no}[cmd.ProcessState.ExitCode()]
		if want == "" || !regexp.MustCompile(want).Match(output.Bytes()) {
			b.Fatalf("%s: got error %v, want %q in the output:\n%.2000s", cmd, err, want, &output)
		}
		b.StartTimer()
	}
}

// build builds the program. The test binary could stand in for it, but starts more packages.
func build(b *testing.B) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "kubectl-whatif")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		b.Fatalf("go build: %v\n%s", err, output)
	}
	return program
}

// writeDump writes a cluster as a JSON List, and returns its path and length.
func writeDump(b *testing.B, cluster tu.Cluster) (path string, objects int) {
	b.Helper()
	defer debug.FreeOSMemory() // so that no collection here competes with the program
	path, generated := filepath.Join(b.TempDir(), "cluster.json"), cluster.Objects()
	if err := manifest.WriteCapture(b.Context(), path, generated); err != nil {
		b.Fatal(err)
	}
	return path, len(generated)
}

func writeDeployment(b *testing.B, replicas, cpus int) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "web.yaml")
	text := fmt.Appendf(nil, `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: team-0}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: web, resources: {requests: {cpu: %d, memory: 1Gi}}}
`, replicas, cpus)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}
