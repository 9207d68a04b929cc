package main

// A world is a way to draw data, with the study of it. Its zero value has 2,000
// rows, six normal covariates, and linear models of the log odds and the outcome.
type world struct {
	name  string
	flaw  string // the check that should flag it; empty in a sound study
	study string // keys beyond the treatment, outcome, covariates and learners
	slow  bool   // so that the tests leave it out

	rows, covariates int     // with -1 covariates, the study adjusts for none
	correlated       bool    // the covariates share one factor
	skewedCovariates bool    // they are log-normal
	curved           bool    // so that linear learners would be wrong
	offset, spread   float64 // added to the log odds' mean, and to their standard deviation of 0.7
	weakness         float64 // the share of the instrument's pull that is lost
	randomised       bool
	treated          int // if not 0, exactly so many rows or units are treated
	dose, instrument bool
	outcome          outcomeKind
	clusters         int // which are treated as wholes
	oneTreated       bool
	missing          [2]float64 // the share of outcomes lost in each arm
	hidden           bool

	periods int     // if not 0, the rows are units of a panel, treated in its last third
	drift   float64 // of the treated units' outcome, in each period

	spoil func(*sample) // puts in a flaw
}

type outcomeKind int

const (
	normal   outcomeKind = iota
	rate                 // 0 or 1, about one in three
	rare                 // about one in a hundred
	skewed               // with log-normal noise
	spending             // nothing in nine rows of ten, and otherwise log-normal
)

const (
	placeboOutcome = "placebo: {outcomes: [unaffected]}\n"
	experiment     = "design: experiment\n"
	evenSplit      = experiment + "allocation: [0.5, 0.5]\n"
	panel          = "design: did\nunit: site\ntime: period\n"
)

var worlds = []world{
	{name: "plain", study: placeboOutcome},
	{name: "curved", curved: true, study: placeboOutcome},
	{name: "0/1 outcome", outcome: rate, study: placeboOutcome},
	{name: "skewed outcome", outcome: skewed},
	{name: "spending", outcome: spending},
	{name: "att, few treated", offset: -2, study: "estimand: att\n" + placeboOutcome},
	{name: "400 rows", rows: 400, study: placeboOutcome},
	{name: "40 covariates", covariates: 40, slow: true},
	{name: "120 correlated covariates", covariates: 120, correlated: true, slow: true},
	{name: "skewed covariates", skewedCovariates: true},
	{name: "100 clusters", clusters: 100, study: "cluster: site\n" + placeboOutcome},
	{name: "10% missing", missing: [2]float64{0.1, 0.1}, study: "missing: drop\n"},
	{name: "dose", dose: true},
	{name: "instrument", instrument: true, study: "design: iv\ninstrument: z\n", slow: true},
	{name: "experiment", randomised: true, study: evenSplit + placeboOutcome},
	{name: "experiment, spending", randomised: true, outcome: spending, study: evenSplit},
	{name: "experiment, coarse rows", randomised: true, outcome: rate, spoil: coarsen, study: evenSplit},
	{name: "experiment, 15 in each arm", randomised: true, rows: 30, treated: 15, covariates: -1, study: experiment},
	{name: "experiment, 8 treated of 200", randomised: true, rows: 200, treated: 8, covariates: -1, study: experiment},
	{name: "experiment, rare events", randomised: true, rows: 600, outcome: rare, covariates: -1, study: evenSplit},
	{name: "panel, 30 treated of 100", rows: 100, treated: 30, periods: 9, covariates: -1, study: panel},
	{name: "panel, 3 treated of 60", rows: 60, treated: 3, periods: 30, covariates: -1, study: panel},

	{name: "hidden confounder", flaw: "placebo", hidden: true, study: placeboOutcome},
	// A fifth of normal log odds lie beyond ±logit(0.99) when their deviation is 4.595/1.2816.
	{name: "poor overlap", flaw: "overlap", spread: 4.595/1.2816 - 0.7},
	{
		name: "an instrument of next to no pull", flaw: "instrument_strength", instrument: true, weakness: 0.95,
		study: "design: iv\ninstrument: z\n",
	},
	{name: "row number as a covariate", flaw: "leakage", spoil: addRowNumber},
	{name: "outcome's copy as a covariate", flaw: "leakage", spoil: addOutcomesCopy},
	{name: "two covariates compute the outcome", flaw: "leakage", spoil: addBeforeAndAfter},
	{name: "a date fixes the treatment", flaw: "leakage", spoil: addDate},
	// Cross-fitting refuses one treated cluster outright, so only a fit in sample reaches the check.
	{
		name: "one treated cluster", flaw: "clusters", clusters: 20, oneTreated: true,
		study: "cluster: site\ncrossfit: {folds: 1}\n",
	},
	{name: "5% against 15% missing", flaw: "attrition", missing: [2]float64{0.05, 0.15}, study: "missing: drop\n"},
	{name: "60% missing", flaw: "attrition", missing: [2]float64{0.6, 0.6}, study: "missing: drop\n"},
	{name: "one outcome of 999", flaw: "influence", spoil: setOne("y", 999)},
	{name: "one covariate of 999, with a dose", flaw: "influence", dose: true, spoil: setOne("x1", 999)},
	{name: "one weight of 1,000", flaw: "influence", spoil: setOne("weight", 1000), study: "weights: weight\n"},
	{name: "a tenth loaded twice", flaw: "duplicates", spoil: loadTenthTwice},
	{
		name: "a tenth loaded twice, coarse rows", flaw: "duplicates", randomised: true, outcome: rate,
		spoil: func(s *sample) { coarsen(s); loadTenthTwice(s) }, study: experiment,
	},
	{name: "repeated IDs", flaw: "duplicates", clusters: 500, study: "id: site\n"},
	{
		name: "one unit in both arms", flaw: "duplicates", randomised: true, clusters: 500, spoil: switchOneArm,
		study: evenSplit + "cluster: site\n",
	},
	{
		name: "45% treated for a planned 50%", flaw: "sample_ratio", randomised: true, rows: 4000, treated: 1800,
		study: evenSplit,
	},
	{
		name: "trends that part", flaw: "pretrend", rows: 100, treated: 30, periods: 9, drift: 0.4, covariates: -1,
		study: panel,
	},
	{
		name: "trends that part, 3 treated", flaw: "pretrend", rows: 60, treated: 3, periods: 30, drift: 0.2,
		covariates: -1, study: panel,
	},
}
