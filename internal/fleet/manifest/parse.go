package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxFile  = 32 << 20
	maxTotal = 256 << 20 // of all that one Reader reads, with its aliases expanded
	nodeCost = 128       // what a value counts towards that, besides its text
	maxDepth = 64
	maxMarks = 500_000 // in a file
)

// Reader reads the files of one apply, and limits their size in all. Its zero value is ready.
type Reader struct {
	EmptyFiles []string // those in which Read found no manifests

	spent int
}

// Parse returns the documents of a stream that are not empty. The stream begins after the given
// line of its file, which is zero unless the YAML is embedded in other YAML.
func (r *Reader) Parse(after Position, stream io.Reader) ([]*Node, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxFile+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", after.File, err)
	}
	if r.spent += len(data); len(data) > maxFile || r.spent > maxTotal {
		return nil, fmt.Errorf("%s: a file may have at most 32 MiB, and all together 256 MiB", after.File)
	}
	if countMarks(data) > maxMarks {
		return nil, fmt.Errorf("%s: it may hold too many values, with over 500,000 of the characters %q: split it into smaller files", after.File, marks)
	}
	var documents []*Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(after, data, err)
		}
		node, err := r.convert(after, document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if node.Tag != Null {
			documents = append(documents, node)
		}
	}
}

// marks are the characters that can begin a value or a comment.
const marks = ",:-?[{#"

// countMarks bounds the decoder's memory, which is some 200 bytes for each value before any can be counted.
func countMarks(data []byte) (count int) {
	for i := range len(marks) {
		count += bytes.Count(data, []byte{marks[i]})
	}
	return count
}

var complaint = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(at Position, data []byte, err error) error {
	match := complaint.FindStringSubmatch(err.Error())
	advice := "check the indentation, which takes spaces and no tabs, and put quotes around text with special characters"
	switch {
	case strings.HasPrefix(match[2], "unknown anchor"): // its name may be a secret that begins with *
		match[2], advice = "an alias has no anchor", "put quotes around text that begins with *"
	case strings.Contains(match[2], "UTF-"), strings.Contains(match[2], "control characters"):
		advice = "save the file as UTF-8 text"
	case bytes.HasPrefix(data, []byte("```")):
		advice = "remove the Markdown fence around it"
	case bytes.Contains(data, []byte(":\u00a0")):
		advice = "a colon is followed by a no-break space, so type a plain one there"
	}
	line, unknown := strconv.Atoi(match[1])
	if unknown != nil {
		return fmt.Errorf("%s: this is not valid YAML (%s): %s", at.File, match[2], advice)
	}
	at.Line += line
	return at.Errorf("this is not valid YAML (%s): %s", match[2], advice)
}

var knownTags = []string{Map, List, Null, String, "!!int", "!!float", "!!bool", "!!timestamp"}

func (r *Reader) convert(after Position, from *yaml.Node, depth int) (*Node, error) {
	node := &Node{Position: Position{after.File, after.Line + from.Line}, Tag: from.ShortTag()}
	if node.Tag == "!!merge" {
		node.Tag = String
	}
	r.spent += nodeCost + len(from.Value)
	switch {
	case depth > maxDepth:
		return nil, node.Errorf("values are nested more than %d deep, or an alias lies within its own anchor", maxDepth)
	case r.spent > maxTotal:
		return nil, node.Errorf("with their aliases expanded, the files are over the limit of 256 MiB")
	case from.Kind == yaml.AliasNode:
		return r.convert(after, from.Alias, depth+1)
	case !slices.Contains(knownTags, node.Tag), node.Scalar() != (from.Kind == yaml.ScalarNode):
		return nil, node.Errorf("a YAML tag has no meaning here: put quotes around text that begins with !")
	case from.Kind == yaml.MappingNode:
		node.Tag = Map
		return node, r.convertEntries(after, from, node, depth)
	case from.Kind == yaml.SequenceNode:
		node.Tag = List
	case node.Tag != Null:
		node.Text, node.Block = from.Value, from.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	}
	for _, item := range from.Content {
		child, err := r.convert(after, item, depth+1)
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}

func (r *Reader) convertEntries(after Position, from *yaml.Node, into *Node, depth int) error {
	var merged []*Node
	seen := map[string]int{}
	for pair := range slices.Chunk(from.Content, 2) {
		value, err := r.convert(after, pair[1], depth+1)
		if err != nil {
			return err
		}
		key := pair[0]
		r.spent += len(key.Value)
		value.Key, value.Line = key.Value, after.Line+key.Line
		switch {
		case key.Kind != yaml.ScalarNode:
			return value.Errorf("a key must be plain text: put quotes around a value that begins with {")
		case key.ShortTag() == "!!merge" && value.Tag == List:
			merged = append(merged, value.Children...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case seen[key.Value] != 0:
			return value.Errorf("%s: it is on line %d already: remove one, or part two manifests with ---", ShowKey(key.Value), seen[key.Value])
		default:
			seen[key.Value] = value.Line
			into.Children = append(into.Children, value)
		}
	}
	for _, defaults := range merged {
		if defaults.Tag != Map {
			return defaults.Errorf("<< takes a map, or a list of maps")
		}
		for _, entry := range defaults.Children {
			if seen[entry.Key] == 0 {
				seen[entry.Key] = entry.Line
				into.Children = append(into.Children, entry)
			}
		}
	}
	return nil
}
