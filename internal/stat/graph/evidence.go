package graph

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Test is the data's verdict on an independence.
type Test struct {
	Rows int `json:"rows"`
	// Correlation is the partial correlation; with a category, the largest among its levels.
	Correlation result.Number `json:"correlation"`
	PValue      result.Number `json:"p_value"`
	PAdjusted   result.Number `json:"p_adjusted"` // by Holm's method, over the tests made together
	Rejected    bool          `json:"rejected"`   // PAdjusted is below 0.05
	Skipped     string        `json:"skipped,omitempty"`
}

const (
	// maxTestRows is the most rows that a test reads. Beyond it a seeded sample is drawn.
	maxTestRows = 20_000
	minTestRows = 30
	maxLevels   = 12  // of a category whose independence is tested
	maxFeatures = 150 // in the regression on the given nodes
	testLevel   = 0.05
)

// TestAll tests each independence on the rows that have all of its columns.
// Rows in one cluster, if cluster is not nil, may depend on each other.
//
// The test is the generalised covariance measure of Shah and Peters (2020): both
// variables are regressed on the given ones, and the mean product of the
// residuals is compared with its standard error. It holds its level if either
// regression is about right, and sees only dependence that shows as correlation.
func TestAll(
	ctx context.Context, implied []Independence,
	column func(name string) *table.Column, rows int, cluster *table.Column,
) error {
	order := num.Seed(1).For("independence").Rand().Perm(rows)
	known, columns := map[string]*table.Column{}, make([][]*table.Column, len(implied))
	for i, in := range implied {
		for _, name := range append([]string{in.X, in.Y}, in.Given...) {
			if known[name] == nil { // Asking may recode a whole column.
				known[name] = column(name)
			}
			columns[i] = append(columns[i], known[name])
		}
	}
	err := num.For(ctx, len(implied), func(_ context.Context, i int) error {
		implied[i].Test = testOne(columns[i], cluster, order)
		return nil
	})
	if err != nil {
		return err
	}
	pValues := num.Map(len(implied), func(i int) float64 { return float64(implied[i].Test.PValue) })
	for i, p := range infer.Holm(pValues) {
		implied[i].Test.PAdjusted, implied[i].Test.Rejected = result.Number(p), p < testLevel
	}
	return nil
}

// testOne tests the first two columns' independence given the rest.
func testOne(columns []*table.Column, cluster *table.Column, order []int) *Test {
	unknown := result.Number(math.NaN())
	test := &Test{Correlation: unknown, PValue: unknown, PAdjusted: unknown}
	if slices.ContainsFunc(columns, func(c *table.Column) bool { return c == nil || c.Kind() == table.Unsupported }) {
		test.Skipped = "a column can't be read"
		return test
	}
	rows := completeRows(columns, order)
	test.Rows = len(rows)
	if len(rows) < minTestRows {
		test.Skipped = "too few complete rows"
		return test
	}
	for i, c := range columns {
		columns[i] = c.Take(rows)
	}
	features := expand(columns[2:], len(rows))
	if len(columns[0].Levels()) > maxLevels || len(columns[1].Levels()) > maxLevels || features == nil {
		test.Skipped = "too many levels or variables for the rows"
		return test
	}
	residual := regression(features)
	var products [][]float64
	largest := 0.0
	left, right := residual(encode(columns[0])), residual(encode(columns[1]))
	for _, x := range left {
		for _, y := range right {
			products = append(products, times(x, y))
			if r := num.Dot(x, y) / math.Sqrt(num.Dot(x, x)*num.Dot(y, y)); math.Abs(r) > math.Abs(largest) {
				largest = r
			}
		}
	}
	if len(products) == 0 {
		test.Skipped = "a variable is constant, or fixed by the given ones"
		return test
	}
	// Residuals are smaller than errors, by the share of the rows that the fit uses up.
	shrink := 1 - float64(len(features))/float64(len(rows))
	// The robust variance is far too small where two rare values happen never to
	// meet, and the classical one where the noise is uneven, so both must reject.
	p := max(meansAreZero(products, cluster.Take(rows), shrink), uncorrelated(left, right, shrink))
	test.Correlation, test.PValue = result.Number(largest), result.Number(p)
	return test
}

func completeRows(columns []*table.Column, order []int) []int32 {
	rows := []int32{}
	for _, i := range order {
		if len(rows) == maxTestRows {
			break
		}
		if !slices.ContainsFunc(columns, func(c *table.Column) bool { return !num.Finite(c.Values()[i]) }) {
			rows = append(rows, int32(i))
		}
	}
	slices.Sort(rows)
	return rows
}

// meansAreZero returns the p-value of the score test that every series has mean zero.
func meansAreZero(series [][]float64, cluster *table.Column, shrink float64) float64 {
	if cluster != nil {
		codes, first := cluster.Groups()
		for j, values := range series {
			series[j] = make([]float64, len(first)+1) // the first holds the rows without a cluster
			for i, value := range values {
				series[j][codes[i]+1] += value
			}
		}
	}
	totals := num.Map(len(series), func(j int) float64 { return num.Sum(series[j]) })
	solver := gram(series)
	if solver.Rank() == 0 {
		return 1
	}
	statistic := shrink * num.Dot(totals, solver.Solve(totals))
	return distuv.ChiSquared{K: float64(solver.Rank())}.Survival(max(statistic, 0))
}

// uncorrelated returns the p-value of the classical test that two sets of
// residuals are uncorrelated: n times the sum of their squared canonical
// correlations, which for two categories is Pearson's statistic.
func uncorrelated(left, right [][]float64, shrink float64) float64 {
	across, down := gram(right), gram(left)
	cross := num.Map(len(left), func(j int) []float64 {
		return num.Map(len(right), func(k int) float64 { return num.Dot(left[j], right[k]) })
	})
	slopes := num.Map(len(left), func(j int) []float64 { return across.Solve(cross[j]) })
	trace := 0.0
	for j := range left {
		trace += down.Solve(num.Map(len(left), func(l int) float64 { return num.Dot(cross[l], slopes[j]) }))[j]
	}
	statistic := max(shrink*float64(len(left[0]))*trace, 0)
	return distuv.ChiSquared{K: float64(across.Rank() * down.Rank())}.Survival(statistic)
}
