package spec

// Sequential makes an experiment's intervals hold however often it is read.
type Sequential struct {
	PlannedRows int `key:"planned_rows" form:"short" min:"1" doc:"The rows that the experiment is planned to reach, in all arms together."`
}

// A Guardrail is the most harm allowed to one outcome: a percentage of the control's value, such as "5%",
// or a number in the outcome's units. In the file, a list of them is a map from outcome to margin.
type Guardrail struct {
	Outcome string `form:"key"`
	Margin  string `form:"value"`
}
