package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// AllRows is the `crossfit.train_rows` that sets no cap. [Auto] sets one from the data's size.
const AllRows = "all"

const (
	fewestTrainRows = 40
	smallerCap      = 4 // times
)

// TrainRows returns the number that a study states as its cap, or 0.
func TrainRows(s spec.Spec) int {
	rows, err := strconv.ParseFloat(strings.NewReplacer("_", "", ",", "").Replace(s.Crossfit.TrainRows), 64)
	if err != nil || rows != math.Trunc(rows) || rows < 0 {
		return 0
	}
	return int(min(rows, math.MaxInt32))
}

// AutoTrainRows returns the cap that suits a table of that shape, or 0 for none.
func AutoTrainRows(rows, columns int) int {
	const mostRows, mostCells = 1_500_000, 100_000_000
	const most, fewest, cells, round = 500_000, 50_000, 25_000_000, 10_000
	if rows <= mostRows && rows*columns <= mostCells || rows <= fewest {
		return 0
	}
	return min(most, max(fewest, cells/max(1, columns)/round*round))
}

// WithAutoCap returns the study with `train_rows: auto` replaced by the cap for a table of that shape, if it has one.
func WithAutoCap(s spec.Spec, rows, columns int) spec.Spec {
	if most := AutoTrainRows(rows, columns); most > 0 && s.Crossfit.TrainRows == Auto {
		s.Crossfit.TrainRows = strconv.Itoa(most)
	}
	return s
}

// LeavesLearners reports whether a study names no learner but auto.
func LeavesLearners(s spec.Spec) bool {
	return !slices.ContainsFunc(allRoles, func(r Role) bool { return cmp.Or(r.Of(&s.Learners).Kind, Auto) != Auto })
}

func validateTrainRows(s spec.Spec) error {
	if stated := s.Crossfit.TrainRows; stated == "" || stated == Auto || stated == AllRows {
		return nil
	} else if TrainRows(s) < fewestTrainRows {
		return fault.New("crossfit.train_rows cannot be %.40q", stated).In("crossfit.train_rows").
			Try("give a whole number of rows from %d up, or auto, or all", fewestTrainRows)
	}
	return nil
}

// Capped reports whether the study's models learn from fewer rows than it has.
func (s Study) Capped() bool {
	most, rows := TrainRows(s.Spec), s.Len()
	if s.Stream != nil || s.Tally != nil {
		rows = s.Count()
	}
	return 0 < most && most < rows && slices.ContainsFunc(s.Roles, func(r Role) bool { return !s.Supplied(r) })
}

// checkCap refuses a cap on fits that are made in sample, where each row must be learned from.
func (s Study) checkCap() error {
	var what string
	switch most := TrainRows(s.Spec); {
	case most == 0 || most >= s.Count():
		return nil
	case s.LeastSquares || len(s.Roles) == 0:
		what = "this study's estimator fits all rows by least squares"
	case len(s.Absorbed) > 0:
		what = fmt.Sprintf("each level of %s gets an effect from its own rows", s.AbsorbedNames())
	case s.Spec.Crossfit.Folds == 1:
		what = "one fold fits and predicts the same rows"
	default:
		return nil
	}
	return fault.New("%s, so `train_rows` cannot cap them", what).In("crossfit.train_rows").
		Try("set `crossfit: {train_rows: all}`")
}

// Cap returns a fitter whose models, unless fitted in sample, each learn from a random choice of at most so many rows.
// Models that could learn from the same rows get the same choice, of which a smaller cap's is a part.
func Cap(f Fitter, rows int) Fitter {
	if rows == 0 {
		return f
	}
	return capped{f, rows, 1}
}

// OfRecords returns the fitter for a table in which each row is so many records in a run. Any cap still counts rows.
func OfRecords(f Fitter, each int) Fitter {
	if c, isCapped := f.(capped); isCapped {
		return capped{OfRecords(c.Fitter, each), c.rows, int32(each)}
	}
	return f
}

type capped struct {
	Fitter
	rows    int
	records int32 // of each row
}

func (c capped) Fit(
	ctx context.Context, folds nuisance.Folds, models ...nuisance.Model,
) ([]nuisance.Prediction, error) {
	models = slices.Clone(models)
	for k, m := range models {
		records := m.Train
		if records == nil {
			records = num.Every(len(folds.Of))
		}
		rows := slices.Compact(num.Map(len(records), func(j int) int32 { return records[j] / c.records }))
		learned := func(i int32) bool { return num.Among(m.Train, i) }
		if len(rows) <= c.rows || folds.Count == 1 && (m.On == nil || slices.ContainsFunc(m.On, learned)) {
			continue
		}
		random := num.Seed(folds.Seed).For("train_rows").Rand()
		for j := range c.rows {
			other := j + random.IntN(len(rows)-j)
			rows[j], rows[other] = rows[other], rows[j]
		}
		chosen := slices.Sorted(slices.Values(rows[:c.rows]))
		if models[k].Train = chosen; c.records > 1 {
			isChosen := func(j int) bool { return num.Among(chosen, records[j]/c.records) }
			models[k].Train = num.Take(records, num.Where(len(records), isChosen))
		}
	}
	return c.Fitter.Fit(ctx, folds, models...)
}

// A Move is how far an estimate moves under a smaller cap, beside the standard error that chance alone gives it.
type Move struct{ Size, StdError float64 }

// SmallerCap returns the cap under which the study is estimated again.
func (s Study) SmallerCap() int { return TrainRows(s.Spec) / smallerCap }

// mayLean reports whether a cap could bias an estimate. With known chances, only one that trusts the outcome's model.
func (s Study) mayLean() bool {
	known := s.Treatment.Shares != nil && !slices.Contains(s.Roles, CensoringRole) && !HasTimes(s.Spec)
	return s.Capped() && slices.ContainsFunc(s.Spec.Estimators, func(name string) bool {
		e, _ := s.Design.Estimator(name)
		return e.Reads&(OutcomeModel|OtherModels) != 0 && (!known || e.Reads&OtherModels == 0)
	})
}

// measureCap estimates again from fewer rows, and widens each interval by how far its estimate moves.
// If a fit's bias falls as fast as one over the root of its rows, the move is at least the bias that is left.
func (found *Findings) measureCap(ctx context.Context, f Fitter, s Study, pooled []summary) error {
	if !s.mayLean() {
		return nil
	}
	s.Rerun = true
	smaller, err := s.Run(ctx, Cap(f, s.SmallerCap()))
	for _, problem := range fault.All(err) {
		problem.What = fmt.Sprintf("the bias of the cap is measured on %s, and then %s",
			num.Counted(s.SmallerCap(), "row"), problem.What)
		problem.Key, problem.Hint = "crossfit.train_rows", "raise `crossfit.train_rows`"
	}
	if err != nil {
		return err
	}
	type identity struct{ outcome, estimand, estimator, by string }
	identify := func(e Effect) identity { return identity{e.Outcome, e.Estimand, e.Estimator, e.By.String()} }
	values := map[identity]float64{}
	for _, e := range smaller.Effects {
		values[identify(e)] = e.Value
	}
	found.Moves = make([]Move, len(pooled))
	for k, e := range found.Effects {
		value, again := values[identify(e)]
		if again && num.Finite(value-e.Value) && value != e.Value {
			p := &pooled[k]
			found.Moves[k] = Move{math.Abs(value - e.Value), p.effect.StdError}
			p.effect, p.method = infer.Biased(p.effect, p.method, found.Moves[k].Size, s.Spec.Level)
		}
	}
	return nil
}

// sayCap tells the methods paragraph what the models learned from.
func (p *Sentences) sayCap(s Study) {
	if !s.Capped() {
		return
	}
	p.Say("They learned from a random %s, and every row was predicted by a model that never saw it.",
		num.Counted(TrainRows(s.Spec), "row"))
	if s.mayLean() {
		p.Say("To allow for the bias of so bounded a fit, each variance includes the square of how far "+
			"its estimate moved when the models learned from %s.", num.Counted(s.SmallerCap(), "row"))
	}
}
