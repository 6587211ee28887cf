package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/proc"
)

// gitCommand returns a git that knows nothing of this machine's user, and never prompts.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=" + gitsource.Protocols,
		"GIT_TERMINAL_PROMPT=0",
		"GIT_SSH_COMMAND=ssh -o BatchMode=yes",
		"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60",
		"GIT_OPTIONAL_LOCKS=0", // or looking could make the agent's own git fail
	}
	cmd.Env = append(cmd.Env, proc.NetworkSettings()...)
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	proc.DieWithParent(cmd.SysProcAttr, syscall.SIGKILL)
	cmd.WaitDelay = 100 * time.Millisecond // for git's helpers, which share its output
	return cmd
}

// Checkout is a directory of the workspace, which may or may not be in a repository.
type Checkout struct{ dir, ceiling string }

// Checkout returns the directory at a path of the workspace.
func (w Workspace) Checkout(path string) (Checkout, error) {
	err := w.within(path, func(root *os.Root, name string) error {
		_, err := root.Stat(name + "/")
		return err
	})
	return Checkout{dir: filepath.Join(w.Dir, path), ceiling: filepath.Dir(w.Dir)}, err
}

func (c Checkout) git(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := gitCommand(ctx, c.dir, args...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+c.ceiling), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// optional returns the answer to a question that git answers with a failure when there is none.
func (c Checkout) optional(ctx context.Context, args ...string) string {
	answer, _ := c.git(ctx, args...)
	return answer
}

// InRepository reports whether the directory is in one.
func (c Checkout) InRepository(ctx context.Context) (bool, error) {
	_, err := c.git(ctx, "rev-parse", "--git-dir")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return false, nil
	}
	return err == nil, err
}

// Branch returns the branch that is checked out, or "" if none is.
func (c Checkout) Branch(ctx context.Context) string {
	return c.optional(ctx, "branch", "--show-current")
}

// DefaultBranch returns origin's, if that is known.
func (c Checkout) DefaultBranch(ctx context.Context) string {
	return strings.TrimPrefix(c.optional(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"), "refs/remotes/origin/")
}

// Origin returns origin's URL, without any password that the agent put in it.
func (c Checkout) Origin(ctx context.Context) string {
	return PublicURL(c.optional(ctx, "config", "--get", "remote.origin.url"))
}

// Branches returns the names of its own branches and of origin's.
func (c Checkout) Branches(ctx context.Context) ([]string, error) {
	refs, err := c.git(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
	names := []string{}
	for ref := range strings.FieldsSeq(refs) {
		if name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/"); name != "HEAD" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Changes counts what is not committed.
type Changes struct{ Files, FilesAdded, FilesRemoved, LinesAdded, LinesRemoved int }

// Changes returns how the files differ from the last commit.
func (c Checkout) Changes(ctx context.Context) (changes Changes, err error) {
	status, err := c.git(ctx, "status", "--porcelain", "--untracked-files=all", "--no-renames")
	for line := range strings.Lines(status) {
		changes.Files++
		if strings.ContainsAny(line[:2], "A?") {
			changes.FilesAdded++
		} else if strings.Contains(line[:2], "D") {
			changes.FilesRemoved++
		}
	}
	// Before the first commit there is nothing to compare with.
	for line := range strings.Lines(c.optional(ctx, "diff", "--numstat", "--no-ext-diff", "--no-textconv", "HEAD", "--")) {
		counts := strings.Fields(line)
		added, _ := strconv.Atoi(counts[0]) // a binary file has a hyphen
		removed, _ := strconv.Atoi(counts[1])
		changes.LinesAdded, changes.LinesRemoved = changes.LinesAdded+added, changes.LinesRemoved+removed
	}
	return changes, err
}

// SetOrigin makes the present branch follow a branch at url, and returns that one's name.
func (c Checkout) SetOrigin(ctx context.Context, url, branch string) (string, error) {
	url = strings.TrimSpace(url)
	if err := gitsource.CheckURL(url); err != nil {
		return "", invalid("remoteUrl %v", err)
	} else if err := gitsource.CheckBranch(branch); err != nil {
		return "", invalid("branch %v", err)
	} else if PublicURL(url) != url {
		return "", invalid("remoteUrl must hold no password or token, since the agent could read it")
	}
	inRepository, err := c.InRepository(ctx)
	if err == nil && !inRepository {
		_, err = c.git(ctx, "init", "--quiet", "--initial-branch="+cmp.Or(branch, "main"))
	}
	own := c.Branch(ctx)
	branch = cmp.Or(branch, own)
	settings := [][2]string{{"remote.origin.url", url}, {"remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"}}
	if own != "" {
		settings = append(settings, [2]string{"branch." + own + ".remote", "origin"}, [2]string{"branch." + own + ".merge", "refs/heads/" + branch})
	}
	for _, setting := range settings {
		_, setErr := c.git(ctx, "config", "--replace-all", "--", setting[0], setting[1])
		err = errors.Join(err, setErr)
	}
	return branch, err
}
