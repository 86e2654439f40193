package main

import (
	"context"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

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
