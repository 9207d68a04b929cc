package decide

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Log is a table with what a message needs to point into it. Its methods
// take the flag that named a column, and refuse what they cannot use.
type Log struct {
	*table.Table
	Name   string   // the file, as the user wrote it
	Header []string // every column of the file; nil if the table has them all
	Origin []int32  // each row's place in the file; nil if no row was left out
	Notes  []string

	Unfiltered *table.Table // all of the file's rows; it may be nil if Origin is

	Read     load.Data    // before any column was derived; it may be empty if none was
	Identity result.Data  // of the columns as they were read
	Memory   memory.Study // what the method needs, within the limit
}

// Row returns the number, from 1, that row i has in the file.
func (l Log) Row(i int) int {
	if l.Origin != nil {
		i = int(l.Origin[i])
	}
	return i + 1
}

// Fault returns an error at row i.
func (l Log) Fault(i int, format string, args ...any) *fault.Error {
	return fault.New(format, args...).At("%s, row %d", l.Name, l.Row(i))
}

// Lookup returns a column that may have gaps.
func (l Log) Lookup(flag, name string) (*table.Column, error) {
	switch c := l.Column(name); {
	case c == nil:
		return nil, fault.New("there is no column %q for %s", name, flag).At("%s", l.Name).
			Try("%s", fault.SuggestOne(name, l.Available()))
	case c.Kind() == table.Unsupported:
		return nil, fault.New("column %q, for %s, has a type that cannot be read", name, flag).At("%s", l.Name).
			Try("export it as numbers or text")
	default:
		return c, nil
	}
}

// Available returns the name of every column of the file, read or not.
func (l Log) Available() []string {
	if l.Header != nil {
		return l.Header
	}
	return l.Names()
}

// Complete returns a column that has a value in every row.
func (l Log) Complete(flag, name string) (*table.Column, error) {
	c, err := l.Lookup(flag, name)
	if err == nil && c.Missing() > 0 {
		first := slices.IndexFunc(c.Values(), math.IsNaN)
		return nil, l.Fault(first, "column %q, for %s, has no value (%s in all)",
			name, flag, num.Counted(c.Missing(), "row")).
			Try("fill the gaps, or leave those rows out with --where")
	}
	return c, err
}

// Numbers returns a column's values, which are all finite.
func (l Log) Numbers(flag, name string) ([]float64, error) {
	c, err := l.Complete(flag, name)
	if err != nil {
		return nil, err
	}
	if c.Kind() == table.Category || c.Kind() == table.Date {
		i := firstText(c)
		return nil, l.Fault(i, "column %q, for %s, holds %.60q, which is not a number", name, flag, c.Text(i))
	}
	return c.Values(), l.moderate(c)
}

// moderate refuses values so large that sums of their squares would overflow, or so small that they would vanish.
func (l Log) moderate(c *table.Column) error {
	if i := slices.IndexFunc(c.Values(), func(v float64) bool { return math.Abs(v) > 1e100 }); i >= 0 {
		return l.Fault(i, "column %q holds %v, which is too large to compute with", c.Name(), c.Values()[i]).
			Try("if it stands for a missing value, name it in --na-values")
	}
	larger := func(than float64) bool {
		return slices.ContainsFunc(c.Values(), func(v float64) bool { return math.Abs(v) > than })
	}
	if larger(0) && !larger(1e-100) {
		return fault.New("every value of column %q is within 1e-100 of zero, too small to compute with", c.Name()).
			At("%s", l.Name).Try("rescale it")
	}
	return nil
}

// Probabilities returns a column's values, which all lie in [0, 1]. The
// probability of something that happened must also be above zero.
func (l Log) Probabilities(flag, name string, happened bool) ([]float64, error) {
	p, err := l.Numbers(flag, name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(p, func(v float64) bool { return v < 0 || v > 1 || happened && v == 0 })
	if i < 0 {
		return p, nil
	}
	problem := l.Fault(i, "column %q, for %s, holds %v, which is not a probability", name, flag, p[i])
	switch low, high := slices.Min(p), slices.Max(p); {
	case low < 0 && high <= 0:
		return nil, problem.Try("no value is above zero, so they look like logarithms; " +
			"give the probabilities themselves")
	case p[i] == 0:
		return nil, l.Fault(i, "column %q, for %s, holds 0, but an action that was taken cannot have had probability 0",
			name, flag).
			Try("give the probability of the action in that row, without rounding")
	case low >= 0 && high <= 100 && num.Median(p) > 1:
		return nil, problem.Try("the values look like percentages, or like weights; " +
			"divide percentages by 100, and invert weights")
	}
	return nil, problem.Try("a probability lies between 0 and 1")
}

// Levels are a column's distinct values, in increasing order, and each row's place among them.
type Levels struct {
	Of    []int32 // -1 where the value is missing
	Names []string

	labeled level.Set // set if the levels also answer to labels or codes
}

// LevelsOf numbers the values of c.
func LevelsOf(c *table.Column) Levels {
	set := level.Of(c)
	levels := Levels{Of: set.Of, Names: set.Names()}
	if c.Labels() != nil {
		levels.labeled = set
	}
	return levels
}

// Counts returns the number of rows at each level.
func (v Levels) Counts() []int {
	counts := make([]int, len(v.Names))
	for _, code := range v.Of {
		counts[code]++
	}
	return counts
}

// Actions returns the levels of a column of actions, of which there are at most most.
func (l Log) Actions(name string, most int) (Levels, error) {
	c, err := l.Complete("--action", name)
	if err != nil {
		return Levels{}, err
	}
	actions := LevelsOf(c)
	if len(actions.Names) > most {
		return Levels{}, fault.New("column %q, for --action, has %s distinct values, and the limit is %d",
			name, num.Count(len(actions.Names)), most).
			At("%s", l.Name).Try("check that it is the right column, or group its values")
	}
	return actions, nil
}

// Select returns the columns that names or globs take. A glob passes over the
// columns in roles, and a name of one is refused.
func (l Log) Select(flag string, patterns []string, roles ...string) ([]*table.Column, error) {
	var columns []*table.Column
	var problems []error
	for _, pattern := range patterns {
		names := slices.DeleteFunc(l.Names(), func(name string) bool {
			return !glob.Matches(pattern, name) || slices.Contains(roles, name)
		})
		switch {
		case slices.Contains(roles, pattern):
			problems = append(problems, fault.New("%s names %q, which has another role", flag, pattern).
				Try("leave it out of %s", flag))
			continue
		case l.Column(pattern) != nil || len(names) == 0:
			names = []string{pattern}
		}
		for _, name := range names {
			c, err := l.Lookup(flag, name)
			if err == nil {
				err = l.moderate(c)
			}
			if err != nil {
				problems = append(problems, err)
			} else if !slices.Contains(Names(columns), name) {
				if _, _, coded := level.LooksCoded(c); coded {
					c = level.AsCategory(c)
				}
				columns = append(columns, c)
			}
		}
	}
	return columns, errors.Join(problems...)
}

// Report starts the report of a method that uses every row of l and those covariates.
func (l Log) Report(title string, covariates []*table.Column) Report {
	r := NewReport(title)
	r.Data = l.Identity
	r.Data.RowsRead, r.Data.RowsUsed = max(l.Identity.RowsRead, l.Len()), l.Len()
	r.Data.Covariates, r.Data.Dropped = Names(covariates), []result.Dropped{}
	if filtered := r.Data.RowsRead - l.Len(); filtered > 0 {
		r.Data.Dropped = append(r.Data.Dropped, result.Dropped{Reason: "where", Rows: filtered})
	}
	r.Notes = append(r.Notes, l.Notes...)
	return r
}

// Fingerprint hashes the values in the rows kept, for a seed that differs from one log to the next.
func (l Log) Fingerprint() string {
	hash := sha256.New()
	for _, c := range l.Columns() {
		column := c.Hash()
		hash.Write(column[:])
	}
	return hex.EncodeToString(hash.Sum(nil))
}
