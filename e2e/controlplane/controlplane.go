// Package controlplane builds Kubernetes' control plane and runs it on loopback
// for the length of a test.
package controlplane

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// The users that the API server knows.
const (
	// Admin may do anything.
	Admin = "admin"
	// Guest may do nothing until a role is bound to it.
	Guest = "guest"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 3 * time.Minute
)

// Options say how a control plane differs from the default one.
type Options struct {
	// FeatureGates and RuntimeConfig are the values of the flags of those names.
	FeatureGates, RuntimeConfig string
}

// ControlPlane is a running control plane with no nodes.
type ControlPlane struct {
	t   *testing.T
	dir string
}

// Start runs the programs that [Build] made until the test ends.
func Start(t *testing.T, options Options) *ControlPlane {
	t.Helper()
	p := &ControlPlane{t: t, dir: t.TempDir()}
	ports := p.freePorts(3)
	store, peers, server := "http://"+loopback+":"+ports[0], "http://"+loopback+":"+ports[1], "https://"+loopback+":"+ports[2]
	p.writeCredentials(server)
	gates := "--feature-gates=" + options.FeatureGates

	// A program that exits ends the wait for the others.
	ctx, exited := context.WithCancelCause(t.Context())
	p.run(exited, "etcd", "--data-dir="+p.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	p.run(exited, "kube-apiserver", gates, "--runtime-config="+options.RuntimeConfig, "--etcd-servers="+store,
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+ports[2], "--cert-dir="+p.dir,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--allow-privileged",
		"--authorization-mode=RBAC", "--token-auth-file="+p.path("tokens.csv"), "--service-account-issuer="+server,
		"--service-account-key-file="+p.path("accounts.key"), "--service-account-signing-key-file="+p.path("accounts.key"))
	p.await(ctx, "/readyz")

	client := []string{gates, "--kubeconfig=" + p.Kubeconfig(Admin), "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}
	p.run(exited, "kube-scheduler", client...)
	p.run(exited, "kube-controller-manager", append(client, "--pvclaimbinder-sync-period=1s", "--flex-volume-plugin-dir="+p.path("flex"),
		"--node-monitor-grace-period=24h")...) // no kubelet reports on the nodes
	p.await(ctx, "/api/v1/namespaces/default/serviceaccounts/default") // admission refuses pods without it
	return p
}

// Kubeconfig returns the path of a user's kubeconfig.
func (p *ControlPlane) Kubeconfig(user string) string { return p.path(user + ".kubeconfig") }

// Config returns a user's client configuration.
func (p *ControlPlane) Config(user string) *rest.Config {
	config, err := p.config(user)
	p.must(err)
	return config
}

func (p *ControlPlane) config(user string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", p.Kubeconfig(user))
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, nil
}

func (p *ControlPlane) writeCredentials(server string) {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	p.must(err)
	p.must(keyutil.WriteKey(p.path("accounts.key"), key))

	var tokens []byte
	for user, group := range map[string]string{Admin: "system:masters", Guest: "guests"} {
		token := rand.Text()
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s,%s\n", token, user, group)
		p.must(clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: server, CertificateAuthority: p.path("apiserver.crt")}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: user}},
			CurrentContext: "e2e",
		}, p.Kubeconfig(user)))
	}
	p.must(os.WriteFile(p.path("tokens.csv"), tokens, 0o600))
}

// await returns once the API server serves a path.
func (p *ControlPlane) await(ctx context.Context, path string) {
	get := func(ctx context.Context) error {
		config, err := p.config(Admin) // fails until the server has written its certificate
		if err != nil {
			return err
		}
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		return client.RESTClient().Get().AbsPath(path).Do(ctx).Error()
	}
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = get(ctx)
		return last == nil, nil
	}); err != nil {
		if ctx.Err() != nil {
			last = context.Cause(ctx)
		}
		p.t.Fatalf("waiting for %s: %v", path, last)
	}
}

func (p *ControlPlane) freePorts(n int) (ports []string) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		p.must(err)
		defer func() { p.must(listener.Close()) }() // only at the end, so that the ports differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (p *ControlPlane) path(name string) string { return filepath.Join(p.dir, name) }

func (p *ControlPlane) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
