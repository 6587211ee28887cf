package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

func TestDoctorNamesEachFaultAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	anyPorts := []string{"--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}
	report := p.Ambient("doctor", anyPorts...).Succeed()
	assert.Regexp(t, `ok +PostgreSQL +version \d+`, report)
	assert.NotContains(t, report, p.Model.Key())
	assert.NoDirExists(t, p.Data)

	busy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer busy.Close()
	nonsense := filepath.Join(p.Home, "nonsense")
	require.NoError(t, os.WriteFile(nonsense, []byte("{"), 0o600))
	for finding, flags := range map[string][]string{
		`Addresses .*--listen`:          {"--listen", busy.Addr().String()},
		`Addresses .*--internal-listen`: {"--internal-listen", busy.Addr().String()},
		`Data .*--data-dir`:             {"--data-dir", nonsense},
		`Settings .*nonsense`:           {"--prices", nonsense},
		`Settings .*--tls-key-file`:     {"--tls-cert-file", nonsense},
		`Settings .*above zero`:         {"--gitops-poll", "0"},
		`Keys `:                         {"--signing-key-file", nonsense},
		`runnerd .*--runner-path`:       {"--runner-path", nonsense},
		`Claude Code .*--claude-path`:   {"--claude-path", nonsense},
		`PostgreSQL +cannot reach`:      {"--database-url", "postgres://me:hunter2@/ambient?host=" + p.Home},
	} {
		doctor := p.Ambient("doctor", slices.Concat(anyPorts, flags)...)
		assert.Equal(t, 1, doctor.Wait(), finding)
		assert.Regexp(t, "FAIL +"+finding, doctor.Stdout.String())
		assert.NotContains(t, doctor.Stdout.String(), "hunter2")
	}

	p.Up("--no-control-plane")
	p.Environ = append(p.Environ, "ANTHROPIC_API_KEY=")
	report = p.Ambient("doctor", p.SameAddresses()...).Succeed()
	assert.Regexp(t, `(?s)a server is running.*answers at --database-url.*note +Model.*its server answers`, report)

	require.NoError(t, os.Remove(filepath.Join(p.Data, "keyring.json")))
	p.SQL("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	doctor := p.Ambient("doctor", p.SameAddresses()...)
	assert.Equal(t, 1, doctor.Wait())
	assert.Regexp(t, `(?s)note +Keys +keyring.json is missing.*FAIL +PostgreSQL .*run the newer Ambient`, doctor.Stdout.String())
}
