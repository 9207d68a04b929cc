package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

func (s study) weakInstrument(e result.Estimate) *result.Instrument {
	for _, instrument := range s.Instrument {
		if instrument.Weak && instrument.Outcome == e.Outcome {
			return &instrument
		}
	}
	return nil
}

// weakFinding leads with the Anderson-Rubin set, which holds however weak the instrument is.
func (s study) weakFinding(f finding, e result.Estimate, weak *result.Instrument) finding {
	r := s.ruler(e)
	f.Figure, f.Range = describeSet(weak.AndersonRubin, r), s.intervalName()+" that allows for a weak instrument"
	if !slices.ContainsFunc(weak.AndersonRubin, func(piece result.Range) bool { return finite(piece.Low) || finite(piece.High) }) {
		f.Unit = "" // "any value" and "no value" have none
	}
	f.Sentence = fmt.Sprintf("The instrument moves %s too little to give one number for its effect on %s. ", s.Question.Treatment, e.Outcome)
	if len(weak.AndersonRubin) == 0 {
		f.Sentence += "No size of effect fits the data, which casts doubt on the instruments."
	} else {
		f.Sentence += fmt.Sprintf("%s the effect of %s could be %s%s.", s.condition(), s.cause(e), f.Figure, parenthesis(f.Unit))
	}
	f.Details = []string{
		"This is the average effect" + s.forWhom() + ".",
		fmt.Sprintf("The usual estimate, %s (%s), is not reliable with a first-stage F of %s.",
			r.amount(e.Estimate), r.span(e.CILow, e.CIHigh), num.Format(float64(weak.FirstStageF))),
	}
	return f
}

func describeSet(set []result.Range, r ruler) string {
	var pieces []string
	for _, piece := range set {
		switch {
		case finite(piece.Low) && finite(piece.High):
			pieces = append(pieces, r.span(piece.Low, piece.High))
		case finite(piece.Low):
			pieces = append(pieces, "above "+r.cell(piece.Low))
		case finite(piece.High):
			pieces = append(pieces, "below "+r.cell(piece.High))
		default:
			pieces = append(pieces, "any value")
		}
	}
	return cmp.Or(strings.Join(pieces, " or "), "no value")
}
