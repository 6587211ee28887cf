package providertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// repository runs git in a bare repository. After a command fails the rest do nothing, and err says why.
type repository struct {
	ctx   context.Context
	dir   string
	index string
	err   error
}

// edit sets a file's content, or deletes it if that is nil.
type edit struct {
	path, mode string
	content    *string
}

func (r *repository) run(stdin string, args ...string) string {
	if r.err != nil {
		return ""
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"-c", "user.name=Provider", "-c", "user.email=provider@example.com"}, args...)...)
	cmd.Env = []string{"GIT_DIR=" + r.dir, "GIT_INDEX_FILE=" + r.index, "GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1"}
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.err = fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(out)
}

func (r *repository) line(args ...string) string { return strings.TrimSpace(r.run("", args...)) }

func (r *repository) resolve(revision string) string {
	return r.line("rev-parse", "--verify", "--end-of-options", revision)
}

func (r *repository) read(ref, path string) string {
	return r.run("", "cat-file", "blob", r.resolve(ref+":"+path))
}

// mode is empty if there is no such file.
func (r *repository) mode(ref, path string) string {
	mode, _, _ := strings.Cut(r.line("ls-tree", r.resolve(ref), "--", path), " ")
	return mode
}

func (r *repository) writeTree(base string, edits []edit) string {
	r.index = filepath.Join(r.dir, "index-"+rand.Text())
	defer os.Remove(r.index)
	if base != "" {
		r.line("read-tree", r.resolve(base))
	}
	var entries strings.Builder
	for _, edit := range edits {
		mode, blob := "0", strings.Repeat("0", 40)
		if edit.content != nil {
			mode, blob = edit.mode, strings.TrimSpace(r.run(*edit.content, "hash-object", "-w", "--stdin"))
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, blob, edit.path)
	}
	r.run(entries.String(), "update-index", "-z", "--index-info")
	return r.line("write-tree")
}

func (r *repository) commit(tree, message string, parents ...string) string {
	args := []string{"commit-tree", "-m", message, r.resolve(tree)}
	for _, parent := range parents {
		args = append(args, "-p", r.resolve(parent))
	}
	return r.line(args...)
}

// move points branch at commit, if it now points at old, which is empty for a new branch.
func (r *repository) move(branch, commit, old string) {
	r.line("update-ref", "--", "refs/heads/"+branch, commit, old)
}

type change struct{ status, path, patch string }

func (r *repository) changes(pull *Issue) (changes []change) {
	span := "refs/heads/" + pull.Base + "...refs/heads/" + pull.Head
	fields := strings.Split(r.run("", "diff", "--name-status", "--no-renames", "-z", span), "\x00")
	for ; len(fields) > 1; fields = fields[2:] {
		_, hunks, _ := strings.Cut(r.run("", "diff", span, "--", fields[1]), "\n@@")
		changes = append(changes, change{fields[0], fields[1], "@@" + hunks})
	}
	return changes
}
