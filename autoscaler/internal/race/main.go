// Command race times whatif beside Cluster Autoscaler's simulator, the peer, and
// fails if their answers differ.
//
//	go run ./internal/race                       # the headline rows
//	go run ./internal/race -rows 'matrix|growth' # every feature, at three sizes
//	go run ./internal/race -rows 'ca/estimate'   # rows that match
//	go run ./internal/race -ours -cpuprofile cpu.out
//
// Every run starts from a freshly loaded snapshot, so the time includes whatever
// is built on first use. Ours is the median of several runs. The peer's is the
// better of one run at parallelism 1 and one at 4.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"

	"k8s.io/klog/v2"
)

func main() {
	pattern := flag.String("rows", "^(engine|ca|plan)/", "run only the rows whose names match this regular expression")
	oursOnly := flag.Bool("ours", false, "do not run the peer")
	peerOnce := flag.Bool("peer-once", false, "run the peer only at its default parallelism of 4")
	runs := flag.Int("runs", 3, "how many times to run our side, unless a run takes over two seconds")
	profile := flag.String("cpuprofile", "", "write a CPU profile; pprof's -tagfocus=timed=ours leaves out the set-up")
	flag.Parse()
	klog.SetLogger(klog.Logger{})
	if err := run(context.Background(), os.Stdout, *pattern, *profile, settings{*runs, *oursOnly, *peerOnce}); err != nil {
		fmt.Fprintln(os.Stderr, "race:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, pattern, profile string, s settings) (err error) {
	match, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	rows := slices.DeleteFunc(allRows(), func(r row) bool { return !match.MatchString(r.name) })
	if len(rows) == 0 {
		return fmt.Errorf("-rows: %q matches no row", pattern)
	}
	if s.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if profile != "" {
		file, createErr := os.Create(profile)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	printHeader(out)
	var c *cluster
	for _, r := range rows {
		if c == nil || c.Cluster != r.cluster {
			c = newCluster(r.cluster)
		}
		result, rowErr := r.race(ctx, c, s)
		if rowErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.name, rowErr))
			continue
		}
		printResult(out, r, result)
	}
	return err
}
