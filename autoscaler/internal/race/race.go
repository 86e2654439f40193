package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tu "github.com/kube-whatif/whatif/testutils"
)

// A row is one job, done by both sides.
type row struct {
	name    string
	target  float64 // the least ratio that we aim for, or 0
	cluster tu.Cluster
	ours    trial
	peer    []trial // the best counts
}

// A trial sets up, calls m.time on the work, checks the outcome, and describes
// it in words that every other trial of the row must arrive at too.
type trial func(ctx context.Context, c *cluster, m *measurement) (answer string, err error)

type settings struct {
	runs     int
	oursOnly bool
	peerOnce bool // only its last trial
}

type result struct {
	ours, peer measurement
	answer     string
}

func (r row) race(ctx context.Context, c *cluster, s settings) (res result, _ error) {
	fastestFirst := func(side string, trials []trial) ([]measurement, error) {
		var measurements []measurement
		for _, try := range trials {
			m := measurement{side: side}
			answer, err := try(ctx, c, &m)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", side, err)
			}
			if res.answer = cmp.Or(res.answer, answer); answer != res.answer {
				return nil, fmt.Errorf("%s answered %q, but our first run %q", side, answer, res.answer)
			}
			if measurements = append(measurements, m); side == "ours" && m.long {
				break
			}
		}
		slices.SortFunc(measurements, func(a, b measurement) int { return cmp.Compare(a.elapsed, b.elapsed) })
		return measurements, nil
	}
	ours, err := fastestFirst("ours", slices.Repeat([]trial{r.ours}, s.runs))
	if err != nil {
		return res, err
	}
	if res.ours = ours[len(ours)/2]; s.oursOnly || len(r.peer) == 0 {
		return res, nil
	}
	if s.peerOnce {
		r.peer = r.peer[len(r.peer)-1:]
	}
	peer, err := fastestFirst("peer", r.peer)
	if err != nil {
		return res, err
	}
	res.peer = peer[0]
	return res, nil
}
