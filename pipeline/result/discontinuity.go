package result

// Discontinuity describes the fits at the cutoff behind one outcome's overall estimate.
type Discontinuity struct {
	Outcome       string `json:"outcome"`
	Bandwidth     Number `json:"bandwidth"`
	BiasBandwidth Number `json:"bias_bandwidth"`
	// NLeft and NRight count the rows of positive weight at Bandwidth, below the cutoff and from it on.
	NLeft  int `json:"n_left"`
	NRight int `json:"n_right"`
	// FirstStage is the jump in the treatment, in a fuzzy design.
	FirstStage         *Number `json:"first_stage,omitempty"`
	FirstStageStdError *Number `json:"first_stage_std_error,omitempty"`
}
