package view

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// Describe shows each field that has a value, beginning with the given ones and those of the table.
func (p *Printer) Describe(object Object, first ...string) {
	shape := clibind.Shapes[p.Shape]
	shown := map[string]bool{"kind": true, "href": true}
	var labels, texts []string
	width := 0
	for _, field := range slices.Concat(first, shape.Columns, shape.Wide, slices.Sorted(maps.Keys(object))) {
		if text := p.detail(object, field); text != "" && !shown[field] {
			shown[field] = true
			labels, texts = append(labels, label(field)), append(texts, text)
			width = max(width, term.Width(label(field)))
		}
	}
	for i, text := range texts {
		p.Out.Print(term.Bold, pad(labels[i], width+2))
		p.Out.Print(term.Plain, hang(text, width+2)+"\n")
	}
}

func (p *Printer) detail(object Object, field string) string {
	if when, ok := p.time(object, field); ok {
		return when.UTC().Format(time.RFC3339)
	}
	var lines []string
	switch value := object[field].(type) {
	case Object:
		lines = entries(value)
	case []any:
		for _, item := range value {
			if field == "conditions" {
				lines = append(lines, condition(item))
			} else {
				lines = append(lines, summary(item))
			}
		}
	default:
		if why := reason(object); field == "phase" && why != "" {
			return plain(value) + " (" + why + ")"
		}
		return scalar(object, field)
	}
	return strings.Join(lines, "\n")
}

func condition(item any) string {
	fields, _ := item.(Object)
	parts := []string{plain(fields["type"]) + "=" + plain(fields["status"]), plain(fields["reason"]), plain(fields["message"])}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// snake spells the fields that existing clients know in camel case like all the others.
func snake(field string) string { return strings.ReplaceAll(binding.Kebab(field), "-", "_") }

// summary shows a thing that has only a name and a description by those.
func summary(item any) string {
	if fields, _ := item.(Object); len(fields) == 2 && fields["name"] != nil && fields["description"] != nil {
		return strings.TrimSuffix(plain(fields["name"])+": "+term.Line(plain(fields["description"])), ": ")
	}
	return plain(item)
}

// label turns llm_model into "LLM model:".
func label(field string) string {
	words := strings.Split(snake(term.Line(field)), "_")
	for i, word := range words {
		if slices.Contains([]string{"api", "cr", "grpc", "id", "llm", "mcp", "sdk", "uid", "url", "usd"}, word) {
			words[i] = strings.ToUpper(word)
		} else if i == 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, " ") + ":"
}

// hang indents every line but the first, so that none can pass for a label.
func hang(text string, indent int) string {
	lines := strings.Split(strings.TrimRight(term.Safe(text), "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = strings.Repeat(" ", indent) + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
