package result

// A Section is one part of a report, as data. Checks, designs and decisions
// all end as sections, so a report can be drawn without knowing any of them.
// All text is plain, and a report escapes it. Its only markup is a study key or a
// flag between backticks, which a sentence shows as code.
type Section struct {
	ID     string  `json:"id"` // lower-case letters, digits and hyphens
	Title  string  `json:"title"`
	Blocks []Block `json:"blocks"`
}

// A Block is a paragraph, a table or a figure.
type Block struct {
	Text   string  `json:"text,omitempty"`
	Code   string  `json:"code,omitempty"` // shown as it is, in a fixed-width font
	Table  *Table  `json:"table,omitempty"`
	Figure *Figure `json:"figure,omitempty"`
}

// A Table has one Value for each column in every row. The report rounds numbers.
type Table struct {
	Caption string    `json:"caption,omitempty"`
	Columns []string  `json:"columns"`
	Rows    [][]Value `json:"rows"`
}

// A Layout is how a figure is laid out.
type Layout string

// The layouts.
const (
	// Plane draws series against two numeric axes. A point's Low and High bound its Y.
	Plane Layout = "plane"
	// Rows gives each distinct label a row, in order of appearance, with X across:
	// a forest plot or a Love plot. A point's Low and High bound its X.
	Rows Layout = "rows"
	// Network draws nodes and edges.
	Network Layout = "network"
)

// A Figure is a plot, as data.
type Figure struct {
	Name    string `json:"name"` // the stem of its file in plots/; the report makes it safe and unique
	Title   string `json:"title"`
	Caption string `json:"caption,omitempty"`
	Layout  Layout `json:"layout"`

	X      Axis     `json:"x,omitzero"`
	Y      Axis     `json:"y,omitzero"`
	Series []Series `json:"series,omitempty"`

	Nodes []Node `json:"nodes,omitempty"`
	Edges []Edge `json:"edges,omitempty"`
}

// An Axis is one scale of a figure. Ends left out follow the data.
type Axis struct {
	Label   string   `json:"label,omitempty"`
	Min     *Number  `json:"min,omitempty"`
	Max     *Number  `json:"max,omitempty"`
	Percent bool     `json:"percent,omitempty"` // shares are shown as percentages
	Log     bool     `json:"log,omitempty"`
	Ticks   []Tick   `json:"ticks,omitempty"`  // in place of automatic ones, as for dates
	Guides  []Number `json:"guides,omitempty"` // dashed reference lines at these values
}

// A Tick is a labelled place on an axis.
type Tick struct {
	At    Number `json:"at"`
	Label string `json:"label"`
}

// A Mark is how a series is drawn.
type Mark string

// The marks.
const (
	Dots  Mark = "dots"  // with whiskers from Low to High; on a Plane, labels are placed so that none collide
	Line  Mark = "line"  // with a ribbon from Low to High
	Bars  Mark = "bars"  // centred on X, as in a histogram
	Above Mark = "above" // a Line with the region above it shaded; its first point's label names the region
	Guide Mark = "guide" // a dashed grey line, such as the diagonal
	Faint Mark = "faint" // a thin grey line, one of a crowd behind the others
)

// A Series is points that share a mark, a colour and an entry in the legend.
type Series struct {
	Name   string  `json:"name,omitempty"` // empty for no entry in the legend
	Mark   Mark    `json:"mark"`
	Points []Point `json:"points"`
}

// A Point is one datum, with an optional interval and an optional wider, simultaneous band.
type Point struct {
	Label    string  `json:"label,omitempty"`
	X        Number  `json:"x"`
	Y        Number  `json:"y"`
	Low      *Number `json:"low,omitempty"`
	High     *Number `json:"high,omitempty"`
	BandLow  *Number `json:"band_low,omitempty"`
	BandHigh *Number `json:"band_high,omitempty"`
}

// A Node is a variable in a network. The report chooses its place.
type Node struct {
	Name   string `json:"name"`
	Role   string `json:"role,omitempty"`   // nodes of one role share a colour and an entry in the legend
	Hidden bool   `json:"hidden,omitempty"` // drawn dashed
}

// An Edge joins two nodes, by name.
type Edge struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Label  string `json:"label,omitempty"`
	Mutual bool   `json:"mutual,omitempty"` // an arrowhead at each end
}
