package result

// Heterogeneity says whether, and along what, one outcome's effect differs between rows.
type Heterogeneity struct {
	Outcome string `json:"outcome"`
	By      By     `json:"by,omitempty"`
	Column  string `json:"column"` // of rows.parquet, with each row's effect
	// PValue tests, one-sided, that the predicted effects say nothing about the real ones.
	PValue Number `json:"p_value"`
	// Calibration is the slope of the real effects in the predicted ones: 1 if they are right, 0 if noise.
	Calibration Interval `json:"calibration"`
	// Groups are the effects of rows sorted by predicted effect, lowest first, and Gap the last less the first.
	Groups     []Interval   `json:"groups"`
	Gap        Interval     `json:"gap"`
	Projection []Slope      `json:"projection"`
	Targeting  []CurvePoint `json:"targeting"` // the effect within the top share of rows
}

// A Slope is how much the effect changes for each unit of a covariate.
type Slope struct {
	Covariate string `json:"covariate"`
	Interval
	PAdjusted Number `json:"p_adjusted"`
}

// A CurvePoint is an estimate at one place on a curve.
type CurvePoint struct {
	At Number `json:"at"`
	Interval
}

// DoseResponse is the mean outcome if every row had the same dose, at several doses.
type DoseResponse struct {
	Outcome string       `json:"outcome"`
	Curve   []CurvePoint `json:"curve"`
}
