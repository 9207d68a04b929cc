package result

// Risks are other ways to state an effect on a 0/1 outcome. Each is absent where the data cannot support it.
type Risks struct {
	RiskRatio *Ratio        `json:"risk_ratio,omitempty"`
	OddsRatio *Ratio        `json:"odds_ratio,omitempty"`
	Needed    *NumberNeeded `json:"number_needed_to_treat,omitempty"`
	EValue    *EValue       `json:"e_value,omitempty"`
}

// A Ratio is the treated's value over the control's. A value that is infinite is null.
type Ratio struct {
	Estimate Number `json:"estimate"`
	CILow    Number `json:"ci_low"`
	CIHigh   Number `json:"ci_high"`
}

// NumberNeeded is how many must be treated to change the count of events by one.
type NumberNeeded struct {
	// Estimate is one over the effect, and so is negative for one event fewer.
	Estimate Number `json:"estimate"`
	// OneMore and OneFewer are the parts of its interval. If the effect's holds zero there are both, with no upper end.
	OneMore  *Range `json:"one_more,omitempty"`
	OneFewer *Range `json:"one_fewer,omitempty"`
}

// An EValue is the least risk ratio by which a hidden confounder must be tied to both treatment and outcome
// to bring the risk ratio to 1, or the nearer end of its interval (VanderWeele and Ding, 2017).
type EValue struct {
	Estimate Number `json:"estimate"`
	Interval Number `json:"interval"`
}
