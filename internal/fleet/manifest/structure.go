package manifest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/sdk/wire"
)

// The values of x-wire that need more than a wire.Document.
const (
	wireMap     = "StringMap"
	wireServers = "MCPServers"
)

// JSON is an object or an array, written so that equal values are equal strings.
type JSON string

// MarshalJSON writes the value itself.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(j), nil }

func (f *Field) decodeStructure(node *Node) (any, error) {
	if f.Wire == wireMap && node.Tag == Map {
		if i := slices.IndexFunc(node.Children, func(entry *Node) bool { return !entry.Scalar() }); i >= 0 {
			return nil, node.Children[i].Errorf("%s.%s: it must be a single value: put quotes around it", node.Key, ShowKey(node.Children[i].Key))
		}
	}
	raw, err := json.Marshal(node.plain(f.Wire == wireMap || f.Wire == wireServers))
	if err != nil {
		return nil, node.Errorf("%s: %w", node.Key, err)
	}
	value, err := f.structure(raw)
	if err != nil {
		return nil, node.Errorf("%s: it %w", node.Key, err)
	}
	return value, nil
}

// structure reads a field as the server does, so that it takes and refuses the same. Empty is nil.
func (f *Field) structure(raw []byte) (_ any, err error) {
	switch f.Wire {
	case wireMap:
		var entries wire.StringMap
		if err := entries.UnmarshalJSON(raw); err != nil || len(entries) == 0 {
			return nil, err
		}
		return map[string]string(entries), nil
	case wireServers:
		var servers wire.MCPServers
		if err = servers.UnmarshalJSON(raw); err == nil {
			raw, err = servers.MarshalJSON()
		}
	default:
		var document wire.Document
		err = document.UnmarshalJSON(raw)
		raw = document
	}
	if err != nil || len(raw) <= len("{}") {
		return nil, err
	}
	return JSON(raw), nil
}

// plain returns the node as a value for encoding/json. A number that JSON cannot write stays text.
func (n *Node) plain(allText bool) any {
	switch {
	case n.Tag == Map:
		entries := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			entries[child.Key] = child.plain(allText)
		}
		return entries
	case n.Tag == List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = child.plain(allText)
		}
		return items
	case n.Tag == Null:
		return nil
	case allText:
		return n.Text
	case n.Tag == "!!bool":
		return strings.EqualFold(n.Text, "true")
	case (n.Tag == "!!int" || n.Tag == "!!float") && json.Valid([]byte(n.Text)):
		return json.RawMessage(n.Text)
	}
	return n.Text
}
