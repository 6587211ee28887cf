package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

const (
	startTimeout = 2 * time.Minute
	callTimeout  = 10 * time.Minute
)

// External returns the set of an MCP server that the operator has put in place of a provider's built-in one.
func External(provider string, command []string) Set {
	return func(ctx context.Context, server *mcp.Server, with credential.Credential) (<-chan struct{}, error) {
		e := &external{provider: provider}
		starting, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		err := e.start(starting, command, with)
		if err == nil {
			err = e.addTools(starting, server)
		}
		if err != nil {
			e.stop()
			return nil, fmt.Errorf("start the operator's MCP server for %s: %w", provider, err)
		}
		alive, exited := context.WithCancel(ctx)
		go func() {
			defer exited()
			_ = e.session.Wait() // the calls that fail say why
		}()
		over := make(chan struct{})
		context.AfterFunc(alive, func() {
			defer close(over)
			e.stop()
		})
		return over, nil
	}
}

// external is an MCP server in a child process.
type external struct {
	provider string
	home     string
	cmd      *exec.Cmd
	session  *mcp.ClientSession
	// calls is held for reading by each call in flight.
	calls sync.RWMutex
}

func (e *external) start(ctx context.Context, command []string, with credential.Credential) (err error) {
	if len(command) == 0 {
		return errors.New("its command is empty")
	}
	if e.home, err = os.MkdirTemp("", "ambient-mcp-"); err != nil {
		return err
	}
	env, err := environment(e.provider, e.home, with)
	if err != nil {
		return err
	}
	logs, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stderr.Close()
	go e.log(logs)

	e.cmd = exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	e.cmd.Dir = e.home // many servers load files from where they start
	e.cmd.Env, e.cmd.Stderr, e.cmd.SysProcAttr = env, stderr, &syscall.SysProcAttr{Setpgid: true}
	proc.DieWithParent(e.cmd.SysProcAttr, syscall.SIGKILL)
	client := mcp.NewClient(&mcp.Implementation{Name: "ambient"}, nil)
	e.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: e.cmd}, nil)
	return err
}

// environment has the credential under the names that the well-known servers for its provider read.
func environment(provider, home string, with credential.Credential) ([]string, error) {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	withFile := func(variable, name string) ([]string, error) {
		path := filepath.Join(home, name)
		return append(env, variable+"="+path), os.WriteFile(path, []byte(with.Token), 0o600)
	}
	switch {
	case provider == "github":
		return append(env, "GITHUB_PERSONAL_ACCESS_TOKEN="+with.Token, "GITHUB_HOST="+githubSite(with.URL)), nil
	case provider == "gitlab":
		return append(env, "GITLAB_PERSONAL_ACCESS_TOKEN="+with.Token, "GITLAB_API_URL="+gitlabAPI(with.URL)), nil
	case provider == "jira" && (with.OAuth || with.Email == ""):
		return append(env, "JIRA_URL="+with.URL, "JIRA_PERSONAL_TOKEN="+with.Token), nil
	case provider == "jira":
		return append(env, "JIRA_URL="+with.URL, "JIRA_USERNAME="+with.Email, "JIRA_API_TOKEN="+with.Token), nil
	case provider == "google" && with.OAuth:
		return append(env, "GOOGLE_OAUTH_ACCESS_TOKEN="+with.Token), nil
	case provider == "google":
		if _, _, err := with.Google(context.Background(), ""); err != nil {
			return nil, err
		}
		return withFile("GOOGLE_APPLICATION_CREDENTIALS", "service-account.json")
	case provider == "kubeconfig":
		if _, err := loadKubeconfig(with.Token); err != nil {
			return nil, err
		}
		return withFile("KUBECONFIG", "kubeconfig")
	}
	return nil, errors.New("there is no such provider: use github, gitlab, jira, google or kubeconfig")
}

// log passes on only whole lines, since half a secret would not be masked.
func (e *external) log(stderr io.ReadCloser) {
	defer stderr.Close()
	lines := bufio.NewReaderSize(stderr, maxAnswer)
	for {
		line, tooLong, err := lines.ReadLine()
		if err != nil {
			return
		}
		for tooLong {
			_, tooLong, _ = lines.ReadLine()
			line = []byte("[a very long line]")
		}
		slog.Info("MCP server wrote", "provider", e.provider, "line", string(line))
	}
}

func (e *external) addTools(ctx context.Context, server *mcp.Server) (err error) {
	defer func() {
		if problem := recover(); problem != nil { // how AddTool reports a bad schema
			err = fmt.Errorf("it describes a tool wrongly: %v", problem)
		}
	}()
	for tool, err := range e.session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("list its tools: %w", err)
		}
		server.AddTool(tool, e.call)
	}
	return nil
}

func (e *external) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	e.calls.RLock()
	defer e.calls.RUnlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	params := &mcp.CallToolParams{Name: request.Params.Name}
	if len(request.Params.Arguments) > 0 {
		params.Arguments = request.Params.Arguments
	}
	result, err := e.session.CallTool(ctx, params)
	if err != nil {
		result = &mcp.CallToolResult{}
		result.SetError(fmt.Errorf("the operator's MCP server for %s failed: %w. Its output is in the sidecar's log", e.provider, err))
	}
	return result, nil
}

func (e *external) stop() {
	e.calls.Lock()
	defer e.calls.Unlock()
	if e.session != nil {
		_ = e.session.Close()
	}
	if e.cmd != nil && e.cmd.Process != nil {
		_ = syscall.Kill(-e.cmd.Process.Pid, syscall.SIGKILL) // whatever a launcher such as npx has left behind
	}
	_ = os.RemoveAll(e.home)
}
