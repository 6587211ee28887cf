package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// action does the work of a command, once acpctl is connected and has read the inputs.
type action func(context.Context, request) error

// customActions holds a constructor for each operation whose x-cli says custom.
// A constructor adds the flags that are its own.
var customActions = map[string]func(*app, *cobra.Command) action{
	"createSignInLink":    (*app).openConsole,
	"getVersion":          (*app).showVersions,
	"reviewAccess":        (*app).canI,
	"listSessionMessages": (*app).showMessages,
	"pushSessionMessage":  (*app).sendMessage,
	"streamSessionEvents": (*app).showEvents,
	"runSession":          (*app).showRun,
	"exportSession":       (*app).download,
	"getWorkspaceFile":    (*app).download,
	"getStagedFile":       (*app).download,
	"putWorkspaceFile":    (*app).upload,
	"stageFile":           (*app).upload,
	"sendFeedback":        (*app).sendFeedback,
	"whoami":              (*app).whoami,
}

var groupSummaries = map[string]string{
	"annotate":  "Set or remove single annotations",
	"api-token": "Work with tokens for scripts and CI",
	"auth":      "Ask what you may do, and where to sign in",
	"label":     "Set or remove single labels",
	"create":    "Create an object",
	"delete":    "Delete an object",
	"describe":  "Show an object in full",
	"get":       "List objects, or show one",
	"inbox":     "Leave and read messages for an agent",
	"peer":      "Do what agents do with their platform tools",
	"refresh":   "Compare an application's git with its destination",
	"sync":      "Apply an application's git to its destination",
	"runner":    "Make the calls of the control plane and of runners",
	"files":     "Stage files for a session's workspace",
	"git":       "Ask about the git repository in a session's workspace",
	"mcp":       "Ask about the agent's MCP servers",
	"repos":     "Add, list and remove a session's repositories",
	"workflow":  "Load instructions and commands into a session",
	"workspace": "Read and write the files of a running session",
	"update":    "Change an object",
}

// addOperations adds every spelling of every operation. Two that differ only in a plural, such as
// "get agents" and "get agent", become one command that lists unless it is given an argument.
func (a *app) addOperations(root *cobra.Command, operations []binding.Operation) {
	served := map[*cobra.Command][]binding.Operation{}
	for _, op := range operations {
		for _, spelling := range op.Commands {
			cmd := root
			for word := range strings.FieldsSeq(spelling) {
				cmd = group(cmd, word)
			}
			served[cmd] = append(served[cmd], op)
		}
	}
	for cmd, ops := range served {
		slices.SortStableFunc(ops, func(a, b binding.Operation) int { return len(b.Args) - len(a.Args) })
		actions := map[string]action{}
		for _, op := range ops {
			if op.Custom {
				actions[op.ID] = customActions[op.ID](a, cmd)
			} else {
				actions[op.ID] = a.ordinaryAction(cmd, op)
			}
		}
		a.bind(cmd, ops, func(ctx context.Context, req request) error { return actions[req.ID](ctx, req) })
	}
}

// bind gives a command the arguments, flags and help of operations, those with most arguments first.
func (a *app) bind(cmd *cobra.Command, ops []binding.Operation, run action) {
	form := newForm(cmd.Flags(), ops)
	first, last := ops[0], ops[len(ops)-1]
	summary := last.Summary
	if len(ops) > 1 {
		summary += ", or show one"
	}
	cmd.Use = cmd.Name()
	for _, name := range first.Args {
		if in, _ := first.Input(name); len(ops) == 1 && in.Required && !in.Current {
			cmd.Use += " " + placeholder(name)
		} else {
			cmd.Use += " [" + placeholder(name) + "]"
		}
	}
	cmd.Short, cmd.Long = summary, strings.TrimSpace(summary+".\n\n"+wrap(last.Description))
	a.bound[cmd] = ops
	a.addCompletions(cmd, form)
	makeRunnable(cmd, func(cmd *cobra.Command, args []string) error {
		req, err := a.read(cmd.Context(), form, args)
		if err != nil {
			return err
		}
		if err := a.takeProject(req); err != nil {
			return err
		}
		if err := a.connectFor(req.Operation); err != nil {
			return err
		}
		if err := cmp.Or(a.chooseProject(cmd, req), a.chooseDestination(req)); err != nil {
			return err
		}
		if err := a.findSessions(cmd.Context(), req); err != nil {
			return err
		}
		return run(cmd.Context(), req)
	})
}

// connectFor needs no login for a public operation, and sends it no token.
func (a *app) connectFor(op binding.Operation) error {
	if !op.Public {
		return a.connect()
	}
	if err := a.loadSettings(); err != nil {
		return err
	}
	return a.dial(nil)
}

// group returns the subcommand of the given name. A new one only holds further commands.
func group(parent *cobra.Command, word string) *cobra.Command {
	for _, cmd := range parent.Commands() {
		if cmd.Name() == word || cmd.HasAlias(word) || cmd.Name() == word+"s" || cmd.Name()+"s" == word {
			if cmd.Name() != word { // help shows the plural, since the command can list
				singular := strings.TrimSuffix(max(word, cmd.Name()), "s")
				cmd.Use, cmd.Aliases = singular+"s", []string{singular}
			}
			return cmd
		}
	}
	cmd := &cobra.Command{
		Use:     word,
		Aliases: otherNumber(word),
		Short:   cmp.Or(groupSummaries[word], "Work with "+strings.ReplaceAll(strings.TrimSuffix(word, "s"), "-", " ")+"s"),
		Args:    cobra.ArbitraryArgs,
		RunE:    helpOrUnknown,

		FParseErrWhitelist:         cobra.FParseErrWhitelist{UnknownFlags: true}, // the unknown command is the better complaint
		SuggestionsMinimumDistance: 2,
	}
	parent.AddCommand(cmd)
	return cmd
}

// makeRunnable turns a group into a command with work of its own.
func makeRunnable(cmd *cobra.Command, run func(*cobra.Command, []string) error) {
	cmd.RunE, cmd.FParseErrWhitelist.UnknownFlags = run, false
}

func helpOrUnknown(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	choices := cmd.SuggestionsFor(args[0])
	if len(choices) == 0 {
		for _, child := range cmd.Commands() {
			choices = append(choices, child.Name())
		}
	}
	return usagef("%q has no command %q: try %s", cmd.CommandPath(), args[0], strings.Join(choices, ", "))
}

// otherNumber returns the plural of a Kind's name, or the singular of its plural.
func otherNumber(word string) []string {
	for name := range clibind.Shapes {
		switch kind := binding.Kebab(name); word {
		case kind:
			return []string{kind + "s"}
		case kind + "s":
			return []string{kind}
		}
	}
	return nil
}

func placeholder(input string) string { return strings.ToUpper(strings.TrimSuffix(input, "_id")) }

// wrap breaks a description of the schema, which is one long line, between words.
func wrap(text string) string {
	const width = 96
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
