package main

import (
	"context"
	"runtime"

	v1 "k8s.io/api/core/v1"
)

// An engineJob is a trial of an engine that starts empty.
type engineJob func(ctx context.Context, c *cluster, e engine, m *measurement) (string, error)

func (job engineJob) on(newEngine func(context.Context) (engine, error)) trial {
	return func(ctx context.Context, c *cluster, m *measurement) (string, error) {
		ctx, cancel := context.WithCancel(ctx) // ends the peer's goroutines
		defer cancel()
		e, err := newEngine(ctx)
		if err != nil {
			return "", err
		}
		return job(ctx, c, e, m)
	}
}

// onPeers runs the job on the peer at parallelism 1, and then at its default of 4.
func (job engineJob) onPeers() []trial {
	return []trial{job.on(peerOf(1).engine), job.on(peerOf(4).engine)}
}

func place(w workload) engineJob {
	return func(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
		if err := e.loader(c.with(w))(ctx); err != nil {
			return "", err
		}
		pods := w.pods()
		nodeOf := make(map[*v1.Pod]*v1.Node, len(pods))
		err := m.time(ctx, func() (err error) {
			for _, pod := range pods {
				if nodeOf[pod], err = e.place(ctx, pod); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		return w.checkPlaced(c, nodeOf)
	}
}

// tryNewNodes forks, adds a node, places a pod and reverts, 1,000 times.
func tryNewNodes(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
	if err := e.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	node, pods := newNode("new"), apps(50, plain).pods()
	err := m.time(ctx, func() error {
		for _, pod := range pods {
			if err := e.withNode(node, func() error { _, err := e.place(ctx, pod); return err }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return c.checkPods(e.pods(), 0)
}

// loadAndAsk asks about a pod with a spread constraint, which needs an index.
func loadAndAsk(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
	w, load := oneApp(1, spread), e.loader(c.objects)
	pod, before := w.pods()[0], liveHeap()
	var node *v1.Node
	err := m.time(ctx, func() (err error) {
		if err = load(ctx); err == nil {
			node, err = e.place(ctx, pod)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	m.heap = max(liveHeap(), before) - before
	runtime.KeepAlive(load)
	return w.checkPlaced(c, map[*v1.Pod]*v1.Node{pod: node})
}

func resync(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
	if err := e.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	reload := e.loader(c.changed())
	if err := m.time(ctx, func() error { return reload(ctx) }); err != nil {
		return "", err
	}
	return c.checkPods(e.pods(), 1)
}
