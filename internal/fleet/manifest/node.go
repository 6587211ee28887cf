package manifest

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The tags of nodes. Other scalars have YAML's own, such as !!int.
const (
	Map    = "!!map"
	List   = "!!seq"
	Null   = "!!null"
	String = "!!str"
)

// Position is a line of a file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that begins with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Node is a YAML value with its aliases resolved. A scalar keeps the text that it was written as,
// so the label 1.10 never turns into 1.1. Nodes are shared, and so never changed.
type Node struct {
	Position        // of its key, if it has one
	Key      string // within a map
	Tag      string
	Text     string
	Block    bool // the text begins on the line below
	Children []*Node
}

// Get returns the entry of a map, or nil. So does a nil node.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Tag != Map {
		return nil
	}
	if i := slices.IndexFunc(n.Children, func(child *Node) bool { return child.Key == key }); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// TextOf returns the text of a map's entry, which is empty unless that is a scalar.
func (n *Node) TextOf(key string) string {
	if child := n.Get(key); child != nil {
		return child.Text
	}
	return ""
}

// Scalar reports whether the node is neither a map nor a list.
func (n *Node) Scalar() bool { return n.Tag != Map && n.Tag != List }

// Empty reports whether the node is missing, null, or has nothing in it.
func (n *Node) Empty() bool { return n == nil || n.Text == "" && len(n.Children) == 0 }

// Named returns a copy of the node under another key.
func (n *Node) Named(key string) *Node {
	named := *n
	named.Key = key
	return &named
}

// Without returns a copy of a map that lacks the keys.
func (n *Node) Without(keys ...string) *Node {
	rest := *n
	rest.Children = slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool { return slices.Contains(keys, child.Key) })
	return &rest
}

// YAML returns the node as the YAML library has it, with what scalar makes of each scalar.
func (n *Node) YAML(scalar func(*Node) *yaml.Node) *yaml.Node {
	if n.Scalar() {
		return scalar(n)
	}
	out := &yaml.Node{Kind: yaml.SequenceNode, Tag: n.Tag}
	if n.Tag == Map {
		out.Kind = yaml.MappingNode
	}
	for _, child := range n.Children {
		if n.Tag == Map {
			out.Content = append(out.Content, written(&Node{Tag: String, Text: child.Key}))
		}
		out.Content = append(out.Content, child.YAML(scalar))
	}
	return out
}
