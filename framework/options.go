package framework

import frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

// PluginFactory makes a plugin, as for kube-scheduler's own WithPlugin.
type PluginFactory = frameworkruntime.PluginFactory

// Option configures a Framework.
type Option func(*options)

type options struct {
	config           *Config
	registry         frameworkruntime.Registry
	plain            bool
	anySchedulerName bool
}

// WithConfig uses the profiles of a configuration, such as ParseConfig returns.
func WithConfig(config *Config) Option { return func(o *options) { o.config = config } }

// WithPlugin registers an out-of-tree plugin. If no profile mentions it, it is
// enabled in all of them at every extension point that it implements.
//
// It sees the whole cluster, and its informers' handlers are called during each
// write and revert. PostFilter, PreBind, Bind and PostBind are never called.
// A revert calls Unreserve; any other state that it keeps is its own affair.
func WithPlugin(name string, factory PluginFactory) Option {
	return func(o *options) {
		if o.registry == nil {
			o.registry = frameworkruntime.Registry{}
		}
		o.registry[name] = factory
	}
}

// Plain shows every plugin the whole cluster and remembers nothing. The answers
// are the same, only slower: it is what the fast path is tested against.
func Plain() Option { return func(o *options) { o.plain = true } }

// AnySchedulerName gives the first profile the pods that name an unknown
// scheduler. Without it they are rejected.
func AnySchedulerName() Option { return func(o *options) { o.anySchedulerName = true } }
