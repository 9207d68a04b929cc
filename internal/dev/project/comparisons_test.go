package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// isDistance reports whether an expression is a call of math.Abs, or arithmetic on one.
func isDistance(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return isDistance(e.X) || isDistance(e.Y)
	case *ast.CallExpr:
		return types.ExprString(e.Fun) == "math.Abs" || len(e.Args) == 1 && isDistance(e.Args[0])
	}
	return false
}

// blindToNaN finds the conditions that ask whether a distance is too large, which NaN never is.
// It leaves alone the arguments of calls, where such a comparison makes data.
func blindToNaN(tree ast.Node) (found []token.Pos) {
	var search func(ast.Expr)
	search = func(e ast.Expr) {
		b, ok := ast.Unparen(e).(*ast.BinaryExpr)
		if !ok {
			return
		}
		greater, less := b.Op == token.GTR || b.Op == token.GEQ, b.Op == token.LSS || b.Op == token.LEQ
		if greater && isDistance(b.X) || less && isDistance(b.Y) && !isDistance(b.X) {
			found = append(found, b.Pos())
		}
		search(b.X)
		search(b.Y)
	}
	ast.Inspect(tree, func(n ast.Node) bool {
		var conditions []ast.Expr
		switch n := n.(type) {
		case *ast.IfStmt:
			conditions = []ast.Expr{n.Cond}
		case *ast.CaseClause:
			conditions = n.List
		case *ast.AssignStmt:
			conditions = n.Rhs
		case *ast.ReturnStmt:
			conditions = n.Results
		}
		for _, condition := range conditions {
			search(condition)
		}
		return true
	})
	return found
}

func TestComparisonsBlindToNaNAreRecognised(t *testing.T) {
	for statement, want := range map[string]int{
		"if math.Abs(got-want) > 1e-9 {}":                   1,
		"if bad || (1e-9 <= math.Abs(got-want)) {}":         1,
		"if math.Abs(a)+float64(math.Abs(b))/2 >= 1e-9 {}":  1,
		"far := math.Abs(a) > 1 && math.Abs(b) > 1":         2,
		"return math.Abs(got-want) > 1e-9":                  1,
		"if !near.Equal(got, want, 1e-9*math.Abs(want)) {}": 0,
		"x := num.Indicator(math.Abs(z) > 1)":               0,
	} {
		tree, err := parser.ParseExpr("func() { " + statement + " }")
		if err != nil {
			t.Fatal(err)
		}
		if got := len(blindToNaN(tree)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

func TestNoTestComparesInAWayThatPassesOnNaN(t *testing.T) {
	files := token.NewFileSet()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		forTests := strings.HasSuffix(name, "_test.go") || strings.HasSuffix(path.Dir(name), "test")
		if err != nil || !forTests || path.Ext(name) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path.Join(root, name), nil, 0)
		if err != nil {
			return err
		}
		for _, at := range blindToNaN(file) {
			t.Errorf("%s:%d passes on NaN: compare with internal/dev/near", name, files.Position(at).Line)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
