package manifest_test

import (
	"compress/gzip"
	"io"
	"math"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/nodegroup"
)

func TestCaptureReadsBackWithNoSecrets(t *testing.T) {
	want := read(t, manifest.ReadCluster, fixtures).Objects
	groups := readText(t, readGroups, groupYAML).Groups
	whole := func() []runtime.Object {
		secret := &v1.Secret{StringData: map[string]string{"token": "hunter2"}}
		return append(read(t, manifest.ReadCluster, fixtures, manifest.WithoutTrimming()).Objects, secret, groups[0])
	}
	for _, name := range []string{"c.json", "c.yaml", "c.json.gz", "c.yaml.gz"} {
		t.Run(name, func(t *testing.T) {
			path, objects := filepath.Join(t.TempDir(), name), whole()
			check(t, manifest.WriteCapture(t.Context(), path, objects))
			checkSame(t, whole(), objects)

			set := read(t, manifest.ReadCluster, []string{path})
			checkSame(t, want, set.Objects)
			checkSame(t, groups, set.Groups)
			if mode := must(os.Stat(path)).Mode(); mode != 0o600 && goruntime.GOOS != "windows" {
				t.Errorf("mode is %v", mode)
			}

			text := readFile(path)
			if _, err := tryText(t, manifest.ReadCluster, text[:len(text)-3]); err == nil {
				t.Error("a capture that is cut short is read")
			}
			if strings.HasSuffix(name, ".gz") {
				text = string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(text))))))
			}
			checkSame(t, strings.Contains(name, ".json"), strings.HasPrefix(text, "{"))
			if before, _, found := strings.Cut(text, "hunter2"); found {
				t.Errorf("a secret follows %q", before[max(0, len(before)-80):])
			}
		})
	}
}

func TestAFailedCaptureKeepsTheOldFile(t *testing.T) {
	folder := writeFiles(t, map[string]string{"c.json": "old"})
	path := filepath.Join(folder, "c.json")
	unwritable := &nodegroup.NodeGroup{Spec: nodegroup.Spec{Cost: new(math.NaN())}}
	checkMentions(t, manifest.WriteCapture(t.Context(), path, []runtime.Object{&v1.Node{}, unwritable}), path, "NaN")
	checkSame(t, "old", readFile(path))
	checkSame(t, 1, len(must(os.ReadDir(folder))))
	checkMentions(t, manifest.WriteCapture(t.Context(), folder, nil), "not a regular file")
}

func TestAnEmptyCapture(t *testing.T) {
	for _, name := range []string{"c.json", "c.yaml"} {
		path := filepath.Join(t.TempDir(), name)
		check(t, manifest.WriteCapture(t.Context(), path, nil))
		checkSame(t, 0, len(read(t, manifest.ReadCluster, []string{path}).Objects))
	}
}

// The fixture is a capture that the first release wrote. Never write it again.
func TestOldCapturesStayReadable(t *testing.T) {
	objects := read(t, manifest.ReadCluster, []string{"testdata/capture-v1.json"}).Objects
	checkSame(t, 7, len(objects))
	checkSame(t, "250m", only[*v1.Pod](objects)[1].Spec.Containers[0].Resources.Requests.Cpu().String())

	whole := read(t, manifest.ReadCluster, fixtures, manifest.WithoutTrimming()).Objects
	checkSame(t, podtemplate.HashOf(only[*appsv1.Deployment](whole)[0]), podtemplate.HashOf(only[*appsv1.Deployment](objects)[0]))
}
