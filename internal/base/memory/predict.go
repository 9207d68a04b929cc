package memory

import (
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// The constants of the prediction, as bench/memory.py measures them.
const (
	program      = 35 << 20 // the binary's pages, the runtime and the readers' buffers
	cellBytes    = 8
	unitBytes    = 50  // for each row: its fold, stratum, position and propensity
	outcomeBytes = 45  // for each row and outcome: predictions and scores
	effectBytes  = 7   // for each row and estimate: its influence
	rerunBytes   = 35  // for each row of an altered study
	recordBytes  = 200 // for each record, beside its covariates: its targets, steps, folds and predictions
	// A streamed table's block, as it is read and sifted, and as it is scored and summed.
	blockRows, blockCells = 1 << 16, 1 << 21
	blockCellBytes        = 16
	blockRowBytes         = 400       // for each outcome
	clusterBytes          = 150 << 20 // the clusters' totals that are not yet on disk

	// Learners state a bound on their scratch memory, and use about this share of it.
	scratchPercent = 50
)

// A Design is what a run holds for each row that depends on its design.
type Design struct {
	Estimators int // those that it shows by default
	Vectors    int // numbers that it keeps beside the propensity, and each outcome's predictions and scores
	// Steps, if not 0, is how many records it makes of a row, and Block of how many rows at once, given the columns.
	Steps int
	Block func(columns int) int
}

// A Study is what the memory of a run depends on.
type Study struct {
	Rows, Columns int
	Text          Size // the distinct texts, once they are known
	Kept          int  // the rows left to analyse; if some are dropped, these are copied
	Trimmed       bool // trimming holds one more copy beside them

	Outcomes, Estimators int
	Vectors              int  // see Design
	Records              int  // held at once, where rows are spread over steps of time
	Reruns               int  // placebos, refits, repeats or resamples under way at once
	Fits                 int  // fits under way at once
	Scratch              Size // the learner's bound for one fit

	Streamed  bool // the rows are a sample, and as many blocks as Fits are scored at once
	Clustered bool
}

// Peak predicts the most memory that the process will hold.
func (s Study) Peak() Size {
	rows := Size(s.Kept)
	read, kept := Size(s.Rows)*Size(s.Columns)*cellBytes, rows*Size(s.Columns)*cellBytes
	work := rows * Size(s.Outcomes*(outcomeBytes+s.Estimators*effectBytes)+s.Vectors*cellBytes+s.Reruns*rerunBytes)
	scratch := s.Scratch * scratchPercent / 100
	if s.Streamed { // Blocks are scored between the fits.
		block := min(blockCells, blockRows*s.Columns)*blockCellBytes + blockRows*s.Outcomes*blockRowBytes
		scratch = max(scratch, Size(block))
	}
	if s.Outcomes > 0 {
		work += rows*unitBytes + scratch*Size(s.Fits)
	}
	work += Size(s.Records) * Size(s.Columns*cellBytes+recordBytes) * Size(max(1, s.Reruns))
	if s.Streamed && s.Clustered {
		work += clusterBytes
	}
	if s.Trimmed {
		work += kept
	}
	live := kept + work + s.Text
	if s.Kept < s.Rows {
		live = max(live, read+kept+s.Text)
	}
	return program + live + max(min(leastGarbage, 4*live), live*garbagePercent/100)
}

// Within returns s with as many fits at once as limit allows, or says what to
// change if even one is too many. A limit of 0 is none.
func (s Study) Within(limit Size) (Study, error) {
	for limit > 0 && s.Fits > 1 && s.Peak() > limit {
		s.Fits--
	}
	if limit == 0 || s.Peak() <= limit {
		return s, nil
	}
	problem := fault.New("%s of %s need about %v of memory, and the limit is %v",
		num.Counted(s.Rows, "row"), num.Counted(s.Columns, "column"), s.Peak(), limit)
	if s.Outcomes == 0 {
		return s, problem.Try("choose fewer columns, or use a machine or container with more memory")
	}
	return s, problem.Try("allow more with --memory or a larger machine or container; " +
		"or use fewer covariates, outcomes or estimators; " +
		"or save a sample of the rows as the data (`where` acts only after they are read)")
}

// ScratchLimit returns the bytes that the fits under way may hold together, or 0 if every thread has room for one.
func (s Study) ScratchLimit(threads int) int64 {
	if s.Fits >= threads {
		return 0
	}
	return int64(s.Fits) * int64(s.Scratch)
}

// AdmitTable refuses a table that by itself is too large for the memory available.
func AdmitTable(rows int, columns []string) error {
	_, err := Study{Rows: rows, Columns: len(columns)}.Within(Available())
	return err
}
