package result

// A Label holds the words that reports show for a column and for its levels.
type Label struct {
	Label  string            `json:"label,omitempty"`
	Levels map[string]string `json:"levels,omitempty"`
}

// A Variant is what the study found with some keys changed. Its fields are as in a [Result].
type Variant struct {
	Name       string       `json:"name"`
	Changes    []Change     `json:"changes,omitempty"`
	Question   *Question    `json:"question,omitempty"`
	Data       Data         `json:"data,omitzero"`
	Estimates  []Estimate   `json:"estimates"`
	Instrument []Instrument `json:"instrument,omitempty"`
	Checks     []Check      `json:"checks"`
	Notes      []string     `json:"notes"`
}

// A Change is a dotted study key, and its value in a variant as YAML.
type Change struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Characteristics describe the covariates in one arm and in its control: a paper's "Table 1".
type Characteristics struct {
	// Column is what tells the arms apart: the treatment or the instrument.
	Column string `json:"column"`
	By     By     `json:"by,omitempty"`
	// Arms has the treated arm and then the control. A dose has one, with no name, for everyone.
	Arms []DescribedArm `json:"arms"`
	// Adjustment is weighting or matching. It is empty if there is no "after".
	Adjustment string `json:"adjustment,omitempty"`
	// Weighted says that "before" too is weighted, by the study's sampling weights.
	Weighted   bool             `json:"weighted,omitempty"`
	Covariates []Characteristic `json:"covariates"`
	// Sample, if not 0, is how many rows of a streamed table are described.
	Sample int `json:"sample,omitempty"`
}

// A DescribedArm counts an arm's rows or units.
type DescribedArm struct {
	Arm  string `json:"arm"`
	Size int    `json:"size"`
	// Effective is the number of equally weighted ones that would be as informative, after the adjustment.
	Effective *Number `json:"effective,omitempty"`
}

// A Characteristic is one covariate, or one of its levels.
type Characteristic struct {
	Name string `json:"name"`
	// Kind is mean, or date for a mean in days since 1970. The others are shares:
	// level of the Level, other of the levels that are too rare to list, and missing of the gaps.
	Kind   string   `json:"kind"`
	Level  string   `json:"level,omitempty"`
	Before Moments  `json:"before"`
	After  *Moments `json:"after,omitempty"`
}

// Moments have an entry for each arm.
type Moments struct {
	Means []Number `json:"means"`
	SDs   []Number `json:"sds"`
	// Gap is the difference in means over the arms' pooled standard deviation before the adjustment.
	Gap Number `json:"gap"`
}
