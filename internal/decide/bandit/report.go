package bandit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Result is the next batch's shares.
type Result struct {
	decide.Report
	Method  string        `json:"method"`
	Rewards string        `json:"reward_model"`
	Floor   result.Number `json:"floor"`
	Batch   int           `json:"batch_size"`
	Arms    []Arm         `json:"arms"`
	Regret  []Regret      `json:"regret,omitempty"`
}

// An Arm is one action's standing. With covariates, each figure is the average over the batch's rows.
type Arm struct {
	Action string          `json:"action"`
	Rows   int             `json:"rows"`
	Mean   result.Interval `json:"mean"` // the posterior of its mean reward
	Best   result.Number   `json:"probability_best"`
	Share  result.Number   `json:"share"`
}

// summarise returns the shares of count rows from first on, or just one set if they do not vary.
func (r *Result) summarise(ctx context.Context, p problem, first, count int) ([][]float64, error) {
	const block, mostSampled = 256, 20000
	grid, stride := coarseGrid, 1
	if len(p.set) == 0 {
		grid, count = fineGrid, 1
	} else if p.Apply == nil && count > mostSampled {
		stride = (count + mostSampled - 1) / mostSampled
		count /= stride
		r.Note("The average shares are those of one row in %d of the log.", stride)
	}
	shares, best := make([][]float64, count), make([][]float64, count)
	err := num.For(ctx, (count+block-1)/block, func(_ context.Context, b int) error {
		for k := b * block; k < min(count, (b+1)*block); k++ {
			x := p.context(int32(first + k*stride))
			best[k] = chanceBest(p.beliefs(x), grid)
			if p.Method == Thompson {
				shares[k] = floored(best[k], p.floor)
			} else {
				shares[k] = p.shares(x, grid)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	average := make([]float64, p.set.Width())
	for k := range count {
		for j, v := range p.context(int32(first + k*stride)) {
			average[j] += v / float64(count)
		}
	}
	r.Method, r.Rewards, r.Floor, r.Batch = p.Method, p.Rewards, result.Number(p.floor), p.Batch
	for a, rows := range p.actions.Counts() {
		r.Arms = append(r.Arms, Arm{
			Action: p.actions.Names[a], Rows: rows, Mean: p.interval(p.arms[a].belief(average), rows),
			Best:  result.Number(num.MeanOf(count, nil, func(k int) float64 { return best[k][a] })),
			Share: result.Number(num.MeanOf(count, nil, func(k int) float64 { return shares[k][a] })),
		})
	}
	return shares, nil
}

// interval returns the central credible interval, on the reward's own scale.
// It is Student's where the noise is estimated from few rows, and reaches the end of a rate that nothing has left.
func (p problem) interval(b belief, rows int) result.Interval {
	const fewRows = 40
	half := num.Critical(p.Level, 0) * b.sd
	if b.a == 0 && rows < fewRows {
		half = num.Critical(p.Level, float64(max(rows, 1))) * b.sd
	}
	low, high := b.mean-half, b.mean+half
	if b.a > 0 && min(b.a, b.b) < 1e4 {
		beta := distuv.Beta{Alpha: b.a, Beta: b.b}
		low, high = beta.Quantile((1-p.Level)/2), beta.Quantile((1+p.Level)/2)
	}
	if b.a == 1 {
		low = 0
	}
	if b.b == 1 {
		high = 1
	}
	low, high = p.turned(low), p.turned(high)
	return result.Interval{
		Estimate: result.Number(p.turned(b.mean)), StdError: result.Number(b.sd),
		CILow: result.Number(min(low, high)), CIHigh: result.Number(max(low, high)),
	}
}

func (r *Result) describe(p problem, worlds int) {
	method := map[string]string{Thompson: "Thompson sampling", ucb: "upper confidence bounds"}[p.Method]
	parts := num.Map(len(r.Arms), func(a int) string {
		return fmt.Sprintf("%s to %q", num.Percent(float64(r.Arms[a].Share)), r.Arms[a].Action)
	})
	r.Say("By %s, give %s.", method, strings.Join(parts, ", "))
	if len(p.set) > 0 {
		r.Say("Those are averages: each row's probabilities depend on its covariates. " +
			"With --apply and --out they are written for the next batch's rows.")
		r.Note("Each arm's mean reward is taken to be linear in the covariates.")
	} else {
		r.Note("Arms are compared by their plain averages. " +
			"If the log's shares depended on who the rows were, or rewards drift over time, " +
			"name what mattered in --covariates.")
	}
	if p.floor > 0 {
		r.Say("No arm's probability falls below %s, so the next log can be used to value other policies.",
			num.Percent(p.floor))
	} else {
		r.Say("With no floor an arm may get no rows, and the next log could not then value a policy that takes it.")
	}
	t := result.Table{
		Columns: []string{
			"Action", "Rows so far", "Mean " + p.Reward, "Low", "High", "Chance of being best", "Next share",
		},
	}
	t.Caption = fmt.Sprintf("Posterior means and %s credible intervals, for %s rewards.",
		num.Percent(p.Level), p.Rewards)
	var lines []decide.Line
	for _, a := range r.Arms {
		t.Rows = append(t.Rows, []result.Value{
			result.Text(a.Action), result.Num(a.Rows),
			result.Num(a.Mean.Estimate), result.Num(a.Mean.CILow), result.Num(a.Mean.CIHigh),
			decide.Percent(a.Best), decide.Percent(a.Share),
		})
		lines = append(lines, decide.Line{Name: a.Action, Interval: a.Mean})
	}
	axis := result.Axis{Label: p.Reward, Percent: p.Rewards == bernoulli}
	r.Show("arms", "The arms", result.Block{Table: &t},
		decide.IntervalPlot("arms", "Mean reward of each arm", axis, lines))
	r.Sheets = append(r.Sheets, decide.Sheet{Name: "allocation.csv", Columns: []*table.Column{
		table.Texts("action", p.actions.Names),
		table.Numbers("share", num.Map(len(r.Arms), func(a int) float64 { return float64(r.Arms[a].Share) })),
	}})
	if len(r.Regret) > 0 {
		r.showRegret(p, method, worlds)
	}
}

func (r *Result) showRegret(p problem, method string, worlds int) {
	last := r.Regret[len(r.Regret)-1]
	r.Say("Over %s of %s, allocating in this way after each is expected to leave the total of %q "+
		"%s short of always taking the best arm. An even split would leave it %s short.",
		strings.Replace(num.Counted(p.Batches, "batch"), "batchs", "batches", 1), num.Counted(p.Batch, "row"),
		p.Reward, num.Format(float64(last.Adaptive.Estimate)), num.Format(float64(last.Even.Estimate)))
	if slices.ContainsFunc(r.Arms, func(a Arm) bool { return a.Rows < 10*p.set.Width() }) {
		r.Note("An arm with few rows is known mostly by its wide prior, so it is explored freely, " +
			"and the simulated regrets are likely too large.")
	}
	series := func(name string, of func(Regret) result.Interval) result.Series {
		points := []result.Point{{Low: new(result.Number(0)), High: new(result.Number(0))}}
		for _, step := range r.Regret {
			i := of(step)
			rows := result.Number(step.Batch * p.Batch)
			points = append(points, result.Point{X: rows, Y: i.Estimate, Low: &i.CILow, High: &i.CIHigh})
		}
		return result.Series{Name: name, Mark: result.Line, Points: points}
	}
	r.Show("regret", "Regret against an even split", result.Block{Figure: &result.Figure{
		Name: "regret", Title: "Expected regret", Layout: result.Plane,
		Caption: fmt.Sprintf("The mean over %d worlds drawn from the posterior. "+
			"The bands show the simulation's own error.", worlds),
		X: result.Axis{Label: "Rows from now"},
		Y: result.Axis{Label: "Total " + p.Reward + " short of the best arm's"},
		Series: []result.Series{
			series(method, func(step Regret) result.Interval { return step.Adaptive }),
			series("even split", func(step Regret) result.Interval { return step.Even }),
		},
	}})
}

// assign draws an arm for each row of the next batch. The log's fingerprint enters the
// seed, so that successive batches do not reuse the same random numbers.
func (r *Result) assign(p problem, shares [][]float64, fingerprint string) error {
	n, random := p.Apply.Len(), p.Seed.For(fingerprint).Rand()
	of := func(i int) []float64 { return shares[min(i, len(shares)-1)] }
	drawn := num.Map(n, func(i int) int {
		u := random.Float64()
		for a, share := range of(i) {
			if u -= share; u < 0 {
				return a
			}
		}
		return slices.Index(of(i), slices.Max(of(i))) // Rounding left a sliver.
	})
	added := []*table.Column{
		table.Texts(p.Action, num.Map(n, func(i int) string { return p.actions.Names[drawn[i]] })),
		table.Numbers("logged_prob", num.Map(n, func(i int) float64 { return of(i)[drawn[i]] })),
	}
	for a, name := range p.actions.Names {
		added = append(added, table.Numbers("prob_"+name, num.Map(n, func(i int) float64 { return of(i)[a] })))
	}
	sheet, err := p.Apply.Sheet(r.Data.Covariates, added...)
	r.Sheets = append(r.Sheets, sheet)
	return err
}
