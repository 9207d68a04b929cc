package words

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite vocabulary.txt from the project's sentences")

// speakers are the folders whose text may reach a result.
var speakers = []string{
	"internal/attack", "internal/design", "internal/study", "internal/stat", "internal/interpret", "internal/base/num",
	"internal/input/prepare", "internal/input/load", "internal/input/source", "internal/command/compare",
	"nuisance", "pipeline",
}

// sentences returns the text in a Go file, other than in errors, tags and imports.
func sentences(t *testing.T, path string) (all []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec, *ast.Field:
			return false
		case *ast.CallExpr:
			if call, ok := n.Fun.(*ast.SelectorExpr); ok {
				return !slices.Contains([]string{"Try", "Refuse", "Errorf", "In", "At", "MustCompile"}, call.Sel.Name)
			}
		case *ast.BasicLit:
			if text, err := strconv.Unquote(n.Value); err == nil && n.Kind == token.STRING {
				all = append(all, text)
			}
		}
		return true
	})
	return all
}

func ownWords(t *testing.T) []string {
	t.Helper()
	found := map[string]bool{}
	word, skipped := regexp.MustCompile(`\b[A-Za-z]+\b`), regexp.MustCompile("`[^`]*`|%[-+.\\d\\[\\]]*[a-z]")
	for _, folder := range speakers {
		err := filepath.WalkDir(filepath.Join("../../..", folder), func(path string, _ fs.DirEntry, err error) error {
			if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			for _, s := range sentences(t, path) {
				s = skipped.ReplaceAllString(s, "_")
				for _, at := range word.FindAllStringIndex(s, -1) {
					before, own, after := s[:at[0]], s[at[0]:at[1]], s[at[1]:]
					found[strings.ToLower(own)] = true
					if phrase, fits := slot(before, own, after); fits && phrase != own {
						found[phrase] = true
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// A word that the list lacks matters only to a labelled column of that very name, so a few may wait.
func TestTheVocabularyKeepsUpWithTheSentences(t *testing.T) {
	own := ownWords(t)
	if *update {
		if err := os.WriteFile("vocabulary.txt", []byte(strings.Join(own, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	lacking := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return vocabulary()[word] })
	if len(lacking) > len(own)/10 {
		t.Errorf("vocabulary.txt lacks %d of %d entries: run go test ./reports/internal/words -update",
			len(lacking), len(own))
	}
}
