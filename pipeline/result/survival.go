package result

// Survival is what a time to an event has beside its estimates.
type Survival struct {
	Outcome string `json:"outcome"`
	Horizon Number `json:"horizon"`
	// Steps holds the end of each step, if an estimator works in steps.
	Steps []Number `json:"steps,omitempty"`
	// Curves come from the primary estimator, on the first split. The control's is first.
	Curves       []RiskCurve   `json:"curves"`
	HazardRatios []HazardRatio `json:"hazard_ratios"`
}

// A RiskCurve is the risk of the event over time, had everyone been in one arm.
type RiskCurve struct {
	Arm    Value       `json:"arm"`
	Points []RiskPoint `json:"points"`
}

// A RiskPoint is the risk by one time. Its band holds for all the times of its curve at once.
type RiskPoint struct {
	Time Number `json:"time"`
	Interval
	BandLow  Number `json:"band_low"`
	BandHigh Number `json:"band_high"`
	// AtRisk counts the arm's rows that were followed, with no event, until that time.
	AtRisk int `json:"at_risk"`
}

// A HazardRatio compares one arm with the control, up to the horizon.
type HazardRatio struct {
	Arm      Value  `json:"arm"`
	Estimate Number `json:"estimate"`
	CILow    Number `json:"ci_low"`
	CIHigh   Number `json:"ci_high"`
	PValue   Number `json:"p_value"`
	// Weighted says that rows were weighted by the inverse of their fitted chance of their arm.
	Weighted bool `json:"weighted"`
}
