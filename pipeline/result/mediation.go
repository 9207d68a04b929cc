package result

// Mediation says how much of the effect on one outcome passes through the mediator, and how firmly.
type Mediation struct {
	Outcome string `json:"outcome"`
	// Share is the indirect effect over the total. It is absent where that ratio is not stable.
	Share *Interval `json:"share,omitempty"`
	// Correlation is that between the hidden causes of the mediator and of the outcome which would bring the
	// indirect effect to zero, and CorrelationInterval its interval. They are absent without the sensitivity check.
	Correlation         *Number `json:"correlation,omitempty"`
	CorrelationInterval *Number `json:"correlation_interval,omitempty"`
}
