//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/postgres"
	"github.com/ambient-fleet/ambient/sdk"
)

// platform is a PostgreSQL that waits for the disk, two API servers and a control plane, each a process.
// Clients reach the servers through one balancer, and the platform's own parts through another.
type platform struct {
	*harness.Platform
	t *testing.T

	database         *postgres.Server
	replicas         [2]*harness.Process
	replicaURLs      [2]string
	plane            *harness.Process
	public, internal *balancer
}

func startPlatform(t *testing.T) *platform {
	p := &platform{Platform: harness.New(t, scripts...), t: t, public: newBalancer(t), internal: newBalancer(t)}
	p.startDatabase()
	t.Cleanup(func() { require.NoError(t, p.database.Stop()) })
	p.Environ = append(p.Environ, "AMBIENT_DATABASE_URL="+p.database.URL(), "AMBIENT_API_URL="+p.public.url, "AMBIENT_PROJECT="+harness.Project)
	p.startReplica(0)
	p.startReplica(1)
	p.startPlane()
	p.Token = strings.TrimSpace(p.Ambient("token", "owner").Succeed())
	p.Environ = append(p.Environ, "AMBIENT_TOKEN="+p.Token)
	var err error
	p.API, err = sdk.New(sdk.Config{URL: p.public.url, Token: sdk.StaticToken(p.Token)})
	require.NoError(t, err)
	p.Ctl("create", "project", harness.Project, "--approval-policy", "false").Succeed()
	return p
}

func (p *platform) databaseDir() string { return filepath.Join(p.Home, "postgres") }

func (p *platform) startDatabase() {
	var err error
	p.database, err = postgres.Start(p.t.Context(), postgres.Options{Dir: p.databaseDir(), Offline: true})
	require.NoError(p.t, err)
}

func (p *platform) startReplica(n int) {
	const anyPort = "127.0.0.1:0"
	p.replicas[n] = p.Ambient("serve", "--listen", anyPort, "--grpc-listen", anyPort, "--internal-listen", anyPort,
		"--gitops-poll", "2s", "--allow-network", "127.0.0.1/32")
	addresses := p.replicas[n].Await(`serving url=(http://(\S+)) internal_url=http://(\S+)\n`)
	p.replicaURLs[n] = addresses[1]
	p.public.set(n, addresses[2])
	p.internal.set(n, addresses[3])
}

func (p *platform) startPlane() {
	p.plane = p.Ambient("control-plane", "--internal-url", p.internal.url)
}

func (p *platform) restartReplica(n int, signal syscall.Signal) {
	p.public.set(n, "")
	p.internal.set(n, "")
	p.replicas[n].Stop(signal)
	p.startReplica(n)
}

func (p *platform) crashDatabase() {
	pidFile, err := os.ReadFile(filepath.Join(p.databaseDir(), "data", "postmaster.pid"))
	require.NoError(p.t, err)
	var postmaster int
	_, err = fmt.Sscan(string(pidFile), &postmaster)
	require.NoError(p.t, err)
	require.NoError(p.t, syscall.Kill(postmaster, syscall.SIGQUIT)) // ends all its processes with no checkpoint
	<-p.database.Done()
	p.startDatabase()
}

func killOne(random *rand.Rand, pids []int) {
	if which := random.Float64(); len(pids) > 0 { // drawn in any case, so that a seed gives the same faults
		_ = syscall.Kill(pids[int(which*float64(len(pids)))], syscall.SIGKILL) // it may just have ended
	}
}

type fault struct {
	name   string
	strike func(*platform, *rand.Rand)
}

// Replica 1 is never killed, so that whatever it leaks adds up.
var faults = []fault{
	{"kill a runner", func(p *platform, random *rand.Rand) { killOne(random, p.Runners()) }},
	{"kill a sidecar", func(p *platform, random *rand.Rand) { killOne(random, p.Sidecars()) }},
	{"kill Claude Code", func(p *platform, random *rand.Rand) { killOne(random, p.Claudes()) }},
	{"kill a replica", func(p *platform, _ *rand.Rand) { p.restartReplica(0, syscall.SIGKILL) }},
	{"restart a replica", func(p *platform, _ *rand.Rand) { p.restartReplica(0, syscall.SIGTERM) }},
	{"crash PostgreSQL", func(p *platform, _ *rand.Rand) { p.crashDatabase() }},
	{"cut the clients' connections", func(p *platform, _ *rand.Rand) { p.public.cut() }},
	{"cut the runners' connections", func(p *platform, _ *rand.Rand) { p.internal.cut() }},
	{"kill the control plane", func(p *platform, _ *rand.Rand) {
		require.NoError(p.t, syscall.Kill(p.plane.PID(), syscall.SIGKILL))
		p.plane.Wait()
		p.startPlane()
	}},
}
