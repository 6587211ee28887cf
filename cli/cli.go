// Package cli is acpctl. Its ordinary commands are built from gen/clibind, so a new operation or
// field needs no code here. The others keep settings, or stream.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// Main runs acpctl with the arguments that follow the program's name, and returns its exit code.
// Ctrl-C and the end of ctx both interrupt it.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process, whatever it waits for

	a := &app{Streams: term.New(stdin, stdout, stderr)}
	defer a.disconnect()
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }

	cmd, err := root.ExecuteContextC(ctx)
	switch err = cmp.Or(err, a.Out.Failure()); {
	case err == nil:
		return 0
	case ctx.Err() != nil && (cmd.Name() != "chat" || errors.Is(err, context.Canceled)): // a chat outlasts Ctrl-C
		return exitInterrupted
	case !understood:
		err = usagef("%w", err)
	}
	return a.report(cmd, err)
}

// app is the state of one run of acpctl.
type app struct {
	term.Streams
	connection

	format    view.Format
	stdinRead bool
	typed     chan string // see typedLines

	bound map[*cobra.Command][]binding.Operation
}

// Commands returns acpctl's commands, to be described and not run.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	a.bound = map[*cobra.Command][]binding.Operation{}
	root := &cobra.Command{
		Use:   "acpctl",
		Short: "acpctl runs and manages Ambient's agents",
		Example: `  acpctl login https://ambient.example.com --token-file token.txt
  acpctl create project shop
  acpctl project shop
  acpctl create agent fixer --repo-url https://example.com/shop.git
  acpctl run fixer "Make the tests pass."`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.FuncP("project", "p", "The project's `name`, in place of the current one. (also --project-id)", nonEmpty(&a.override.Project))
	addAlias(flags, "project", "project-id")
	flags.Func("api-url", "The server's `URL`, in place of the one that you logged in to.", nonEmpty(&a.override.APIURL))
	flags.BoolVar(&a.insecure, "insecure-skip-tls-verify", false, "Trust any certificate of the server.")
	flags.VarP(&a.format, "output", "o", "json, yaml, wide or name.")

	_ = root.RegisterFlagCompletionFunc("project", a.complete(binding.Input{Name: binding.Project})) // these fail only for a missing flag
	_ = root.RegisterFlagCompletionFunc("output", a.complete(binding.Input{Enum: []string{"json", "yaml", "wide", "name"}}))
	root.SetFlagErrorFunc(withoutValues)

	a.addOperations(root, clibind.Operations)
	root.AddCommand(a.loginCommand(), a.logoutCommand(), a.configCommand(), a.runCommand(), a.chatCommand(), a.apiCommand(), a.clusterInfoCommand())
	root.AddCommand(a.applyCommand(), a.diffCommand(), a.kustomizeCommand(), a.manifestSchemaCommand())
	a.addKeyCommands(root, "label", "label")
	a.addKeyCommands(root, "annotate", "annotation")
	a.addCredentialBinding(group(root, "credential"))
	a.addProjectSwitch(group(root, "project"))
	group(root, "agent").AddCommand(a.agentStopCommand())
	a.addExamples()
	return root
}

func (a *app) printer(shape string) *view.Printer {
	return &view.Printer{Out: a.Out, Format: a.format, Shape: shape}
}

// printValue shows a value of one of the SDK's types.
func (a *app) printValue(value any, shape string) error {
	object, err := view.From(value, shape)
	if err != nil {
		return err
	}
	return a.printer(shape).Print(object)
}
