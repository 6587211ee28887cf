package local

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// sessionDir holds a session's files.
type sessionDir string

func (d sessionDir) workspace() string { return filepath.Join(string(d), "workspace") }
func (d sessionDir) state() string     { return filepath.Join(string(d), "state") }
func (d sessionDir) log() string       { return filepath.Join(string(d), "runner.log") }

// runner names a file that concerns only the present runner.
func (d sessionDir) runner(name string) string { return filepath.Join(string(d), "runner", name) }

// inside names one of those that the runner may see.
func (d sessionDir) inside(name string) string { return filepath.Join(d.runner("inside"), name) }
func (d sessionDir) termination() string       { return d.inside("termination") }

func (d sessionDir) bootstrap(role string) string {
	if role == runnerRole {
		return d.inside("bootstrap")
	}
	return d.runner(role + ".bootstrap")
}

// marker is in the environment of each process that must not outlive the runner.
func (d sessionDir) marker() string { return runnerspec.OwnerVariable + "=" + d.state() }

func (d sessionDir) forgetRunner() error { return os.RemoveAll(d.runner("")) }

// prepare clears the way for a new runner.
func (d sessionDir) prepare(secrets map[string]string) error {
	err := d.forgetRunner()
	for _, dir := range []string{d.inside(""), d.workspace(), d.state()} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	for role, secret := range secrets {
		err = errors.Join(err, os.WriteFile(d.bootstrap(role), []byte(secret), 0o600))
	}
	return err
}

// logFrom returns the end of the log, from no earlier than start.
func (d sessionDir) logFrom(start int64) string {
	const most = 64 << 10
	file, err := os.Open(d.log())
	if err != nil {
		return ""
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(start, end-most), most)) // whatever can be read is of use
	return string(text)
}

// killOrphans ends the sidecars, and the agent's processes that outlived their runner.
func (d sessionDir) killOrphans(ctx context.Context) error {
	if _, err := os.Stat(d.state()); err != nil {
		return nil // no agent has run here
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return proc.KillMarked(ctx, d.marker(), runnerspec.FlushTimeout+time.Second/2)
}

// note is what the next control plane needs to adopt a runner.
type note struct {
	RunnerID    string            `json:"runner_id"`
	Secrets     map[string]string `json:"secrets"` // by role
	Credentials map[string]string `json:"credentials"`
	PID         int               `json:"pid"`
	Tied        bool              `json:"tied"`
	LogStart    int64             `json:"log_start"`
	Launched    time.Time         `json:"launched"`
}

func (d sessionDir) writeNote(n note) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return os.WriteFile(d.runner("note.json"), data, 0o600)
}

func (d sessionDir) readNote() (n note, err error) {
	data, err := os.ReadFile(d.runner("note.json"))
	if err == nil {
		err = json.Unmarshal(data, &n)
	}
	return n, err
}
