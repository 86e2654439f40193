package render_test

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-whatif/whatif/internal/render"
	"github.com/kube-whatif/whatif/internal/report"
)

const markup = `"><img src=x>`

// largePage has 5,000 nodes, and markup wherever a user's text can go.
func largePage() render.Page {
	cpu := func(n string) v1.ResourceList { return v1.ResourceList{v1.ResourceCPU: resource.MustParse(n)} }
	nodes := make([]report.NodeUse, 5000)
	for i := range nodes {
		nodes[i] = report.NodeUse{
			Name: fmt.Sprint("node-", i), Zone: fmt.Sprint("zone-", i%2), Group: fmt.Sprint("pool-", i%5),
			Allocatable: cpu("4"), Before: cpu("1"), After: cpu("1"),
		}
	}
	nodes[4990].Before = nil
	nodes[4991].After, nodes[4991].Arriving = cpu("3"), []string{"shop/Deployment/web", "shop/Deployment/web"}
	nodes[4992] = report.NodeUse{Name: markup + "\u202e", Zone: "zone-" + markup, Group: markup, Allocatable: cpu("4"), Before: cpu("1"), Leaving: []string{markup}}
	answer := &report.Fit{Unplaced: 30}
	for i := range answer.Unplaced {
		answer.Pods = append(answer.Pods, report.Pod{Namespace: markup, Name: markup, Workload: fmt.Sprint(markup, i), Message: strings.Repeat("x", 500) + markup})
	}
	return render.Page{Title: markup, Answer: answer, Nodes: nodes, Warnings: []string{markup}}
}

func TestPageInABrowser(t *testing.T) {
	got := visit(t, largePage())
	want := `verdict: No: 30 of 30 new pods do not fit.
total: 4999 nodes 1 new 1 removed 1 changed cpu 25%
zones: zone-"><img src=x>, zone-0, zone-1
nodes at first: 0
nodes in an open group: 24
first node: node-4990 new cpu 25%
nodes in all of it: 500
reasons at first: 5
all reasons: 30
search for all: 4999 of 5000 nodes; the first 200 are shown
search by workload: node-4991 +2 cpu 25 → 75% cpu: 1 of 4 → 3 of 4 Gains shop/Deployment/web (2)
removed: "><img src=x>\u202e
injected elements: 0
requests: 0
scrolls sideways: false
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// visit returns what testdata/visit.html notes about a page in Chromium.
func visit(t *testing.T, page render.Page) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("WHATIF_BROWSER_TESTS") == "required" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		if err := page.Write(w); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + t.TempDir(),
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not run as root with it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, chromium, append(args, "--dump-dom", server.URL+"/visit.html")...)
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	notes := regexp.MustCompile(`(?s)<pre>(.*?)</pre>`).FindSubmatch(dom)
	if err != nil || notes == nil {
		t.Fatalf("chromium: %v\n%s%s", err, dom, &stderr)
	}
	return html.UnescapeString(string(notes[1]))
}
