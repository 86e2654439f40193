package e2e

import (
	"context"
	"log"
	"testing"

	"github.com/kube-whatif/whatif/e2e/controlplane"
)

func TestMain(m *testing.M) {
	if err := controlplane.Build(context.Background()); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
