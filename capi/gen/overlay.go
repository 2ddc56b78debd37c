package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// overlay returns the files of a "go build -overlay", by their paths below out. Under it,
// every function of the given packages is nosplit, and so is any other that is marked
// //direct:nosplit. The sources cannot say so themselves: with -race or -N their frames
// may exceed what the linker allows, and Go programs would not link.
func overlay(out string, patterns []string) (map[string][]byte, error) {
	changed := map[string][]byte{}
	err := rewrite(changed, "./internal/...", func(_ string, source []byte) ([]byte, error) {
		return bytes.ReplaceAll(source, []byte("\n//direct:nosplit\n"), []byte("\n//go:nosplit\n")), nil
	})
	for _, pattern := range patterns {
		err = errors.Join(err, rewrite(changed, pattern, withoutStackChecks))
	}
	if err != nil {
		return nil, err
	}
	files, replace := map[string][]byte{}, map[string]string{}
	for path, source := range changed {
		name := filepath.Join("_nosplit", path)
		files[name], replace[path] = source, filepath.Join(out, name)
	}
	files["overlay.json"], err = json.MarshalIndent(map[string]any{"Replace": replace}, "", "\t")
	return files, err
}

// rewrite adds to changed the sources of a pattern that edit changes.
func rewrite(changed map[string][]byte, pattern string, edit func(path string, source []byte) ([]byte, error)) error {
	paths, err := sourcesOf(pattern)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		edited, err := edit(path, source)
		if err != nil {
			return err
		}
		if !bytes.Equal(edited, source) {
			changed[filepath.Clean(path)] = edited
		}
	}
	return err
}

// sourcesOf returns the Go files in a folder, or with the suffix /... also below it.
func sourcesOf(pattern string) (paths []string, err error) {
	root, recursive := strings.CutSuffix(pattern, "/...")
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != root && (!recursive || d.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// withoutStackChecks marks each function nosplit, and keeps the numbers of the lines.
func withoutStackChecks(path string, source []byte) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var marked []byte
	done := 0
	for _, d := range file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok && f.Body != nil && !hasDirective(f, "//direct:never") && !callsItself(f) {
			at := positions.Position(f.Pos())
			marked = fmt.Appendf(marked, "%s//go:nosplit\n//line :%d:1\n", source[done:at.Offset], at.Line)
			done = at.Offset
		}
	}
	return append(marked, source[done:]...), nil
}

// callsItself reports whether f is recursive, which the linker forbids of a nosplit function.
func callsItself(f *ast.FuncDecl) bool {
	name := f.Name.Name
	if f.Recv != nil && f.Recv.List[0].Names != nil {
		name = f.Recv.List[0].Names[0].Name + "." + name
	}
	for node := range ast.Preorder(f.Body) {
		if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == name {
			return true
		}
	}
	return false
}
