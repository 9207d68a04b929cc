// Package doubt carries what auto knows of its own error, from a fit to the intervals that rest on it.
package doubt

// Signs show a fit's distance from the truth, in the target's units. Learners other than auto leave them zero.
type Signs struct {
	// Apart is the mean squared distance between its two best members.
	Apart float64
	// Moved, if not nil, is how far each row's predicted effect was moved because an arm has few rows like it.
	Moved []float64
}

// A Slot is embedded in a nuisance.Prediction, to hold its signs.
// It has no exported field or method, so that they are no part of the public API.
type Slot struct{ signs Signs }

func (s *Slot) held() *Signs { return &s.signs }

// Of returns the signs in a *nuisance.Prediction, to read or to write.
func Of(prediction interface{ held() *Signs }) *Signs { return prediction.held() }
