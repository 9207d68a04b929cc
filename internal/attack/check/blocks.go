package check

import (
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// mostFigures bounds the figures of one kind, where a study has many arms or outcomes.
const mostFigures = 4

func paragraph(format string, args ...any) result.Block {
	return result.Block{Text: fmt.Sprintf(format, args...)}
}

func tableBlock(caption string, columns []string, rows [][]result.Value) result.Block {
	return result.Block{Table: &result.Table{Caption: caption, Columns: columns, Rows: rows}}
}

func number(x float64) *result.Number { return new(result.Number(x)) }

func point(label string, x, y float64) result.Point {
	return result.Point{Label: label, X: result.Number(x), Y: result.Number(y)}
}

// A unit writes effects on one column: for a 0/1 column, in percentage points.
type unit struct {
	factor       float64
	long, suffix string
}

func unitOf(in study.Case, column string) unit {
	c := in.Study.Rows().Table.Column(column)
	for k, o := range in.Study.Spec.Outcome {
		if o.Name == column && study.IsTimed(o) {
			c = in.Study.Outcomes[k].Y
		}
	}
	if c != nil && c.Kind() == table.Binary {
		return unit{100, " percentage points", " pp"}
	}
	return unit{factor: 1}
}

func (u unit) digits(x result.Number) string { return num.Format(u.factor * float64(x)) }

// amount is for a sentence, and cell and span for a table.
func (u unit) amount(x result.Number) string { return u.digits(x) + u.long }

// andNot ends a sentence that gives x in place of the estimate, and allows for the two reading alike.
func (u unit) andNot(x, estimate result.Number) string {
	if u.digits(x) == u.digits(estimate) {
		return ", much as it is now"
	}
	return ", and not " + u.digits(estimate)
}

func (u unit) cell(x result.Number) result.Value { return result.Text(u.digits(x) + u.suffix) }

func (u unit) span(low, high result.Number) result.Value {
	return result.Text(u.digits(low) + " to " + u.digits(high) + u.suffix)
}

// percent writes a share as a percentage, with a decimal only near the ends.
func percent(x float64) string {
	if x >= 0.1 && x < 0.99 {
		return fmt.Sprintf("%.0f%%", 100*x)
	}
	if x > 0 && x < 0.001 {
		return "under 0.1%"
	}
	return num.Percent(math.Round(x*1000) / 1000)
}

// armName names an assignment's treated or control arm.
func armName(g study.Assignment, arm float64) string {
	if arm == 1 {
		return g.Name + " = " + g.Treated
	}
	return g.Name + " = " + g.Control
}

// qualified adds to a title what tells its assignment or estimate from the study's others.
func qualified(title string, by result.By) string {
	if len(by) == 0 {
		return title
	}
	return fmt.Sprintf("%s (%s)", title, by)
}

// sampled returns about that many of n units, drawn at random and in order, or nil for all.
func sampled(n, most int) []int32 {
	if n <= most {
		return nil
	}
	random := num.Seed(0).Rand()
	return num.Map(most, func(k int) int32 {
		from, to := k*n/most, (k+1)*n/most
		return int32(from + random.IntN(to-from))
	})
}
