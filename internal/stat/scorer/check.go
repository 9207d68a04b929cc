package scorer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/io/table"
)

// These bound the scratch memory that a stored formula can ask for.
const (
	mostDepth   = 32
	mostColumns = 1 << 15 // alive at once
	mostUnits   = 1024
)

// Check returns an error if scoring a row with m could fail.
func (m *Model) Check() error {
	if len(m.Inputs) > mostColumns {
		return errors.New("there are too many inputs")
	}
	for _, input := range m.Inputs {
		known := slices.Contains([]table.Kind{table.Number, table.Binary, table.Category, table.Date}, input.Kind)
		if !known || !slices.IsSorted(input.Levels) || input.Kind != table.Category && len(input.Levels) > 0 {
			return fmt.Errorf("the input %q has an unknown kind, or levels that are out of place", input.Name)
		}
	}
	vectors := m.Vectors()
	for _, formulas := range m.Folds {
		if len(formulas) != 0 && len(formulas) != vectors {
			return errors.New("the folds differ in their number of formulas")
		}
		for _, f := range formulas {
			if err := f.Check(len(m.Inputs)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Check returns an error if scoring a row of that many columns with f could fail.
func (f *Formula) Check(columns int) error { return f.check(columns, 0, 0) }

func (f *Formula) check(columns, depth, alive int) error {
	if f == nil {
		return errors.New("a formula is absent")
	}
	if alive += len(f.Set) + len(f.Columns); depth > mostDepth || alive > mostColumns {
		return errors.New("a formula is nested too deeply, or has too many columns")
	}
	columns, err := f.checkView(columns)
	err = cmp.Or(err, checkSteps(f.Then), checkTerms(f.Terms, columns), f.Network.check(columns))
	if len(f.Slopes) > columns {
		return errors.New("a formula has more slopes than columns")
	}
	for _, t := range f.Trees {
		err = cmp.Or(err, t.check(columns))
	}
	for _, member := range f.Members {
		err = cmp.Or(err, member.Formula.check(columns, depth+1, alive))
	}
	if f.Nudge != nil {
		err = cmp.Or(err, f.Nudge.check(columns, depth+1, alive))
	}
	return err
}

var errColumn = errors.New("a formula names a column that it does not have")

func within(k, n int) bool { return 0 <= k && k < n }

// checkView returns how many columns the parts of f see.
func (f *Formula) checkView(columns int) (int, error) {
	for _, s := range f.Set {
		if !within(s.Column, columns+1) {
			return 0, errColumn
		}
		columns = max(columns, s.Column+1)
	}
	for _, c := range f.Columns {
		if !within(c.From, columns) {
			return 0, errColumn
		}
		if err := checkSteps(c.Steps); err != nil {
			return 0, err
		}
	}
	return cmp.Or(len(f.Columns), columns), nil
}

func checkSteps(steps []Step) error {
	for _, s := range steps {
		o, known := ops[s.Op]
		if !known || len(s.Args) < o.args || len(s.Args) > o.args && !o.open {
			return fmt.Errorf("there is no step %.40q of %s", s.Op, num.Counted(len(s.Args), "argument"))
		}
	}
	return nil
}

func checkTerms(terms []Term, columns int) error {
	for _, t := range terms {
		for _, f := range t.Factors {
			if !within(f.Column, columns) {
				return errColumn
			}
			if !slices.Contains([]Shape{Linear, Rising, Falling, Above, Below}, f.Shape) {
				return fmt.Errorf("there is no shape %.40q", f.Shape)
			}
		}
	}
	return nil
}

func (t Tree) check(columns int) error {
	if len(t.Values) != len(t.Splits)+1 {
		return errors.New("a tree does not have a value for each leaf")
	}
	for k, s := range t.Splits {
		switch {
		case !within(int(s.Column), columns):
			return errColumn
		case !within(int(s.Leaf), k+1):
			return errors.New("a tree splits a leaf that it does not have")
		case s.First == s.Last+1 || slices.ContainsFunc(s.Bins, func(b int) bool { return !within(b, 256) }):
			return errors.New("a tree's split has impossible bins")
		}
	}
	return nil
}

func (n *Network) check(columns int) error {
	if n == nil {
		return nil
	}
	sized := within(n.Heads, columns+1) && within(n.Units-1, mostUnits) && n.Units%vec.Lanes == 0
	if !sized || len(n.Weights) != n.shape(columns).Size() {
		return errors.New("a network's weights do not fit its shape")
	}
	return nil
}
