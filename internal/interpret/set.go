package interpret

import (
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/pipeline/result"
)

// A Set is a confidence set that leads in place of an estimate's usual interval, with the words that explain it.
type Set struct {
	Pieces []result.Range // in order, with infinite ends where unbounded; there may be none

	Name      string // what it is called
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

// Describe puts the set into words, with each finite end written by format, such as num.Format.
func (s Set) Describe(format func(float64) string) string {
	if len(s.Pieces) == 0 {
		return "no value"
	}
	words := make([]string, len(s.Pieces))
	for k, piece := range s.Pieces {
		low, high := float64(piece.Low), float64(piece.High)
		switch {
		case unbounded(piece.Low) && unbounded(piece.High):
			words[k] = "any value"
		case unbounded(piece.Low):
			words[k] = "below " + format(high)
		case unbounded(piece.High):
			words[k] = "above " + format(low)
		default:
			words[k] = format(low) + " to " + format(high)
		}
	}
	return strings.Join(words, " or ")
}
