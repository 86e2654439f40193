package manifest_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/manifest"
)

const (
	podsPerNode   = 30
	replicas      = 10
	milliCPUOfPod = 350
)

// writeDump writes a List as kubectl would, and returns its path.
func writeDump(tb testing.TB, nodes int, format string) string {
	tb.Helper()
	pod := read(tb, manifest.ReadCluster, []string{"testdata/pod.yaml"}, manifest.WithoutTrimming()).Objects[0]
	node := json.RawMessage(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"node-0"},"status":{"allocatable":{"cpu":"16","memory":"64Gi","pods":"110"}}}`)
	start, between, end := `{"apiVersion":"v1","items":[`, ",", `],"kind":"List"}`
	encode := func(item any) string { return string(must(json.Marshal(item))) }
	if format == "yaml" {
		start, between, end = "apiVersion: v1\nitems:\n", "", "kind: List\n"
		encode = func(item any) string { return string(must(yaml.Marshal([]any{item}))) }
	}
	podText, nodeText := encode(pod), encode(node)

	file := must(os.Create(filepath.Join(tb.TempDir(), "dump."+format)))
	out := bufio.NewWriter(file)
	separator := start
	add := func(text string, oldAndNew ...string) {
		for i := 0; i < len(oldAndNew); i += 2 {
			text = strings.ReplaceAll(text, oldAndNew[i], oldAndNew[i+1])
		}
		must(out.WriteString(separator + text))
		separator = between
	}
	for i := range nodes {
		add(nodeText, "node-0", fmt.Sprint("node-", i))
	}
	for i := range nodes * podsPerNode {
		add(podText, "node-0", fmt.Sprint("node-", i%nodes), "6d4cf56db6", fmt.Sprintf("h%09d", i/replicas),
			"x7k2p", fmt.Sprint("p", i), "9xk2d", fmt.Sprint("v", i), "2f6f4f1f7c11", fmt.Sprintf("%012d", i))
	}
	must(out.WriteString(end))
	check(tb, out.Flush())
	check(tb, file.Close())
	return file.Name()
}

func checkDump(tb testing.TB, objects []runtime.Object, nodes int) {
	tb.Helper()
	requested := map[string]int64{}
	for _, pod := range only[*v1.Pod](objects) {
		for _, c := range pod.Spec.Containers {
			requested[pod.Spec.NodeName] += c.Resources.Requests.Cpu().MilliValue()
		}
	}
	if got, want := len(objects), nodes*(1+podsPerNode); got != want {
		tb.Fatalf("read %d objects, want %d", got, want)
	}
	for _, node := range only[*v1.Node](objects) {
		if got := requested[node.Name]; got != podsPerNode*milliCPUOfPod {
			tb.Fatalf("the pods of %s request %dm", node.Name, got)
		}
	}
}

// readStock reads a List with apimachinery's decoder alone.
func readStock(tb testing.TB, path string) []runtime.Object {
	tb.Helper()
	scheme := runtime.NewScheme()
	check(tb, v1.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	var objects []runtime.Object
	for _, item := range must(runtime.Decode(decoder, must(os.ReadFile(path)))).(*v1.List).Items {
		objects = append(objects, must(runtime.Decode(decoder, item.Raw)))
	}
	return objects
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// peakHeap returns the most heap, garbage included, seen while work ran.
func peakHeap(work func()) uint64 {
	done, result := make(chan struct{}), make(chan uint64)
	go func() {
		var peak uint64
		for ticks := time.Tick(2 * time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, heapBytes())
			case <-done:
				result <- max(peak, heapBytes())
				return
			}
		}
	}()
	work()
	close(done)
	return <-result
}

// BenchmarkReadCluster reads dumps of 10 kB pods, 30 to a node, in workloads of 10 replicas.
func BenchmarkReadCluster(b *testing.B) {
	ours := func(tb testing.TB, path string) []runtime.Object {
		return read(tb, manifest.ReadCluster, []string{path}).Objects
	}
	for _, c := range []struct {
		format  string
		nodes   int
		decoder string
		read    func(testing.TB, string) []runtime.Object
	}{
		{"json", 1000, "stock", readStock},
		{"json", 1000, "whatif", ours},
		{"json", 5000, "whatif", ours},
		{"yaml", 100, "stock", readStock},
		{"yaml", 100, "whatif", ours},
		{"yaml", 1000, "whatif", ours},
	} {
		b.Run(fmt.Sprintf("format=%s/nodes=%d/decoder=%s", c.format, c.nodes, c.decoder), func(b *testing.B) {
			path := writeDump(b, c.nodes, c.format)
			b.SetBytes(must(os.Stat(path)).Size())
			var peak, kept uint64
			for b.Loop() {
				var objects []runtime.Object
				peak = max(peak, peakHeap(func() { objects = c.read(b, path) }))
				b.StopTimer()
				goruntime.GC()
				kept = heapBytes()
				checkDump(b, objects, c.nodes)
				goruntime.GC()
				b.StartTimer()
			}
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
			b.ReportMetric(float64(kept)/1e6, "kept-MB")
		})
	}
}
