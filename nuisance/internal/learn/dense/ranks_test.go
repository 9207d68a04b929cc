package dense

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

func TestALongTailedColumnIsReadAsItsNormalScores(t *testing.T) {
	const n = 1000
	scores := num.Map(n, func(i int) float64 { return distuv.UnitNormal.Quantile((float64(i) + 0.5) / n) })
	long := num.Map(n+1, func(i int) float64 { return math.Exp(2 * append(scores, math.NaN())[i]) })
	d := learn.Data{X: []*table.Column{table.Numbers("long", long)}, Train: num.Every(n), Ranked: true}
	e, got := New(d), make([]float64, n+1)
	e.Fill(got, num.Every(n+1), nil)
	near.CheckAll(t, "the features, of which a gap's is 0", got, append(scores, 0), 0.02)
	e.Fill(got, []int32{0}, []learn.Setting{{Value: math.Exp(2)}})
	near.Check(t, "the feature of a value that is set", got[0], 1, 0.02)

	if rankingOf(table.Numbers("normal", scores)) != nil {
		t.Error("a normal column was ranked")
	}
}
