package spec

// A Label gives a column its words in reports. In the file, a list of them is a map from column to words.
type Label struct {
	Column string `form:"key"`
	Words  Words  `form:"value"`
}

// Words are what reports call a column and its levels. Text alone is the column's.
type Words struct {
	Label  string       `key:"label" form:"short" doc:"What reports call the column."`
	Levels []LevelLabel `key:"levels" doc:"What reports call each of its levels."`
}

// A LevelLabel gives one level its words. In the file, a list of them is a map from level to words.
type LevelLabel struct {
	Level string `form:"key"`
	Label string `form:"value"`
}

// A Variant is the study again with some keys changed. In the file, a list of them is a map from name to changes.
type Variant struct {
	Name    string   `form:"key"`
	Changes []Change `form:"value"`
}

// A Change gives a key, which may be dotted, a value in YAML. A map changes only the keys that it holds,
// and null restores the default. In the file, a list of them is a map from key to value.
type Change struct {
	Key   string `form:"key"`
	Value string `form:"value,yaml"`
}
