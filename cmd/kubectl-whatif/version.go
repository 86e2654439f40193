package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kube-whatif/whatif/internal/render"
)

// release is set by the linker for an archive. Otherwise Go's own stamp is used.
var release string

type versions struct {
	Whatif     string `json:"whatif"`
	Kubernetes string `json:"kubernetes"`
	Go         string `json:"go"`
}

func builtWith() versions {
	v := versions{Whatif: release, Go: runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		v.Whatif = cmp.Or(release, info.Main.Version)
		for _, module := range info.Deps {
			if module.Path == "k8s.io/kubernetes" {
				v.Kubernetes = cmp.Or(module.Replace, module).Version
			}
		}
	}
	return v
}

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print this program's version, and that of its scheduler",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := outputFlag(cmd, []string{"table", "json", "yaml"})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		w, v := cmd.OutOrStdout(), builtWith()
		switch output.name {
		case "json":
			return render.JSON(w, v)
		case "yaml":
			return render.YAML(w, v)
		}
		_, err := fmt.Fprintf(w, "whatif       %s\nKubernetes   %s\nGo           %s\n", v.Whatif, v.Kubernetes, v.Go)
		return err
	}
	return cmd
}
