package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kube-whatif/whatif/internal/ask"
	"github.com/kube-whatif/whatif/internal/report"
)

func (a *app) capture() *cobra.Command {
	return &cobra.Command{
		Use:   "capture FILE",
		Short: "Save the cluster to a file for --from",
		Long: `Write what a simulation needs of the cluster as a Kubernetes List: YAML for a
.yaml name, otherwise JSON, and gzipped if .gz follows. It holds no Secrets,
environment values or commands, and only its owner can read it.`,
		Example: `  # Save the cluster, and ask later
  kubectl whatif capture prod.json.gz
  kubectl whatif fit -f web.yaml --from prod.json.gz`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || args[0] == "-" {
				return usageError(cmd, errors.New("give the name of one file to write"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := a.inputs(cmd)
			if err != nil {
				return err
			}
			objects, err := ask.Capture(cmd.Context(), in, args[0])
			if err != nil {
				return err
			}
			a.stderr.Say(fmt.Sprintf("wrote %s to %s", report.Count(objects, "object"), args[0]))
			return nil
		},
	}
}
