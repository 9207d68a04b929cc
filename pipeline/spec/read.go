package spec

// Read settles what a data file leaves ambiguous. A field left out is judged from the file.
type Read struct {
	Format string `key:"format" doc:"The file's format, where its name and contents do not tell."`
}
