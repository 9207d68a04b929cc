package graph

import (
	"fmt"

	"github.com/causal/causal/internal/base/num"
)

// DefaultLimit is how many sets and independences of each kind are listed.
const DefaultLimit = 100

// An Answer is everything that a graph says about one effect.
type Answer struct {
	Treatment  string   `json:"treatment"`
	Outcome    string   `json:"outcome"`
	Latent     []string `json:"latent"`
	Identified bool     `json:"identified"`
	Formula    string   `json:"formula,omitempty"`
	Reason     string   `json:"reason,omitempty"` // why the effect is not identified

	AdjustmentSets [][]string     `json:"adjustment_sets"`
	OptimalSet     []string       `json:"optimal_set"` // null if there is no adjustment set
	Instruments    []Instrument   `json:"instruments"`
	FrontdoorSets  [][]string     `json:"frontdoor_sets"`
	Independences  []Independence `json:"independences"`
	Review         *Review        `json:"review,omitempty"`

	Limit int `json:"limit"`
	// Capped names the lists above that may be incomplete.
	Capped []string `json:"capped"`
	Notes  []string `json:"notes"`
}

// A Review is the verdict on covariates that the user chose.
type Review struct {
	Covariates []string  `json:"covariates"`
	Valid      bool      `json:"valid"`
	Findings   []Finding `json:"findings"`
}

// Answer lists what the graph allows, with at most limit entries in each list of sets or independences.
func (e *Effect) Answer(limit int) *Answer {
	g := e.g
	a := &Answer{
		Treatment: g.names[e.x], Outcome: g.names[e.y], Latent: g.Latent(),
		Limit: limit, Capped: []string{}, Notes: []string{},
	}
	if !e.possible() {
		a.Note("The graph has no directed path from %s to %s, so it says that the effect is zero.",
			a.Treatment, a.Outcome)
	}
	var complete bool
	if a.AdjustmentSets, complete = e.AdjustmentSets(limit); !complete {
		a.capped("adjustment_sets", "There are more minimal adjustment sets than the cap of %s.", num.Count(limit))
	}
	a.OptimalSet = e.optimalSet()
	if a.Instruments, complete = e.Instruments(); !complete {
		a.capped("instruments",
			"In a graph this large, an instrument that works only given a collider is not looked for.")
	}
	if a.FrontdoorSets, complete = e.FrontdoorSets(limit); !complete {
		a.capped("frontdoor_sets", "The search for frontdoor sets stopped at %s (the cap is %s); there may be more.",
			num.Count(len(a.FrontdoorSets)), num.Count(limit))
	}
	var total int
	if a.Independences, total = g.Independences(limit); total > limit {
		a.capped("independences", "The graph implies %s independences between pairs, more than the cap of %s.",
			num.Count(total), num.Count(limit))
	}
	e.addFormula(a)
	return a
}

// Note adds a sentence to the notes.
func (a *Answer) Note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (a *Answer) capped(list, format string, args ...any) {
	a.Capped = append(a.Capped, list)
	a.Note(format, args...)
}

func (e *Effect) addFormula(a *Answer) {
	g := e.g
	formula, whyNot := e.identify()
	if a.Identified, a.Reason = whyNot == "", whyNot; !a.Identified {
		return
	}
	if len(a.AdjustmentSets) > 0 && e.possible() { // the same quantity, in the form that people know
		z, _ := g.lookup(a.AdjustmentSets[0])
		formula = []*term{probability(g.set(e.y), z.with(e.x))}
		if z.size() > 0 {
			formula = sum(z, append(formula, probability(z, g.set())))
		}
	}
	text := g.print(formula, g.set(e.x, e.y))
	if text == "" {
		a.Note("The formula is longer than %s characters, and is left out.", num.Count(longestFormula))
		return
	}
	a.Formula = fmt.Sprintf("P(%s | do(%s)) = %s", a.Outcome, a.Treatment, text)
	if spare := g.named(freeIn(formula).without(e.x, e.y)); len(spare) > 0 {
		a.Note("The formula gives the same answer at every value of %s.", join(spare))
	}
}

// ReviewSet judges covariates as an adjustment set, all of which must be in the graph.
func (e *Effect) ReviewSet(covariates []string) (*Review, error) {
	z := e.g.set()
	for _, name := range covariates {
		v, err := e.third("covariate", name)
		if err != nil {
			return nil, err
		}
		z.add(v)
	}
	return &Review{e.g.named(z), e.adjusts(z), append([]Finding{}, e.Review(covariates)...)}, nil
}
