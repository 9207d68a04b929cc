package pipeline_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// twoByTwo is an experiment with so many events among so many rows in each arm.
func twoByTwo(events1, rows1, events0, rows0 int) *table.Table {
	n := rows1 + rows0
	data, _ := table.New(
		table.Numbers("a", num.Map(n, func(i int) float64 { return one(i < rows1) })),
		table.Numbers("y", num.Map(n, func(i int) float64 { return one(i < events1 || i >= n-events0) })),
		table.Numbers("x", num.Map(n, func(i int) float64 { return float64(i % 7) })))
	return data
}

func risksIn(t *testing.T, data *table.Table, keys ...string) result.Estimate {
	t.Helper()
	return estimatesOn(t, data, append([]string{"design=experiment", "covariates=[]"}, keys...)...)[0]
}

func ends(r *result.Ratio) []result.Number { return []result.Number{r.Estimate, r.CILow, r.CIHigh} }

func TestRiskAndOddsRatiosAreKatzsAndWoolfs(t *testing.T) {
	data := twoByTwo(300, 1000, 200, 1000)
	e := risksIn(t, data, "estimators=[hajek]")
	onLogScale := func(ratio, variance float64) []result.Number {
		reach := math.Exp(1.959964 * math.Sqrt(variance))
		return []result.Number{result.Number(ratio), result.Number(ratio / reach), result.Number(ratio * reach)}
	}
	near.CheckAll(t, "risk ratio", ends(e.RiskRatio), onLogScale(1.5, 1./300+1./200-2./1000), 1e-5)
	near.CheckAll(t, "odds ratio", ends(e.OddsRatio), onLogScale(12./7, 1./300+1./700+1./200+1./800), 1e-5)
	near.CheckAll(t, "relative", []result.Number{e.Relative.Estimate + 1, e.Relative.CILow + 1, e.Relative.CIHigh + 1},
		ends(e.RiskRatio), 1e-12)
	near.Check(t, "E-value", e.EValue.Estimate, 1.5+math.Sqrt(0.75), 1e-9)
	near.Check(t, "number needed", e.Needed.Estimate, 10, 1e-9)
	near.Check(t, "its lower end", e.Needed.OneMore.Low, 1/e.CIHigh, 1e-9)
	if e.Needed.OneFewer != nil {
		t.Errorf("the effect is clear, yet it may be a fall: %+v", e.Needed.OneFewer)
	}
	for _, key := range []string{"crossfit.repeats=3", "bootstrap=60"} {
		again := risksIn(t, data, "covariates=[x]", "crossfit.folds=2", key)
		near.CheckAll(t, key, ends(again.RiskRatio), ends(e.RiskRatio), 0.08)
	}
}

func TestRatiosWithFewEventsOrNone(t *testing.T) {
	// With no event in 100, the exact limit of the risk is 3.62%.
	e := risksIn(t, twoByTwo(0, 100, 20, 100))
	if r := e.RiskRatio; r.Estimate != 0 || r.CILow != 0 || !near.Between(r.CIHigh, 0.0362/0.2, 0.0362/0.127) {
		t.Errorf("no treated event: %+v", r)
	}
	for _, keys := range [][]string{nil, {"covariates=[x]"}} {
		mirror := risksIn(t, twoByTwo(20, 100, 0, 100), keys...)
		near.Check(t, "the lower end with no control event", mirror.RiskRatio.CILow, 1/e.RiskRatio.CIHigh, 0.2)
		if !math.IsInf(float64(mirror.OddsRatio.CIHigh), 1) || mirror.Relative != nil {
			t.Errorf("no control event, yet a bound: %+v, %+v", mirror.OddsRatio, mirror.Relative)
		}
	}
	common := risksIn(t, twoByTwo(80, 100, 100, 100))
	near.CheckAll(t, "the odds of no event", ends(common.OddsRatio), ends(e.OddsRatio), 1e-6)
	e = risksIn(t, twoByTwo(5, 100, 3, 100))
	if n := e.Needed; n.OneMore == nil || n.OneFewer == nil || !math.IsInf(float64(n.OneMore.High), 1) {
		t.Errorf("the interval holds zero, so the number needed has two unbounded parts: %+v", n)
	}
	near.Check(t, "the interval's E-value", e.EValue.Interval, 1, 0)
}

// The coverage is exact: a sum over the likely tables, each with its binomial chance.
func TestRatiosCoverWithRareEvents(t *testing.T) {
	const rows, treated, control = 60, 0.1, 0.03
	const oddsRatio = treated / control * (1 - control) / (1 - treated)
	var total, risks, odds float64
	for events1 := 1; events1 <= 13; events1++ {
		for events0 := range 7 {
			chance := distuv.Binomial{N: rows, P: treated}.Prob(float64(events1)) *
				distuv.Binomial{N: rows, P: control}.Prob(float64(events0))
			e := risksIn(t, twoByTwo(events1, rows, events0, rows))
			total += chance
			risks += chance * one(near.Between(treated/control, e.RiskRatio.CILow, e.RiskRatio.CIHigh))
			odds += chance * one(near.Between(oddsRatio, e.OddsRatio.CILow, e.OddsRatio.CIHigh))
			if (e.CILow > 0) != (e.RiskRatio.CILow > 1) {
				t.Errorf("%d against %d events: the effect starts at %v, and the ratio at %v",
					events1, events0, e.CILow, e.RiskRatio.CILow)
			}
		}
	}
	if !near.AtLeast(min(risks, odds)/total, 0.95) {
		t.Errorf("the risk ratio covers %.3f and the odds ratio %.3f", risks/total, odds/total)
	}
}
