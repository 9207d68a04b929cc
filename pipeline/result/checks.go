package result

// A Status is a check's verdict.
type Status string

// The verdicts.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Skipped Status = "skipped"
)

// A Check is one attack on the result.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// CountsAs is the status by which a skipped check enters the overall verdict, where that is a warning or worse.
	CountsAs  Status `json:"counts_as,omitempty"`
	Message   string `json:"message"`
	Advice    string `json:"advice,omitempty"`
	Value     Number `json:"value"`
	Threshold Number `json:"threshold"`
	Section   string `json:"section,omitempty"` // the ID of the section with the evidence
	// Inapplicable marks a check that has no bearing on such a study. Reports leave it out.
	Inapplicable bool `json:"inapplicable,omitempty"`
}

// A Placebo is an estimate of an effect that should be zero.
type Placebo struct {
	Kind    string `json:"kind"` // outcome, treatment, permutation or pretrend
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	By      By     `json:"by,omitempty"`
	Interval
	PValue Number `json:"p_value"`
	Passed bool   `json:"passed"`
}

// Sensitivity says how strong hidden confounding must be to undo one outcome's effect.
type Sensitivity struct {
	Outcome         string `json:"outcome"`
	By              By     `json:"by,omitempty"`
	RobustnessValue Number `json:"robustness_value"`
	// RobustnessInterval is the strength at which the interval first reaches zero.
	RobustnessInterval Number  `json:"robustness_value_interval"`
	Austen             *Austen `json:"austen,omitempty"`
	Bounds             []Bound `json:"bounds,omitempty"`
}

// A TrendBreak says how far trends must part after treatment to undo one outcome's effect.
type TrendBreak struct {
	Outcome string `json:"outcome"`
	// Largest is the largest drift in one period before treatment.
	Largest Number `json:"largest_before"`
	// Breakdown is the multiple of Largest that brings the estimate to zero, and BreakdownInterval its interval.
	Breakdown         Number `json:"breakdown"`
	BreakdownInterval Number `json:"breakdown_interval"`
}

// Austen is the data of an Austen plot.
type Austen struct {
	Bias   Number        `json:"bias"`
	Curve  []AustenPoint `json:"curve"`
	Groups []AustenGroup `json:"groups"`
}

// An AustenPoint is a confounder's influence on treatment and outcome, with a bootstrap band for the latter.
type AustenPoint struct {
	Alpha  Number  `json:"alpha"`
	R2     Number  `json:"r2"`
	R2Low  *Number `json:"r2_low,omitempty"`
	R2High *Number `json:"r2_high,omitempty"`
}

// An AustenGroup places observed covariates on the plot.
type AustenGroup struct {
	Name       string   `json:"name"`
	Covariates []string `json:"covariates"`
	AustenPoint
	ReachesCurve bool `json:"reaches_curve"`
}

// A Bound is the range of effects left by a hidden confounder as strong as an observed group.
// Where there is no bound its ends are infinite, which JSON holds as null.
type Bound struct {
	Group  string `json:"group"`
	Low    Number `json:"low"`
	High   Number `json:"high"`
	CILow  Number `json:"ci_low"`
	CIHigh Number `json:"ci_high"`
	// OutcomeGain and WeightsGain are the group's strengths in the bound's formula, DoubleML's cf_y and cf_d.
	OutcomeGain *Number `json:"outcome_gain,omitempty"`
	WeightsGain *Number `json:"weights_gain,omitempty"`
	// FromPlot says that the formula fell well short of the bias in the Austen plot, which stands in for it.
	FromPlot bool `json:"from_plot,omitempty"`
	// Rough says that the strengths are so noisy that another seed may give a very different range.
	Rough bool `json:"rough,omitempty"`
}

// LostRows says how different one arm's rows without an outcome would have to be to undo an effect.
type LostRows struct {
	Outcome string `json:"outcome"`
	By      By     `json:"by,omitempty"`
	Arm     string `json:"arm"`
	Rows    int    `json:"rows"`
	// Share is their part of the arm, as it is weighted, and Assumed the mean outcome that the estimate gives them.
	Share   Number `json:"share"`
	Assumed Number `json:"assumed"`
	// Shift, added to that mean, brings the estimate to zero, and ShiftInterval the nearer end of its interval.
	// Each is null where no shift can, and ShiftInterval is 0 where the interval already holds zero.
	Shift         Number `json:"shift"`
	ShiftInterval Number `json:"shift_interval"`
}
