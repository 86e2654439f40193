package manifest

import (
	"cmp"
	"io"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Option changes how input is read.
type Option func(*options)

type options struct {
	namespace string
	stdin     io.Reader
	progress  func(objects int)
	untrimmed bool
}

func newOptions(opts []Option) options {
	o := options{stdin: os.Stdin, progress: func(int) {}}
	for _, opt := range opts {
		opt(&o)
	}
	o.namespace = cmp.Or(o.namespace, metav1.NamespaceDefault)
	return o
}

// WithNamespace gives [ReadWorkloads] the namespace of objects that state none.
// Without it, and always in a cluster's files, that is "default".
func WithNamespace(namespace string) Option { return func(o *options) { o.namespace = namespace } }

// WithStdin sets what the path "-" reads, in place of [os.Stdin].
func WithStdin(r io.Reader) Option { return func(o *options) { o.stdin = r } }

// WithProgress has report called now and then with the number of objects met so far.
// Calls never overlap, and none comes after the read has returned.
func WithProgress(report func(objects int)) Option { return func(o *options) { o.progress = report } }

// WithoutTrimming makes [ReadCluster] and [ReadLive] keep objects whole, for scheduler
// plugins that read more than the default ones do. It takes several times the memory.
func WithoutTrimming() Option { return func(o *options) { o.untrimmed = true } }
