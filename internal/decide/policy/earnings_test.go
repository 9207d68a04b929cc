package policy

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// A customer is one row's covariates.
type customer struct {
	age, orders, app, income, u, v float64
	region                         int
}

func drawCustomer(r *rand.Rand) customer {
	return customer{
		age: float64(18 + r.IntN(55)), orders: math.Floor(5 * r.ExpFloat64()), app: num.Indicator(r.Float64() < 0.4),
		income: math.Round(math.Exp(10 + 0.6*r.NormFloat64())), u: r.NormFloat64(), v: r.Float64(), region: r.IntN(6),
	}
}

// A market is a world in which to learn a rule.
type market struct {
	name       string
	rows       int
	noise      float64
	effects    func(c customer) []float64 // of each arm
	options    Options
	confounded bool
}

func is(holds bool) float64 { return num.Indicator(holds) }

func one(effect func(c customer) float64) func(customer) []float64 {
	return func(c customer) []float64 { return []float64{effect(c)} }
}

func rationed(cost, budget float64) Options { return Options{Costs: Costs{All: cost}, Budget: budget} }

var markets = []market{
	{"offer", 45_000, 12, one(func(c customer) float64 {
		return 1 + 3*c.app - 2.5*is(c.orders > 5) - 0.03*(c.age-45)
	}), rationed(0.5, 0.2), false},
	{"two slopes", 20_000, 8, one(func(c customer) float64 {
		return 1 + 1.5*c.u - 3*(c.v-0.5)
	}), rationed(0.5, 0.3), true},
	{"regions", 30_000, 10, one(func(c customer) float64 {
		return []float64{3, -1, 0, 2, -2, 0.5}[c.region] + 2*is(c.age < 35)
	}), rationed(1, 0.25), false},
	{"corner", 20_000, 6, one(func(c customer) float64 {
		return 4*is(c.income > 28_000 && c.v > 0.6) - 0.3
	}), rationed(0.2, 0.1), true},
	{"hump", 25_000, 8, one(func(c customer) float64 {
		return 3 - math.Abs(c.age-42)/5 + c.app
	}), rationed(0.5, 0.35), false},
	{"crossed", 12_000, 4, one(func(c customer) float64 {
		return math.Copysign(2, c.u*(c.v-0.5))
	}), rationed(0, 0.4), false},
	{"no budget", 20_000, 10, one(func(c customer) float64 {
		return 2.5*c.app - 0.3*min(c.orders, 12) + 1
	}), rationed(0.5, 1), true},
	{"three arms", 30_000, 8, func(c customer) []float64 {
		return []float64{0.5 + 2*c.app, 1 + 6*is(c.orders > 6) + c.u}
	}, Options{Costs: Costs{ByArm: []ArmCost{{"1", 0.5}, {"2", 2}}}, Budget: 1, Spend: 0.4}, false},
}

// draw returns a log of the market, and each arm's true effects in it.
func (m market) draw(t *testing.T, rows int, seed num.Seed) (decide.Log, [][]float64) {
	random := seed.For(m.name).Rand()
	customers := num.Map(rows, func(int) customer { return drawCustomer(random) })
	effects := num.Map(len(m.effects(customer{})), func(a int) []float64 {
		return num.Map(rows, func(i int) float64 { return m.effects(customers[i])[a] })
	})
	b := logtest.New("age,orders,app,income,u,v,a,y")
	for i, c := range customers {
		arm := random.IntN(len(effects) + 1)
		if m.confounded {
			arm = int(is(random.Float64() < num.Sigmoid(c.u/2+c.app-0.5)))
		}
		y := 20 + c.orders + 4*c.app + 2*c.u + m.noise*random.NormFloat64()
		if arm > 0 {
			y += effects[arm-1][i]
		}
		b.Add(c.age, c.orders, c.app, c.income, c.u, c.v, float64(arm), y)
	}
	log := b.Log(t)
	regions := table.Texts("region", num.Map(rows, func(i int) string { return "ABCDEF"[customers[i].region:][:1] }))
	log.Table, _ = table.New(append(log.Columns(), regions)...)
	return log, effects
}

// earnings returns what the rule and the ranking earn in fresh rows, as shares of what the best tree of two levels
// earns there with the true effects. A rule that goes over the budget in those rows has its gain cut in proportion.
func (m market) earnings(t *testing.T, seeds num.Seed, learners spec.Learners) (rule, ranking float64) {
	const fresh = 10_000
	o := m.options
	o.Depth, o.Holdout = 2, 0.5
	s := spec.Spec{
		Treatment: "a", Control: "0", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"*"},
		Learners: learners,
	}
	next, effects := m.draw(t, fresh, 1000)
	var best float64
	for seed := range seeds {
		log, _ := m.draw(t, m.rows, num.Seed(*firstSeed)+seed)
		r, err := Run(t.Context(), nuisance.NewEngine(nuisance.Options{}), log, s, o)
		if err != nil {
			t.Fatal(err)
		}
		gains, a := r.terms().gains(effects), r.terms().allowance()
		if seed == 0 {
			best = bestTree(t, next.Table, gains, a)
		}
		actions := num.Map(fresh, func(i int) int { return r.Rule.find(next.Table, i).action })
		over := max(1, num.MeanOf(fresh, nil, func(i int) float64 { return a.use[actions[i]] })/a.limit)
		byRule, byRanking := earned(gains, actions)/over, earned(gains, ranked(t, r, next.Table))
		t.Logf("%s, seed %d: the rule earns %.3f, the ranking %.3f, the best tree %.3f. %s",
			m.name, seed, byRule, byRanking, best, r.Rule.sentence())
		rule, ranking = rule+byRule/best/float64(seeds), ranking+byRanking/best/float64(seeds)
	}
	return rule, ranking
}

// bestTree returns the mean gain of the best tree of two levels. Another test holds the search to brute force.
func bestTree(t *testing.T, rows *table.Table, gains [][]float64, a allowance) float64 {
	d := data{allowance: a, byRow: cells{size: 2 + len(gains)}}
	d.x = slices.DeleteFunc(rows.Columns(), func(c *table.Column) bool { return c.Name() == "a" || c.Name() == "y" })
	for i := range rows.Len() {
		d.byRow.values = append(append(d.byRow.values, 1, 1), num.Map(len(gains), func(k int) float64 {
			return gains[k][i]
		})...)
	}
	all := num.Every(rows.Len())
	best, err := d.newSearch(all, mostBins).best(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	best = d.newSearch(all, fineBins).tuned(t.Context(), best.tree, tuning{grows: true, least: 1e-6})
	return best.gain / float64(len(all))
}

var firstSeed = flag.Int("first", 0, "the seed of the first draw")

var seeds = flag.Int("seeds", 0,
	"learn a rule in each market this many times, at full size and with the default learners")

func TestARuleEarnsMostOfWhatTheBestOfItsSizeDoes(t *testing.T) {
	slow.Test(t)
	for k, m := range markets {
		t.Run(m.name, func(t *testing.T) {
			runs, learners := num.Seed(*seeds), spec.Learners{}
			if runs == 0 {
				if k != 0 && k != len(markets)-1 && logtest.Runs(1) == 1 {
					t.Skip("set CAUSAL_LONG, or give -seeds")
				}
				// A ninth of the rows with a third of the noise tell as much.
				m.rows, m.noise, runs = m.rows/9, m.noise/3, logtest.Runs(1)
				learners.Outcome.Kind, learners.Treatment.Kind = "linear", "linear"
			}
			rule, ranking := m.earnings(t, runs, learners)
			t.Logf("%s: on average the rule earns %.0f%% of the best tree, and the ranking %.0f%%",
				m.name, 100*rule, 100*ranking)
			if !(rule >= 0.85 && ranking >= 0.85) {
				t.Error("that is under 85%")
			}
		})
	}
}
