package events

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// A block has at most this many records, and this many cells of covariates.
const (
	mostRecords = 2_000_000
	mostCells   = 30_000_000
)

// blockRows returns how many rows are spread into records at once.
func blockRows(steps, covariates int) int {
	const fewest = 2000
	return max(fewest, min(mostRecords, mostCells/max(covariates, 1))/steps)
}

func demand(s spec.Spec) memory.Design {
	d := memory.Design{Estimators: 2 * len(offered), Vectors: 8 + 2*fewestPoints}
	adjusts := s.Design != "experiment" || len(s.Covariates) > 0 || s.Graph != ""
	if len(s.Estimators) == 0 && adjusts || slices.ContainsFunc(s.Estimators, inSteps) {
		d.Steps = survival.MostChosenSteps + 1
		if s.Grid != nil {
			d.Steps = len(s.Grid) + 1
		}
		d.Block = func(columns int) int { return blockRows(d.Steps, columns) }
	}
	return d
}

// blocksOf deals the rows into blocks that are alike in their arms and folds. Each fits models of its own.
func blocksOf(s study.Study, steps int) [][]int32 {
	count := (s.Len()-1)/blockRows(steps, len(s.X)) + 1
	strata := num.Map(s.Len(), func(i int) int32 { return s.Strata[i]*int32(s.Folds.Count) + s.Folds.Of[i] })
	blocks := make([][]int32, count)
	for i, block := range nuisance.NewFolds(count, strata, nil, s.Folds.Seed).Of {
		blocks[block] = append(blocks[block], int32(i))
	}
	return blocks
}

// Records are a block of rows, each once for every step. Row j's record of step k is at j·steps + k.
type records struct {
	study study.Study // of the records: its covariates, arms, weights and folds alone
	steps int
	last  []int // each row's last step at risk
	exit  []survival.Exit
}

func spread(s study.Study, f survival.FollowUp, steps survival.Steps, rows []int32) records {
	count := len(steps.Ends)
	r := records{s, count, make([]int, len(rows)), make([]survival.Exit, len(rows))}
	for j, i := range rows {
		r.last[j], r.exit[j] = steps.Place(f.Time[i], f.Exit[i])
	}
	of := num.Map(len(rows)*count, func(record int) int32 { return rows[record/count] })
	r.study.X = num.Map(len(s.X), func(j int) *table.Column { return s.X[j].Take(of) })
	r.study.Treatment.Column, r.study.Weights = s.Treatment.Column.Take(of), s.Weights.Take(of)
	r.study.Folds.Of, r.study.Folds.Clusters = num.Take(s.Folds.Of, of), of
	if s.Clusters != nil {
		r.study.Folds.Clusters = num.Take(s.Clusters, of)
	}
	return r
}

// exposed reports whether a row's record of a step could have ended in that exit, and whether it did.
func (r records) exposed(row, step int, exit survival.Exit) (could, did bool) {
	switch ended := r.exit[row]; {
	case step > r.last[row], exit == survival.Censored && step == r.steps-1:
		return false, false
	case step < r.last[row]:
		return true, false
	default:
		return exit == survival.Cause || ended == survival.Censored || ended == exit, ended == exit
	}
}

// surplusCensoring returns whether a row was censored, less its chances of that in the steps that it reached.
func (r records) surplusCensoring(row int, h survival.Hazards) (surplus float64) {
	for step, chance := range h.Censoring {
		if could, did := r.exposed(row, step, survival.Censored); could {
			surplus += num.Indicator(did) - chance
		}
	}
	return surplus
}

// hazard predicts, under each arm, every record's chance of an exit. That is zero in a step where no row takes it.
func (r records) hazard(
	ctx context.Context, fitter study.Fitter, a *study.Analysis, name string, exit survival.Exit,
) ([][]float64, error) {
	s, size := r.study, len(r.last)*r.steps
	y, happens := make([]float64, size), make([]bool, r.steps)
	for row, step := range r.last {
		record := row*r.steps + step
		if _, did := r.exposed(row, step, exit); did && num.Weight(s.Weights.Values(), record) > 0 {
			y[record], happens[step] = 1, true
		}
	}
	if !slices.Contains(happens, true) {
		return slices.Repeat([][]float64{y}, len(s.Treatment.Arms)), nil
	}
	role := study.OutcomeRole
	if exit == survival.Censored {
		role = study.CensoringRole
	}
	request := s.ArmModel(role, table.Numbers(name, y), s.Treatment)
	request.X = append(slices.Clip(s.X), stepColumns(size, happens, request.Learner)...)
	request.Train = num.Where(size, func(record int) bool {
		could, _ := r.exposed(record/r.steps, record%r.steps, exit)
		return could && happens[record%r.steps]
	})
	fitted, err := study.OfRecords(fitter, r.steps).Fit(ctx, s.Folds, request.Model)
	if err != nil {
		return nil, err
	}
	a.Record(request, fitted[0])
	for _, chances := range fitted[0].Values {
		for record, chance := range chances {
			chances[record] = num.Clamp(chance, 0, 1) * num.Indicator(happens[record%r.steps])
		}
	}
	return fitted[0].Values, nil
}

// stepColumns give each record's step as a level and, for a learner that can smooth over steps, as a number.
// A step in which nothing happens is not learned from, and borrows the level of one that is.
func stepColumns(size int, happens []bool, l spec.Learner) []*table.Column {
	steps, first := len(happens), slices.Index(happens, true)
	if !slices.Contains(happens[first+1:], true) {
		return nil
	}
	of := func(record int) float64 {
		if step := record % steps; happens[step] {
			return float64(step)
		}
		return float64(first)
	}
	levels := num.Map(steps, func(k int) string { return fmt.Sprintf("%03d", k+1) })
	columns := []*table.Column{table.Categories("the step", num.Map(size, of), levels)}
	if l.Kind != "linear" {
		columns = append(columns, table.Numbers("the step's number", num.Map(size, of)))
	}
	return columns
}

// hazards returns the chances of each row of the block under an arm.
func (r records) hazards(
	ctx context.Context, fitter study.Fitter, a *study.Analysis, outcome string,
) (func(row, arm int) survival.Hazards, error) {
	cause, err := r.hazard(ctx, fitter, a, outcome+" in a step", survival.Cause)
	if err != nil {
		return nil, err
	}
	competing, err := r.hazard(ctx, fitter, a, "an event that competes with "+outcome, survival.Competing)
	if err != nil {
		return nil, err
	}
	censored, err := r.hazard(ctx, fitter, a, "the censoring of "+outcome, survival.Censored)
	return func(row, arm int) survival.Hazards {
		of := func(chances [][]float64) []float64 { return chances[arm][row*r.steps:][:r.steps] }
		return survival.Hazards{Cause: of(cause), Competing: of(competing), Censoring: of(censored)}
	}, err
}
