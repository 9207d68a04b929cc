// Package result is results.json as plain data. Later releases only add to it.
package result

// Format is the version of results.json that this package writes.
const Format = 1

// A Result is everything that a run found. It holds nothing per row, and
// nothing that depends on the clock, the host, the thread count or the cache.
type Result struct {
	Format int    `json:"format"`
	Title  string `json:"title"`
	// Answer is the finding in plain sentences, for a result that is not a study of an effect,
	// or what to do about one that is.
	Answer   []string  `json:"answer,omitempty"`
	Question *Question `json:"question,omitempty"`
	Data     Data      `json:"data,omitzero"`

	Scorecard  *Scorecard  `json:"scorecard,omitempty"`
	Sequential *Sequential `json:"sequential,omitempty"`

	Estimates   []Estimate    `json:"estimates"`
	Nuisance    []Nuisance    `json:"nuisance"`
	Instrument  []Instrument  `json:"instrument,omitempty"`
	Experiment  []Experiment  `json:"experiment,omitempty"`
	Checks      []Check       `json:"checks"`
	Placebos    []Placebo     `json:"placebos"`
	Sensitivity []Sensitivity `json:"sensitivity"`
	TrendBreaks []TrendBreak  `json:"trend_breaks,omitempty"`
	LostRows    []LostRows    `json:"lost_rows,omitempty"`

	Discontinuity []Discontinuity `json:"discontinuity,omitempty"`
	// Mediation has an entry for each outcome of a mediation study.
	Mediation  []Mediation  `json:"mediation,omitempty"`
	Synthetic  *Synthetic   `json:"synthetic,omitempty"`
	Cumulative []Cumulative `json:"cumulative,omitempty"`

	Survival []Survival `json:"survival,omitempty"`

	Heterogeneity []Heterogeneity `json:"heterogeneity,omitempty"`
	DoseResponse  []DoseResponse  `json:"dose_response,omitempty"`

	// Moves is filled in a comparison of runs.
	Moves           []Move            `json:"moves,omitempty"`
	Variants        []Variant         `json:"variants,omitempty"`
	Characteristics []Characteristics `json:"characteristics,omitempty"`
	// Labels, by column, and Digits are for reports. Every other field has the data's own names, and all digits.
	Labels map[string]Label `json:"labels,omitempty"`
	Digits *int             `json:"digits,omitempty"`

	// Notes say what was dropped, clipped, left out or changed on the way.
	Notes    []string  `json:"notes"`
	Sections []Section `json:"sections"`
	// Study is the study as YAML, with every default filled in and without the data's location.
	Study string `json:"study,omitempty"`
}

// A Question says, in words that a report can use, what a study estimated.
type Question struct {
	Design    string `json:"design"`
	Treatment string `json:"treatment"`
	// Treated and Control are the levels compared. Both are empty for a continuous
	// treatment, and Treated is empty where there are more than two arms.
	Treated  string    `json:"treated,omitempty"`
	Control  string    `json:"control,omitempty"`
	Outcomes []Outcome `json:"outcomes"`
	// Population completes "the average effect for ...".
	Population  string   `json:"population"`
	Assumptions []string `json:"assumptions"`
	Level       Number   `json:"level"`
	// Methods is a paragraph for a paper.
	Methods string `json:"methods"`
}

// An Outcome describes one outcome's scale.
type Outcome struct {
	Name string `json:"name"`
	// Rate is true for a 0/1 outcome, whose effects read as percentage points.
	Rate bool `json:"rate"`
	// Log is true for a logarithm, whose relative effects are those on the quantity itself.
	Log bool `json:"log,omitempty"`
}

// Data describes the rows and columns behind a result.
type Data struct {
	Hash       string    `json:"hash"` // of the names and values of the columns read
	RowsRead   int       `json:"rows_read"`
	RowsUsed   int       `json:"rows_used"`
	Units      int       `json:"units,omitempty"` // in a panel, whose units span several rows
	Clusters   int       `json:"clusters,omitempty"`
	Arms       []Count   `json:"arms,omitempty"`
	Covariates []string  `json:"covariates"`
	Dropped    []Dropped `json:"dropped"`
	Columns    []Column  `json:"columns,omitempty"`
}

// A Column identifies one column read, so that two runs can be compared.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Missing int    `json:"missing"`
	Hash    string `json:"hash"`
}

// Dropped counts the rows lost at one step.
type Dropped struct {
	Reason string  `json:"reason"` // where, missing, trim, ...
	Detail string  `json:"detail,omitempty"`
	Rows   int     `json:"rows"`
	Arms   []Count `json:"arms,omitempty"`
}

// A Count is the number of rows in one arm.
type Count struct {
	Arm  string `json:"arm"`
	Rows int    `json:"rows"`
}

// An Interval is an estimate with its pointwise confidence interval.
type Interval struct {
	Estimate Number `json:"estimate"`
	StdError Number `json:"std_error"`
	CILow    Number `json:"ci_low"`
	CIHigh   Number `json:"ci_high"`
	// In a sequential study, an effect also has an interval that holds at every look.
	SequentialLow  *Number `json:"sequential_low,omitempty"`
	SequentialHigh *Number `json:"sequential_high,omitempty"`
}

// An Estimate is one estimator's answer for one outcome and group.
type Estimate struct {
	Outcome   string `json:"outcome"`
	Estimand  string `json:"estimand"`
	Estimator string `json:"estimator"`
	Primary   bool   `json:"primary"`
	By        By     `json:"by,omitempty"`
	Interval
	Variance       Number `json:"variance"`
	PValue         Number `json:"p_value"`
	N              int    `json:"n"`
	VarianceMethod string `json:"variance_method"`

	MeanControl *Number   `json:"mean_control,omitempty"`
	MeanTreated *Number   `json:"mean_treated,omitempty"`
	Relative    *Interval `json:"relative,omitempty"`
	Risks

	// QuantileControl and QuantileTreated take the means' place where the estimand is a quantile.
	QuantileControl *Number `json:"quantile_control,omitempty"`
	QuantileTreated *Number `json:"quantile_treated,omitempty"`

	// Family names the estimates that share a simultaneous band and Holm's adjustment.
	Family    string  `json:"family,omitempty"`
	PAdjusted *Number `json:"p_adjusted,omitempty"`
	BandLow   *Number `json:"band_low,omitempty"`
	BandHigh  *Number `json:"band_high,omitempty"`

	// Repeats holds the estimate of each split, where there are several.
	Repeats []Number `json:"repeats,omitempty"`

	// EffectName names the effect, as in "indirect effect", where a study has several kinds.
	EffectName string `json:"effect_name,omitempty"`
	// EffectOf says what is changed, where that is more than the treatment's level. It completes "... raises y".
	EffectOf string `json:"effect_of,omitempty"`
	// EffectOn says what responds, where the outcome's name does not, as in "the risk of churn within 90 days".
	EffectOn string `json:"effect_on,omitempty"`
	// Gloss says what the estimator does, to follow its name, where the reports do not know it by that name.
	Gloss string `json:"gloss,omitempty"`
	// Detail marks a point of a series that its design draws itself, which is then left out of the groups' table.
	Detail bool `json:"detail,omitempty"`
	// Aside marks another estimand than the one asked for, which stands beside the headline.
	Aside bool `json:"aside,omitempty"`
	// Compares is the key of By that names what is compared with the control, where that is not "arm".
	Compares string `json:"compares,omitempty"`
}

// Nuisance is one model's out-of-fold fit.
type Nuisance struct {
	Role    string  `json:"role"`
	Target  string  `json:"target"`
	Learner string  `json:"learner"`
	Chosen  string  `json:"chosen,omitempty"` // what auto or a stack settled on
	RMSE    *Number `json:"rmse,omitempty"`
	R2      *Number `json:"r2,omitempty"`
	LogLoss *Number `json:"log_loss,omitempty"`
}

// Instrument describes the first stage behind one outcome's estimate.
type Instrument struct {
	Outcome       string  `json:"outcome"`
	FirstStage    Number  `json:"first_stage"`
	FirstStageF   Number  `json:"first_stage_f"`
	AndersonRubin []Range `json:"anderson_rubin"`
	// Weak says that the Anderson-Rubin set, not the usual interval, should lead.
	Weak bool `json:"weak"`
	// EffectiveF judges the strength of several instruments. With one it is FirstStageF.
	EffectiveF Number `json:"effective_f"`
	// Overidentification tests that several instruments point to one effect.
	Overidentification *Test `json:"overidentification,omitempty"`
}

// A Test is a chi-squared test.
type Test struct {
	Statistic Number `json:"statistic"`
	DF        int    `json:"df"`
	PValue    Number `json:"p_value"`
}

// A Range is an interval whose ends may be unbounded, which JSON holds as null.
type Range struct {
	Low  Number `json:"low"`
	High Number `json:"high"`
}
