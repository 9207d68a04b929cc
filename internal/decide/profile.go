package decide

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Curve is something that every logged state has, such as whether a policy takes some action there.
type Curve struct {
	Name string
	At   func(row int32) float64
}

// Bands cuts the rows with a value into up to so many groups of about equal size, in increasing order.
func Bands(values []float64, count int) [][]int32 {
	present := num.Where(len(values), func(i int) bool { return !math.IsNaN(values[i]) })
	if len(present) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(num.Take(values, present)))
	edges := slices.Compact(num.Map(count, func(b int) float64 { return sorted[(b+1)*(len(sorted)-1)/count] }))
	members := make([][]int32, len(edges))
	for _, i := range present {
		b, _ := slices.BinarySearch(edges, values[i])
		members[b] = append(members[b], i)
	}
	return members
}

// ShareAxis returns an axis from 0% to 100%.
func ShareAxis(label string) result.Axis {
	return result.Axis{Label: label, Percent: true, Min: new(result.Number(0)), Max: new(result.Number(1))}
}

// Profiles draws how a policy's curves vary along each of the first few numeric columns, over their first n rows.
func Profiles(columns []*table.Column, n int, y result.Axis, curves []Curve) (blocks []result.Block) {
	const mostFigures, bands = 4, 12
	for _, c := range columns {
		if c.Kind() != table.Number || len(blocks) == mostFigures {
			continue
		}
		members := Bands(c.Values()[:n], bands)
		if len(members) == 0 {
			continue
		}
		line := func(k int) result.Series {
			series := result.Series{Name: curves[k].Name, Mark: result.Line}
			for _, band := range members {
				series.Points = append(series.Points, result.Point{
					X: result.Number(num.Mean(num.Take(c.Values(), band), nil)),
					Y: result.Number(curves[k].Mean(band)),
				})
			}
			return series
		}
		blocks = append(blocks, result.Block{Figure: &result.Figure{
			Name: "policy-by-" + c.Name(), Title: "The policy's choice by " + c.Name(), Layout: result.Plane,
			X: result.Axis{Label: c.Name()}, Y: y, Series: num.Map(len(curves), line),
		}})
	}
	return blocks
}

// Mean returns the curve's mean over some rows.
func (c Curve) Mean(rows []int32) float64 {
	return num.MeanOf(len(rows), nil, func(k int) float64 { return c.At(rows[k]) })
}
