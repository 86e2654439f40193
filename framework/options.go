package framework

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// ErrExtenders means that a configuration has extenders. They are web hooks
// that know only the real cluster, so no answer without them could be trusted.
var ErrExtenders = errors.New("scheduler extenders cannot be simulated")

// Config is a KubeSchedulerConfiguration with its defaults applied.
type Config = config.KubeSchedulerConfiguration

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

// ParseConfig reads a KubeSchedulerConfiguration in YAML or JSON, as
// kube-scheduler's --config does.
func ParseConfig(data []byte) (*Config, error) {
	object, kind, err := scheme.Codecs.UniversalDecoder().Decode(data, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("scheduler configuration: %w", err)
	}
	parsed, ok := object.(*Config)
	if !ok {
		return nil, fmt.Errorf("scheduler configuration: it is a %s, not a KubeSchedulerConfiguration", kind.Kind)
	}
	parsed.APIVersion = kind.GroupVersion().String()
	return parsed, check(parsed)
}

func check(c *Config) error {
	if len(c.Extenders) > 0 {
		return fmt.Errorf("%w: the configuration has %s", ErrExtenders, c.Extenders[0].URLPrefix)
	}
	if err := validation.ValidateKubeSchedulerConfiguration(c); err != nil {
		return fmt.Errorf("scheduler configuration: %w", err)
	}
	return nil
}

func (o *options) resolveConfig() (resolved *Config, err error) {
	if o.config != nil {
		resolved, err = o.config.DeepCopy(), check(o.config)
	} else {
		resolved, err = latest.Default()
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.registry)) {
		if slices.ContainsFunc(resolved.Profiles, func(p config.KubeSchedulerProfile) bool { return mentions(p.Plugins, name) }) {
			continue
		}
		for _, p := range resolved.Profiles {
			if p.Plugins != nil {
				p.Plugins.MultiPoint.Enabled = append(p.Plugins.MultiPoint.Enabled, config.Plugin{Name: name})
			}
		}
	}
	return resolved, nil
}

func mentions(plugins *config.Plugins, name string) bool {
	named := func(p config.Plugin) bool { return p.Name == name }
	return plugins != nil && (slices.Contains(plugins.Names(), name) ||
		slices.ContainsFunc(plugins.MultiPoint.Enabled, named) ||
		slices.ContainsFunc(plugins.MultiPoint.Disabled, named))
}
