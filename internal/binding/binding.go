// Package binding describes the API's operations as commands. tools/apigen derives the
// descriptions from the schema's x-cli values and writes them to gen/clibind.
package binding

import (
	"regexp"
	"slices"
	"strings"
)

// Operation says how to call one operation from the command line.
type Operation struct {
	ID, Method, Path              string
	Summary, Description, Example string

	Commands []string // each way to spell the command, such as "get agents"
	Args     []string // the inputs that may also be given by position
	Custom   bool     // hand-written code runs the command
	Public   bool     // it needs no login

	Inputs  []Input
	HasBody bool

	Result  string         // the Shape of the answer, or of a list's items
	Paged   bool           // the answer is one page of a list
	Remarks map[int]string // what to tell the user, by HTTP status
}

// Input returns the input of the given name.
func (o Operation) Input(name string) (Input, bool) {
	i := slices.IndexFunc(o.Inputs, func(in Input) bool { return in.Name == name })
	if i < 0 {
		return Input{}, false
	}
	return o.Inputs[i], true
}

// Project is the name of the input that --project sets.
const Project = "project_id"

// Input is a parameter, or a field of the request's body.
type Input struct {
	Name     string
	In       Location
	Type     Type
	Required bool
	Nullable bool
	Explode  bool // a list in the query repeats its key, and is not joined by commas
	Enum     []string
	Aliases  []string
	Short    string // the flag's one letter
	Secret   bool   // nothing that was typed for it may be shown
	Default  string // sent when the user gives no value
	Current  bool   // the default is the current project
	Help     string
}

// Flag returns the name of the input's flag.
func (in Input) Flag() string { return Kebab(in.Name) }

// FileFlag returns the name of the flag that reads the value from a file, if the input has one.
func (in Input) FileFlag() (string, bool) {
	return in.Flag() + "-file", in.Type == Text || in.Type == JSON
}

// Location is the part of a request that carries an input.
type Location string

// The parts of a request.
const (
	Path   Location = "path"
	Query  Location = "query"
	Header Location = "header"
	Body   Location = "body"
)

// Type says how a value is typed in and shown.
type Type string

// The types of values.
const (
	String  Type = "string"
	Text    Type = "text" // a string that may be too long for an argument
	Time    Type = "time"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	List    Type = "list" // of strings
	Map     Type = "map"  // of strings
	JSON    Type = "json"
)

// Shape says how to show the objects of one schema.
type Shape struct {
	Name    string
	Key     string // the field that identifies the object, if the first column does not
	Columns []string
	Wide    []string // what -o wide adds
	Print   string   // the field that is shown in place of the whole object

	Times   []string
	Encoded []string          // fields that travel as strings of JSON
	Nested  map[string]string // the Shape of each field that holds objects
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// Kebab spells a name of the schema as the command line does: orderBy and order_by become order-by,
// and APIToken becomes api-token.
func Kebab(name string) string {
	return strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "$1$3-$2$4"), "_", "-"))
}
