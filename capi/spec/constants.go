package spec

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// A Group is one block of constants in package abi.
type Group struct {
	Doc        string
	Cast, Enum string // the C type that they are cast to, or are the members of, if any
	Constants  []Constant
}

// A Constant has its value as that is written.
type Constant struct{ Name, Value string }

// Groups returns the constants of the standard ABI.
func Groups() ([]Group, error) {
	return groupsIn(func(path string) bool { return path != "abi/vendors.go" })
}

func groupsIn(wanted func(path string) bool) (groups []Group, err error) {
	err = eachFile("abi/*.go", func(path, text string) error {
		if !wanted(path) {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, d := range file.Decls {
			if block, ok := d.(*ast.GenDecl); ok && block.Tok == token.CONST {
				groups = append(groups, groupOf(block))
			}
		}
		return nil
	})
	return groups, err
}

func groupOf(block *ast.GenDecl) Group {
	g := Group{Doc: strings.TrimSpace(block.Doc.Text())}
	switch directive, cType, _ := strings.Cut(block.Doc.List[len(block.Doc.List)-1].Text, " "); directive {
	case "//abi:cast":
		g.Cast = cType
	case "//abi:enum":
		g.Enum = cType
	}
	for _, s := range block.Specs {
		c := s.(*ast.ValueSpec)
		g.Constants = append(g.Constants, Constant{c.Names[0].Name, types.ExprString(c.Values[0])})
	}
	return g
}
