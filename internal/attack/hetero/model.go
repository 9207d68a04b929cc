package hetero

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// ModelFile is the name of a stored [Model] in a run's folder.
const ModelFile = "model.json.gz"

const (
	modelFormat = 1
	// MostModelBytes bounds a model's file, and its text once it is unpacked.
	MostModelBytes = 128 << 20
	// mostModelWork bounds the nanoseconds that a stored model may ask for a row.
	mostModelWork = 1e6
)

// A Model gives any row its effects. docs/model-format.md describes it as it is stored.
type Model struct {
	Format int `json:"format"`
	recipe.Recipe
	Effects []Effect `json:"effects"`
}

// An Effect is that of one arm on one outcome.
type Effect struct {
	Column  string          `json:"column"`
	Outcome string          `json:"outcome"`
	Arm     string          `json:"arm,omitempty"`      // if there are several
	PerUnit bool            `json:"per_unit,omitempty"` // it is a slope in a dose
	PValue  result.Number   `json:"p_value"`            // of the test that the effects differ
	Formula *scorer.Formula `json:"formula"`            // over the recipe's inputs
}

// NewModel returns the model of effects that were learned from the columns x, which the recipe makes.
func NewModel(r *recipe.Recipe, x []*table.Column, effects []Effect) *Model {
	return &Model{Format: modelFormat, Recipe: r.Profiled(x), Effects: effects}
}

// Encode returns the model's file or, if no reader would take that, a note that says so.
func (m *Model) Encode() (file []byte, notes []string) {
	text, err := json.Marshal(m)
	if err = cmp.Or(err, m.check(), checkSize(text)); err != nil {
		return nil, []string{fmt.Sprintf("No model is stored for scoring new rows: %v.", err)}
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(text) // A buffer cannot fail.
	_ = w.Close()
	return packed.Bytes(), nil
}

// checkSize also bounds the objects and lists, each of which takes far more memory than its few characters.
func checkSize(text []byte) error {
	const mostParts, mostValues = 4 << 20, 16 << 20
	parts := bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("["))
	values := bytes.Count(text, []byte(","))
	if len(text) > MostModelBytes || parts > min(mostParts, 1000+len(text)/12) || values > mostValues {
		return errOversized
	}
	return nil
}

var errOversized = fmt.Errorf("the model is larger than the limit of %d MiB, or has too many parts", MostModelBytes>>20)

// ReadModel reads a stored model. Where names its file.
func ReadModel(file io.Reader, where string) (*Model, error) {
	packed, err := io.ReadAll(io.LimitReader(file, MostModelBytes+1))
	if err != nil {
		return nil, err
	}
	refuse := func(err error) (*Model, error) {
		if !errors.Is(err, errOversized) {
			err = fmt.Errorf("the model is damaged: %w", err)
		}
		return nil, fault.New("%.300v", err).At("%s", where).Try("copy the run's folder again, or run the study again")
	}
	if len(packed) > MostModelBytes {
		return refuse(errOversized)
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return refuse(err)
	}
	text, err := io.ReadAll(io.LimitReader(unpacker, MostModelBytes+1))
	if err = cmp.Or(err, checkSize(text)); err != nil {
		return refuse(err)
	}
	// The format is read first, since a newer one may give other fields other shapes.
	var head struct{ Format int }
	if err := json.Unmarshal(text, &head); err == nil && head.Format > modelFormat {
		return nil, fault.New("a newer causal wrote this model, in format %d; this one reads formats up to %d",
			head.Format, modelFormat).At("%s", where).Try("upgrade causal, or run the study again with this one")
	}
	m := &Model{}
	if err := json.Unmarshal(text, m); err != nil {
		return refuse(err)
	}
	if err := m.check(); err != nil {
		return refuse(err)
	}
	return m, nil
}

func (m *Model) check() error {
	if m.Format != modelFormat || len(m.Effects) == 0 {
		return errors.New("it has no format, or no effect")
	}
	if err := cmp.Or(m.Check(), m.scorer().Check()); err != nil {
		return err
	}
	work := 0.0
	for _, e := range m.Effects {
		work += e.Formula.Work()
	}
	if work > mostModelWork {
		return errOversized
	}
	return nil
}

func (m *Model) scorer() *scorer.Model {
	return &scorer.Model{
		Inputs: num.Map(len(m.Inputs), func(j int) scorer.Input {
			return scorer.Input{Name: m.Inputs[j].Name, Kind: m.Inputs[j].Kind, Levels: m.Inputs[j].Levels}
		}),
		Folds: [][]*scorer.Formula{num.Map(len(m.Effects), func(k int) *scorer.Formula {
			return m.Effects[k].Formula
		})},
	}
}

// Score returns each effect in each row of the inputs.
func (m *Model) Score(ctx context.Context, inputs []*table.Column) ([][]float64, error) {
	s := m.scorer()
	rows, err := s.Read(inputs[0].Len(), inputs)
	if err != nil {
		return nil, err
	}
	return rows.ScoreInParallel(ctx, s.Folds[0]...)
}

// ScoreBlock is [Model.Score] for rows of a new table. It refuses a row whose effect is not a number.
func (m *Model) ScoreBlock(ctx context.Context, b recipe.Block) ([][]float64, error) {
	effects, err := m.Score(ctx, b.Inputs)
	for _, values := range effects {
		if i := slices.IndexFunc(values, func(v float64) bool { return !num.Finite(v) }); i >= 0 && err == nil {
			return nil, fault.New("the model gives row %d the effect %v", b.First+i+1, values[i]).
				Try("look for huge values in that row")
		}
	}
	return effects, err
}

// Caveats returns what to bear in mind about any rows that the model scores.
func (m *Model) Caveats() (notes []string) {
	for _, e := range m.Effects {
		if e.PValue > 0.05 {
			notes = append(notes, fmt.Sprintf("The study found no evidence that `%s` differs between rows (p = %s), "+
				"so do not act on its differences.", e.Column, num.Format(float64(e.PValue))))
		}
	}
	if m.Where != "" {
		notes = append(notes, fmt.Sprintf("The model learned only from rows where %.200s. Every row is scored.",
			m.Where))
	}
	return notes
}
