package manifest

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kube-whatif/whatif/internal/split"
)

// job is a piece of a file, and then what came of it.
type job struct {
	file  *file
	piece split.Piece
	result
	err error
}

// pipeline decodes pieces on all cores while one goroutine cuts them. Jobs stay in
// the files' order, so neither the objects nor the first error depend on timing.
type pipeline struct {
	decoder *decoder
	jobs    []*job
	count   atomic.Int64
	failed  atomic.Bool
}

var errStopped = errors.New("stopped by an earlier error")

// decodeFiles returns what each piece of the files holds.
func decodeFiles(ctx context.Context, paths []string, d *decoder) ([]*result, error) {
	p := &pipeline{decoder: d}
	done := make(chan error, 1)
	// A read from a pipe cannot be interrupted, so it is left behind when ctx ends.
	go func() { done <- p.run(ctx, paths) }()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.progress(int(p.count.Load()))
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-done:
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if err != nil {
				return nil, err
			}
			d.progress(int(p.count.Load()))
			results := make([]*result, len(p.jobs))
			for i, j := range p.jobs {
				results[i] = &j.result
			}
			return results, nil
		}
	}
}

func (p *pipeline) run(ctx context.Context, paths []string) error {
	err := p.inParallel(ctx, func(submit func(*job) error) error {
		for _, path := range paths {
			err := visitPath(path, p.decoder.stdin, func(f *file, text io.Reader) error { return p.cut(f, text, submit) })
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// By now every list has stated its type.
	return p.inParallel(ctx, func(submit func(*job) error) error {
		for _, j := range p.jobs {
			if j.waiting == nil {
				continue
			}
			j.piece.Data = j.waiting
			if err := submit(j); err != nil {
				return err
			}
		}
		return nil
	})
}

// cut submits the pieces of a file.
func (p *pipeline) cut(f *file, text io.Reader, submit func(*job) error) error {
	err := split.Stream(text, func(piece split.Piece) error {
		if p.count.Add(1) > maxObjects {
			return errTooManyObjects
		}
		j := &job{file: f, piece: piece}
		p.jobs = append(p.jobs, j)
		return submit(j)
	})
	// A template may render nothing, but an empty dump is what a failed kubectl leaves.
	if errors.Is(err, split.ErrEmpty) && (p.decoder.role != asCluster || f.isForeign()) {
		return nil
	}
	return place{file: f.name}.wrap(err)
}

// batch is jobs with their text. Waking a worker costs as much as decoding a small
// object, and a buffer for each piece would be most of the garbage.
type batch struct {
	jobs []*job
	text []byte
}

const batchSize = 128 << 10

// inParallel does the jobs that produce submits, and returns the error that comes first in the files.
func (p *pipeline) inParallel(ctx context.Context, produce func(submit func(*job) error) error) error {
	workers := runtime.GOMAXPROCS(0)
	full, free := make(chan *batch, 2*workers), make(chan *batch, 2*workers)
	for range cap(free) {
		free <- &batch{}
	}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for b := range full {
				p.doBatch(b)
				free <- b
			}
		})
	}
	b := <-free
	err := produce(func(j *job) error {
		if p.failed.Load() || ctx.Err() != nil {
			return errStopped
		}
		start := len(b.text)
		b.jobs, b.text = append(b.jobs, j), append(b.text, j.piece.Data...)
		if j.piece.Data = b.text[start:]; len(b.text) >= batchSize {
			full <- b
			b = <-free
		}
		return nil
	})
	full <- b
	close(full)
	group.Wait()
	if errors.Is(err, ErrTruncated) && len(p.jobs) > 0 {
		p.jobs[len(p.jobs)-1].err = nil // it may be half an object, which is not the cause
	}
	for _, j := range p.jobs {
		if j.err != nil {
			return j.err
		}
	}
	return err
}

// doBatch does the jobs of b, and empties it.
func (p *pipeline) doBatch(b *batch) {
	for _, j := range b.jobs {
		if j.err = p.do(j); j.err != nil {
			p.failed.Store(true)
			break
		}
	}
	b.jobs, b.text = b.jobs[:0], b.text[:0]
}

func (p *pipeline) do(j *job) error {
	piece := j.piece
	j.piece.Data = nil
	if j.waiting != nil {
		data, err := decompress(piece.Data)
		if err != nil {
			return err
		}
		piece = split.Piece{Data: data, Line: piece.Line, Implied: *piece.Eventual}
		j.waiting = nil
	}
	return p.decoder.addPiece(&j.result, j.file, piece, 0)
}
