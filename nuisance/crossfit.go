package nuisance

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/linear"
	"github.com/causal/causal/nuisance/internal/task"
)

// A part is one of the regressions that make up a Model: an arm's, or the only one.
type part struct {
	task.Task     // without its rows
	arm       int // the arm learned from, or -1 for all
	first     int // the place of its first vector in Prediction.Values
}

func (m Model) parts(pooled bool) []part {
	settings := [][]learn.Setting{nil}
	if len(m.At) > 0 {
		settings = num.Map(len(m.At), func(k int) (set []learn.Setting) {
			for _, name := range slices.Sorted(maps.Keys(m.At[k])) {
				set = append(set, learn.Setting{Column: m.columnIndex(name), Value: m.At[k][name]})
			}
			return set
		})
	}
	query := learn.Query{At: settings, Keep: scorer.Asked(m)}
	whole := part{Task: task.Task{X: m.X, Y: m.Y, W: m.W, Learner: m.Learner, Query: query}, arm: -1}
	switch {
	case m.Arm == nil:
		return []part{whole}
	case !pooled:
		return num.Map(m.Arms, func(arm int) part { return part{whole.Task, arm, arm * len(settings)} })
	}
	arm := m.Arm
	if m.Arms > 2 { // Arms have no order, so they enter as levels.
		levels := num.Map(m.Arms, func(a int) string { return fmt.Sprintf("%06d", a) })
		arm = table.Categories(arm.Name(), slices.Clone(arm.Values()), levels)
	}
	whole.X, whole.Pooled, whole.Query.At = append(slices.Clone(m.X), arm), true, nil
	for a := range m.Arms {
		inArm := learn.Setting{Column: len(m.X), Value: float64(a)}
		for _, set := range settings {
			whole.Query.At = append(whole.Query.At, append(slices.Clone(set), inArm))
		}
	}
	return []part{whole}
}

func (m Model) columnIndex(name string) int {
	return slices.IndexFunc(m.X, func(c *table.Column) bool { return c.Name() == name })
}

// training returns the rows that p learns from, before any fold is held out.
func (m Model) training(folds Folds, p part) []int32 {
	rows := folds.list(m.Train)
	if p.arm >= 0 {
		arms := m.Arm.Values()
		rows = num.Sift(rows, func(i int32) bool { return int(arms[i]) == p.arm })
	}
	if w := m.W.Values(); w != nil {
		rows = num.Sift(rows, func(i int32) bool { return w[i] > 0 })
	}
	return rows
}

// crossfit fits a single learner: one task for each part and fold, or for each part if its folds share passes.
func (e *Engine) crossfit(ctx context.Context, folds Folds, m Model, kind learnerKind) (Prediction, error) {
	parts := m.parts(m.Learner.Pooled != nil && *m.Learner.Pooled)
	vectors := max(m.Arms, 1) * max(len(m.At), 1)
	room := sync.OnceValue(func() [][]float64 { // made once a fit has ended, and freed its own memory
		return num.Map(vectors, func(int) []float64 { return num.Filled(len(folds.Of), math.NaN()) })
	})
	tasks := len(parts) * folds.Count
	notes, kept := make([][]learn.Note, tasks), make([]*scorer.Formula, tasks)
	// An arm's list is copied, since it would otherwise hold the memory of all rows.
	train := num.Map(len(parts), func(k int) []int32 { return slices.Clone(m.training(folds, parts[k])) })
	query := folds.deal(m.On)
	shares := kind.shares
	unasked := slices.ContainsFunc(query, func(rows []int32) bool { return len(rows) == 0 })
	if shares == sharesPasses && (unasked || e.options.DryRun || !linear.SharesPasses(parts[0].X, folds.Count)) {
		shares = 0
	}
	crosses := num.Map(len(parts), func(k int) *task.Cross { return folds.cross(train[k], shares) })
	e.count(0, tasks)
	err := num.Each(ctx, tasks, e.breadth(ctx), func(ctx context.Context, k int) error {
		p, fold := parts[k/folds.Count], k%folds.Count
		t := p.Task
		t.Cross, t.Query.Rows = crosses[k/folds.Count], query[fold]
		t.Cluster, t.Seed = folds.Clusters, num.Seed(folds.Seed).At(fold).At(p.arm)
		switch {
		case len(t.Query.Rows) == 0:
			e.count(0, -1)
			return nil
		case t.Cross == nil:
			if t.Train = folds.outside(train[k/folds.Count], fold); len(t.Train) == 0 {
				return fault.New("no rows are left to learn from when fold %d of %d is held out", fold+1, folds.Count).
					Try("use fewer folds, or `folds: 1` with `learners: linear`")
			}
		case shares == sharesSearch:
			t.Held = fold
		case fold == 0:
			t.Held, t.Query.Rows = task.EveryFold, folds.list(m.On)
		default:
			return nil // The first fold's task answers for this one.
		}
		out, err := e.run(ctx, t)
		if err != nil {
			return err
		}
		for j, own := range out.Answers() {
			notes[k+j], kept[k+j] = own.Notes, own.Scorer
			if err := scatter(room()[p.first:], own.Values, query[fold+j]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Prediction{}, err
	}
	values := room()
	prediction := Prediction{Values: values, Learner: kind.name, Refit: m.Learner, Notes: m.describe(parts[0].X, notes)}
	prediction.scorers = scorersOf(parts, kept, query)
	if kind.influence != nil && len(m.At) == 0 && !e.options.DryRun {
		prediction.Correction = m.correction(ctx, folds, parts, values, kind)
	}
	return prediction, nil
}

func scatter(whole, fold [][]float64, rows []int32) error {
	for v, vector := range fold {
		for j, i := range rows {
			if !num.Finite(vector[j]) {
				return fault.New("the fit predicted %v", vector[j]).
					Try("look for huge values in the data, or choose another learner")
			}
			whole[v][i] = vector[j]
		}
	}
	return nil
}

// describe words each distinct note once, and says if only some of the fits made it.
func (m Model) describe(x []*table.Column, notes [][]learn.Note) []string {
	var distinct []learn.Note
	count := map[learn.Note]int{}
	for _, note := range slices.Concat(notes...) {
		count[note]++
		if count[note] == 1 {
			distinct = append(distinct, note)
		}
	}
	return num.Map(len(distinct), func(k int) string {
		note, text := distinct[k], distinct[k].Text
		if note.Column >= 0 {
			text = fmt.Sprintf("%q %s", x[note.Column].Name(), text)
		}
		if count[note] < len(notes) {
			text += fmt.Sprintf(" (in %d of %d fits)", count[note], len(notes))
		}
		return fmt.Sprintf("In the %s, %s.", m.Label, text)
	})
}

func (m Model) validate(folds Folds) error {
	n := len(folds.Of)
	switch {
	case m.Y == nil:
		return fault.New("the model has no Y")
	case folds.Count < 1 || slices.ContainsFunc(folds.Of, func(f int32) bool { return f < 0 || int(f) >= folds.Count }):
		return fault.New("the folds are not numbered from 0 to Count-1")
	case (m.Arm == nil) != (m.Arms == 0):
		return fault.New("Arm and Arms must be given together")
	}
	for _, c := range append([]*table.Column{m.Y, m.W, m.Arm}, m.X...) {
		if c != nil && (c.Len() != n || c.Kind() == table.Unsupported) {
			return fault.New("column %q is of kind %s with %d rows, where the folds have %d",
				c.Name(), c.Kind(), c.Len(), n)
		}
	}
	y := m.Y.Values()
	if m.Y.Missing() > 0 && slices.ContainsFunc(folds.list(m.Train), func(i int32) bool { return math.IsNaN(y[i]) }) {
		return fault.New("%q is missing in rows to learn from", m.Y.Name())
	}
	for _, set := range m.At {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if m.columnIndex(name) < 0 {
				return fault.New("At sets %q, which is not in X", name)
			}
		}
	}
	return nil
}
