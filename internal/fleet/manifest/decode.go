package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const maxText = 1 << 20

// Values holds the fields that a manifest sets, each a string, a float64, a bool, a map[string]string,
// a JSON or a []Values. Those that are empty, and those that only the server sets, are left out.
type Values map[string]any

// Text returns a field that is a string, or else the empty string.
func (v Values) Text(name string) string {
	text, _ := v[name].(string)
	return text
}

// Decode checks a flat map, and returns its values together with every fault.
// Fields that are named as optional need not be there, although the API requires them.
func (s *Schema) Decode(flat *Node, optional ...string) (Values, []error) {
	values := Values{}
	var faults []error
	for _, entry := range flat.Children {
		switch field := s.Fields[entry.Key]; {
		case field == nil:
			faults = append(faults, Unknown(entry, s.writable()))
		case field.ReadOnly, entry.Empty():
		case field.Items != nil:
			items, found := field.Items.decodeList(entry)
			values[entry.Key], faults = items, append(faults, found...)
		default:
			if value, err := field.decode(entry); err != nil {
				faults = append(faults, err)
			} else if value != nil {
				values[entry.Key] = value
			}
		}
	}
	for _, name := range s.Required {
		if flat.Get(name).Empty() && !slices.Contains(optional, name) {
			faults = append(faults, flat.Errorf("%s: it is missing", name))
		}
	}
	return values, faults
}

func (s *Schema) writable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Fields)), func(name string) bool { return s.Fields[name].ReadOnly })
}

func (s *Schema) decodeList(list *Node) (items []Values, faults []error) {
	if list.Tag != List || slices.ContainsFunc(list.Children, func(item *Node) bool { return item.Tag != Map }) {
		return nil, []error{list.Errorf("%s: it must be a list of maps, such as [{%s: ...}]", list.Key, s.Required[0])}
	}
	for _, item := range list.Children {
		flat, err := s.Flatten(item)
		if err != nil {
			return nil, []error{err}
		}
		values, found := s.Decode(flat)
		items, faults = append(items, values), append(faults, found...)
	}
	return items, faults
}

func (f *Field) decode(node *Node) (value any, err error) {
	switch {
	case f.Wire != "":
		return f.decodeStructure(node)
	case !node.Scalar():
		err = errors.New("must be a single value: put quotes around text that begins with [ or {, or that has a colon")
	case f.is("boolean"):
		value, err = boolean(node.Text)
	case f.is("integer"), f.is("number"):
		value, err = f.number(node.Text)
	default:
		value, err = node.Text, f.checkText(node.Text)
	}
	if err != nil {
		return nil, node.Errorf("%s: it %w", node.Key, err)
	}
	return value, nil
}

func boolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, not %.64q", text)
}

// decimal leaves out 010, which some YAML readers take for eight and others for ten.
var decimal = regexp.MustCompile(`^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)

func (f *Field) number(text string) (float64, error) {
	sort, least, most := "a number", float64(math.MinInt32), float64(math.MaxInt32)
	if f.is("integer") {
		sort = "a whole number"
	}
	if f.Minimum != nil {
		least = *f.Minimum
	}
	if f.Maximum != nil {
		most = *f.Maximum
	}
	number, err := strconv.ParseFloat(text, 64)
	// A point in a whole number may part thousands, as in 4.000.
	if err != nil || !decimal.MatchString(text) || number < least || number > most || f.is("integer") && strings.ContainsAny(text, ".eE") {
		return 0, fmt.Errorf("must be %s from %.0f to %.0f in plain digits, not %.64q", sort, least, most, text)
	}
	return number, nil
}

var patterns sync.Map // of *regexp.Regexp, by their source

func (f *Field) checkText(text string) error {
	switch {
	case len(text) > maxText:
		return errors.New("is over the limit of 1 MiB")
	case strings.ContainsRune(text, 0):
		return errors.New("must be text without NUL characters")
	case f.MaxLength > 0 && utf8.RuneCountInString(text) > f.MaxLength:
		return fmt.Errorf("must have at most %d characters", f.MaxLength)
	case f.Enum != nil && !slices.Contains(f.Enum, text):
		return fmt.Errorf("cannot be %.64q: %s", text, advice(text, f.Enum))
	case f.Pattern == "":
		return nil
	}
	pattern, known := patterns.Load(f.Pattern)
	if !known {
		pattern = regexp.MustCompile(f.Pattern)
		patterns.Store(f.Pattern, pattern)
	}
	if !pattern.(*regexp.Regexp).MatchString(text) {
		return fmt.Errorf("cannot be %.64q. %s", text, f.Description)
	}
	return nil
}

// Zero returns the value that the field has when nobody has set it.
func (f *Field) Zero() any {
	switch {
	case f.Default != nil:
		return f.Default
	case f.Wire == wireMap:
		return map[string]string(nil)
	case f.Wire != "":
		return JSON("")
	case f.is("boolean"):
		return false
	case f.is("integer"), f.is("number"):
		return 0.0
	}
	return ""
}

// FromServer returns the field's value in an answer of the API, in the type that Values has for it.
func (f *Field) FromServer(raw json.RawMessage) (value any, err error) {
	if f.Wire != "" && raw != nil {
		value, err = f.structure(raw)
	} else if raw != nil {
		err = json.Unmarshal(raw, &value)
	}
	if _, isNumber := f.Zero().(float64); value == nil && isNumber {
		return 0.0, err // the server shows a number's default, but leaves out a zero
	} else if value == nil || value == "" {
		return f.Zero(), err
	}
	return value, err
}
