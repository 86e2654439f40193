package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// bin is where the programs are kept, seen from the module's root. Go links one
// again only if it is out of date.
const bin = "../bin"

// programs has the package of each, which go.mod pins as a tool.
var programs = map[string]string{
	"etcd":                    "go.etcd.io/etcd/server/v3",
	"kube-apiserver":          "k8s.io/kubernetes/cmd/kube-apiserver",
	"kube-controller-manager": "k8s.io/kubernetes/cmd/kube-controller-manager",
	"kube-scheduler":          "k8s.io/kubernetes/cmd/kube-scheduler",
}

// Build compiles the control plane, which takes minutes the first time.
func Build(ctx context.Context) error {
	for name, pkg := range programs {
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(bin, name), pkg).CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", name, err, output)
		}
	}
	return nil
}

// run starts a program, and kills it when the test ends. If it exits sooner, the
// test fails with the end of its log.
func (p *ControlPlane) run(exited context.CancelCauseFunc, name string, args ...string) {
	log, err := os.Create(p.path(name + ".log"))
	p.must(err)
	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, filepath.Join(bin, name), args...)
	cmd.Env = []string{} // etcd takes settings from there, and the clients a proxy
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()

	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := cmd.Run(); ctx.Err() == nil {
			p.t.Errorf("%s exited: %v\n%s", name, err, tail(log.Name()))
			exited(fmt.Errorf("%s exited", name))
		}
	}()
	p.t.Cleanup(func() {
		kill()
		<-done
		p.must(log.Close())
	})
}

func tail(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.SplitAfter(string(text), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "")
}
