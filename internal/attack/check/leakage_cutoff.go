package check

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

var timeName = regexp.MustCompile(
	`(?i)^(.*[_ ])?(date|timestamp|datetime)$|^(time|day|week|month|quarter|year|period|ds|dt)([_ ]?(num|no|index))?$`)

// NamesTime reports whether a column's name says that it tells the time.
func NamesTime(name string) bool { return timeName.MatchString(name) }

// fixedByCutoff looks for a column that has the arms on either side of one value: any covariate, or a date anywhere
// in the data. Another column that does so is likelier an ID, or what the treatment was defined from.
func fixedByCutoff(ctx context.Context, in study.Case) (message, advice string) {
	s := in.Study
	if s.Design.Takes("time") || len(in.Assignments) == 0 { // A comparison of changes needs no arms that are alike.
		return "", ""
	}
	rows := sampled(s.Len(), 10_000)
	if rows == nil {
		rows = num.Every(s.Len())
	}
	var columns []*table.Column
	for _, c := range s.Table.Columns() {
		if !slices.Contains(s.OutcomeColumns(), c) && c.Name() != s.Spec.Treatment {
			columns = append(columns, c.Take(rows))
		}
	}
	if in.Unread != nil {
		positions := num.Map(len(rows), func(k int) int32 { return int32(s.Position(int(rows[k]))) })
		for _, c := range in.Unread(ctx, nil) {
			columns = append(columns, c.Take(positions))
		}
	}
	for _, g := range in.Assignments {
		for _, c := range columns {
			dated := c.Kind() == table.Date || NamesTime(c.Name())
			running := c.Kind() == table.Number && slices.Contains(s.Spec.Covariates, c.Name()) &&
				!s.IsCategorical(c.Name()) && !study.FewValues(c, 3)
			if !dated && !running || c.Name() == g.Name || c.Kind() == table.Unsupported {
				continue
			}
			if upper, first, found := cutoff(c.Values(), num.Take(g.A, rows)); found {
				message = fmt.Sprintf("The column %s fixes who has %s: the rows from about %s = %s on. ",
					c.Name(), armName(g, upper), c.Name(), cellText(c, first))
				return describeCutoff(message, c.Name(), dated)
			}
		}
	}
	return "", ""
}

// cellText writes a cell, and rounds it if it is a fraction.
func cellText(c *table.Column, i int) string {
	v := c.Values()[i]
	if c.Kind() == table.Number && v != math.Trunc(v) {
		return num.Format(v)
	}
	return c.Text(i)
}

func describeCutoff(opening, column string, dated bool) (message, advice string) {
	if dated {
		return opening + "This compares before with after, so any trend or season is counted as the effect.",
			fmt.Sprintf("Add units that were not treated over the same dates, and use the did design with %s as its "+
				"`time`. Without any, use the interrupted design, which forecasts the trend and seasons: "+
				"it takes only the outcome, %[1]s as its `time`, and the first treated period as its `start`.", column)
	}
	return opening + "The arms do not overlap in it, so adjusting can only extrapolate.",
		fmt.Sprintf("If %[1]s is an ID, a row number or was recorded after treatment, remove it from the covariates. "+
			"If a rule on it decided the treatment, this is a regression discontinuity: "+
			"use the discontinuity design, with %[1]s as its `running` and not as a covariate. "+
			"With an outcome from before treatment, the did design also fits.", column)
}

// cutoff reports whether all but a hundredth of each arm lies on its own side of one value of x.
// It returns the upper arm, and the row at which that begins.
func cutoff(x, arms []float64) (upper float64, first int, found bool) {
	const fewest, strays = 5, 0.01
	var sides [2][]float64
	var gaps [2]int
	for i, arm := range arms {
		switch {
		case arm < 0:
		case math.IsNaN(x[i]):
			gaps[int(arm)]++
		default:
			sides[int(arm)] = append(sides[int(arm)], x[i])
		}
	}
	for arm, side := range sides {
		if len(side) < max(fewest, 4*gaps[arm]) {
			return 0, 0, false
		}
		slices.Sort(side)
	}
	for arm, high := range sides {
		low := sides[1-arm]
		ends := func(share float64) (top, bottom float64) {
			return low[len(low)-1-int(share*float64(len(low)))], high[int(share*float64(len(high)))]
		}
		top, bottom := ends(strays)
		// The arms may share the value at the cutoff, as on the day of a launch, but not as their usual one.
		if usualTop, usualBottom := ends(0.25); top <= bottom && usualTop < usualBottom {
			begins, _ := slices.BinarySearch(high, top)
			return float64(arm), slices.Index(x, high[begins]), true
		}
	}
	return 0, 0, false
}
