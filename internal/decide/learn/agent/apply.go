package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
)

// Open reads a stored policy, and refuses one that could not be followed.
func Open(stored []byte, where string) (*Policy, error) {
	// The format is read first, since a newer one may give other fields other shapes.
	var head struct{ Format int }
	err := json.Unmarshal(stored, &head)
	if err == nil && head.Format > Format {
		return nil, fault.New("a newer causal wrote this policy, in format %d; this one reads formats up to %d",
			head.Format, Format).At("%s", where).Try("upgrade causal, or learn the policy again with this one")
	}
	p := new(Policy)
	if err == nil {
		err = json.Unmarshal(stored, p)
	}
	if err == nil && (p.Format <= 0 || !p.whole() || !p.fits(p.Rule)) {
		err = errors.New("its parts do not fit together")
	}
	if err != nil {
		return nil, fault.New("the policy is damaged: %v", err).At("%s", where).Try("learn it again")
	}
	return p, nil
}

func (f *Frame) whole() bool {
	a := f.Actions
	broken := func(c Column) bool {
		if c.IsNumber() {
			return len(c.Knots) == 0 || !slices.IsSorted(c.Knots) || !(c.Scale > 0) || c.Levels != nil
		}
		return c.Knots != nil
	}
	increasing := len(a.Values) > 1 && slices.IsSorted(a.Values) && a.Values[0] < a.Values[len(a.Values)-1]
	return len(f.State) > 0 && !slices.ContainsFunc(f.State, broken) &&
		a.Count() > 1 && (a.Continuous() || len(a.Names) == a.Count()) &&
		(!a.Ordered() || len(a.Values) == a.Count() && increasing) &&
		f.Logged.Inputs == f.State.Width()+1 && f.Logged.Outputs == a.LoggedOutputs()
}

func (f *Frame) fits(r Rule) bool {
	scores := f.Actions.Count()
	if r.Direct {
		scores = 1
	}
	misfit := func(n Network) bool { return n.Inputs != f.Logged.Inputs || n.Outputs != scores }
	misfitRow := func(row []float32) bool { return len(row) != f.State.Plain().Width()+1 }
	return (!r.Direct || f.Actions.Ordered()) && (r.Networks != nil || r.Linear != nil || r.Nearness > 0) &&
		!slices.ContainsFunc(r.Networks, misfit) &&
		(r.Linear == nil || len(r.Linear) == scores && !slices.ContainsFunc(r.Linear, misfitRow))
}

// Applied is what a policy does in a new table. Each row's action is in assignments.csv.
type Applied struct {
	decide.Report
	Method  string  `json:"method"`
	Verdict Verdict `json:"verdict"`
	Rows    int     `json:"rows"`
	// RowsOutside have a state that the log lacks.
	RowsOutside int `json:"rows_outside_log"`
}

// Apply recommends an action for each row of a table.
func (p *Policy) Apply(ctx context.Context, target *decide.Target) (*Applied, error) {
	a := &Applied{
		Report: target.Report("What the policy recommends", nil),
		Method: p.Method, Verdict: p.Verdict, Rows: target.Len(),
	}
	a.Data.Covariates = p.State.Names()
	var err error
	if a.RowsOutside, err = p.Assign(ctx, target, &a.Report); err != nil {
		return nil, err
	}
	a.Say("The policy that %s learned recommends a value of %q for each of the %s of %s.",
		p.Method, p.Actions.Column, num.Counted(a.Rows, "row"), target.Name)
	switch p.Verdict {
	case Change:
		a.Check("verdict", 1, 1, "Held-out episodes showed that this policy earns more than the logging one.", "")
	case Keep:
		a.Check("verdict", 0, 1, "Held-out episodes did not show that this policy earns more than the logging one.",
			"Keep the logging policy, or try this one on a part of the rows first.")
	}
	return a, nil
}

// Assign adds assignments.csv for a table to a report. It returns the number of rows whose state the log lacks.
func (p *Policy) Assign(ctx context.Context, target *decide.Target, r *decide.Report) (outside int, err error) {
	columns, problems := make([]*table.Column, len(p.State)), make([]error, len(p.State))
	for j, c := range p.State {
		columns[j], problems[j] = target.Like(c.Name, c.Type)
	}
	if err := errors.Join(problems...); err != nil {
		return 0, err
	}
	const block = 4096
	raw := p.State.Raw(columns)
	places, shares, remarks := make([]float32, raw.Rows), make([]float64, raw.Rows), make([]string, raw.Rows)
	err = num.For(ctx, (raw.Rows+block-1)/block, func(_ context.Context, b int) error {
		s := p.See(raw.Part(b*block, 0, min(block, raw.Rows-b*block), raw.Cols))
		for k, place := range p.Act(p.Rule, s) {
			places[b*block+k] = place
			shares[b*block+k] = math.Round(1e4*float64(s.Shares.Row(k)[Nearest(place)])) / 1e4
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	strange := make([]bool, len(p.State))
	for i := range raw.Rows {
		for j, v := range raw.Row(i) {
			if p.State[j].Outside(v) {
				strange[j], remarks[i] = true, "state outside the log"
			}
		}
		if remarks[i] != "" {
			outside++
		} else if shares[i] < p.Actions.Rare()-1e-4 {
			remarks[i] = "hardly tried"
		}
	}
	culprits := num.Where(len(strange), func(j int) bool { return strange[j] })
	checkStates(r, outside, raw.Rows, num.Take(p.State.Names(), culprits))
	added := []*table.Column{p.Actions.column("recommended", places)}
	if !p.Actions.Continuous() {
		added = append(added, table.Numbers("logged_share", shares))
	}
	sheet, err := target.Sheet(p.State.Names(), append(added, table.Texts("remark", remarks))...)
	r.Sheets = append(r.Sheets, sheet)
	return outside, err
}

func checkStates(r *decide.Report, outside, rows int, columns []string) {
	if outside == 0 {
		r.Check("states", 0, 0, "Every row's state lies within the ranges and levels of the log.", "")
		return
	}
	r.Check("states", float64(outside), 0,
		fmt.Sprintf("In %s of %s the state has a value, level or gap that the log lacks, in %s.",
			num.Count(outside), num.Counted(rows, "row"), fault.List(columns)),
		"Those recommendations are guesses, made as if a number were at the end of the range, "+
			"or a gap at the mean. The remark column marks them.")
}

// column returns the actions at the places. Continuous ones are rounded to about a ten-thousandth of their range.
func (a Actions) column(name string, places []float32) *table.Column {
	if !a.Continuous() {
		if values := asNumbers(a.Names); values != nil {
			return table.Numbers(name, num.Map(len(places), func(i int) float64 { return values[int(places[i])] }))
		}
		return table.Texts(name, num.Map(len(places), func(i int) string { return a.Names[int(places[i])] }))
	}
	low, high := a.Values[0], a.Values[a.Count()-1]
	unit := math.Pow10(int(math.Ceil(4 - math.Log10(a.Values[a.Count()/2]-low))))
	return table.Numbers(name, num.Map(len(places), func(i int) float64 {
		return num.Clamp(math.Round(a.Value(places[i])*unit)/unit, low, high)
	}))
}

// asNumbers returns the numbers that the names plainly are, or nil if any is a word or a code such as 007.
func asNumbers(names []string) (values []float64) {
	for _, name := range names {
		v, err := strconv.ParseFloat(name, 64)
		if err != nil || !num.Finite(v) || strconv.FormatFloat(v, 'f', -1, 64) != name {
			return nil
		}
		values = append(values, v)
	}
	return values
}
