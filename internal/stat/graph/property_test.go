package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/internal/dev/near"
)

func TestSeparationAgreesWithEveryPath(t *testing.T) {
	eachEffect(t, 1000, 7, func(_ *rand.Rand, w world, x, y int, e *Effect) error {
		separates, projected := w.separation(x, y), e.g.project()
		for _, given := range subsets(w.observed &^ (1<<x | 1<<y)) {
			z, _ := e.g.lookup(names(given))
			want, p := separates(given), e.g.openPath(e.x, e.y, z)
			if e.g.separated(e.x, e.y, z) != want || projected.separated(e.x, e.y, z) != want || (p == nil) != want {
				return fmt.Errorf("separated given %v should be %v", names(given), want)
			}
			for i, s := range p {
				if slices.ContainsFunc(p[:i], func(earlier step) bool { return earlier.node == s.node }) {
					return fmt.Errorf("the path %s repeats a node", e.g.write(p))
				}
			}
		}
		return nil
	})
}

func TestAdjustmentSetsAreExactlyTheMinimalOnes(t *testing.T) {
	eachEffect(t, 1500, 8, func(_ *rand.Rand, w world, x, y int, e *Effect) error {
		got, complete := e.AdjustmentSets(DefaultLimit)
		if first, all := e.AdjustmentSets(1); !complete || all != (len(got) <= 1) || len(first) != min(1, len(got)) {
			return fmt.Errorf("the cap is misreported")
		}
		return differ("sets", sortedSets(got), minimal(w.observed&^(1<<x|1<<y), w.adjustment(x, y)))
	})
}

func TestReviewFindsBiasExactlyWhenTheCriterionFails(t *testing.T) {
	eachEffect(t, 500, 7, func(_ *rand.Rand, w world, x, y int, e *Effect) error {
		adjusts := w.adjustment(x, y)
		for _, z := range subsets(w.observed &^ (1<<x | 1<<y)) {
			review, err := e.ReviewSet(names(z))
			if err != nil {
				return err
			}
			biased := slices.ContainsFunc(review.Findings, func(f Finding) bool { return f.Biased })
			if want := adjusts(z); review.Valid != want || biased == want {
				return fmt.Errorf("%+v, but valid should be %v", review, want)
			}
		}
		return nil
	})
}

// In a linear Gaussian model, adjusting for Z has the variance var(Y|X,Z)/var(X|Z).
func TestOptimalSetHasTheLeastVariance(t *testing.T) {
	eachEffect(t, 600, 7, func(r *rand.Rand, w world, x, y int, e *Effect) error {
		n := len(w.parents)
		structure := mat.NewDense(n, n, nil)
		for v, parents := range w.parents {
			structure.Set(v, v, 1)
			for _, u := range members(parents) {
				structure.Set(v, u, r.NormFloat64())
			}
		}
		var loadings, covariance mat.Dense
		if err := loadings.Inverse(structure); err != nil {
			return err
		}
		covariance.Mul(&loadings, loadings.T())
		residual := func(v int, given uint32) float64 {
			c := mat.DenseCopyOf(&covariance)
			for _, u := range members(given) {
				column := mat.VecDenseCopyOf(c.ColView(u))
				c.RankOne(c, -1/c.At(u, u), column, column)
			}
			return c.At(v, v)
		}
		variance := func(z uint32) float64 { return residual(y, z|1<<x) / residual(x, z) }

		rivals := w.observed &^ (1<<x | 1<<y)
		for _, v := range members(rivals) {
			if int(w.observed)+1 != 1<<n && w.below(v)&(1<<x|1<<y) == 0 {
				rivals &^= 1 << v
			}
		}
		best, adjusts := e.optimalSet(), w.adjustment(x, y)
		if best != nil && !adjusts(mask(best...)) {
			return fmt.Errorf("%v is not valid", best)
		}
		for _, z := range subsets(rivals) {
			if adjusts(z) &&
				(best == nil || e.possible() && !near.AtLeast(variance(z), variance(mask(best...))*(1-1e-8))) {
				return fmt.Errorf("%v beats %v", names(z), best)
			}
		}
		return nil
	})
}

func TestInstrumentsMeetTheirDefinition(t *testing.T) {
	eachEffect(t, 1500, 7, func(_ *rand.Rand, w world, x, y int, e *Effect) error {
		got, _ := e.Instruments()
		allowed := w.observed &^ w.below(x) &^ (1 << y)
		count := 0
		for _, z := range members(allowed) {
			fromX, fromY := w.separation(z, x), w.cutOut(1<<x).separation(z, y)
			want := minimal(allowed&^(1<<z), func(s uint32) bool { return !fromX(s) && fromY(s) })
			i := slices.IndexFunc(got, func(in Instrument) bool { return in.Name == name(z) })
			if len(want) == 0 {
				continue
			}
			count++
			if i < 0 || !slices.Contains(want, Braces(got[i].Given)) {
				return fmt.Errorf("got %v, want %s given one of %v", got, name(z), want)
			}
			if findings, err := e.ReviewInstruments([]string{name(z)}, got[i].Given); err != nil || len(findings) > 0 {
				return fmt.Errorf("the review of %v finds %v, %w", got[i], findings, err)
			}
		}
		if count != len(got) {
			return fmt.Errorf("got %v, want %d instruments", got, count)
		}
		return nil
	})
}

func TestFrontdoorSetsAreExactlyTheMinimalOnes(t *testing.T) {
	seen := 0
	eachEffect(t, 2500, 7, func(_ *rand.Rand, w world, x, y int, e *Effect) error {
		if !e.possible() {
			return nil
		}
		frontdoor := func(m uint32) bool {
			return w.cutOut(m).below(x)>>y&1 == 0 && !slices.ContainsFunc(members(m), func(v int) bool {
				return !w.cutOut(1<<x).separation(x, v)(0) || !w.cutOut(m).separation(v, y)(1<<x)
			})
		}
		others := w.observed &^ (1<<x | 1<<y)
		for _, m := range members(others) {
			if findings, _ := e.ReviewMediator(name(m), nil); (len(findings) == 0) != frontdoor(1<<m) {
				return fmt.Errorf("the review of %s finds %v", name(m), findings)
			}
		}
		got, _ := e.FrontdoorSets(DefaultLimit)
		seen += len(got)
		return differ("sets", sortedSets(got), minimal(others, frontdoor))
	})
	if seen < 50 {
		t.Errorf("only %d frontdoor sets came up", seen)
	}
}

func TestEverySeparablePairHasAMinimalIndependence(t *testing.T) {
	eachEffect(t, 400, 7, func(_ *rand.Rand, w world, _, _ int, e *Effect) error {
		got, total := e.g.Independences(DefaultLimit)
		count := 0
		for _, y := range members(w.observed) {
			for _, x := range members(w.observed & (1<<y - 1)) {
				want := minimal(w.observed&^(1<<x|1<<y), w.separation(x, y))
				if len(want) == 0 {
					continue
				}
				i := slices.IndexFunc(got, func(in Independence) bool { return mask(in.X, in.Y) == 1<<x|1<<y })
				count++
				if i < 0 || !slices.Contains(want, Braces(got[i].Given)) {
					return fmt.Errorf("got %v, want %s and %s given one of %v", got, name(x), name(y), want)
				}
			}
		}
		if count != total || count != len(got) {
			return fmt.Errorf("got %v of %d, want %d", got, total, count)
		}
		return nil
	})
}

// large returns a graph of about 200 nodes with a treatment A and an outcome Y.
func large(shape string) string {
	var text strings.Builder
	r := rand.New(rand.NewPCG(3, 4))
	node := func(v int) string {
		if own, ok := map[int]string{120: "A", 199: "Y"}[v]; ok {
			return own
		}
		return fmt.Sprint("v", v)
	}
	switch shape {
	case "backdoors": // 2^99 minimal adjustment sets
		for i := range 99 {
			fmt.Fprintf(&text, "A <- a%d -> b%[1]d -> Y\n", i)
		}
		text.WriteString("A -> Y")
	case "frontdoors": // 2^99 minimal frontdoor sets
		for i := range 99 {
			fmt.Fprintf(&text, "A -> a%d -> b%[1]d -> Y\n", i)
		}
		text.WriteString("A <-> Y")
	default:
		density := map[string]float64{"sparse": 0.03, "dense": 0.5, "confounded": 0.05}[shape]
		for v := range 200 {
			fmt.Fprintln(&text, node(v))
			for u := range v {
				if r.Float64() < density {
					fmt.Fprintln(&text, node(u), "->", node(v))
				} else if shape == "confounded" && r.Float64() < 0.012 {
					fmt.Fprintln(&text, node(u), "<->", node(v))
				}
			}
		}
	}
	return text.String()
}

func TestLongListsAreCappedAndSaySo(t *testing.T) {
	for shape, list := range map[string]string{"backdoors": "adjustment_sets", "frontdoors": "frontdoor_sets"} {
		a := effect(t, large(shape), "A", "Y").Answer(10)
		if len(a.AdjustmentSets)+len(a.FrontdoorSets) != 10 || !slices.Contains(a.Capped, list) ||
			!strings.Contains(a.String(), "cap") {
			t.Errorf("%s: %d and %d sets, capped %v", shape, len(a.AdjustmentSets), len(a.FrontdoorSets), a.Capped)
		}
	}
}

func BenchmarkAnswer200Nodes(b *testing.B) {
	for _, shape := range []string{"sparse", "dense", "confounded", "backdoors", "frontdoors"} {
		text := large(shape)
		b.Run(shape, func(b *testing.B) {
			for b.Loop() {
				effect(b, text, "A", "Y").Answer(DefaultLimit)
			}
		})
	}
}
