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
)

// ErrExtenders means that a configuration has extenders. They are web hooks
// that know only the real cluster, so no answer without them could be trusted.
var ErrExtenders = errors.New("scheduler extenders cannot be simulated")

// Config is a KubeSchedulerConfiguration with its defaults applied.
type Config = config.KubeSchedulerConfiguration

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
