package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kube-whatif/whatif/internal/render"
	"github.com/kube-whatif/whatif/internal/report"
)

func TestTableStyles(t *testing.T) {
	answer := &report.Fit{Placed: 30, Unplaced: 1}
	for i := range answer.Placed {
		answer.Pods = append(answer.Pods, report.Pod{Namespace: "shop", Name: fmt.Sprint("web-", i), Workload: fmt.Sprint("Job/", i), Node: "a"})
	}
	answer.Pods = append(answer.Pods, report.Pod{Namespace: "shop", Name: "late", Workload: "Job/late", Message: "no room"})

	for style, c := range map[render.Style]struct{ has, lacks string }{
		{}:            {"NODES\nshop        Job/late   0/1      -\n", "\x1b"},
		{Color: true}: {"\x1b[2m... and 11 more; -o wide shows all\x1b[0m\n", "Job/29"},
		{Wide: true}:  {"shop        web-29   Job/29     a\n", "more"},
	} {
		var out strings.Builder
		if err := render.Table(&out, answer, style); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(out.String(), c.has) || strings.Contains(out.String(), c.lacks) {
			t.Errorf("%+v: want %q and no %q in\n%s", style, c.has, c.lacks, &out)
		}
	}
}
