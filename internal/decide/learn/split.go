package learn

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/learn/assess"
	"github.com/causal/causal/internal/decide/learn/train"
	"github.com/causal/causal/io/table"
)

const (
	fewestWhole  = 40 // episodes that can be dealt whole
	fewestStarts = 10 // episodes whose first states can stand for all starts
	stretches    = 120
)

// A split deals a log's units, each a list of transitions, into three parts.
type split struct {
	episodes                    [][]int32
	training, choosing, valuing [][]int32
	unit                        string
}

// fromStarts reports whether a value is that of an episode's first state, and not of the average logged state.
func (p *problem) fromStarts() bool { return p.transitions.Ordered && len(p.episodes) >= fewestStarts }

func (p *problem) start() string {
	if p.fromStarts() {
		return "from the start of an episode"
	}
	return "from the average logged state"
}

// deal gives a quarter of the units to valuing and, if there is a choice to make, a fifth to that.
func (p *problem) deal(choice bool) {
	units := p.episodes
	p.unit = "episode"
	switch {
	case !p.transitions.Ordered:
		p.unit = "transition"
	case len(units) < fewestWhole:
		units, p.unit = nil, "part"
		for _, rows := range p.episodes {
			units = slices.AppendSeq(units, slices.Chunk(rows, (len(p.Next)+stretches-1)/stretches))
		}
		for _, rows := range units {
			p.Linked[rows[len(rows)-1]] = false
		}
		p.report.Note("The log has only %s, so it was cut into %d parts of consecutive steps, which were dealt "+
			"as episodes would be. That is sound if the state holds all that the past has to say.",
			num.Counted(len(p.episodes), "episode"), len(units))
	}
	for u, place := range p.Seed.For("deal").Rand().Perm(len(units)) {
		switch share := float64(place) / float64(len(units)); {
		case share < 0.25:
			p.valuing = append(p.valuing, units[u])
		case share < 0.45 && choice:
			p.choosing = append(p.choosing, units[u])
		default:
			p.training = append(p.training, units[u])
		}
	}
}

func (split) rowsOf(units [][]int32) []int32 { return slices.Concat(units...) }

// clusters returns the place of each transition's unit.
func clusters(units [][]int32) (of []int32) {
	for u, rows := range units {
		of = append(of, slices.Repeat([]int32{int32(u)}, len(rows))...)
	}
	return of
}

// judge returns the job whose networks give the evaluation its features, and where near states are alike.
// It is the training job, unless the evaluation must also see the step.
func (p *problem) judge() (*train.Job, vec.Matrix) {
	if p.judging != nil {
		return p.judging, p.place
	}
	p.judging, p.place = p.job, p.State.Plain().Inputs(p.Raw)
	if p.timed {
		columns := []*table.Column{table.Numbers("step", p.step)}
		encoder, _ := agent.NewEncoder(columns) // One number is never too wide.
		d, steps := *p.Data, encoder.Inputs(encoder.Raw(columns))
		d.X, p.place = beside(d.X, steps), beside(p.place, steps)
		p.judging = train.NewJob(&d, p.job.Rows, p.haste, p.Seed.For("judging"))
	}
	return p.judging, p.place
}

func beside(a, b vec.Matrix) vec.Matrix {
	both := vec.New(a.Rows, a.Cols+b.Cols)
	for i := range both.Rows {
		copy(both.Row(i)[copy(both.Row(i), a.Row(i)):], b.Row(i))
	}
	return both
}

// sample returns some units as the evaluation reads them.
func (p *problem) sample(units [][]int32) *assess.Sample {
	job, place := p.judge()
	s := &assess.Sample{
		Data: job.Data, Rows: p.rowsOf(units), Cluster: clusters(units), Place: place,
		Discount: p.Options.Discount, Seed: p.Seed.For("valuing"),
	}
	if math.Pow(s.Discount, float64(p.horizon)) > 1e-6 {
		s.Horizon = p.horizon
	}
	if !p.fromStarts() {
		s.Starts, s.Cluster = s.Rows, slices.Repeat(s.Cluster, 2)
		return s
	}
	// Every episode says where episodes start, which no policy has a say in.
	unitOf := map[int32]int32{}
	for u, rows := range units {
		unitOf[rows[0]] = int32(u)
	}
	for e, rows := range p.episodes {
		unit, held := unitOf[rows[0]]
		if !held {
			unit = int32(len(units) + e)
		}
		s.Starts, s.Cluster = append(s.Starts, rows[0]), append(s.Cluster, unit)
	}
	return s
}
