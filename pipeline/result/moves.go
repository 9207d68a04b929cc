package result

// A Move is one primary estimate in two runs that follow each other in a comparison.
// Its numbers are in the units of results.json, and null where a run lacks the estimate.
type Move struct {
	From    string `json:"from"` // the runs' names
	To      string `json:"to"`
	Latest  bool   `json:"latest"` // To is the last run given
	Outcome string `json:"outcome"`
	By      By     `json:"by,omitempty"`
	// EffectName is as in the estimate.
	EffectName string `json:"effect_name,omitempty"`

	Before Number `json:"before"`
	After  Number `json:"after"`
	Change Number `json:"change"`
	// StdErrors is the size of Change, in standard errors of the earlier run.
	StdErrors Number `json:"std_errors"`
	// TooFar marks a latest move that is past --max-move, or cannot be measured against it.
	TooFar bool `json:"too_far,omitempty"`
}
