package result

// Sequential says how far an experiment that may be read at any time has come.
type Sequential struct {
	PlannedRows int    `json:"planned_rows"`
	Share       Number `json:"share"` // the rows used over those planned
	// Critical is how many standard errors a sequential interval now reaches, in a large sample.
	Critical Number `json:"critical"`
}

// The decisions of a scorecard.
const (
	Ship        = "ship"
	DontShip    = "dont_ship"
	KeepWaiting = "keep_waiting"
)

// A Scorecard is what to do about an experiment, with the evidence.
type Scorecard struct {
	Decision string `json:"decision"` // ship, dont_ship or keep_waiting
	// Ship lists the arms to choose among. It has several only if the data cannot tell them apart on the first goal.
	Ship   []Value `json:"ship,omitempty"`
	Reason string  `json:"reason"`
	// Status is pass only for a decision to ship with nothing against it, fail for harm or a failed check,
	// warn where there is a caution, and skipped where nothing is settled.
	Status   Status   `json:"status"`
	Cautions []string `json:"cautions,omitempty"`

	Arms     []ArmDecision `json:"arms"` // all but the control
	Metrics  []Metric      `json:"metrics"`
	Segments []Metric      `json:"segments,omitempty"` // the metrics within the groups of `by`
}

// An ArmDecision is the decision on one arm, against the control alone.
type ArmDecision struct {
	Arm      Value  `json:"arm"`
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

// The roles of a metric.
const (
	GoalRole      = "goal"      // one of these must get better
	GuardrailRole = "guardrail" // must be shown to stay within its margin
	OtherRole     = "other"     // must not be shown to get worse
)

// The marks of a metric. It is higher or lower where the study leaves in doubt which of those is better.
const (
	Better    = "better"
	Worse     = "worse"
	Unsettled = "unsettled"
	Higher    = "higher"
	Lower     = "lower"
)

// A Metric is one primary estimate on a scorecard. Its intervals hold together with those of all
// other metrics in its role, or of all segments, and in a sequential study at every look.
type Metric struct {
	Name    string `json:"name"` // the outcome, with what of it is measured where that needs saying
	Outcome string `json:"outcome"`
	By      By     `json:"by,omitempty"` // as in its estimate
	Arm     Value  `json:"arm"`
	// Segment is, for a segment, the key of By that names its group.
	Segment  string `json:"segment,omitempty"`
	Role     string `json:"role"`     // goal, guardrail or other
	Minimize bool   `json:"minimize"` // a lower value is better
	Rate     bool   `json:"rate"`     // its effects read as percentage points
	Mark     string `json:"mark"`     // better, worse, unsettled, higher or lower

	Control   *Number    `json:"control,omitempty"` // its value in the control
	Effect    Lift       `json:"effect"`
	Relative  *Lift      `json:"relative,omitempty"`
	Guardrail *Guardrail `json:"guardrail,omitempty"`
}

// A Lift is an estimate with the ends of an interval.
type Lift struct {
	Estimate Number `json:"estimate"`
	Low      Number `json:"low"`
	High     Number `json:"high"`
}

// A Guardrail is the test that a metric's harm is within a margin.
type Guardrail struct {
	Margin Number `json:"margin"`
	// Relative says that Margin and Harm are shares of the control's value, and not in the outcome's units.
	Relative bool `json:"relative"`
	// Harm is the one-sided bound on the harm. It is negative if there is surely a gain, and null if there is no bound.
	Harm Number `json:"harm"`
	// Status is pass if Harm is within the margin, fail if the metric's whole interval is beyond it, and else warn.
	Status Status `json:"status"`
}
