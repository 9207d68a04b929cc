package reports

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func at(x float64) *result.Number { return new(result.Number(x)) }

func effect(outcome string, value, stdError float64) result.Estimate {
	return result.Estimate{
		Outcome: outcome, Estimand: "ate", Estimator: "aiptw", Primary: true, N: 2000, VarianceMethod: "influence",
		Interval: result.Interval{
			Estimate: *at(value), StdError: *at(stdError), CILow: *at(value - 1.96*stdError),
			CIHigh: *at(value + 1.96*stdError),
		},
		PValue: *at(math.Erfc(math.Abs(value/stdError) / math.Sqrt2)),
	}
}

// rateStudy is a sound study in which a rate goes from 0.10 to 0.12.
func rateStudy() *result.Result {
	e := effect("bought", 0.02, 0.005)
	e.MeanControl, e.MeanTreated = at(0.10), at(0.12)
	return &result.Result{
		Format: result.Format, Title: "Does the coupon sell?", Estimates: []result.Estimate{e},
		Question: &result.Question{
			Design: "adjustment", Treatment: "coupon", Treated: "yes", Control: "no", Level: 0.95,
			Population:  "all customers",
			Outcomes:    []result.Outcome{{Name: "bought", Rate: true}},
			Assumptions: []string{"Nothing unmeasured drives both."},
		},
		Data:   result.Data{RowsRead: 2000, RowsUsed: 2000},
		Checks: []result.Check{{Name: "overlap", Status: result.Pass, Message: "The arms overlap."}},
	}
}

// crowded uses every field that a report shows, with name in all of its text.
func crowded(name string, outcomes, covariates int) *result.Result {
	r := rateStudy()
	r.Title, r.Study, r.Notes, r.Estimates = name, "title: "+name+"\n```\n", []string{name}, nil
	r.Question = &result.Question{
		Design: name, Treatment: name, Treated: name, Control: name, Level: 0.95, Population: name,
		Assumptions: []string{name}, Methods: name,
	}
	arms := []result.Count{{Arm: name, Rows: 900}, {Arm: "b", Rows: 1000}}
	r.Data = result.Data{
		Hash:     strings.Repeat("0f", 32),
		RowsRead: 2000,
		RowsUsed: 1900,
		Arms:     arms,
		Dropped:  []result.Dropped{{Reason: name, Detail: name, Rows: 100}},
	}
	r.Nuisance = []result.Nuisance{
		{Role: name, Target: name, Learner: name, Chosen: name, RMSE: at(1.234), R2: at(0.4)},
	}
	r.Checks = append(r.Checks, result.Check{
		Name: name, Status: result.Warn, Message: name, Advice: name, Section: name,
	})
	for i := range outcomes {
		e := effect(fmt.Sprint(name, i), math.Sin(float64(i+1))*math.Pow(10, float64(i%5)),
			math.Pow(10, float64(i%5))/4)
		e.Repeats, e.MeanControl = []result.Number{e.Estimate * 0.9, e.Estimate, e.Estimate * 1.05}, at(12)
		other := effect(e.Outcome, float64(e.Estimate)*1.2, float64(e.StdError))
		other.Estimator, other.Primary = name, false
		r.Question.Outcomes = append(r.Question.Outcomes, result.Outcome{Name: e.Outcome})
		r.Estimates = append(r.Estimates, e, other)
		for level := range 3 {
			group := effect(e.Outcome, float64(e.Estimate)*float64(level), float64(e.StdError))
			group.By = result.By{name: result.Text(fmt.Sprint(name, level))}
			group.Family, group.PAdjusted = name, at(0.04)
			group.BandLow, group.BandHigh = new(group.CILow-e.StdError), new(group.CIHigh+e.StdError)
			r.Estimates = append(r.Estimates, group)
		}
	}
	for i := range covariates {
		r.Data.Covariates = append(r.Data.Covariates, fmt.Sprint(name, i))
	}
	r.Sections = []result.Section{{ID: name, Title: name, Blocks: append(everyFigure(name, r.Data.Covariates),
		result.Block{
			Text: name, Code: name,
			Table: &result.Table{
				Caption: name,
				Columns: []string{name, "share"},
				Rows:    [][]result.Value{{result.Text(name), result.Num(0.123456)}},
			},
		})}}
	return r
}

func everyFigure(name string, covariates []string) []result.Block {
	before, after := result.Series{Name: name, Mark: result.Dots}, result.Series{Name: "after", Mark: result.Dots}
	groups, curve := result.Series{Name: "groups", Mark: result.Dots}, result.Series{Name: name, Mark: result.Above}
	treated, control := result.Series{Name: name, Mark: result.Bars}, result.Series{Name: "control", Mark: result.Bars}
	network := &result.Figure{
		Name: name, Title: name, Layout: result.Network,
		Nodes: []result.Node{
			{Name: "treatment", Role: name},
			{Name: "outcome", Role: "outcome"},
			{Name: "hidden", Hidden: true},
		},
		Edges: []result.Edge{
			{From: "treatment", To: "mediator", Label: name},
			{From: "mediator", To: "outcome"},
			{From: "treatment", To: "outcome"},
			{From: "hidden", To: "treatment"},
			{From: "hidden", To: "outcome"},
			{From: "mediator", To: "outcome", Mutual: true},
		},
	}
	for i, covariate := range covariates {
		size := result.Number(1 / float64(i+2))
		before.Points = append(before.Points, result.Point{Label: covariate, X: size})
		after.Points = append(after.Points, result.Point{Label: covariate, X: size / 9})
		if i < 10 {
			groups.Points = append(groups.Points, result.Point{
				Label: covariate, X: size * size, Y: size * size * result.Number(i%3) / 2,
			})
		}
		if i < 3 {
			network.Edges = append(network.Edges,
				result.Edge{From: covariate, To: "treatment"}, result.Edge{From: covariate, To: "outcome"})
		}
	}
	for i := range 20 {
		x := (float64(i) + 0.5) / 20
		curve.Points = append(curve.Points, result.Point{
			X: *at(x), Y: *at(0.02 / x), Low: at(0.015 / x), High: at(0.025 / x),
		})
		treated.Points = append(treated.Points, result.Point{X: *at(x), Y: *at(x * x * (1 - x))})
		control.Points = append(control.Points, result.Point{X: *at(x), Y: *at(x * (1 - x) * (1 - x))})
	}
	axis := result.Axis{Label: name, Percent: true}
	return []result.Block{
		{
			Figure: &result.Figure{
				Name:    name,
				Title:   name,
				Caption: name,
				Layout:  result.Plane,
				X:       axis,
				Y:       axis,
				Series:  []result.Series{curve, groups},
			},
		},
		{
			Figure: &result.Figure{
				Name:   name,
				Title:  name,
				Layout: result.Plane,
				X:      result.Axis{Ticks: []result.Tick{{At: 0.5, Label: name}}},
				Series: []result.Series{treated, control},
			},
		},
		{
			Figure: &result.Figure{
				Name:   "../" + name,
				Title:  name,
				Layout: result.Rows,
				X:      result.Axis{Label: name, Guides: []result.Number{0.1}},
				Series: []result.Series{before, after},
			},
		},
		{Figure: network},
	}
}

// render returns each artifact by name, and the terminal's summary as "summary".
func render(t *testing.T, r *result.Result) map[string]string {
	t.Helper()
	files, err := Render(r)
	if err != nil {
		t.Fatal(err)
	}
	var summary strings.Builder
	if err := Summary(&summary, r); err != nil {
		t.Fatal(err)
	}
	all := map[string]string{"summary": summary.String()}
	for _, f := range files {
		if _, taken := all[f.Name]; taken {
			t.Errorf("two files are named %s", f.Name)
		}
		all[f.Name] = string(f.Data)
	}
	return all
}
