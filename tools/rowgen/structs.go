package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// field is a field of a generated struct. Its key is its name on the wire or in the table.
type field struct{ name, key, goType string }

func (f field) isPointer() bool { return strings.HasPrefix(f.goType, "*") }
func (f field) isMap() bool {
	return strings.HasPrefix(f.goType, "map[") || strings.HasPrefix(f.goType, "wire.")
}
func (f field) isSlice() bool { return strings.HasPrefix(f.goType, "[]") }

type fields []field

func (all fields) byKey(key string) (field, bool) {
	return all.find(func(f field) bool { return f.key == key })
}

func (all fields) byName(name string) (field, bool) {
	return all.find(func(f field) bool { return f.name == name })
}

func (all fields) find(match func(field) bool) (field, bool) {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return field{}, false
}

// readStructs returns the structs that a Go file declares, with keys from the given tag.
func readStructs(path, tag string) (map[string]fields, error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	structs := map[string]fields{}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		body, ok := spec.Type.(*ast.StructType)
		if !ok {
			continue
		}
		for _, declared := range body.Fields.List {
			f := field{name: declared.Names[0].Name, goType: types.ExprString(declared.Type)}
			if declared.Tag != nil {
				f.key = reflect.StructTag(strings.Trim(declared.Tag.Value, "`")).Get(tag)
			}
			structs[spec.Name.Name] = append(structs[spec.Name.Name], f)
		}
	}
	return structs, nil
}
