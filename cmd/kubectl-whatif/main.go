// Command kubectl-whatif answers questions about a Kubernetes cluster with
// kube-scheduler's own plugins, and changes nothing in it. On the PATH it runs
// as "kubectl whatif".
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"github.com/kube-whatif/whatif/internal/console"
)

// The exit statuses. Go's runtime also ends a panic with 2.
const (
	exitYes = iota
	exitNo
	exitError
)

// grace is how long interrupted work has to notice. Some cannot, such as a read
// from standard input.
const grace = 200 * time.Millisecond

// errNo is how a command reports that it has printed a "no".
var errNo = errors.New("the answer is no")

func main() { os.Exit(run()) }

func run() int {
	klog.SetLoggerWithOptions(klog.Logger{}, klog.ContextualLogger(true))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	stderr := console.New(os.Stderr)
	root := newRoot(stderr)
	root.SetArgs(arguments(os.Args))
	done := make(chan error, 1)
	go func() { done <- root.ExecuteContext(ctx) }()

	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(grace):
			err = ctx.Err()
		}
	}
	switch {
	case err == nil:
		return exitYes
	case errors.Is(err, errNo):
		return exitNo
	case ctx.Err() != nil:
		stderr.Say("error: interrupted")
	default:
		stderr.Say("error: " + err.Error())
	}
	return exitError
}
