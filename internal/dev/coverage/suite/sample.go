package suite

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Design is a population and the size of a sample from it. Every propensity and
// outcome share confounders, so that the plain difference of means is biased in each.
type Design struct {
	Name, About string
	Rows        int
	Treated     bool // the estimand is the att, not the ate

	kinds  string  // of the columns: see [shaped]
	factor float64 // each column's loading on a common factor
	logit  func(x row) float64
	mean   func(x row, a float64) float64
	draw   func(r *rand.Rand, mean float64) float64

	// These may be zero.
	clusterRows int // a cluster's rows share some of the outcome's noise
	weight      func(x row) float64
	uptake      func(x row, z float64) float64 // the chance of treatment; logit is then the instrument's
	before      func(x row) float64            // the first of two periods; mean is then of the change
}

// Designs returns those on which auto is tuned.
func Designs() []Design { return append(textbook(), practice()...) }

// Columns returns the number of covariates.
func (d Design) Columns() int { return len(d.kinds) }

// Truth returns the population's effect, as the mean over fifty times a sample's rows, and at least 200,000.
func (d Design) Truth() float64 {
	r, x := num.Seed(0).For("truth").Rand(), make(row, d.Columns())
	total, mass := 0.0, 0.0
	for range max(200_000, 50*d.Rows) {
		d.covariates(r, x, d.ofCluster(r))
		w := d.weightOf(x)
		if d.Treated {
			w *= num.Sigmoid(d.logit(x))
		}
		if d.uptake != nil {
			w *= d.uptake(x, 1) - d.uptake(x, 0)
		}
		total, mass = total+w*(d.mean(x, 1)-d.mean(x, 0)), mass+w
	}
	return total / mass
}

func (d Design) ofCluster(r *rand.Rand) float64 {
	if d.clusterRows == 0 {
		return 0
	}
	return r.NormFloat64()
}

func (d Design) weightOf(x row) float64 {
	if d.weight == nil {
		return 1
	}
	return d.weight(x)
}

// A sample is a draw from a design, with the true functions at its rows.
type sample struct {
	x                          [][]float64
	y, assigned, taken, weight []float64
	before, cluster            []float64
	outcome, uptake            estimators.Predictions
}

func (d Design) sample(seed int) sample {
	r, x := num.Seed(seed).For(d.Name).Rand(), make(row, d.Columns())
	fresh := func() []float64 { return make([]float64, d.Rows) }
	s := sample{
		x: num.Map(len(x), func(int) []float64 { return fresh() }),
		y: fresh(), assigned: fresh(), taken: fresh(), weight: fresh(), before: fresh(), cluster: fresh(),
		outcome: estimators.Predictions{Q0: fresh(), Q1: fresh(), G: fresh()},
	}
	s.uptake = estimators.Predictions{Q0: fresh(), Q1: fresh(), G: s.outcome.G}
	var ofCluster, sharedNoise float64
	for i := range d.Rows {
		if d.clusterRows > 0 {
			s.cluster[i] = float64(i / d.clusterRows)
			if i%d.clusterRows == 0 {
				ofCluster, sharedNoise = d.ofCluster(r), 0.5*r.NormFloat64()
			}
		}
		d.covariates(r, x, ofCluster)
		for j, v := range x {
			s.x[j][i] = v
		}
		q0, q1, g := d.mean(x, 0), d.mean(x, 1), num.Sigmoid(d.logit(x))
		s.assigned[i], s.weight[i] = bernoulli(r, g), d.weightOf(x)
		s.taken[i] = s.assigned[i]
		hidden := 0.0
		if d.uptake != nil {
			p0, p1, reluctance := d.uptake(x, 0), d.uptake(x, 1), r.Float64()
			s.uptake.Q0[i], s.uptake.Q1[i], q0, q1 = p0, p1, q0+p0*(q1-q0), q0+p1*(q1-q0)
			s.taken[i], hidden = num.Indicator(reluctance < d.uptake(x, s.assigned[i])), 1-2*reluctance
		}
		s.outcome.Q0[i], s.outcome.Q1[i], s.outcome.G[i] = q0, q1, g
		s.y[i] = d.draw(r, d.mean(x, s.taken[i])) + hidden + sharedNoise
		if d.before != nil {
			s.before[i] = normal(r, d.before(x))
		}
	}
	return s
}

// table returns a sample as a user would have it.
func (d Design) table(s sample) (*table.Table, error) {
	columns := []*table.Column{
		table.Numbers("y", num.Added(slices.Clone(s.y), s.before)), table.Numbers("before", s.before),
		table.Numbers("a", s.taken), table.Numbers("z", s.assigned),
		table.Numbers("w", s.weight), table.Numbers("cluster", s.cluster),
	}
	for j, values := range s.x {
		column := table.Numbers(fmt.Sprint("x", j), values)
		if count := levelsOf[d.kinds[j]]; count > 0 {
			names := num.Map(count, func(level int) string { return fmt.Sprintf("level %03d", level) })
			column = table.Categories(column.Name(), values, names)
		}
		columns = append(columns, column)
	}
	return table.New(columns...)
}

// study returns the keys that say what the design's columns are, and no more.
func (d Design) study() spec.Spec {
	sp := spec.Spec{Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x*"}}
	switch {
	case d.uptake != nil:
		sp.Design, sp.Instrument = "iv", []string{"z"}
	case d.before != nil:
		sp.Design, sp.OutcomeBefore = "did", []string{"before"}
	default:
		sp.Estimand = string(d.estimand())
	}
	if d.weight != nil {
		sp.Weights = "w"
	}
	if d.clusterRows > 0 {
		sp.Cluster = "cluster"
	}
	return sp
}

func (d Design) estimand() estimators.Estimand {
	if d.Treated {
		return estimators.ATT
	}
	return estimators.ATE
}

// oracle returns the interval of AIPTW given the true functions, or of the ratio of two.
func (d Design) oracle(s sample) (estimators.Interval, error) {
	effectOn := func(y []float64, p estimators.Predictions) (estimators.Effect, error) {
		observed := estimators.Sample{Y: y, A: s.assigned, W: s.weight}
		return estimators.AIPTW(observed, p, estimators.Options{Estimand: d.estimand()})
	}
	effect, err := effectOn(s.y, s.outcome)
	if err == nil && d.uptake != nil {
		var first estimators.Effect
		first, err = effectOn(s.taken, s.uptake)
		effect.Estimate = effect.Over(first.Estimate)
	}
	var clusters []int32
	if d.clusterRows > 0 {
		clusters = num.Map(d.Rows, func(i int) int32 { return int32(s.cluster[i]) })
	}
	return estimators.Infer(effect.Estimate, clusters, 0.95), err
}
