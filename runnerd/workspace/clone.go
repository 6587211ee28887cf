package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strings"

	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/redact"
)

// clone fills an empty directory.
func (w Workspace) clone(ctx context.Context, repoURL, branch, dir string) error {
	repoURL = strings.TrimSpace(repoURL)
	remote, ok := parseRemote(repoURL)
	if err := cmp.Or(gitsource.CheckURL(repoURL), gitsource.CheckBranch(branch)); err != nil {
		return cloneFailed(fmt.Sprintf("A repository's URL or branch %v.", err))
	} else if !ok {
		return cloneFailed("A repository's URL is not valid. Percent-encode any special characters in it.")
	}
	// Without hard links, the agent cannot damage a repository on the same disk through its copy.
	args := []string{"-c", "include.path=" + w.gitConfig(), "clone", "--quiet", "--no-hardlinks"}
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	cmd := gitCommand(ctx, dir, append(args, "--", remote.public, dir)...)
	if remote.public != repoURL {
		// Git uses the credentials this once, and writes only the public URL to .git/config.
		cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+repoURL+".insteadOf", "GIT_CONFIG_VALUE_0="+remote.public)
	}

	output, err := cmd.CombinedOutput()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return cloneFailed("git is not installed where the runner runs. Install it, then start the session again.")
	}
	cause := strings.Join(strings.Fields(remote.hide(string(output))), " ")
	return cloneFailed(fmt.Sprintf("Cloning %s failed: %s. Check the URL and, if the repository is private, bind a github or gitlab credential for its host. Then try again.",
		remote.public, strings.TrimSuffix(cmp.Or(cause, err.Error()), ".")))
}

func cloneFailed(message string) error {
	return &runnerspec.Failure{Reason: runnerspec.ReasonCloneFailed, Message: message}
}

// PublicURL returns a repository's URL without the credentials in it.
func PublicURL(repoURL string) string {
	remote, _ := parseRemote(repoURL)
	return remote.public
}

// remote is a repository's URL, parted from the credentials in it.
type remote struct {
	public  string
	secrets []string
}

// hide masks even a short password, since the text is only git's complaint.
func (r remote) hide(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	return text
}

// parseRemote returns no error, since that would quote the URL.
func parseRemote(repoURL string) (r remote, ok bool) {
	if !strings.Contains(repoURL, "://") || strings.HasPrefix(repoURL, "file://") {
		return remote{public: repoURL}, true // a path or user@host:path, neither of which holds a password
	}
	u, err := url.Parse(repoURL)
	if err != nil {
		return remote{}, false
	}
	password, hasPassword := u.User.Password()
	if u.Scheme == "ssh" && !hasPassword || u.User == nil && u.RawQuery == "" {
		return remote{public: repoURL}, true
	}
	// With no password, the user name is the token.
	for _, secret := range []string{u.User.String(), cmp.Or(password, u.User.Username()), u.RawQuery} {
		if secret != "" {
			r.secrets = append(r.secrets, secret)
		}
	}
	u.User, u.RawQuery = nil, ""
	r.public = u.String()
	return r, true
}
