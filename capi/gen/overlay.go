package main

import (
	"encoding/json"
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

// overlay returns the files of a "go build -overlay" under which every function of
// the given packages is nosplit, by their paths below out. The sources cannot say so
// themselves: with -race or -N their frames may exceed what the linker allows.
func overlay(out string, patterns []string) (map[string][]byte, error) {
	files, replace := map[string][]byte{}, map[string]string{}
	for _, pattern := range patterns {
		paths, err := sourcesOf(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			name := filepath.Join("_nosplit", path)
			if files[name], err = withoutStackChecks(path, source); err != nil {
				return nil, err
			}
			replace[path] = filepath.Join(out, name)
		}
	}
	var err error
	files["overlay.json"], err = json.MarshalIndent(map[string]any{"Replace": replace}, "", "\t")
	return files, err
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
