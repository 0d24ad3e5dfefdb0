// Command apilist prints what the module's public packages export, a line for each fact that a
// program can depend on. Run it in the module's folder.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// withoutNames removes parameter names, which no caller can depend on.
func withoutNames(tuple *types.Tuple) *types.Tuple {
	var unnamed []*types.Var
	for v := range tuple.Variables() {
		unnamed = append(unnamed, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(unnamed...)
}

func spell(t types.Type) string {
	var generics string
	if f, ok := t.(*types.Signature); ok {
		for parameter := range f.TypeParams().TypeParams() {
			generics += fmt.Sprintf("[%s %s] ", parameter, spell(parameter.Constraint()))
		}
		parameters, results := withoutNames(f.Params()), withoutNames(f.Results())
		t = types.NewSignatureType(nil, nil, nil, parameters, results, f.Variadic())
	}
	// An alias of an internal type is listed with that type's members, under its public name.
	text := strings.ReplaceAll(
		types.TypeString(t, (*types.Package).Name),
		"abi.Error",
		"wick.Error",
	)
	if internal.MatchString(text) {
		log.Fatalf("an internal type is public in %s", text)
	}
	return generics + text
}

var internal = regexp.MustCompile(`\b(abi|bridge)\.`)

// optionsOf names the options that a call's type accepts.
func optionsOf(call *types.Named) (names []string) {
	scope := call.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		t := scope.Lookup(name).Type()
		if !types.IsInterface(t) && types.AssignableTo(t, call) {
			names = append(names, name)
		}
	}
	return names
}

func listType(name string, t types.Type) {
	if strings.HasPrefix(spell(t), "option.For") {
		fmt.Println(name, "takes", strings.Join(optionsOf(t.(*types.Named)), " "))
		return
	}
	methods := types.NewMethodSet(types.NewPointer(t))
	switch under := t.Underlying().(type) {
	case *types.Struct:
		fmt.Println(name, "struct")
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				fmt.Printf("%s field %02d: %s %s\n", name, i, field.Name(), spell(field.Type()))
			}
		}
	default:
		// An interface is one line, because a new method would break the types that satisfy it.
		fmt.Println(name, "is", spell(under))
	}
	for method := range methods.Methods() {
		if method.Obj().Exported() {
			fmt.Printf("%s.%s %s\n", name, method.Obj().Name(), spell(method.Type()))
		}
	}
}

func list(p *types.Package) {
	for _, short := range p.Scope().Names() {
		// Internal takes a key that no program can make.
		if !token.IsExported(short) || short == "Internal" {
			continue
		}
		name := p.Name() + "." + short
		switch object := p.Scope().Lookup(short).(type) {
		case *types.TypeName:
			listType(name, types.Unalias(object.Type()))
		case *types.Const:
			fmt.Println(name, spell(object.Type()), "=", object.Val())
		default:
			fmt.Println(name, spell(object.Type()))
		}
	}
}

func main() {
	const format = "{{.ImportPath}}\t{{.Export}}\t{{.Standard}}"
	command := exec.Command("go", "list", "-export", "-deps", "-f", format, "./...")
	command.Stderr = os.Stderr
	listing, err := command.Output()
	if err != nil {
		log.Fatal(err)
	}
	compiled := map[string]string{}
	packages := importer.ForCompiler(
		token.NewFileSet(),
		"gc",
		func(path string) (io.ReadCloser, error) {
			return os.Open(compiled[path])
		},
	)
	private := regexp.MustCompile(`/(internal|examples)(/|$)`)
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		compiled[fields[0]] = fields[1]
		// Importing the option package lists every option type, not only those that a public
		// package names.
		if strings.HasSuffix(fields[0], "/internal/option") {
			if _, err := packages.Import(fields[0]); err != nil {
				log.Fatal(err)
			}
		}
		if fields[2] == "true" || private.MatchString(fields[0]) {
			continue
		}
		p, err := packages.Import(fields[0])
		if err != nil {
			log.Fatal(err)
		}
		list(p)
	}
}
