package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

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

type measurement struct {
	side    string
	elapsed time.Duration
	cpu     time.Duration // of the process, which other programs' load changes less
	long    bool          // enough to be steady without repeats
	heap    uint64        // retained, if measured
	inside  time.Duration // spent in the snapshot, if measured
	note    string
}

func (m *measurement) divide(items int) {
	m.elapsed /= time.Duration(items)
	m.cpu /= time.Duration(items)
}

func (m *measurement) time(ctx context.Context, work func() error) (err error) {
	runtime.GC() // the set-up's garbage is not the work's
	pprof.Do(ctx, pprof.Labels("timed", m.side), func(context.Context) {
		start, used := time.Now(), cpuTime()
		err = work()
		m.elapsed, m.cpu = time.Since(start), cpuTime()-used
		m.long = m.elapsed > 2*time.Second
	})
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveHeap() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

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
