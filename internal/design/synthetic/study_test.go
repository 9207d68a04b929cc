package synthetic_test

import (
	"cmp"
	"errors"
	"flag"
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var runs = flag.Int("runs", 12, "the draws of each simulation")

const periods, start, effect = 48, 41, 5

// A world is 50 regions with their own seasons and drifts, of which the first are treated.
type world struct {
	name    string
	treated int
	waves   int     // starts beyond the first, each two periods after the last
	size    float64 // of the treated, if not 0
	spread  float64 // of the regions' log sizes
	runaway float64 // the treated's own growth in each period
	early   float64 // what the treated gain, from eight periods before their start
}

func (w world) draw(seed int) *table.Table {
	random := num.Seed(seed).For(w.name).Rand()
	common := num.Map(periods, func(int) float64 { return random.NormFloat64() })
	var region, week, first, y []float64
	for u := range 50 {
		size, begins, slope := math.Exp(w.spread*random.NormFloat64()), 0, 0.05*random.NormFloat64()
		if u < w.treated {
			size, begins, slope = cmp.Or(w.size, size), start+2*(u%(w.waves+1)), slope+w.runaway
		}
		level, season, phase, walk := 100+5*random.NormFloat64(), 4*random.Float64(), 2*random.Float64(), 0.0
		for t := range periods {
			walk += 0.3 * random.NormFloat64()
			v := level + common[t] + slope*float64(t) + season*math.Sin(phase+float64(t)*math.Pi/6) + walk
			v = size*(v+random.NormFloat64()) + effect*num.Indicator(begins > 0 && t+1 >= begins)
			v += w.early * num.Indicator(begins > 0 && t+9 >= begins)
			region, week = append(region, float64(u)), append(week, float64(t+1))
			first, y = append(first, float64(begins)), append(y, v)
		}
	}
	data, _ := table.New(table.Numbers("region", region), table.Numbers("week", week),
		table.Numbers("first", first), table.Numbers("y", y))
	return data
}

const usual studytest.Study = "design: synthetic\nunit: region\ntime: week\nfirst_treated: first\noutcome: y\n"

var try, run, status = usual.Try, usual.Run, studytest.Status

func TestIntervalsCover(t *testing.T) {
	slow.Test(t)
	for _, w := range []world{
		{name: "one", treated: 1},
		{name: "three", treated: 3},
		{name: "one of unequal sizes", treated: 1, spread: 1},
		{name: "one ten times as large", treated: 1, size: 10, spread: 0.3},
		{name: "one on its own course", treated: 1, runaway: 1},
		{name: "three in waves", treated: 3, waves: 2},
		{name: "twelve in waves", treated: 12, waves: 2},
	} {
		draws, covered, squares, errs := *runs, 0.0, 0.0, 0.0
		if w.treated == 3 && draws < 100 {
			draws /= 4 // Each has 200 placebos.
		}
		for seed := range draws {
			e := run(t, w.draw(seed), "estimators=[sdid]", "placebo=false", "sensitivity=false").Estimates[0]
			covered += num.Indicator(e.CILow <= effect && effect <= e.CIHigh)
			squares += math.Pow(float64(e.CIHigh-e.CILow)/4, 2)
			errs += math.Pow(float64(e.Estimate-effect), 2)
		}
		n, width := float64(draws), math.Sqrt(squares/errs)
		t.Logf("%s: %.1f%% cover, at %.2f times the needed width", w.name, 100*covered/n, width)
		if !(covered/n >= 0.95-3*math.Sqrt(0.05*0.95/n) && width < 4) {
			t.Errorf("%s: %v of %v cover, at %v times the needed width", w.name, covered, n, width)
		}
	}
}

func TestStaggeredCohortsAreEachTheirOwnStudy(t *testing.T) {
	data := world{treated: 2, waves: 1}.draw(1)
	alone := func(where string) float64 {
		return float64(run(t, data, "estimators=[sdid]", "where="+where).Estimates[0].Estimate)
	}
	r, sum := run(t, data, "estimators=[sdid]"), 8*alone("region != 1")+6*alone("region != 0")
	e := r.Estimates[0]
	for _, pair := range [][2]float64{
		{float64(e.Estimate), sum / 14},
		{float64(r.Cumulative[0].Estimate), sum},
		{float64(e.Relative.Estimate), sum / 14 / (float64(*e.MeanTreated) - sum/14)},
	} {
		near.Check(t, "the average, the sum or the lift", pair[0], pair[1], 1e-8)
	}
}

func TestChecksSeeATreatedUnitGoAstray(t *testing.T) {
	sound := run(t, world{treated: 1}.draw(1), "estimators=[sdid]")
	flaws := map[string]world{"fit_before": {treated: 1, runaway: 1}, "backdated": {treated: 1, early: 12}}
	for name, w := range flaws {
		astray := run(t, w.draw(1), "estimators=[sdid]")
		if status(sound, name) != result.Pass || status(astray, name) == result.Pass {
			t.Errorf("%s: %s where sound, and %s where not", name, status(sound, name), status(astray, name))
		}
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	data := world{treated: 1}.draw(1)
	for key, cause := range map[string]string{
		"where=region != 7 || week != 9": `region "7" lacks 9`,
		"where=week > 38":                "the past is too short",
		"where=region == 0":              "no controls",
		"where=region < 3":               "only 2 controls",
		"where=week < 30":                "no unit adopts",
		"weights=week":                   "no `weights`",
		"cluster=first":                  "no `cluster`",
		"by=[first]":                     "no `by`",
		"covariates=[week]":              "no `covariates`",
		"anticipation=1":                 "no use for `anticipation`",
	} {
		if _, err := try(t, data, key); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestTheReportSpeaksOfPlacebosOnlyWhereTheyGiveTheInterval(t *testing.T) {
	for treated, want := range map[int]bool{1: true, 12: false} {
		r := run(t, world{treated: treated}.draw(1), "estimators=[sdid]", "placebo=false", "sensitivity=false")
		blocks := r.Sections[0].Blocks
		if text := blocks[len(blocks)-1].Text; strings.Contains(text, "GeoLift") != want {
			t.Errorf("with %d treated, the section ends in %q", treated, text)
		}
	}
}

func TestDidWithOneTreatedUnitPointsHere(t *testing.T) {
	r := run(t, world{treated: 1}.draw(1), "design=did", "placebo=false")
	if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, "suits a synthetic control") {
		t.Error(notes)
	}
}
