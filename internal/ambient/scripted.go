package ambient

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/internal/socket"
)

//go:embed welcome.yaml
var welcomeScript []byte

// scriptedFlags put scripts in the model's place.
type scriptedFlags struct {
	on    bool
	files []string
}

func (f *scriptedFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.on, "scripted-model", false, "Answer from scripts in place of a model. Claude Code and its tools really run.")
	flags.StringArrayVar(&f.files, "script", nil, "A YAML `file` of scripts for --scripted-model. It can be repeated.")
}

// load returns nil unless the scripted model was asked for.
func (f *scriptedFlags) load() (*scriptedmodel.Server, error) {
	if !f.on {
		if len(f.files) > 0 {
			return nil, errors.New("--script has no effect on a real model: add --scripted-model")
		}
		return nil, nil
	}
	builtIn, err := scriptedmodel.Load(welcomeScript)
	if err != nil {
		return nil, err
	}
	model := scriptedmodel.New(scriptedmodel.Config{Scripts: builtIn})
	for _, file := range f.files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		scripts, err := scriptedmodel.Load(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		model.Add(scripts...)
	}
	return model, nil
}

func serveScripted(ctx context.Context, model *scriptedmodel.Server, parts *stack) (controlplane.ModelAccess, error) {
	listener, err := socket.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return controlplane.ModelAccess{}, err
	}
	parts.push(ctx, func(ctx context.Context) error { return socket.Serve(ctx, listener, model) })
	return controlplane.ModelAccess{Key: model.Key(), BaseURL: urlOf(listener), Exclusive: true}, nil
}
