package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kubectl-whatif": main, "kubectl_complete-whatif": main})
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands, they have:
//
//	yes|no|fails ARG...   run kubectl-whatif, and want the exit status 0, 1 or 2
//	add DIR KIND NAME ... write an object: see [add]
//	fresh                 empty the folders cluster, workload and groups
//	windows FILE          save a file again as PowerShell would
//	expand FILE           replace the variables in a file
func TestScripts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveCluster))
	t.Cleanup(server.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SERVER", server.URL)
			env.Setenv("KUBERNETES_MASTER", server.URL) // what clients guess without a kubeconfig
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../../examples"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"yes": exits(exitYes), "no": exits(exitNo), "fails": exits(exitError),
			"add": add,
			"fresh": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, dir := range []string{"cluster", "workload", "groups"} {
					ts.Check(os.RemoveAll(ts.MkAbs(dir)))
				}
			},
			"windows": rewrite(func(_ *testscript.TestScript, text string) (string, error) {
				return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			}),
			"expand": rewrite(func(ts *testscript.TestScript, text string) (string, error) { return os.Expand(text, ts.Getenv), nil }),
		},
	})
}

func exits(want int) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		got, err := 0, ts.Exec("kubectl-whatif", args...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			got = exit.ExitCode()
		} else {
			ts.Check(err)
		}
		if got != want {
			ts.Fatalf("exit status %d, want %d", got, want)
		}
		if stderr := ts.ReadFile("stderr"); want == exitError && (ts.ReadFile("stdout") != "" || !strings.Contains(stderr, "error: ") || strings.Contains(stderr, "goroutine ")) {
			ts.Fatalf("an error must be a message on standard error, with no answer")
		}
	}
}

func rewrite(edit func(*testscript.TestScript, string) (string, error)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		text, err := edit(ts, ts.ReadFile(args[0]))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
	}
}

// serveCluster is an API server of the core group alone, with a node and a
// pending pod. Under /closed it forbids listing pods.
func serveCluster(w http.ResponseWriter, r *http.Request) {
	path, closed := strings.CutPrefix(r.URL.Path, "/closed")
	body, ok := map[string]string{
		"/api":  `{"kind": "APIVersions", "versions": ["v1"]}`,
		"/apis": `{"kind": "APIGroupList", "apiVersion": "v1", "groups": []}`,
		"/api/v1/nodes": `{"kind": "NodeList", "apiVersion": "v1", "items": [
			{"metadata": {"name": "live"}, "status": {"allocatable": {"cpu": "2", "pods": "10"}}}]}`,
		"/api/v1/pods": `{"kind": "PodList", "apiVersion": "v1", "items": [
			{"metadata": {"name": "waiting", "namespace": "shop"}, "spec": {"containers": [
				{"name": "c", "image": "c", "env": [{"name": "KEY", "value": "hunter2"}], "resources": {"requests": {"cpu": "3"}}}]}}]}`,
	}[path]
	for _, kind := range []string{"Namespace", "Service", "ReplicationController", "LimitRange", "ResourceQuota", "PersistentVolume", "PersistentVolumeClaim"} {
		if path == "/api/v1/"+strings.ToLower(kind)+"s" {
			body, ok = `{"kind": "`+kind+`List", "apiVersion": "v1"}`, true
		}
	}
	switch {
	case r.Method != http.MethodGet || closed && path == "/api/v1/pods":
		w.WriteHeader(http.StatusForbidden)
	case !ok:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

func TestInterruptStopsABlockedRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "kubectl-whatif", "fit", "--from", "-")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	// This is more than a pipe holds, so the command is reading when it returns.
	_, err = io.WriteString(stdin, strings.Repeat("# more to come\n", 20_000))
	if err = errors.Join(err, cmd.Process.Signal(os.Interrupt)); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitError || stdout.Len() > 0 || stderr.String() != "error: interrupted\n" {
		t.Errorf("got %v, output %q and errors %q", err, &stdout, &stderr)
	}
}
