package spec

// Expect states what the rows that pass the filter should be, for the check "expected".
type Expect struct {
	Rows          Bounds      `key:"rows" doc:"How many rows pass the filter; a bare number is the least."`
	Partitions    []Partition `key:"partitions" doc:"Columns, each with the values that must have rows, in every combination. A value may be a range, as in 2024-03-01..2024-03-14."`
	PartitionRows Bounds      `key:"partition_rows" doc:"How many rows each of those partitions has; a bare number is the least."`
}

// Bounds limit a count. A bare number is Min, and a Max of zero is no limit.
type Bounds struct {
	Min int `key:"min" form:"short" min:"0" doc:"The least."`
	Max int `key:"max" min:"1" doc:"The most."`
}

// A Partition is a column's expected values. In the file, a list of them is a map from column to values.
type Partition struct {
	Column string   `form:"key"`
	Values []string `form:"value"`
}
