package reports

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// csvFields are the columns of estimates.csv, named as in results.json. Add new ones at the end.
var csvFields = []estimateField{
	{"outcome", func(e result.Estimate) string { return csvText(e.Outcome) }},
	{"estimand", func(e result.Estimate) string { return csvText(e.Estimand) }},
	{"estimator", func(e result.Estimate) string { return csvText(e.Estimator) }},
	{"primary", func(e result.Estimate) string { return strconv.FormatBool(e.Primary) }},
	{"by", func(e result.Estimate) string { return csvText(e.By.String()) }},
	{"estimate", func(e result.Estimate) string { return csvNumber(e.Estimate) }},
	{"std_error", func(e result.Estimate) string { return csvNumber(e.StdError) }},
	{"ci_low", func(e result.Estimate) string { return csvNumber(e.CILow) }},
	{"ci_high", func(e result.Estimate) string { return csvNumber(e.CIHigh) }},
	{"p_value", func(e result.Estimate) string { return csvNumber(e.PValue) }},
	{"n", func(e result.Estimate) string { return strconv.Itoa(e.N) }},
	{"variance", func(e result.Estimate) string { return csvNumber(e.Variance) }},
	{"variance_method", func(e result.Estimate) string { return csvText(e.VarianceMethod) }},
	{"mean_control", func(e result.Estimate) string { return optional(e.MeanControl, csvNumber) }},
	{"mean_treated", func(e result.Estimate) string { return optional(e.MeanTreated, csvNumber) }},
	{"relative", relative(func(i *result.Interval) result.Number { return i.Estimate })},
	{"relative_ci_low", relative(func(i *result.Interval) result.Number { return i.CILow })},
	{"relative_ci_high", relative(func(i *result.Interval) result.Number { return i.CIHigh })},
	{"family", func(e result.Estimate) string { return csvText(e.Family) }},
	{"p_adjusted", func(e result.Estimate) string { return optional(e.PAdjusted, csvNumber) }},
	{"band_low", func(e result.Estimate) string { return optional(e.BandLow, csvNumber) }},
	{"band_high", func(e result.Estimate) string { return optional(e.BandHigh, csvNumber) }},
	{"quantile_control", func(e result.Estimate) string { return optional(e.QuantileControl, csvNumber) }},
	{"quantile_treated", func(e result.Estimate) string { return optional(e.QuantileTreated, csvNumber) }},
	{"sequential_low", func(e result.Estimate) string { return optional(e.SequentialLow, csvNumber) }},
	{"sequential_high", func(e result.Estimate) string { return optional(e.SequentialHigh, csvNumber) }},
	{"relative_sequential_low", relative(func(i *result.Interval) result.Number { return orNone(i.SequentialLow) })},
	{"relative_sequential_high", relative(func(i *result.Interval) result.Number { return orNone(i.SequentialHigh) })},
	{"risk_ratio", riskRatio(func(r *result.Ratio) result.Number { return r.Estimate })},
	{"risk_ratio_ci_low", riskRatio(func(r *result.Ratio) result.Number { return r.CILow })},
	{"risk_ratio_ci_high", riskRatio(func(r *result.Ratio) result.Number { return r.CIHigh })},
	{"odds_ratio", oddsRatio(func(r *result.Ratio) result.Number { return r.Estimate })},
	{"odds_ratio_ci_low", oddsRatio(func(r *result.Ratio) result.Number { return r.CILow })},
	{"odds_ratio_ci_high", oddsRatio(func(r *result.Ratio) result.Number { return r.CIHigh })},
	{"number_needed_to_treat", func(e result.Estimate) string {
		return part(e.Needed, func(n *result.NumberNeeded) result.Number { return n.Estimate })
	}},
	{"e_value", func(e result.Estimate) string {
		return part(e.EValue, func(v *result.EValue) result.Number { return v.Estimate })
	}},
	{"e_value_interval", func(e result.Estimate) string {
		return part(e.EValue, func(v *result.EValue) result.Number { return v.Interval })
	}},
}

// part writes one number of a field that may be absent.
func part[T any](field *T, of func(*T) result.Number) string {
	if field == nil {
		return ""
	}
	return csvNumber(of(field))
}

func relative(of func(*result.Interval) result.Number) func(result.Estimate) string {
	return func(e result.Estimate) string { return part(e.Relative, of) }
}

func riskRatio(of func(*result.Ratio) result.Number) func(result.Estimate) string {
	return func(e result.Estimate) string { return part(e.RiskRatio, of) }
}

func oddsRatio(of func(*result.Ratio) result.Number) func(result.Estimate) string {
	return func(e result.Estimate) string { return part(e.OddsRatio, of) }
}

func orNone(x *result.Number) result.Number { return *cmp.Or(x, new(result.Number(math.NaN()))) }

func estimatesCSV(estimates []result.Estimate) ([]byte, error) {
	records := make([][]string, 1+len(estimates))
	for _, f := range csvFields {
		records[0] = append(records[0], f.name)
		for i, e := range estimates {
			records[i+1] = append(records[i+1], f.cell(e))
		}
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(records)
	return out.Bytes(), err
}

func csvNumber(x result.Number) string {
	if !finite(x) {
		return ""
	}
	return strconv.FormatFloat(float64(x), 'g', -1, 64)
}

func csvText(s string) string { return cell.EscapeFormula(text.Clean(s)) }
