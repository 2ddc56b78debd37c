package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var checkout = os.DirFS("../..")

// tested matches the files that a block may come from.
var tested = []string{
	"examples/*/*.go", "mpi/*_test.go", "mpi/*/*_test.go", "test/*/*_test.go", "test/*/testdata/*.c",
	"test/*/testdata/*/*.go", "capi/ctest/testdata/*.c", "capi/ctest/testdata/*/*.c",
	"capi/ctest/testdata/fortran/*.f90", "capi/ctest/testdata/fortran/special/*",
}

// read returns the text of the files that match the patterns, by name.
func read(t *testing.T, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		names, _ := fs.Glob(checkout, pattern)
		for _, name := range names {
			text, err := fs.ReadFile(checkout, name)
			if err != nil {
				t.Fatal(err)
			}
			files[name] = string(text)
		}
	}
	if len(files) == 0 {
		t.Fatalf("nothing matches %q", patterns)
	}
	return files
}

func manual(t *testing.T) map[string]string { return read(t, "*.md", "docs/*.md") }

var (
	block   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	comment = regexp.MustCompile(`(?m)(^|\s)//.*`)
	gap     = regexp.MustCompile(`(?m)^\s*// \.\.\.$`)
)

func bare(code string) string {
	return strings.Join(strings.Fields(comment.ReplaceAllString(code, "")), " ")
}

func isExcerpt(code, source string) (found bool) {
	for _, part := range gap.Split(code, -1) {
		if _, source, found = strings.Cut(source, bare(part)); !found {
			break
		}
	}
	return found
}

func TestCodeComesFromTestedFiles(t *testing.T) {
	var sources []string
	for _, text := range read(t, tested...) {
		sources = append(sources, bare(text))
	}
	for name, page := range manual(t) {
		for _, match := range block.FindAllStringSubmatch(page, -1) {
			language, code := match[1], match[2]
			if slices.Contains([]string{"go", "c", "fortran"}, language) && !slices.ContainsFunc(sources, func(source string) bool { return isExcerpt(code, source) }) {
				t.Errorf("%s shows code that is in no tested file; add it to test/docs/excerpts_test.go:\n%s", name, code)
			}
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`)
	span        = regexp.MustCompile("`[^`\n]+`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func prose(page string) string { return block.ReplaceAllString(page, "") }

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(page), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(span.ReplaceAllString(prose(page), ""), -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", name, target, anchor)
			}
		}
	}
}

// goName matches a name after a package, or after the manual's usual variable for a type.
var goName = regexp.MustCompile(`\b(?:mpi|mpitest|pool|c|f|g|v|w|req|layout|shape)\.([A-Z]\w*)`)

func TestGoNamesExist(t *testing.T) {
	declared := map[string]bool{}
	for name, text := range read(t, "mpi/*.go", "mpi/*/*.go") {
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				declared[node.Name.Name] = true
			case *ast.TypeSpec:
				declared[node.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					declared[name.Name] = true
				}
			}
		}
	}
	for name, page := range manual(t) {
		for _, match := range goName.FindAllStringSubmatch(strings.Join(span.FindAllString(prose(page), -1), " "), -1) {
			if !declared[match[1]] {
				t.Errorf("%s speaks of %s, which is not declared", name, match[0])
			}
		}
	}
}
