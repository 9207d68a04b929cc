// Command capped measures how often the interval covers the truth when a study has 100 times the rows of its cap.
//
//	go run ./internal/dev/capped [-draws 100] [-cap 400] [-only NAME]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A trial is a learner in a world, in which the effect is 1.
type trial struct {
	name    string
	learner spec.Learner
	curved  bool
}

var trials = []trial{
	{"linear, in a linear world", spec.Learner{Kind: "linear"}, false},
	{"linear, in a curved world", spec.Learner{Kind: "linear"}, true},
	{"boost, in a curved world", spec.Learner{Kind: "boost"}, true},
	{"auto, in a curved world", spec.Learner{}, true},
}

func (t trial) draw(rows int, seed num.Seed) (*table.Table, error) {
	random := seed.Rand()
	columns := num.Map(5, func(j int) *table.Column {
		return table.Numbers(fmt.Sprint("x", j), num.Map(rows, func(int) float64 { return random.NormFloat64() }))
	})
	a, y := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		x := func(j int) float64 { return columns[j].Values()[i] }
		odds, level := 0.5*x(0)-0.3*x(1)-0.3, x(0)+0.5*x(1)+0.3*x(4)
		if t.curved {
			odds, level = odds+0.4*math.Sin(2*x(2))+0.2*x(1)*x(3), level+math.Sin(2*x(2))+0.5*x(1)*x(3)
		}
		a[i] = num.Indicator(random.Float64() < num.Sigmoid(odds))
		y[i] = level + a[i]*(1+0.5*x(0)) + random.NormFloat64()
	}
	return table.New(append(columns, table.Numbers("a", a), table.Numbers("y", y))...)
}

func (t trial) run(most, draws int) error {
	s := spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x*"}, Estimators: []string{"aiptw"},
		Learners: spec.Learners{Outcome: t.learner, Treatment: t.learner},
		Placebo:  spec.Placebo{Off: true}, Sensitivity: spec.Sensitivity{Off: true},
	}
	var plain, widened, warned, either, bias, width float64
	for draw := range draws {
		data, err := t.draw(100*most, num.Seed(draw).For("capped"))
		if err != nil {
			return err
		}
		s.Crossfit = spec.Crossfit{TrainRows: strconv.Itoa(most), Seed: &draw}
		out, err := pipeline.Run(context.Background(), s, pipeline.Options{Table: data})
		if err != nil {
			return err
		}
		e, checks := out.Result.Estimates[0], out.Result.Checks
		check := checks[slices.IndexFunc(checks, func(c result.Check) bool { return c.Name == "training" })]
		stretch := math.Hypot(1, float64(check.Value))
		miss, half := float64(e.Estimate-1), float64(e.CIHigh-e.CILow)/2
		covers, warns := math.Abs(miss) <= half, check.Status == result.Warn
		plain, widened = plain+num.Indicator(math.Abs(miss) <= half/stretch), widened+num.Indicator(covers)
		warned, either = warned+num.Indicator(warns), either+num.Indicator(covers || warns)
		bias, width = bias+miss/float64(e.StdError)*stretch, width+stretch
	}
	n := float64(draws)
	fmt.Printf("| %s | %.1f | %.0f%% | %.0f%% | %.1f | %.0f%% | %.0f%% |\n",
		t.name, bias/n, 100*plain/n, 100*widened/n, width/n, 100*warned/n, 100*either/n)
	return nil
}

func main() {
	draws, most := flag.Int("draws", 100, "the tables to draw"), flag.Int("cap", 400, "the rows to learn from")
	only := flag.String("only", "", "run the trials whose names start so")
	flag.Parse()
	fmt.Println("| learner | bias, in standard errors | covers, unwidened | covers | times as wide | warns | either |")
	for _, t := range trials {
		if !strings.HasPrefix(t.name, *only) {
			continue
		}
		if err := t.run(*most, *draws); err != nil {
			log.Fatal(err)
		}
	}
}
