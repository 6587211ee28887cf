package cli

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/internal/binding"
)

const allProjectsFlag = "all-projects"

// form holds what the user typed for the inputs of one command.
type form struct {
	ops    []binding.Operation
	fields map[string]*field
}

// field is the pflag.Value of an input. It keeps the words, since parsing may read a file.
type field struct {
	input binding.Input
	words []string
	file  string
}

func (f *field) Set(word string) error { f.words = append(f.words, word); return nil }
func (f *field) String() string        { return "" }
func (f *field) given() bool           { return f.words != nil || f.file != "" }

func (f *field) Type() string {
	switch f.input.Type {
	case binding.Boolean:
		return "bool"
	case binding.Map:
		return "key=value"
	default:
		return string(f.input.Type)
	}
}

func newForm(flags *pflag.FlagSet, ops []binding.Operation) form {
	f := form{ops: ops, fields: map[string]*field{}}
	for _, op := range ops {
		for _, in := range op.Inputs {
			if f.fields[in.Name] != nil {
				continue
			}
			field := &field{input: in}
			f.fields[in.Name] = field
			if in.Name == binding.Project {
				if in.Current && in.In == binding.Query {
					flags.BoolP(allProjectsFlag, "A", false, "Look in every project, not only the current one.")
				}
				continue
			}
			flag := flags.VarPF(field, in.Flag(), in.Short, flagHelp(op, in))
			if in.Type == binding.Boolean {
				flag.NoOptDefVal = "true"
			}
			for _, alias := range in.Aliases {
				addAlias(flags, flag.Name, alias)
			}
			if name, ok := in.FileFlag(); ok {
				flags.Func(name, "Read --"+flag.Name+" from a `file`, or with - from standard input.", nonEmpty(&field.file))
			}
		}
	}
	return f
}

// nonEmpty sets a string from a flag. An unset shell variable must not pass for an absent flag.
func nonEmpty(into *string) func(string) error {
	return func(value string) error {
		if *into = value; value == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

func addAlias(flags *pflag.FlagSet, name, alias string) {
	flag := *flags.Lookup(name)
	flag.Name, flag.Shorthand, flag.Hidden = alias, "", true
	flags.AddFlag(&flag)
}

func flagHelp(op binding.Operation, in binding.Input) string {
	help := []string{in.Help}
	if in.Enum != nil {
		help = append(help, "Choose from "+strings.Join(in.Enum, ", ")+".")
	}
	if in.Type == binding.Map {
		help = append(help, "Repeat the flag for each key.")
		if op.Method == http.MethodPatch {
			help = append(help, "They replace all present keys.")
		}
	}
	if in.Secret {
		help = append(help, "@- reads it from standard input, which keeps it out of the list of processes.")
	}
	if in.Aliases != nil {
		help = append(help, "(also --"+strings.Join(in.Aliases, ", --")+")")
	}
	return strings.TrimSpace(strings.Join(help, " "))
}

// read returns the request that the flags and arguments describe.
func (a *app) read(ctx context.Context, f form, args []string) (request, error) {
	op, err := f.choose(args)
	if err != nil {
		return request{}, err
	}
	req := request{Operation: op, values: map[string]any{}}
	for _, in := range op.Inputs {
		field := *f.fields[in.Name]
		field.input = in
		if !field.given() && in.Default != "" {
			field.words = []string{in.Default}
		}
		if field.given() {
			if req.values[in.Name], err = a.value(ctx, field); err != nil {
				return req, err
			}
		} else if in.Required && in.Name != binding.Project && in.Name != destinationProject {
			return req, missing(op, in)
		}
	}
	return req, nil
}

// choose hands the arguments to the inputs that no flag has set, and returns the operation meant.
func (f form) choose(args []string) (binding.Operation, error) {
	op, complete := f.ops[0], true
	for _, name := range op.Args {
		field := f.fields[name]
		if !field.given() && len(args) > 0 {
			field.words, args = args[:1], args[1:]
		}
		complete = complete && field.given()
	}
	if len(args) > 0 && slices.ContainsFunc(op.Inputs, func(in binding.Input) bool { return in.Secret }) {
		return op, usagef("there is an argument too many: give a secret by its flag, in quotes")
	} else if len(args) > 0 {
		advice := "put text that has spaces in quotes"
		if args[0] == "true" || args[0] == "false" {
			advice = "write a switch as --flag=" + args[0]
		}
		return op, usagef("the argument %q is one too many: %s", args[0], advice)
	}
	if !complete {
		op = f.ops[len(f.ops)-1]
	}
	for name, field := range f.fields {
		if _, applies := op.Input(name); field.given() && !applies {
			return op, usagef("--%s applies only to a list: leave out the flag or the argument", field.input.Flag())
		}
	}
	return op, nil
}

func missing(op binding.Operation, in binding.Input) error {
	how := "--" + in.Flag()
	if slices.Contains(op.Args, in.Name) {
		how = "an argument or " + how
	}
	return usagef("%s is missing: give it as %s", placeholder(in.Name), how)
}

// chooseProject fills in the request's project, if it takes one and no argument named it.
func (a *app) chooseProject(cmd *cobra.Command, req request) (err error) {
	in, takesProject := req.Input(binding.Project)
	everywhere, _ := cmd.Flags().GetBool(allProjectsFlag)
	switch {
	case !takesProject, req.has(in.Name), everywhere:
	case a.override.Project != "":
		req.values[in.Name] = a.override.Project
	case in.Current && (in.In != binding.Query || a.settings.Project != ""):
		req.values[in.Name], err = a.currentProject()
	case in.Required:
		return missing(req.Operation, in)
	}
	return err
}
