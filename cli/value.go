package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ambient-fleet/ambient/internal/binding"
)

const (
	stdinPath  = "-"
	stdinLine  = "@-"     // standard input without the line break that echo adds
	maxFileMiB = 16       // beyond every limit of the server, which gives the precise one
	bom        = "\ufeff" // some editors begin a file with it
)

// value returns what to send for a field that was given.
func (a *app) value(ctx context.Context, f field) (any, error) {
	read := a.words
	if f.input.Secret {
		read = a.secret
	}
	words, err := read(ctx, f)
	if err != nil {
		return nil, usagef("--%s: %w", f.input.Flag(), err)
	}
	value, err := parse(f.input, words)
	if err != nil {
		return nil, usagef("--%s: %w", f.input.Flag(), err)
	}
	if i := slices.IndexFunc(words, severalPairs.MatchString); i >= 0 && f.input.Type == binding.Map {
		key, _, _ := strings.Cut(words[i], "=")
		a.Remark("All that follows %s= is one value. To set several keys, repeat --%s.", key, f.input.Flag())
	}
	return value, nil
}

var severalPairs = regexp.MustCompile(`^[\w./-]+=[^,]*,[\w./-]+=`)

// words returns what was typed for a field, or the content of the file that stands in for it.
func (a *app) words(ctx context.Context, f field) ([]string, error) {
	_, takesFile := f.input.FileFlag()
	repeats := f.input.Type == binding.Map || f.input.Type == binding.List
	switch {
	case f.file != "" && f.words != nil:
		return nil, errors.New("give the value or a file, not both")
	case len(f.words) > 1 && !repeats:
		return nil, errors.New("give it only once")
	case f.file != "":
		text, err := a.readText(ctx, f.file)
		return []string{text}, err
	case takesFile && f.words[0] == stdinPath:
		text, err := a.readText(ctx, stdinPath)
		return []string{text}, err
	case f.words[0] == stdinLine:
		text, err := a.readText(ctx, stdinPath)
		return []string{strings.TrimRight(text, "\r\n")}, err
	}
	return f.words, checkText("the value", strings.Join(f.words, " "))
}

// readText returns the content of a file, or of standard input, without a byte order mark.
func (a *app) readText(ctx context.Context, path string) (string, error) {
	name, source := "standard input", a.In
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		name, source = path, file
	} else if a.stdinRead {
		return "", errors.New("standard input can hold only one value")
	} else if a.stdinRead = true; a.Interactive() {
		a.Remark("Type the text, then Ctrl-D on a line of its own.")
	}
	data, err := interruptibly(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, maxFileMiB<<20+1)) })
	text := strings.TrimPrefix(string(data), bom)
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileMiB<<20:
		return "", fmt.Errorf("%s holds more than %d MiB", name, maxFileMiB)
	case text == "":
		return "", fmt.Errorf("%s is empty", name)
	}
	return text, checkText(name, text)
}

// checkText refuses what JSON would silently replace, and what the server cannot store.
func checkText(name, text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return fmt.Errorf("%s is not UTF-8 text: convert it from its present encoding, such as UTF-16 or Latin-1", name)
	}
	return nil
}

// interruptibly returns when ctx ends, even if read goes on waiting for a keyboard or a pipe.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// parse returns the JSON value of an input. There is one word, unless it is a map or a list.
func parse(in binding.Input, words []string) (any, error) {
	word := words[0]
	switch in.Type {
	case binding.Map:
		return parseMap(words)
	case binding.List:
		return parseList(in, words)
	case binding.String, binding.Text:
		return parseChoice(in, word)
	case binding.JSON:
		if word == "" {
			return word, nil // clears the field
		}
		var value json.RawMessage
		if err := json.Unmarshal([]byte(word), &value); err != nil {
			return nil, fmt.Errorf("expected JSON: %w", err)
		}
		return value, nil
	default:
		if in.Nullable && (word == "" || word == "null") {
			return json.RawMessage("null"), nil
		}
		return parseScalar(in.Type, word)
	}
}

func parseScalar(kind binding.Type, word string) (any, error) {
	var want string
	switch kind {
	case binding.Integer:
		if value, err := strconv.ParseInt(word, 10, 64); err == nil {
			return value, nil
		}
		want = "a whole number"
	case binding.Number:
		if value, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			return value, nil
		}
		want = "a number, such as 0.5"
	case binding.Boolean:
		if value, err := strconv.ParseBool(word); err == nil {
			return value, nil
		}
		want = "true or false"
	default:
		if _, err := time.Parse(time.RFC3339, word); err == nil {
			return word, nil
		}
		want = "a time, such as 2030-01-31T09:00:00Z"
	}
	return nil, fmt.Errorf("%q is not %s", word, want)
}

func parseChoice(in binding.Input, word string) (string, error) {
	if in.Enum == nil {
		return word, nil
	}
	if i := slices.IndexFunc(in.Enum, func(choice string) bool { return strings.EqualFold(choice, word) }); i >= 0 {
		return in.Enum[i], nil
	}
	return "", fmt.Errorf("%q is not one of %s", word, strings.Join(in.Enum, ", "))
}

func parseList(in binding.Input, words []string) ([]string, error) {
	items := []string{}
	if typed := strings.TrimSpace(strings.Join(words, ",")); strings.HasPrefix(typed, "[") {
		words = nil
		if json.Unmarshal([]byte(typed), &words) != nil {
			return nil, errors.New(`expected one JSON array of strings, such as ["a", "b"]`)
		}
	}
	for item := range strings.FieldsFuncSeq(strings.Join(words, ","), func(r rune) bool { return r == ',' }) {
		item, err := parseChoice(in, strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// parseMap quotes no word in its errors, since environment variables may be secret.
func parseMap(words []string) (map[string]string, error) {
	entries := map[string]string{}
	for _, word := range words {
		key, value, isPair := strings.Cut(word, "=")
		switch {
		case word == "":
		case strings.HasPrefix(strings.TrimSpace(word), "{"):
			if json.Unmarshal([]byte(word), &entries) != nil {
				return nil, errors.New(`expected a JSON object of strings, such as {"env": "dev"}`)
			}
		case isPair && key != "":
			entries[key] = value
		default:
			return nil, errors.New("expected key=value")
		}
	}
	return entries, nil
}
