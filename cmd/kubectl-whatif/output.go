package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kube-whatif/whatif/internal/ask"
	"github.com/kube-whatif/whatif/internal/console"
	"github.com/kube-whatif/whatif/internal/render"
	"github.com/kube-whatif/whatif/internal/report"
)

var (
	textFormats = []string{"table", "wide", "json", "yaml"}
	// allFormats are for the questions whose answer changes nodes.
	allFormats = append(slices.Clone(textFormats), "html")
)

// format is the value of -o.
type format struct {
	name    string
	choices []string
}

func outputFlag(cmd *cobra.Command, choices []string) *format {
	f := &format{name: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "one of "+strings.Join(choices, ", "))
	complete(cmd, "output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("it must be one of %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}

func (f *format) write(cmd *cobra.Command, answer report.Answer, session *ask.Session) error {
	w := cmd.OutOrStdout()
	switch f.name {
	case "html":
		nodes, err := session.Nodes()
		if err != nil {
			return err
		}
		return render.Page{Title: cmd.CommandPath(), Answer: answer, Nodes: nodes, Warnings: session.Warnings}.Write(w)
	case "json":
		return render.JSON(w, answer)
	case "yaml":
		return render.YAML(w, answer)
	}
	return render.Table(w, answer, render.Style{Wide: f.name == "wide", Color: console.IsTerminal(w) && os.Getenv("NO_COLOR") == ""})
}
