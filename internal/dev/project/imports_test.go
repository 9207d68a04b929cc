// Package project holds the tests of the project as a whole.
package project

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../../.."
	module = "github.com/causal/causal/"
)

// layers lists the folders from the ground up. A package may import only from
// its own line and the lines before. docs/architecture.md explains them.
var layers = [][]string{
	{"internal/base"},
	{"pipeline/spec", "pipeline/result", "io/table", "io/store", "estimators"},
	{"internal/stat", "internal/interpret", "nuisance"},
	{"internal/input", "io/source"},
	{"internal/study"},
	{designs},
	{"internal/attack", "internal/stream"},
	{"pipeline"},
	{"internal/decide", "internal/command", "internal/output", "internal/remote", "reports", "datasets"},
	{"cmd", "examples", "internal/dev"},
}

// designs holds the table of designs, and a folder for each.
const designs = "internal/design"

// narrow gives packages a shorter list than their layer would allow, beside the first layer and themselves.
var narrow = map[string][]string{
	"estimators":         {},
	"pipeline/spec":      {},
	"pipeline/result":    {},
	"io/table":           {},
	"reports":            {"pipeline/result", "internal/interpret"},
	"internal/interpret": {"pipeline/result"},
	"nuisance": {
		"io/table", "io/store", "pipeline/spec",
		"internal/stat/absorb", "internal/stat/doubt", "internal/stat/feature", "internal/stat/scorer",
	},
}

// homes keeps each heavy library in one place, so that a program which does not need it does not build it.
var homes = map[string][]string{
	"go.temporal.io":                    {"internal/remote/temporal"},
	"github.com/aws":                    {"internal/remote/s3"},
	"github.com/minio":                  {"internal/remote/s3"},
	"github.com/jackc":                  {"internal/remote/query"},
	"modernc.org":                       {"internal/remote/query"},
	"github.com/apache/arrow":           {"internal/input/source", "internal/remote/query"},
	"github.com/xuri":                   {"internal/input/source"},
	"github.com/parquet-go":             {"internal/input/source", "internal/output/sink"},
	"github.com/expr-lang":              {"internal/input/expression"},
	"github.com/goccy/go-yaml":          {"internal/base/yamltree", "internal/command/compare"},
	"codeberg.org/go-pdf":               {"reports/internal/plot"},
	"codeberg.org/go-fonts":             {"reports/internal/plot"},
	"github.com/spf13":                  {"cmd"},
	module + "internal/remote/query":    {"cmd"},
	module + "internal/remote/s3":       {"cmd", "internal/dev/integration"},
	module + "internal/remote/temporal": {"cmd", "internal/dev/integration"},
}

func within(name, tree string) bool { return name == tree || strings.HasPrefix(name, tree+"/") }

// place returns the longest entry of layers that holds a package, and its layer.
func place(name string) (entry string, layer int) {
	for k, entries := range layers {
		for _, candidate := range entries {
			if within(name, candidate) && len(candidate) > len(entry) {
				entry, layer = candidate, k
			}
		}
	}
	return entry, layer
}

// designOf returns the name of the design that a package belongs to, or "".
func designOf(name string) string {
	below, inside := strings.CutPrefix(name, designs+"/")
	if !inside {
		return ""
	}
	folder, _, _ := strings.Cut(below, "/")
	return folder
}

func allowed(from, imported string) bool {
	for library, places := range homes {
		if within(imported, library) &&
			!slices.ContainsFunc(places, func(home string) bool { return within(from, home) }) {
			return false
		}
	}
	to, ours := strings.CutPrefix(imported, module)
	if !ours {
		return true
	}
	if to == "internal/dev/near" {
		return strings.HasSuffix(from, "test") // Beside tests, only the packages that support them compare so.
	}
	if own := designOf(from); own != "" && within(to, designs) {
		return designOf(to) == own
	}
	if designOf(to) != "" {
		return from == designs // All others go through the table.
	}
	fromEntry, fromLayer := place(from)
	toEntry, toLayer := place(to)
	if list, isNarrow := narrow[fromEntry]; isNarrow {
		listed := slices.ContainsFunc(list, func(tree string) bool { return within(to, tree) })
		return toLayer == 0 || toEntry == fromEntry || listed
	}
	return toLayer <= fromLayer
}

func TestTheRulesRefuseWhatTheyShould(t *testing.T) {
	for _, c := range [][2]string{
		{"internal/design", module + "internal/attack/check"}, {"reports/internal/plot", module + "internal/design"},
		{"pipeline", module + "reports"},
		{"internal/design/did", module + "internal/design/adjustment"},
		{"internal/design/did", module + "internal/design"},
		{"internal/attack/check", module + "internal/design/iv"},
		{"internal/study", module + "internal/design"},
		{"estimators", module + "io/table"},
		{"pipeline", "go.temporal.io/sdk/client"},
	} {
		if allowed(c[0], c[1]) {
			t.Errorf("%s is allowed to import %s", c[0], c[1])
		}
	}
}

func TestPackagesImportOnlyWhatTheyMay(t *testing.T) {
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if entry, _ := place(path.Dir(name)); entry == "" {
			t.Errorf("%s is in no layer", name)
		}
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); imported == "C" || !allowed(path.Dir(name), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
