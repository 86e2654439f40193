// Package ask is the logic of the commands: it reads what the flags name, asks
// the simulator, and returns the answer as a report.
package ask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/split"
	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/simulator"
)

// Inputs says where everything that a question needs comes from.
type Inputs struct {
	// From names the cluster's files. Without any, Live says how to reach it.
	From []string
	Live *rest.Config
	// Workloads and Groups name files.
	Workloads, Groups []string
	// GroupBy is the label that tells the cluster's node groups apart.
	GroupBy string
	// Namespace is that of workloads and pods that state none. With
	// OnlyNamespace, it also limits which pending pods are counted.
	Namespace     string
	OnlyNamespace bool

	SchedulerConfig string
	// FeatureGates are as kube-scheduler takes them: "Name=true".
	FeatureGates []string

	// Stdin is the file "-".
	Stdin    io.Reader
	Warn     func(message string)
	Progress simulator.Progress
}

// prepare must come before any reading, because gates decide the API's defaults.
func (in *Inputs) prepare() error {
	paths := slices.Concat(in.From, in.Workloads, in.Groups, []string{in.SchedulerConfig})
	if at := slices.Index(paths, "-"); at >= 0 && slices.Contains(paths[at+1:], "-") {
		return errors.New(`"-" is given twice, but standard input can be read only once`)
	}
	if len(in.FeatureGates) > 0 {
		if err := utilfeature.DefaultMutableFeatureGate.Set(strings.Join(in.FeatureGates, ",")); err != nil {
			return fmt.Errorf("--feature-gates: %w", err)
		}
	}
	return nil
}

func (in *Inputs) reading(what string) []manifest.Option {
	return []manifest.Option{
		manifest.WithStdin(in.Stdin),
		manifest.WithNamespace(in.Namespace),
		manifest.WithProgress(func(objects int) { in.Progress("reading "+what, objects, 0) }),
	}
}

func (in *Inputs) readCluster(ctx context.Context) (*manifest.Set, error) {
	options := in.reading("the cluster's objects")
	if len(in.From) == 0 {
		return manifest.ReadLive(ctx, in.Live, options...)
	}
	return manifest.ReadCluster(ctx, in.From, options...)
}

func (in *Inputs) readSchedulerConfig() (*framework.Config, error) {
	source := in.Stdin
	if in.SchedulerConfig != "-" {
		file, err := os.Open(in.SchedulerConfig)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), split.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > split.MaxSize {
		return nil, fmt.Errorf("%w: it is over %d MiB", manifest.ErrLimit, split.MaxSize>>20)
	}
	return framework.ParseConfig(text)
}
