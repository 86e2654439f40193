package manifest_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/manifest"
)

// One small cluster, of which the tests make every form.
const (
	nodeBody = `"metadata":{"name":"a"},"status":{"allocatable":{"cpu":"4"}}`
	webBody  = `"metadata":{"name":"web","namespace":"shop"},"spec":{"nodeName":"a","containers":[{"name":"c","image":"web"}]}`
	dbBody   = `"metadata":{"name":"db","namespace":"shop"},"spec":{"containers":[{"name":"c","image":"db"}]}`
	nodeJSON = `{"apiVersion":"v1","kind":"Node",` + nodeBody + `}`
	webJSON  = `{"apiVersion":"v1","kind":"Pod",` + webBody + `}`
	dbJSON   = `{"apiVersion":"v1","kind":"Pod",` + dbBody + `}`
	allJSON  = `[` + nodeJSON + `,` + webJSON + `,` + dbJSON + `]`
	listJSON = `{"apiVersion":"v1","items":` + allJSON + `,"kind":"List"}`
	nodeList = `{"kind":"NodeList","apiVersion":"v1","items":[{` + nodeBody + `}]}`
	podItems = `[{` + webBody + `},{` + dbBody + `}]`
	podList  = `{"kind":"PodList","apiVersion":"v1","items":` + podItems + `}`
	logs     = "==== START logs for container c of pod shop/web ====\n{\"kind\": \"Pod\n---\nno newline==== END logs for container c of pod shop/web ====\n"
)

func toYAML(text string) string { return string(must(yaml.JSONToYAML([]byte(text)))) }

func indented(text string) string {
	var out bytes.Buffer
	must(0, json.Indent(&out, []byte(text), "", "    "))
	return out.String() + "\n"
}

// long makes a YAML list long enough to be read item by item.
func long(list string) string {
	return strings.Replace(list, "items:\n", "items:\n"+strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 1100), 1)
}

func forms() map[string]string {
	documents := toYAML(nodeJSON) + "---\n" + toYAML(webJSON) + "---\n" + toYAML(dbJSON)
	utf16 := func(order unicode.Endianness, text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	return map[string]string{
		"JSON list":            indented(listJSON),
		"YAML list":            toYAML(listJSON),
		"long YAML list":       long(toYAML(listJSON)),
		"long list with CRLF":  crlf(long(toYAML(listJSON))),
		"long indented list":   long("kind: List\napiVersion: v1\nitems:\n  - " + nodeJSON + "\n\n# pods\n  -\n    " + webJSON + "\n  - " + dbJSON),
		"array":                allJSON,
		"YAML sequence":        toYAML(allJSON),
		"JSON lines":           nodeJSON + "\n" + webJSON + dbJSON,
		"typed lists":          nodeList + podList,
		"kind last":            nodeList + `{"apiVersion":"v1","items":` + podItems + `,"kind":"PodList"}`,
		"kind last, YAML":      toYAML(nodeList) + "---\n" + toYAML(podList),
		"kind last, long YAML": toYAML(nodeList) + "---\n" + long(toYAML(podList)),
		"list of lists":        `{"kind":"List","apiVersion":"v1","items":[` + nodeList + `,null,` + podList + `]}`,
		"documents":            documents,
		"empty documents":      "%YAML 1.1\n---\n---\n# Source: chart/a.yaml\n\n--- # more\n" + documents + "...\n---\nnull\n---",
		"JSON documents":       "# comment\n" + nodeJSON + "\n---\n" + indented(webJSON) + "--- " + dbJSON,
		"flow style":           "{apiVersion: v1, kind: List, items: " + allJSON + "}",
		"other kinds":          documents + "---\n{apiVersion: v1, kind: Secret}\n---\n{apiVersion: example.com/v1, kind: Pod}",
		"appended lists":       toYAML(nodeList) + long(toYAML(podList)) + toYAML(listJSON),
		"far indented":         strings.Repeat(" ", 5000) + listJSON,
		"twice":                listJSON + listJSON,
		"CRLF":                 crlf(documents),
		"byte-order marks":     "\uFEFF" + nodeJSON + "\n\uFEFF" + toYAML(webJSON) + "\uFEFF---\n" + dbJSON,
		"UTF-16LE":             utf16(unicode.LittleEndian, crlf(toYAML(listJSON))),
		"UTF-16BE":             utf16(unicode.BigEndian, listJSON),
		"gzip":                 gzipped(listJSON),
		"gzipped UTF-16":       gzipped(utf16(unicode.LittleEndian, documents)),
		"cluster-info dump":    indented(nodeList) + logs + indented(podList) + logs + logs + "Cluster info dumped to standard output\n",
		"cluster-info, YAML":   toYAML(nodeList) + logs + "---\n" + toYAML(podList) + logs,
		"autoscaler snapshot":  `{"NodeList":[{"Node":{` + nodeBody + `},"Pods":[{` + webBody + `}]}],"UnscheduledPodsCanBeScheduled":[{` + dbBody + `}],"TemplateNodes":null}`,
		"newer fields":         strings.ReplaceAll(listJSON, `"image"`, `"fromTheFuture":{"a":[1]},"image"`),
	}
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	want := readText(t, manifest.ReadCluster, listJSON).Objects
	var names []string
	for _, pod := range only[*v1.Pod](want) {
		names = append(names, pod.Name+" "+pod.Spec.SchedulerName)
	}
	checkSame(t, []string{"db default-scheduler", "web default-scheduler"}, names)
	checkSame(t, "4", want[0].(*v1.Node).Status.Allocatable.Cpu().String())

	for name, text := range forms() {
		t.Run(name, func(t *testing.T) {
			set := readText(t, manifest.ReadCluster, text)
			checkSame(t, want, set.Objects)
			checkSame(t, nil, set.Warnings)
			slow := manifest.WithStdin(iotest.OneByteReader(strings.NewReader(text)))
			checkSame(t, want, read(t, manifest.ReadCluster, []string{"-"}, slow).Objects)
		})
	}
}

func tarred(files map[string]string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		must(w.Write([]byte(files[name])))
	}
	must(0, w.Close())
	return out.String()
}

func TestSupportBundle(t *testing.T) {
	files := map[string]string{
		"cluster-resources/nodes.json":            nodeList,
		"cluster-resources/pods/shop.json":        podItems, // old bundles state no kinds
		"cluster-resources/pods/empty.json":       "[]",
		"cluster-resources/pvs-errors.json":       `{"shop":"forbidden"}`,
		"cluster-resources/ingress-errors.json":   `["forbidden"]`,
		"cluster-resources/resources.json":        `[{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"v1"}]`,
		"cluster-info/cluster_version.json":       `{"info":{"major":"1"}}`,
		"copies/web.yml.gz":                       gzipped(toYAML(webJSON)),
		"notes.yaml":                              "",
		"shop/web/logs.txt":                       "{",
		"cluster-resources/pods/._shop.json":      "\x00\x05",
		"cluster-resources/custom/widgets/a.yaml": "- {apiVersion: example.com/v1, kind: Widget}",
	}
	folder := writeFiles(t, files)
	archive := filepath.Join(writeFiles(t, map[string]string{"bundle.tgz": gzipped(tarred(files))}), "bundle.tgz")
	for _, path := range []string{folder, archive} {
		set := read(t, manifest.ReadCluster, []string{path})
		checkSame(t, readText(t, manifest.ReadCluster, listJSON).Objects, set.Objects)
		checkSame(t, []string{path + `/cluster-resources/pvs-errors.json: the bundle may lack persistentvolumes: {"shop":"forbidden"}`}, set.Warnings)
		checkSame(t, path+"/cluster-resources/nodes.json:1", set.Source(set.Objects[0]))
	}

	check(t, os.WriteFile(filepath.Join(folder, "pods.yaml"), nil, 0o600))
	_, err := manifest.ReadCluster(t.Context(), []string{folder})
	checkMentions(t, err, "pods.yaml: the file is empty")
}

func TestAListCutAnywhereIsAnError(t *testing.T) {
	all := forms()
	all["archive"] = gzipped(tarred(map[string]string{"a.json": nodeJSON, "b.json": podList}))
	for _, name := range []string{"JSON list", "YAML list", "long YAML list", "gzip", "autoscaler snapshot", "archive"} {
		text := strings.TrimSuffix(all[name], "\n")
		step := 1 + len(text)/100_000*10
		for cut := len(text) - 1; cut >= max(0, len(text)-800); cut -= step {
			if set, err := tryText(t, manifest.ReadCluster, text[:cut]); err == nil {
				t.Fatalf("%s, cut at %d of %d, gave %d objects", name, cut, len(text), len(set.Objects))
			}
		}
		_, err := tryText(t, manifest.ReadCluster, text[:len(text)-len("\nkind: List")])
		if !errors.Is(err, manifest.ErrTruncated) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBigDumps(t *testing.T) {
	const nodes = 6
	fromJSON := read(t, manifest.ReadCluster, []string{writeDump(t, nodes, "json")})
	checkDump(t, fromJSON.Objects, nodes)

	path, reported := writeDump(t, nodes, "yaml"), 0
	fromYAML := read(t, manifest.ReadCluster, []string{path}, manifest.WithProgress(func(objects int) { reported = objects }))
	checkSame(t, fromJSON.Objects, fromYAML.Objects)
	checkSame(t, len(fromYAML.Objects), reported)

	pod := only[*v1.Pod](fromYAML.Objects)[100]
	var line int
	must(fmt.Sscanf(strings.TrimPrefix(fromYAML.Source(pod), path), ":%d", &line))
	rest := strings.SplitAfterN(string(must(os.ReadFile(path))), "\n", line)[line-1]
	if item, _, _ := strings.Cut(rest, "\n- "); !strings.HasPrefix(item, "- ") || !strings.Contains(item, pod.Name) {
		t.Errorf("line %d is not where %s starts", line, pod.Name)
	}
}

func TestUntrimmedEqualsTheStockDecoder(t *testing.T) {
	path := writeDump(t, 1, "json")
	ours := only[*v1.Pod](read(t, manifest.ReadCluster, []string{path}, manifest.WithoutTrimming()).Objects)
	stock := only[*v1.Pod](readStock(t, path))
	slices.SortFunc(stock, func(a, b *v1.Pod) int { return strings.Compare(a.Name, b.Name) })
	checkSame(t, stock, ours)
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		if len(text) < 10_000 {
			f.Add(text)
		}
	}
	f.Add(groupYAML)
	f.Add(oldDeployment)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = tryText(t, manifest.ReadWorkloads, text)
		_, _ = tryText(t, readGroups, text)
		set, err := tryText(t, manifest.ReadCluster, text)
		if err != nil {
			return
		}
		// What can be read can be captured, and is then read the same.
		path := filepath.Join(t.TempDir(), "capture.json")
		check(t, manifest.WriteCapture(t.Context(), path, set.Objects))
		checkSame(t, len(set.Objects), len(read(t, manifest.ReadCluster, []string{path}).Objects))
	})
}

func TestHiddenFoldersAreSkipped(t *testing.T) {
	files := map[string]string{"./dump/node.json": nodeJSON, "./dump/.old/deep/web.json": webJSON}
	archive := filepath.Join(writeFiles(t, map[string]string{"dump.tar": tarred(files)}), "dump.tar")
	for _, path := range []string{writeFiles(t, files), archive} {
		checkSame(t, 1, len(read(t, manifest.ReadCluster, []string{path}).Objects))
	}
}
