package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// secret does what words does, for a field that must appear neither in an error nor on the terminal.
func (a *app) secret(ctx context.Context, f field) ([]string, error) {
	if f.file == stdinPath || slices.Equal(f.words, []string{stdinPath}) || slices.Equal(f.words, []string{stdinLine}) {
		if read, restore := a.HideInput(); read != nil {
			defer restore()
			a.Remark("Paste it as one line, which will not be shown. For more lines, use --%s-file.", f.input.Flag())
			line, err := interruptibly(ctx, read)
			if err != nil {
				return nil, err
			}
			f.file, f.words = "", []string{string(line)}
		}
	}
	words, err := a.words(ctx, f)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", failed.Err) // its name may be the secret, given to the wrong flag
	} else if err != nil {
		return nil, err
	}
	if line := strings.TrimRight(words[0], "\r\n"); line == "" {
		return nil, fmt.Errorf("the %s is empty", f.input.Name) // an unset shell variable must not erase a secret
	} else if !strings.Contains(line, "\n") {
		return []string{line}, nil
	}
	return words, nil
}
