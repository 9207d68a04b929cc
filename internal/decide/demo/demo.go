// Package demo holds an example of each decision command, on simulated data
// whose truth is known. Its names and numbers describe no real people or places.
package demo

import (
	"bytes"
	_ "embed"
	"fmt"
	"math/rand/v2"

	"github.com/causal/causal/internal/base/num"
)

// A Demo is one command with its input.
type Demo struct {
	Name  string // also that of its command, below "causal decide"
	About string // one line
	Flags string // separated by spaces
	File  string // the name that its input is saved under, or empty if it has none
	Truth string // what the simulated world really holds

	draw func(*sheet)
}

//go:embed wildcatter.yaml
var wildcatter string

const data = "demo-data.csv"

// All returns the demos.
func All() []Demo {
	return []Demo{
		{
			Name: "power", About: "how many visitors does it take to see a 5% lift in a 4% rate?",
			Flags: "--mean 0.04 --effect 5% --per-day 20000",
		},
		{
			Name: "test-and-roll", About: "how many of 100,000 visitors should see a test?",
			Flags: "--population 100000 --mean 0.68 --prior-sd 0.03",
		},
		{
			Name: "allocate", About: "which subject line should the next mailing use?",
			Flags: "--action subject --reward opened --batch-size 1000", File: data, draw: subjects,
			Truth: `The true rates are 20% for "plain", 22% for "question", 26% for "saving" and 15% for "urgent".`,
		},
		{
			Name: "evaluate", About: "what would a new way of choosing offers have earned?",
			Flags: "--action offer --reward spend --logged-prob prob --target-action new_offer " +
				"--covariates visits,member",
			File: data, draw: offers,
			Truth: "The target policy's true value is 31.65.",
		},
		{
			Name: "policy", About: "which customers are worth a retention call?",
			Flags: "--treatment called --outcome revenue --covariates tenure,usage,plan,age --cost 20",
			File:  data, draw: calls,
			Truth: "A call is truly worth its cost only where tenure is at most 24 and usage is above 10.",
		},
		{
			Name: "mdp", About: "when should a machine be serviced or replaced?",
			Flags: machineFlags + " --state condition --action action --discount 0.9", File: data, draw: machines,
			Truth: `The truly best policy is "run" when new, "service" when worn or failing, ` +
				`and "replace" when broken.`,
		},
		{
			Name: "lstd", About: "what is a pump worth under today's maintenance?",
			Flags: machineFlags + " --state wear,load --discount 0.8", File: data, draw: pumps,
		},
		{
			Name: "fitted-q", About: "at what wear should a pump be overhauled?",
			Flags: machineFlags + " --state wear,load --action action --discount 0.8", File: data, draw: pumps,
		},
		{
			Name: "learn", About: "how much should a shop order each day, and would that beat today's habit?",
			Flags: "--state stock,season --action order --reward profit --episode shop --step day --done closed " +
				"--discount 0.9",
			File: data, draw: shops,
			Truth: "The logging policy's true value is 47.6, and the best policy's is 120.7.",
		},
		{
			Name: "diagram", About: "should an oil prospector pay for a test before drilling?",
			File: "diagram.yaml", draw: func(s *sheet) { s.WriteString(wildcatter) },
		},
		{
			Name: "label", About: "which claims should be reviewed next?",
			Flags: "--outcome fraud --covariates amount,days,items --id claim --batch 20", File: data, draw: claims,
			Truth: "Fraud is likely only where amount is above 600 and days is below 30.",
		},
	}
}

const machineFlags = "--episode machine --step week --done scrapped --reward profit"

// Input returns the contents of the demo's File.
func (d Demo) Input() []byte {
	if d.draw == nil {
		return nil
	}
	s := &sheet{Rand: num.Seed(1).Rand()}
	d.draw(s)
	return s.Bytes()
}

// A sheet draws random numbers and gathers lines of CSV.
type sheet struct {
	*rand.Rand
	bytes.Buffer
}

func (s *sheet) line(format string, args ...any) { fmt.Fprintf(&s.Buffer, format+"\n", args...) }

// pick returns an index with the given probabilities, the last taking what is left.
func (s *sheet) pick(probabilities ...float64) int {
	u := s.Float64()
	for k, p := range probabilities {
		if u -= p; u < 0 {
			return k
		}
	}
	return len(probabilities)
}

// chance returns 1 with probability p, and otherwise 0.
func (s *sheet) chance(p float64) int { return 1 - s.pick(p) }
