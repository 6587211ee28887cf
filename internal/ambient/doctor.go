package ambient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/ambient-fleet/ambient/cli/config"
	"github.com/ambient-fleet/ambient/internal/claudecode"
	"github.com/ambient-fleet/ambient/internal/database"
	"github.com/ambient-fleet/ambient/internal/postgres"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	checkTimeout = 15 * time.Second
	gibibyte     = 1 << 30
)

// caution is a finding that would not stop ambient up.
type caution string

func (c caution) Error() string { return string(c) }

// doctor looks at what up would use, and changes nothing.
type doctor struct{ up }

func doctorCommand() *cobra.Command {
	var d doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check what ambient up needs, and say how to mend what is missing",
		Long: "Check this machine and the settings that ambient up would use. It takes the same flags, changes nothing,\n" +
			"and sends no key anywhere. It exits with 1 if it finds something that would make ambient up fail.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return d.examine(cmd.Context(), cmd.OutOrStdout()) },
	}
	d.register(cmd.Flags())
	return cmd
}

func (d *doctor) examine(ctx context.Context, out io.Writer) (err error) {
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"Data", d.checkData}, {"Keys", d.checkKeys}, {"Settings", d.checkSettings}, {"Addresses", d.checkAddresses},
		{"PostgreSQL", d.checkDatabase}, {"git", checkGit}, {"runnerd", d.checkRunner}, {"Claude Code", d.checkClaude},
		{"Sandbox", d.checkSandbox}, {"Model", d.checkModel}, {"acpctl", checkLogin},
	} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		finding, fault := check.run(ctx)
		cancel()
		verdict := "ok"
		if _, mild := errors.AsType[caution](fault); mild {
			verdict, finding = "note", fault.Error()
		} else if fault != nil {
			verdict, finding, err = "FAIL", fault.Error(), errors.New("ambient up would fail: mend what is marked FAIL")
		}
		fmt.Fprintf(out, "%-5s %-12s %s\n", verdict, check.name, strings.ReplaceAll(finding, "\n", "; "))
	}
	return err
}

func (d *doctor) checkData(context.Context) (string, error) {
	nearest, err := filepath.Abs(d.dir.root)
	if err != nil {
		return "", err
	}
	var disk unix.Statfs_t
	for err = unix.Statfs(nearest, &disk); errors.Is(err, fs.ErrNotExist); err = unix.Statfs(nearest, &disk) {
		nearest = filepath.Dir(nearest)
	}
	if err = cmp.Or(err, unix.Access(nearest+"/.", unix.W_OK)); err != nil {
		return "", fmt.Errorf("%s: %w: choose another --data-dir", nearest, err)
	}
	free := float64(disk.Bavail) * float64(disk.Bsize) / gibibyte
	if free < 1 {
		return "", caution(fmt.Sprintf("%s has only %.2f GiB free: make room, or choose another --data-dir", d.dir.root, free))
	}
	return fmt.Sprintf("%s, with %.0f GiB free", d.dir.root, free), d.dir.checkWhole()
}

// running reports whether a server has claimed the data directory.
func (d *doctor) running() bool {
	lock := flock.New(d.dir.path("server.lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (d *doctor) checkKeys(context.Context) (string, error) {
	var signing, encrypting error
	if d.dir.has(signingKeyFile) || d.server.key.file != "" {
		_, signing = d.server.key.load(&d.dir)
	}
	if d.dir.has(keyringFile) || d.server.key.file != "" || os.Getenv(keyringVariable) != "" {
		_, encrypting = loadKeyring(&d.dir, false)
	} else if signing == nil && d.dir.has(signingKeyFile) && os.Getenv(plaintextVariable) != "true" {
		return "", caution(fmt.Sprintf("%s is missing, and stored credentials cannot be read without it: put it back, or set %s", keyringFile, keyringVariable))
	}
	if !d.dir.has(signingKeyFile) {
		return "those that are not given are made at the first start", errors.Join(signing, encrypting)
	}
	return "readable", errors.Join(signing, encrypting)
}

func (d *doctor) checkSettings(context.Context) (string, error) {
	_, scripts := d.scripted.load()
	_, tools := loadMCPServers(d.plane.mcpFile)
	_, certificate := d.server.tls.load()
	return "valid", errors.Join(d.server.load(), scripts, tools, certificate)
}

func (d *doctor) checkAddresses(ctx context.Context) (string, error) {
	if d.running() {
		return "a server is running on this data directory", nil
	}
	addresses := []string{d.server.listen}
	if flags := d.server.flags; flags.Changed("grpc-listen") || !flags.Changed("listen") {
		addresses = append(addresses, d.server.grpc)
	}
	if internal := d.server.internalListen; internal != "" && !strings.HasPrefix(internal, socket.Unix("")) {
		addresses = append(addresses, internal)
	}
	for _, address := range addresses {
		listener, err := socket.Listen(ctx, address)
		if err != nil {
			return "", fmt.Errorf("%w: choose other addresses with --listen, --grpc-listen or --internal-listen", err)
		}
		defer listener.Close()
	}
	return "free: " + strings.Join(addresses, ", "), nil
}

func (d *doctor) checkDatabase(ctx context.Context) (string, error) {
	if d.server.database.url == "" {
		major, err := postgres.Installed(ctx, d.dir.path("postgres"))
		if err == nil && major == 0 {
			err = caution("no suitable version is installed, so one is downloaded: to avoid that, install it or give --database-url")
		}
		return fmt.Sprintf("version %d is installed", major), err
	}
	pool, err := database.Open(ctx, d.server.database.url)
	if err != nil {
		return "", err
	}
	defer pool.Close()
	var major int
	if err = pool.QueryRow(ctx, "SELECT current_setting('server_version_num')::int / 10000").Scan(&major); err == nil && major < postgres.OldestVersion {
		err = fmt.Errorf("the server has version %d: use %d or newer", major, postgres.OldestVersion)
	}
	return fmt.Sprintf("version %d answers at --database-url", major), cmp.Or(err, database.CheckNotNewer(ctx, pool))
}

func checkGit(context.Context) (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", caution("it is not on PATH, so agents cannot clone or commit: install it")
	}
	return path, nil
}

func (d *doctor) checkRunner(context.Context) (string, error) {
	if d.noControlPlane {
		return "not needed", nil
	}
	err := d.plane.findRunner()
	return d.plane.local.RunnerPath, err
}

func (d *doctor) checkClaude(ctx context.Context) (string, error) {
	switch {
	case d.noControlPlane:
		return "not needed", nil
	case d.plane.local.ClaudePath != "":
		err := d.plane.findClaude(ctx)
		return d.plane.local.ClaudePath, err
	case claudecode.Installed():
		return "version " + claudecode.Version + " is installed", nil
	}
	return "", caution("version " + claudecode.Version + " is downloaded from npm at the first start: without a network, give --claude-path")
}

func (d *doctor) checkSandbox(ctx context.Context) (string, error) {
	if err := d.plane.findSandbox(ctx); err != nil {
		return "", err
	}
	if why := d.plane.whyNoSandbox; why != nil {
		return "", caution(fmt.Sprintf("there is none, because %v: agents would run with your own rights", why))
	}
	return "bubblewrap works", nil
}

func (d *doctor) checkModel(context.Context) (string, error) {
	d.plane.config.Model = modelFromEnvironment()
	if d.plane.config.Model.Key == "" && !d.scripted.on && !d.noControlPlane {
		return "", caution("ANTHROPIC_API_KEY is not set: set it, bind a model credential to your project, or try --scripted-model")
	}
	return d.describeModel(), nil
}

func checkLogin(ctx context.Context) (string, error) {
	login, err := config.Load()
	if err != nil {
		return "", err
	}
	if login.APIURL == "" || login.Token == "" {
		return "not logged in yet, which ambient up does", nil
	}
	api, err := sdk.New(sdk.Config{URL: login.APIURL})
	if err == nil {
		defer api.Close()
		_, err = api.GetVersion(ctx)
	}
	if err != nil {
		return "", caution(fmt.Sprintf("its server, %s, does not answer: start it, or choose another with acpctl login", login.APIURL))
	}
	return "its server answers at " + login.APIURL, nil
}
