package result

// Synthetic holds the weights behind each synthetic control.
type Synthetic struct {
	UnitWeights []UnitWeight `json:"unit_weights"`
	TimeWeights []TimeWeight `json:"time_weights"`
}

// A UnitWeight is one control's share of a synthetic control.
type UnitWeight struct {
	Outcome   string `json:"outcome"`
	Estimator string `json:"estimator"`
	Cohort    *Value `json:"cohort,omitempty"` // where starts are staggered
	Unit      string `json:"unit"`
	Weight    Number `json:"weight"`
}

// A TimeWeight is one earlier period's share of the baseline.
type TimeWeight struct {
	Outcome   string `json:"outcome"`
	Estimator string `json:"estimator"`
	Cohort    *Value `json:"cohort,omitempty"` // where starts are staggered
	Time      Value  `json:"time"`
	Weight    Number `json:"weight"`
}

// Cumulative is the primary estimator's effect, summed over every treated unit and period.
type Cumulative struct {
	Outcome string `json:"outcome"`
	Interval
}
