package testroll

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// A Result is the best size of a test, beside the classical one.
type Result struct {
	decide.Report
	Plan
	TotalWithoutTest result.Number `json:"total_without_test"`
	TotalIfKnown     result.Number `json:"total_if_known"`
	Classical        Classical     `json:"classical"`
	Curve            []Plan        `json:"curve"`
}

// A Plan is one size of test and what follows from it. Its total and error
// rate are NaN where the test would take more people than there are.
type Plan struct {
	SizePerArm    result.Number `json:"size_per_arm"`
	ExpectedTotal result.Number `json:"expected_total"`
	ErrorRate     result.Number `json:"error_rate"`
}

// Classical is the plan of a power calculation.
type Classical struct {
	Plan
	Effect result.Number `json:"effect"`
	Level  result.Number `json:"level"`
	Power  result.Number `json:"power"`
}

// Run sizes the test.
func Run(o Options) (*Result, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	r := &Result{
		Report:           decide.NewReport("How large should the test be?"),
		Plan:             o.plan(o.bestSize()),
		TotalWithoutTest: result.Number(o.blindTotal()),
		TotalIfKnown:     result.Number(o.blindTotal() + o.perfectGain()),
		Classical: Classical{
			o.plan(o.classicalSize()),
			result.Number(o.effect()), result.Number(o.Level), result.Number(o.Power),
		},
	}
	r.Curve = o.curve()
	r.answer(o)
	r.draw(o)
	if o.rate() && min(o.Mean, 1-o.Mean) < 2*o.PriorSD {
		r.Note("The normal prior puts real weight on rates below 0 or above 1, so these figures are rough.")
	}
	return r, nil
}

func (o Options) plan(n float64) Plan {
	if 2*n > float64(o.Population) {
		return Plan{result.Number(n), decide.None(), decide.None()}
	}
	return Plan{result.Number(n), result.Number(o.blindTotal() + o.gain(n)), result.Number(o.errorRate(n))}
}

// curve spaces its sizes more closely near zero, where the total climbs steeply.
func (o Options) curve() []Plan {
	const steps = 80
	top := min(float64(o.Population/2), max(6*o.bestSize(), 1.2*o.classicalSize()))
	sizes := []float64{o.bestSize()}
	for i := range steps + 1 {
		sizes = append(sizes, math.Round(top*float64(i*i)/(steps*steps)))
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	return num.Map(len(sizes), func(i int) Plan { return o.plan(sizes[i]) })
}

func (r *Result) answer(o Options) {
	n, classical := o.bestSize(), o.classicalSize()
	r.Say("Test %s in each arm, then give the arm that did better to the other %s.",
		num.Format(n), num.Format(float64(o.Population)-2*n))
	r.Say("The expected total is %s, which is %s more than with no test. "+
		"The chance of rolling out the worse arm is %s.",
		num.Format(float64(r.ExpectedTotal)), num.Format(o.gain(n)), num.Percent(float64(r.ErrorRate)))
	effect := num.Format(o.effect())
	if o.rate() {
		effect = num.Format(100*o.effect()) + " percentage points"
	}
	cost := "which is more people than there are"
	if 2*classical <= float64(o.Population) {
		cost = "and would lower the expected total by " + num.Format(max(0, o.gain(n)-o.gain(classical)))
	}
	r.Say("A classical test with %s power to detect a difference of %s at the %s level needs %s in each arm, %s.",
		num.Percent(o.Power), effect, num.Percent(1-o.Level), num.Format(classical), cost)
}

func (r *Result) draw(o Options) {
	plans := result.Table{
		Columns: []string{"Plan", "Size of each arm", "Expected total", "Gain over no test", "Chance of the worse arm"},
	}
	add := func(name string, p Plan) {
		plans.Rows = append(plans.Rows, []result.Value{
			result.Text(name), result.Num(p.SizePerArm), result.Num(p.ExpectedTotal),
			result.Num(p.ExpectedTotal - r.TotalWithoutTest), decide.Percent(p.ErrorRate),
		})
	}
	add("Test and roll", r.Plan)
	add("Classical power calculation", r.Classical.Plan)
	add("No test", o.plan(0))
	add("The better arm known in advance", Plan{ExpectedTotal: r.TotalIfKnown})
	r.Show("plans", "The plans side by side",
		result.Block{Table: &plans},
		result.Block{Text: fmt.Sprintf(
			"Each arm's true mean is taken to be normal around %s with standard deviation %s, "+
				"and people to vary around it "+
				"with standard deviation %s. "+
				"The arm with the higher average in the test is rolled out, significant or not.",
			num.Format(o.Mean), num.Format(o.PriorSD), num.Format(o.noise()))})
	chance := result.Axis{Label: "Chance of the worse arm", Percent: true, Min: new(result.Number(0))}
	r.Show("curve", "What other sizes would give",
		r.figure("expected-total", "Expected total by test size", result.Axis{Label: "Expected total"},
			"A small test often picks the worse arm; a large one gives the worse arm to many people while it runs.",
			func(p Plan) result.Number { return p.ExpectedTotal }),
		r.figure("error-rate", "Chance of rolling out the worse arm", chance,
			"The mistakes that remain in a large test are between arms that hardly differ, and cost little.",
			func(p Plan) result.Number { return p.ErrorRate }))
}

func (r *Result) figure(
	name, title string, y result.Axis, caption string, height func(Plan) result.Number,
) result.Block {
	point := func(label string, p Plan) result.Point {
		return result.Point{Label: label, X: p.SizePerArm, Y: height(p)}
	}
	marks := []result.Point{point("test and roll", r.Plan)}
	if num.Finite(float64(r.Classical.ExpectedTotal)) {
		marks = append(marks, point("classical", r.Classical.Plan))
	}
	curve := num.Map(len(r.Curve), func(i int) result.Point { return point("", r.Curve[i]) })
	return result.Block{Figure: &result.Figure{
		Name: name, Title: title, Caption: caption, Layout: result.Plane,
		X: result.Axis{Label: "Size of each arm"}, Y: y,
		Series: []result.Series{
			{Mark: result.Line, Points: curve},
			{Mark: result.Dots, Points: marks},
		},
	}}
}
