package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	manual, err := os.ReadFile("../../docs/command.md")
	if err != nil {
		t.Fatal(err)
	}
	sessions := regexp.MustCompile("(?s)```console\n\\$ kubectl whatif ([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	group := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(manual))
	if sessions == nil || group == nil {
		t.Fatal("the manual has no commands, or no node group")
	}
	run := func(args string) string {
		cmd := exec.CommandContext(t.Context(), "kubectl-whatif", strings.Fields(args)...)
		cmd.Dir, cmd.Stdin = "../..", strings.NewReader(group[1])
		output, _ := cmd.CombinedOutput() // a no is an error too
		return string(output)
	}
	for _, session := range sessions {
		if diff := cmp.Diff(session[2], run(session[1])); diff != "" {
			t.Errorf("%s:\n%s", session[1], diff)
		}
	}
	if got := run("scale-up --from examples/cluster.yaml -f examples/workload.yaml --groups -"); !strings.Contains(got, "\ngpu ") {
		t.Errorf("the manual's node group was not used:\n%s", got)
	}
}
