package spec

// Matching says who the matching estimator may compare with whom.
type Matching struct {
	Distance       string   `key:"distance" form:"short" enum:"covariates,propensity,exact" doc:"What makes two rows near: the covariates, the propensity, or only equal covariates."`
	Exact          []string `key:"exact" doc:"Covariates, by name or glob, on which a match must be equal."`
	Matches        int      `key:"matches" min:"1" max:"100" doc:"How many neighbours each row takes, beside ties."`
	Caliper        float64  `key:"caliper" min:"0" doc:"The greatest distance of a match, in standard deviations; 0 for no limit."`
	BiasCorrection bool     `key:"bias_correction" doc:"Corrects each match by a linear regression on the covariates."`
}
