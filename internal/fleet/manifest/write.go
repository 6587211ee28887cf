package manifest

import (
	"bytes"
	"errors"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Marshal writes manifests as a stream of YAML that reads back as the same.
func Marshal(manifests []Manifest) ([]byte, error) {
	var out bytes.Buffer
	for i, m := range manifests {
		if i > 0 {
			out.WriteString("---\n")
		}
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(m.Root.YAML(written)), encoder.Close()); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func written(scalar *Node) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Tag: scalar.Tag, Value: scalar.Text}
	// Only double quotes have escapes, and keep leading white space in every case.
	needsEscape := strings.ContainsFunc(scalar.Text, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' })
	switch {
	case scalar.Tag == Null:
		out.Value = "null"
	case needsEscape, scalar.Text == "<<", strings.TrimLeft(scalar.Text, " \n") != scalar.Text:
		out.Style = yaml.DoubleQuotedStyle
	}
	return out
}
