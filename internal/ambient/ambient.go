// Package ambient is the ambient command. It reads flags and joins the platform's parts together.
package ambient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/internal/version"
)

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	if err := Commands().ExecuteContext(ctx); err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

// Commands returns ambient's commands.
func Commands() *cobra.Command {
	var logging logFlags
	root := &cobra.Command{
		Use:           "ambient",
		Short:         "ambient runs fleets of coding agents",
		Long:          "ambient runs fleets of coding agents. Start with: ambient up\n\nAny flag can be a variable too: AMBIENT_DATA_DIR for --data-dir.",
		Version:       version.Get().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			defer logging.install()
			return fillFromEnvironment(cmd.Flags())
		},
	}
	logging.register(root.PersistentFlags())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee: %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(upCommand(), doctorCommand(), backupCommand(), restoreCommand())
	root.AddCommand(serveCommand(), controlPlaneCommand(), migrateCommand(), tokenCommand(), seedAdminCommand(), encryptCredentialsCommand())
	return root
}

// fillFromEnvironment lets a variable stand in for a flag, which also keeps a secret out of ps.
func fillFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "AMBIENT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
			_, meaning := pflag.UnquoteUsage(flag) // pflag's own error would repeat the value
			err = fmt.Errorf("%s is not a valid value for --%s. %s", name, flag.Name, meaning)
		}
	})
	return err
}

type logFlags struct {
	level slog.Level
	json  bool
}

func (f *logFlags) register(flags *pflag.FlagSet) {
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "The least `level` to log: debug, info, warn or error.")
	flags.BoolVar(&f.json, "log-json", false, "Log lines of JSON.")
}

func (f *logFlags) install() {
	slog.SetLogLoggerLevel(f.level)
	if f.json {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: f.level})))
	}
}
