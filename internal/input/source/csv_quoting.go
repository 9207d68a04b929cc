package source

import (
	"bytes"
)

// A quoting is how a file writes a quotation mark within a quoted cell.
type quoting int

const (
	doubled            quoting = iota // "", as in RFC 4180, where a backslash is text
	backslashed                       // \", with \\ for a backslash, as Spark and MySQL write
	looselyBackslashed                // \", with a backslash left as it is, as R's write.table writes
)

// A dialect is how a file's rows are split into cells.
type dialect struct {
	separator byte
	quoting   quoting
}

// A requote says that rows far into a file show it to have another quoting.
type requote quoting

func (requote) Error() string { return "the file must be read again with another quoting" }

// fitted returns d, or d with a later quoting that reads the rows in data with fewer faults.
// It also reports whether the rows prove that quotes are doubled. A width of 0 is unknown.
func (d dialect) fitted(data []byte, width int) (best dialect, proven bool) {
	if !bytes.Contains(data, []byte(`\"`)) {
		return d, false
	}
	best, proven = d, d.quoting == doubled
	fewest := d.faults(data, width)
	for d.quoting < looselyBackslashed && (fewest > 0 || width == 0) {
		d.quoting++
		faults := d.faults(data, width)
		if faults < fewest {
			best, fewest, proven = d, faults, false
		} else if faults == fewest && d.quoting == backslashed {
			proven = false
		}
	}
	return best, proven
}

// faults counts the stray quotation marks, the rows of another width, and the lines in a cell that never closes.
func (d dialect) faults(data []byte, width int) (faults int) {
	scan := newScanner(data, d)
	for scan.at < len(data) {
		cells := 0
		for more := true; more; more = scan.next() {
			if _, err := scan.cell(); err != nil {
				return faults + scan.strays + 1 + countLines(data[scan.at:])
			}
			cells++
		}
		if cells > 1 && width > 0 && cells != width {
			faults++
		}
		if cells > 1 { // Rows are held to the one before, since a title may come first.
			width = cells
		}
	}
	return faults + scan.strays
}
