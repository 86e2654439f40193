package main

import (
	"context"
	"slices"
	"strings"
	"testing"

	"k8s.io/klog/v2"

	tu "github.com/kube-whatif/whatif/testutils"
)

// The autoscaler's own scale-up and scale-down steps, with and without DRA, must
// reach the same counts and verdicts on both snapshots.
func TestLoopsAgree(t *testing.T) {
	klog.SetLogger(klog.Logger{})
	rows := autoscalerRows(clustersOf(60, 30))
	for name, want := range map[string]string{
		"ca/loop":     "100 nodes for 100 pods, 5 removable, kept [node-00000 BlockedByPod]",
		"ca/loop-gpu": "50 nodes for 100 pods, 2 removable, kept [node-00000 BlockedByPod]",
	} {
		r := rows[slices.IndexFunc(rows, func(r row) bool { return r.name == name })]
		r.peer = r.peer[:1]
		result, err := r.race(t.Context(), newCluster(r.cluster), settings{runs: 1})
		if err != nil || result.answer != want {
			t.Errorf("%s: got %q, %v; want %q", name, result.answer, err, want)
		}
	}
}

func TestEveryRowChecksOutOnOurSide(t *testing.T) {
	small := clustersOf(100, 100)
	for _, r := range slices.Concat(engineRows(small), autoscalerRows(small), plannerRows(small)) {
		t.Run(r.name, func(t *testing.T) {
			_, err := r.race(t.Context(), newCluster(r.cluster), settings{runs: 1, oursOnly: true})
			tu.Must(t, err)
		})
	}
}

func TestDisagreementFails(t *testing.T) {
	says := func(answer string) trial {
		return func(context.Context, *cluster, *measurement) (string, error) { return answer, nil }
	}
	_, err := row{ours: says("8 nodes"), peer: []trial{says("8 nodes"), says("1 node")}}.race(t.Context(), nil, settings{runs: 1})
	if err == nil || !strings.Contains(err.Error(), `peer answered "1 node"`) {
		t.Errorf("got %v, want the peer's answer in an error", err)
	}
}
