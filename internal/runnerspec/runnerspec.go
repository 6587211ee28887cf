// Package runnerspec is the contract between a runner and the parts that start and call it:
// its environment, its routes, and the note that it leaves when it fails.
package runnerspec

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// ReadyPath answers 200 once the workspace is prepared and the agent's process runs.
	// It holds the request until then, and needs no token.
	ReadyPath = "/readyz"
	// HealthPath answers 200 at once, from the runner's first moment. It is the heartbeat.
	HealthPath = "/healthz"
	// OwnerVariable marks each process of an agent's with its StateDir, so that it can be found after a crash.
	OwnerVariable = "AMBIENT_OWNER"
	// UnfilteredHeader on the answer at ReadyPath says that no network policy holds the runner.
	UnfilteredHeader = "X-Ambient-Unfiltered"
	// TokenPath is where the control plane trades a bootstrap secret for an API token.
	TokenPath = "/token"
)

// FlushTimeout is how long a runner or a sidecar that is ending tries to store what it still has.
const FlushTimeout = 4 * time.Second

// Config is what a runner is told through its environment. The rest it reads from its session.
type Config struct {
	Link

	Workspace       string // the agent's working directory
	StateDir        string // the agent's home, transcript and temporary files
	ClaudePath      string
	TerminationFile string

	Sidecars      map[string]string // where each listens, by role
	CredentialIDs map[string]string // of the integrations, by provider
	Vertex        bool              // the gateway leads there
	Unconfined    bool              // the agent has no sandbox

	// Canary is an address that the runner's network policy forbids. If it is set, the agent starts only
	// once it cannot be reached or, unless that is required, after CanaryWait.
	Canary         string
	CanaryWait     time.Duration
	CanaryRequired bool

	// The control plane needs none of these, since the start context arrives as a message.
	InitialPrompt  string // answered before any message
	IsResume       bool   // skips InitialPrompt
	ResumeAfterSeq int64  // skips the messages up to this one, settled or not
}

func (c *Config) variables() []variable {
	return c.Link.variables(
		variable{"WORKSPACE_PATH", &c.Workspace, true},
		variable{"AMBIENT_STATE_PATH", &c.StateDir, true},
		variable{"AMBIENT_CLAUDE_PATH", &c.ClaudePath, true},
		variable{"AMBIENT_TERMINATION_FILE", &c.TerminationFile, true},
		variable{"AMBIENT_SIDECARS", &c.Sidecars, true},
		variable{"CREDENTIAL_IDS", &c.CredentialIDs, false},
		variable{"USE_VERTEX", &c.Vertex, false},
		variable{"AMBIENT_UNCONFINED", &c.Unconfined, false},
		variable{"AMBIENT_CANARY", &c.Canary, false},
		variable{"AMBIENT_CANARY_WAIT", &c.CanaryWait, false},
		variable{"AMBIENT_CANARY_REQUIRED", &c.CanaryRequired, false},
		variable{"INITIAL_PROMPT", &c.InitialPrompt, false},
		variable{"IS_RESUME", &c.IsResume, false},
		variable{"RESUME_AFTER_SEQ", &c.ResumeAfterSeq, false},
	)
}

// Environ returns the configuration as NAME=value pairs.
func (c *Config) Environ() []string { return environ(c.variables()) }

// FromEnv reads the configuration that Environ wrote.
func FromEnv(getenv func(string) string) (c Config, err error) {
	err = read(c.variables(), getenv)
	return c, err
}

// Failure is why a runner gave up. It becomes the reason of its session's Failed phase.
type Failure struct {
	Reason  string `json:"reason"`            // one CamelCase word, such as CloneFailed
	Message string `json:"message"`           // the cause and the remedy, for a person
	Crashed bool   `json:"crashed,omitempty"` // another runner may well do better
}

func (f *Failure) Error() string { return f.Message }

// failureRoom is as much as Kubernetes reads of a termination file.
const failureRoom = 4096

// Write leaves the failure in the runner's termination file.
func (f *Failure) Write(path string) error {
	for short := *f; ; short.Message = strings.ToValidUTF8(short.Message[:len(short.Message)*3/4], "") {
		data, err := json.Marshal(short)
		if err != nil {
			return err
		}
		if len(data) <= failureRoom || short.Message == "" {
			return os.WriteFile(path, data, 0o600)
		}
	}
}

// ReadFailure returns the failure in a termination file, or nil if it holds none.
func ReadFailure(path string) *Failure {
	// The agent can put anything there, such as a link or a pipe.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // a runner that was killed has left none
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, failureRoom))
	return ParseFailure(data)
}

// ParseFailure is ReadFailure for the file's content.
func ParseFailure(data []byte) *Failure {
	var f Failure
	if json.Unmarshal(data, &f) != nil || f.Message == "" {
		return nil
	}
	return &f
}
