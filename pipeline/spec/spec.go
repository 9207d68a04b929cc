// Package spec is the study file as plain data. The zero value of a field
// means that the key was left out, and the default applies.
//
// Field tags drive the parser, the writer and the JSON Schema: key is the name
// in the file, doc its description, and enum, min and max bound its value.
package spec

// A Spec is one study.
type Spec struct {
	Version int    `key:"version" min:"1" doc:"The format of the study file: 1."`
	Title   string `key:"title" doc:"The question, as the report's heading."`

	Data        string      `key:"data" doc:"A file, a folder, a glob, an s3:// URL, or - for standard input; with a query, a postgres:// URL or a SQLite or DuckDB file."`
	Query       string      `key:"query" doc:"One SQL statement that only reads. It runs on the database that data names or, with no data, on files by DuckDB."`
	QueryFolder string      `key:"query_folder" doc:"The folder that the paths in a query start from; by default the study file's."`
	Read        Read        `key:"read" doc:"Settles what a text file or workbook leaves ambiguous."`
	NAValues    []string    `key:"na_values" doc:"More spellings of a missing value."`
	Derive      []Derived   `key:"derive" doc:"New columns, made in order and before the filter."`
	Where       string      `key:"where" doc:"An expression for the rows to keep."`
	Winsorize   []Winsorize `key:"winsorize" doc:"Columns to cap, each with its lower and upper quantile."`
	Expect      Expect      `key:"expect" doc:"The rows and partitions that the data should have, as a check."`
	Missing     string      `key:"missing" enum:"refuse,drop,complete,adjust" doc:"What to do with rows that lack a role's value; complete also drops those that lack a covariate's, and adjust keeps those that lack an outcome."`

	Design      string    `key:"design" doc:"How the treatment was given out, such as adjustment, experiment, iv or did."`
	Treatment   string    `key:"treatment" doc:"The treatment's column."`
	Treated     string    `key:"treated" doc:"The treated level, where it isn't plain."`
	Control     string    `key:"control" doc:"The level that the others are compared with."`
	Outcome     []Outcome `key:"outcome" doc:"The outcome's column, or a list; an entry may be a ratio, or a time to an event."`
	Covariates  []string  `key:"covariates" doc:"Names or globs of the columns to adjust for; [] for none."`
	Exclude     []string  `key:"exclude" doc:"Names or globs that no covariate glob may take."`
	Categorical []string  `key:"categorical" doc:"Numeric columns to treat as levels."`
	Graph       string    `key:"graph" doc:"A causal graph in dagitty's syntax or DOT: a file, or the text itself."`
	ID          string    `key:"id" doc:"A column to copy to rows.parquet."`
	Cluster     string    `key:"cluster" doc:"The column of groups that folds and variances respect."`
	Weights     string    `key:"weights" doc:"The column of sampling weights."`
	By          []string  `key:"by" doc:"Columns within whose levels effects are also estimated."`

	Strata        string   `key:"strata" doc:"adjustment, experiment: the column of a survey's strata, within which clusters were drawn."`
	FixedEffects  []string `key:"fixed_effects" doc:"regression, 2sls: the columns whose every level gets an effect of its own."`
	SecondCluster string   `key:"second_cluster" doc:"regression, 2sls: a second column to cluster the errors by."`

	Allocation []Share  `key:"allocation" doc:"experiment: the planned share of each arm."`
	Minimize   []string `key:"minimize" doc:"experiment: the outcomes of which less is better."`

	Switchback Switchback `key:"switchback" doc:"experiment: the arms took turns in time."`

	Goals      []string    `key:"goals" doc:"experiment: the outcomes of which one must get better; by default all that are not guardrails."`
	Guardrails []Guardrail `key:"guardrails" doc:"experiment: the most harm allowed to each of these outcomes, as a percentage such as 5% or in its units."`
	Sequential *Sequential `key:"sequential" doc:"experiment: gives intervals that hold however often the results are read."`

	Horizon float64   `key:"horizon" min:"0" doc:"A time to an event: the time by which the risks are compared; for dates, in days."`
	Grid    []float64 `key:"grid" min:"0" doc:"A time to an event: the times at which the steps of aiptw and outcome end; by default they are chosen."`

	Instrument []string `key:"instrument" doc:"iv: the instrument's column, or a list."`

	OutcomeBefore []string `key:"outcome_before" doc:"did, wide data: each outcome's column before treatment."`
	Time          string   `key:"time" doc:"The period's column."`
	Unit          string   `key:"unit" doc:"did, synthetic: the unit's column; absent for repeated cross-sections."`
	FirstTreated  string   `key:"first_treated" doc:"did, synthetic: the column of each unit's first treated period."`
	Start         string   `key:"start" doc:"The first treated period, of an interrupted series or where treatment is a group flag."`
	Controls      string   `key:"controls" enum:"never,not_yet" doc:"did: which units serve as controls."`
	Anticipation  int      `key:"anticipation" min:"0" doc:"did: periods before adoption in which units may already respond."`
	Baseline      string   `key:"baseline" enum:"last,all" doc:"did: whether changes start from the last period before adoption, or the mean of all."`
	EventWindow   []int    `key:"event_window" doc:"did: the first and last event time to estimate."`

	// Mediator is the key `mediator` where that is one column, and Mediators where it is a list. Set only one.
	Mediator  string   `one:"mediator"`
	Mediators []string `key:"mediator" doc:"frontdoor, mediation: the mediator's column; for mediation, a list is taken jointly."`

	Regimes   []Regime `key:"regimes" doc:"longitudinal: the ways of treating to compare, each 1, 0 or a condition on the period's covariates."`
	Reference string   `key:"reference" doc:"longitudinal: the regime that the others are compared with."`
	History   *int     `key:"history" min:"0" doc:"longitudinal: how many earlier periods the models see; by default all."`

	Seasons []float64 `key:"seasons" min:"2" doc:"interrupted: the cycles' lengths, in periods; [] for none. By default they are chosen."`
	Trend   string    `key:"trend" enum:"linear,none" doc:"interrupted: whether the forecast carries on a steady rise or fall."`

	Running          string  `key:"running" doc:"discontinuity: the column of the score that decides who is treated."`
	Cutoff           string  `key:"cutoff" doc:"discontinuity: the score, or date, from which the treatment changes."`
	TreatedSide      string  `key:"treated_side" enum:"above,below" doc:"discontinuity, sharp: the side that is treated."`
	Degree           *int    `key:"degree" min:"0" max:"4" doc:"discontinuity: the degree of each side's polynomial."`
	Kernel           string  `key:"kernel" enum:"triangular,epanechnikov,uniform" doc:"discontinuity: how a row's weight falls with its distance."`
	Bandwidth        float64 `key:"bandwidth" min:"0" doc:"discontinuity: how far from the cutoff the fits reach; by default it is chosen."`
	BiasBandwidth    float64 `key:"bias_bandwidth" min:"0" doc:"discontinuity: how far the estimate of the fits' bias reaches."`
	DensityBandwidth float64 `key:"density_bandwidth" min:"0" doc:"discontinuity: how far the test for manipulation reaches."`

	Estimand   string     `key:"estimand" enum:"ate,att,atc,ato,late,slope,nie,nde,nie_control,nde_treated,cutoff,risk_difference,rmst,quantile" doc:"Whose effect to estimate."`
	Quantiles  []float64  `key:"quantiles" doc:"With the estimand quantile: those to compare, as shares such as 0.9; by default the median."`
	Estimators []string   `key:"estimators" doc:"The estimators to show; the first is primary."`
	Level      float64    `key:"level" min:"0.5" max:"0.999999" doc:"The intervals' confidence level."`
	Learners   Learners   `key:"learners" doc:"One learner for all roles, or a map of roles."`
	Crossfit   Crossfit   `key:"crossfit" doc:"How rows are split so that none is predicted by a model that saw it."`
	Propensity Propensity `key:"propensity" doc:"What is done to the propensities before they become weights."`
	Bootstrap  int        `key:"bootstrap" min:"0" max:"100000" doc:"The number of resamples with refits; 0 for none."`

	Matching      Matching      `key:"matching" doc:"Who the matching estimator may compare with whom."`
	Heterogeneity Heterogeneity `key:"heterogeneity" doc:"true estimates each row's effect, and tests whether the effects really differ."`

	Placebo     Placebo     `key:"placebo" doc:"Effects that should be zero; false turns them off."`
	Sensitivity Sensitivity `key:"sensitivity" doc:"How strong hidden confounding would have to be; false turns it off."`
	Thresholds  []Threshold `key:"thresholds" doc:"Each check's limits, in place of its defaults."`
	FailOn      []string    `key:"fail_on" doc:"Checks whose failure makes the command exit 3."`

	Labels   []Label   `key:"labels" doc:"The words for columns and their levels in reports, plots and tables."`
	Digits   *int      `key:"digits" min:"0" max:"8" doc:"The decimals shown of an effect, its error and its interval; by default, what its uncertainty supports."`
	Variants []Variant `key:"variants" doc:"The study again, under each name with those keys changed."`
}

// Derived is one new column. In the file, a list of them is a map from name to expression.
type Derived struct {
	Name       string `form:"key"`
	Expression string `form:"value"`
}

// A Regime says in which periods a unit is treated. In the file, a list of them is a map from name to rule.
type Regime struct {
	Name string `form:"key"`
	Rule string `form:"value"`
}

// Winsorize caps one column. In the file, a list of them is a map from column to quantiles.
type Winsorize struct {
	Column    string    `form:"key"`
	Quantiles []float64 `form:"value" min:"0" max:"1"`
}

// An Outcome is a column or, under a name of its own, the ratio of two columns' means or a time to an event.
type Outcome struct {
	Name        string  `key:"name" form:"short" doc:"The column, or the name of a ratio or of a time to an event."`
	Numerator   string  `key:"numerator" doc:"The column above the line."`
	Denominator string  `key:"denominator" doc:"The column below the line."`
	Scale       string  `key:"scale" enum:"log,linear" doc:"Whether the column is a natural logarithm."`
	Quantile    float64 `key:"quantile" doc:"Compares this quantile of the column, such as 0.9, in place of its mean."`

	Time     string `key:"time" doc:"A time to an event: the column of how long each row was followed."`
	Start    string `key:"start" doc:"With end, in place of time: the column of the date on which follow-up began."`
	End      string `key:"end" doc:"The column of the date on which follow-up ended."`
	Event    string `key:"event" doc:"The column of how follow-up ended or, with start and end, of the event's date."`
	Cause    string `key:"cause" doc:"The level of event that is studied; by default 1."`
	Censored string `key:"censored" doc:"The level of event that means none; by default 0. Any other level competes with the cause."`
}

// A Share is one arm's planned part of an experiment. In the file, a list of
// them is a map from arm to share; in a plain list of shares, Arm is empty.
type Share struct {
	Arm   string  `form:"key,optional"`
	Share float64 `form:"value" min:"0"`
}

// Crossfit says how rows are split into folds.
type Crossfit struct {
	Folds      int    `key:"folds" min:"1" max:"1000" doc:"The number of folds; 1 fits and predicts in sample."`
	Repeats    int    `key:"repeats" min:"1" max:"1000" doc:"How many times the split is drawn."`
	Seed       *int   `key:"seed" doc:"The seed of everything random in the run."`
	FoldColumn string `key:"fold_column" doc:"A column that gives each row's fold."`
	TrainRows  string `key:"train_rows" doc:"The most rows that any model learns from: a number, auto or all. A large table is then streamed."`
}

// Propensity says what is done to propensities before they become weights.
type Propensity struct {
	Clip          *float64 `key:"clip" min:"0" max:"0.49" doc:"Moves propensities into [clip, 1-clip]."`
	ClipSides     string   `key:"clip_sides" enum:"both,needed" doc:"needed clips only the chances that the estimand divides by. It is the default unless the study states a clip."`
	Trim          float64  `key:"trim" min:"0" max:"0.49" doc:"Drops rows with a propensity outside [trim, 1-trim]."`
	Normalize     *bool    `key:"normalize" doc:"Rescales each arm's weights in aiptw."`
	Calibrate     bool     `key:"calibrate" doc:"Recalibrates the out-of-fold propensities."`
	VarianceFloor *bool    `key:"variance_floor" doc:"Keeps the variance of aiptw from falling below what the propensities imply."`
}

// Placebo lists the effects that should be zero.
type Placebo struct {
	Off          bool     `form:"off"`
	Outcomes     []string `key:"outcomes" doc:"Columns that the treatment cannot affect."`
	Treatments   []string `key:"treatments" doc:"Columns that cannot affect the outcome."`
	Permutations *int     `key:"permutations" min:"0" max:"10000" doc:"How many times to shuffle the treatment."`
}

// Sensitivity sets up the Austen plot and the bounds.
type Sensitivity struct {
	Off    bool    `form:"off"`
	Bias   float64 `key:"bias" doc:"The bias to draw; by default, what would bring the estimate to zero."`
	Groups []Group `key:"groups" doc:"Named groups of covariates to compare a hidden confounder with."`
}

// A Group is covariates that are left out together. In the file, a list of
// them is a map from name to covariates.
type Group struct {
	Name       string   `form:"key"`
	Covariates []string `form:"value"`
}

// A Threshold replaces one check's limits. In the file, a list of them is a
// map from check to limits.
type Threshold struct {
	Check  string `form:"key"`
	Limits Limits `form:"value"`
}

// Limits are the values at which a check warns and fails. A bare number is Warn.
type Limits struct {
	Warn *float64 `key:"warn" form:"short" min:"0" doc:"The value past which the check warns."`
	Fail *float64 `key:"fail" min:"0" doc:"The value past which the check fails."`
}
