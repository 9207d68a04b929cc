package spec

// Read settles what a data file leaves ambiguous. A field left out is judged from the file.
type Read struct {
	Format    string       `key:"format" enum:"csv,parquet,arrow,jsonl,xlsx,stata" doc:"The file's format, where its name and contents do not tell."`
	Separator string       `key:"separator" doc:"The character between cells, or tab or space."`
	Encoding  string       `key:"encoding" doc:"A text file's encoding, such as utf-8, windows-1250 or shift_jis."`
	Decimal   string       `key:"decimal" enum:"point,comma" doc:"The decimal mark; the other one separates thousands."`
	Dates     string       `key:"dates" enum:"dmy,mdy,ymd" doc:"The order of day, month and year in a date such as 01/02/03."`
	Zone      string       `key:"zone" doc:"The time zone, such as Europe/Berlin, whose days are meant by times that the file gives in UTC."`
	Sheet     string       `key:"sheet" doc:"The workbook's sheet."`
	HeaderRow int          `key:"header_row" min:"1" doc:"The line or row that holds the columns' names, counted from 1."`
	Types     []ColumnType `key:"types" doc:"Columns to read as a number, a date or text, whatever they look like."`

	VariableLabels *bool `key:"variable_labels" doc:"Whether a Stata file's variable labels are the columns' words in reports; by default true."`
}

// A ColumnType fixes how one column is read. In the file, a list of them is a
// map from column to type.
type ColumnType struct {
	Column string `form:"key"`
	Type   string `form:"value" enum:"number,date,text"`
}
