package result

// Experiment compares a randomised study's arms on one outcome.
type Experiment struct {
	Outcome  string `json:"outcome"`
	Minimize bool   `json:"minimize"` // a lower outcome is better
	// VarianceReduction is the share of the plain differences' variance that the covariates remove.
	VarianceReduction *Number         `json:"variance_reduction,omitempty"`
	Arms              []ExperimentArm `json:"arms"` // the control first
}

// An ExperimentArm is one arm's standing, under a flat prior.
type ExperimentArm struct {
	Arm             Value  `json:"arm"`
	ProbabilityBest Number `json:"probability_best"`
	// ExpectedLoss is how much worse than the best arm it is expected to be, in the outcome's units.
	ExpectedLoss      Number  `json:"expected_loss"`
	VarianceReduction *Number `json:"variance_reduction,omitempty"` // of its effect against the control
}
