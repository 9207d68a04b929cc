// Package caller is the command's link to a Python program that started it, and that fits learners on its behalf.
//
// The program writes a [Call] as the first line of standard input. To ask for a fit, the command writes a matrix to
// a file and logs a [Fit] as an event; the program writes the predictions over the matrix, and answers with a line.
// A wheel holds both ends, so this exchange may change in any release.
package caller

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"sync"
)

// A Call is one command, as the program asks for it.
type Call struct {
	Command   []string // such as decide, policy
	Arguments []string
	Options   []Option
	Dir       string             // for the program's tables and the fits' matrices; it ends with the command
	Learners  map[string]Learner // by the `model` that names each in the study
}

// An Option is a study key or a flag, with its value as JSON.
type Option struct {
	Name  string
	Value json.RawMessage
}

// A Learner has an estimator for numbers, one for 0/1 targets, or both.
type Learner struct{ Regressor, Classifier *Estimator }

// An Estimator says what one of the program's models can take.
type Estimator struct {
	Weights bool
	Gaps    bool // it takes NaN
	// Raw says that it takes every covariate as it is, and may ask for one by name or by position.
	Raw bool
}

// A Fit describes a matrix of doubles, stored by columns. Each feature has its Train rows and then its Query rows.
// The target follows and then, if Weighted, the weights; those have only the Train rows.
type Fit struct {
	File       string    `json:"file"`
	Model      string    `json:"model"`
	Classifier bool      `json:"classifier"`
	Features   []Feature `json:"features"`
	Train      int       `json:"train"`
	Query      int       `json:"query"`
	Weighted   bool      `json:"weighted"`
	Seed       uint32    `json:"seed"`
}

// A Feature is a column of a Fit.
type Feature struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"` // of a category, whose values are then their positions
	// Needed marks a column that the design added, without which the estimate would be wrong.
	Needed bool `json:"needed,omitempty"`
}

// A Note is something that the results must say of a fit. Feature is a position, or -1.
type Note struct {
	Feature int
	Text    string
}

// A Program is the process at the other end. It is safe for concurrent use.
type Program struct {
	Call
	ask     func(Fit)
	answers chan []Note // closed when the program has gone
	turn    sync.Mutex  // the program fits one model at a time
}

// ErrGone says that the program has ended, or has given up on the command.
var ErrGone = errors.New("the Python program has stopped waiting for this command")

// Connect reads a program's call. It passes each fit to ask, and calls gone when the input ends.
func Connect(in io.Reader, ask func(Fit), gone func()) (*Program, error) {
	p, decoder := &Program{ask: ask, answers: make(chan []Note, 1)}, json.NewDecoder(in)
	if err := decoder.Decode(&p.Call); err != nil {
		return nil, fmt.Errorf("cannot read the Python program's call: %w", err)
	}
	go func() {
		defer close(p.answers)
		defer gone()
		for {
			var notes []Note
			if decoder.Decode(&notes) != nil {
				return
			}
			p.answers <- notes
		}
	}()
	return p, nil
}

// Holds reports whether a path is one of the program's tables. The Program may be nil.
func (p *Program) Holds(path string) bool {
	return p != nil && filepath.Dir(path) == filepath.Clean(p.Dir)
}

// Predict has the program fit a model to the columns that are yielded, and returns its predictions.
func (p *Program) Predict(ctx context.Context, f Fit, columns iter.Seq[[]float64]) ([]float64, []Note, error) {
	p.turn.Lock()
	defer p.turn.Unlock()
	f.File = filepath.Join(p.Dir, "fit")
	if err := cmp.Or(ctx.Err(), writeColumns(f.File, columns)); err != nil {
		return nil, nil, err
	}
	p.ask(f)
	// The answer is awaited even if ctx ends, or it would pass for that of the next fit.
	notes, answered := <-p.answers
	if !answered {
		return nil, nil, ErrGone
	}
	data, err := os.ReadFile(f.File)
	if err != nil {
		return nil, nil, err
	}
	predictions := make([]float64, f.Query)
	_, err = binary.Decode(data, binary.LittleEndian, predictions)
	return predictions, notes, err
}

func writeColumns(path string, columns iter.Seq[[]float64]) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	for values := range columns {
		if err = binary.Write(file, binary.LittleEndian, values); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}
