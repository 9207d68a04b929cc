package interpret

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/pipeline/result"
)

// A Set is a confidence set that leads in place of an estimate's usual interval, with the words that explain it.
type Set struct {
	Pieces []result.Range // in order, with infinite ends where unbounded; there may be none

	Label     string // what is amiss, for a table's cell
	AllowsFor string // ends "95% interval that allows for ..."
	Reason    string // a sentence on why there is no one number
	Evidence  string // ends "The usual estimate is not reliable with ..."
	Doubt     string // ends "No size of effect fits the data, which casts doubt on ..."
}

// HasEnd reports whether the set has a finite end, so that its description holds a number.
func (s Set) HasEnd() bool {
	return slices.ContainsFunc(s.Pieces, func(p result.Range) bool { return !unbounded(p.Low) || !unbounded(p.High) })
}

func unbounded(end result.Number) bool { return math.IsInf(float64(end), 0) }

// A Wording is one way to put a confidence set into words.
type Wording struct {
	empty, everything string
	below, above      string // formats of a piece with one end
	or                string
}

var (
	// Brief suits a headline or a table's cell.
	Brief = Wording{empty: "no value", everything: "any value", below: "below %s", above: "above %s", or: " or "}
	// Full ends a sentence such as "The set is ...".
	Full = Wording{
		empty:      "empty: no single effect fits all the instruments",
		everything: "every number: the data rule out no effect",
		below:      "up to %s",
		above:      "%s or more",
		or:         ", or ",
	}
)

// Describe puts a set's pieces into words, with each finite end written by format, such as num.Format.
func (w Wording) Describe(pieces []result.Range, format func(float64) string) string {
	if len(pieces) == 0 {
		return w.empty
	}
	words := make([]string, len(pieces))
	for k, piece := range pieces {
		low, high := float64(piece.Low), float64(piece.High)
		switch {
		case unbounded(piece.Low) && unbounded(piece.High):
			words[k] = w.everything
		case unbounded(piece.Low):
			words[k] = fmt.Sprintf(w.below, format(high))
		case unbounded(piece.High):
			words[k] = fmt.Sprintf(w.above, format(low))
		default:
			words[k] = format(low) + " to " + format(high)
		}
	}
	return strings.Join(words, w.or)
}
