package decide

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Episodes returns the rows of each episode in the order of its steps, which must have no gap or repeat.
// They are whole numbers that start alike, or evenly spaced dates. Without names, each row is an episode of its own.
func (l Log) Episodes(episode, step string) ([][]int32, error) {
	order := num.Every(l.Len())
	if episode == "" && step == "" {
		return slices.Collect(slices.Chunk(order, 1)), nil
	}
	ids, idErr := l.Complete("--episode", episode)
	when, stepErr := l.Complete("--step", step)
	if stepErr == nil && when.Kind() != table.Date {
		_, stepErr = l.Numbers("--step", step)
	}
	if err := errors.Join(idErr, stepErr); err != nil {
		return nil, err
	}
	of, _ := ids.Groups()
	steps := when.Values()
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(of[a], of[b]), cmp.Compare(steps[a], steps[b]), cmp.Compare(a, b))
	})
	var episodes [][]int32
	start := 0
	for k, row := range order {
		if k+1 == len(order) || of[order[k+1]] != of[row] {
			episodes, start = append(episodes, order[start:k+1:k+1]), k+1
		}
	}
	check := l.checkNumbered
	if when.Kind() == table.Date {
		check = l.checkDated
	}
	if err := check(episodes, ids, when); err != nil {
		return nil, err
	}
	return episodes, nil
}

func (l Log) checkNumbered(episodes [][]int32, ids, when *table.Column) error {
	steps := when.Values()
	first := slices.Min(steps)
	for _, rows := range episodes {
		for k, row := range rows {
			i, expected := int(row), first+float64(k)
			var problem *fault.Error
			switch {
			case steps[i] != math.Floor(steps[i]):
				problem = l.Fault(i, "step %v of episode %q is not a whole number", steps[i], ids.Text(i))
			case steps[i] < expected:
				problem = l.Fault(i, "episode %q has step %.0f twice, here and in row %d",
					ids.Text(i), steps[i], l.Row(int(rows[k-1])))
			case steps[i] > expected && k == 0:
				problem = l.Fault(i, "episode %q starts at step %.0f, but others start at step %.0f",
					ids.Text(i), steps[i], first)
			case steps[i] > expected:
				problem = l.Fault(i, "episode %q jumps from step %.0f to step %.0f", ids.Text(i), expected-1, steps[i])
			default:
				continue
			}
			return problem.Try("each episode needs one row for each of its steps, numbered 1, 2, 3 and so on; " +
				"mend it, or leave all of it out with --where")
		}
	}
	return nil
}

// checkDated refuses a step that is far longer or shorter than the usual one. Months differ by less.
func (l Log) checkDated(episodes [][]int32, ids, when *table.Column) error {
	const slack = 0.25
	var from, to []int
	for _, rows := range episodes {
		for k, row := range rows[1:] {
			from, to = append(from, int(rows[k])), append(to, int(row))
		}
	}
	lengths := num.Map(len(to), func(k int) float64 { return when.Values()[to[k]] - when.Values()[from[k]] })
	usual := num.Median(lengths)
	for k, i := range to {
		var problem *fault.Error
		switch {
		case lengths[k] == 0:
			problem = l.Fault(i, "episode %q has %s twice, here and in row %d",
				ids.Text(i), when.Text(i), l.Row(from[k]))
		case usual > 0 && math.Abs(lengths[k]-usual) > slack*usual:
			problem = l.Fault(i, "episode %q goes from %s to %s, which is %s times the usual step",
				ids.Text(i), when.Text(from[k]), when.Text(i), num.Format(lengths[k]/usual))
		default:
			continue
		}
		return problem.Try("mend the episode, or leave all of it out with --where; " +
			"if steps are not evenly spaced, give a column that numbers them 1, 2, 3 and so on")
	}
	return nil
}

// CheckDiscount refuses a discount outside [0, 1].
func CheckDiscount(discount float64) error {
	if discount >= 0 && discount <= 1 {
		return nil
	}
	return fault.New("--discount is %v, and must lie between 0 and 1", discount).
		Try("give what a reward is worth if it comes one step later: 0.95 for a rate of 5%%")
}

// Steps names the columns of a log of transitions. The next state comes from
// NextState, or else from the following row of the episode.
type Steps struct {
	State, NextState                    []string
	Action, Reward, Episode, Step, Done string
	Discount                            float64
	Discrete                            bool // numbers too are names of states, not features
	Unrewarded                          bool // Reward may be empty
}

// Patterns returns the names and globs given.
func (s Steps) Patterns() []string {
	return slices.Concat(s.State, s.NextState, []string{s.Action, s.Reward, s.Episode, s.Step, s.Done})
}

// The values of Transitions.Next that are not rows.
const (
	Ended  = -1 // the process is over, and nothing more is earned
	cutOff = -2 // the log stops, but the process went on to a state unknown
)

// Transitions are the moves from state to state in a log.
type Transitions struct {
	// State has the log's rows, and below them any next states that were given.
	State    []*table.Column
	Reward   []float64
	Discount float64
	Next     []int32 // for each row of the log, a row of State or Ended
	// Episodes holds the rows whose next state is known. Without episodes in the log, each is one row.
	Episodes [][]int32
	Ordered  bool // the log has episodes
}

// Following returns the row that comes after row i in its episode, or -1.
func (t *Transitions) Following(i int32) int32 {
	if next := t.Next[i]; next >= 0 && int(next) < len(t.Next) && t.Next[next] != cutOff {
		return next
	}
	return -1
}

// Start names the states that a policy's value is averaged over.
func (t *Transitions) Start() string {
	if t.Ordered {
		return "from the start of an episode"
	}
	return "from the average logged state"
}

// Halves deals the episodes at random into a half that chooses a policy and a half that values it.
func (t *Transitions) Halves(seed num.Seed) (choose, value [][]int32) {
	order := seed.For("halves").Rand().Perm(len(t.Episodes))
	for e, place := range order {
		if place%2 == 0 {
			choose = append(choose, t.Episodes[e])
		} else {
			value = append(value, t.Episodes[e])
		}
	}
	return choose, value
}

// Transitions reads the moves of a log, and starts a report that says what it assumed.
// No state may be one of the columns in others.
func (l Log) Transitions(title string, s Steps, others ...string) (*Transitions, Report, error) {
	if len(s.NextState) == 0 && s.Episode == "" {
		return nil, Report{}, fault.New("nothing says where each step led").
			Try("add --next-state, or --episode and --step")
	}
	roles := append([]string{s.Action, s.Reward, s.Episode, s.Done}, others...)
	next, nextErr := l.Select("--next-state", s.NextState, roles...)
	roles = append(roles, Names(next)...)
	if !slices.Contains(s.State, s.Step) {
		roles = append(roles, s.Step) // The step may be part of the state, but no glob takes it.
	}
	state, stateErr := l.Select("--state", s.State, roles...)
	var reward []float64
	var rewardErr error
	if s.Reward != "" || !s.Unrewarded {
		reward, rewardErr = l.Numbers("--reward", s.Reward)
	}
	episodes, episodeErr := l.Episodes(s.Episode, s.Step)
	done, doneErr := l.flags("--done", s.Done)
	if err := errors.Join(CheckDiscount(s.Discount), stateErr, nextErr, rewardErr, episodeErr, doneErr); err != nil {
		return nil, Report{}, err
	}
	if len(state) == 0 || len(next) > 0 && len(next) != len(state) {
		return nil, Report{}, fault.New("--state takes %s, and --next-state %s",
			fault.List(Names(state)), fault.List(Names(next))).
			Try("name at least one state column, and its next value in the same place of the other list")
	}
	t := &Transitions{
		State: slices.Clone(state), Reward: reward, Discount: s.Discount,
		Next: make([]int32, l.Len()), Ordered: s.Episode != "",
	}
	for j, c := range next {
		if state[j].Kind() == table.Category || c.Kind() == table.Category {
			var notes []string
			c, notes = respell(c, LevelsOf(state[j]))
			l.Notes = slices.Concat(l.Notes, notes)
		}
		t.State[j] = stack(state[j], c)
	}
	for _, rows := range episodes {
		if err := t.link(l, rows, next, done); err != nil {
			return nil, Report{}, err
		}
	}
	r := l.Report(title, state)
	if len(t.Episodes) == 0 {
		return nil, r, fault.New("no row has a known next state").At("%s", l.Name).
			Try("check --done, --episode and --step")
	}
	for j, c := range next {
		if (s.Discrete || t.State[j].Kind() == table.Category) && t.strays(t.State[j]) {
			nextStates := fault.List(LevelsOf(c).Names)
			states := fault.List(LevelsOf(state[j]).Names)
			return nil, r, fault.New("no next state is ever a state: %q has %s, and %q has %s",
				c.Name(), nextStates, state[j].Name(), states).
				At("%s", l.Name).Try("spell the two columns alike, or mark the rows where the process ends with --done")
		}
	}
	t.describe(&r, s, next)
	return t, r, nil
}

// strays reports whether some steps go on, but none to a value that a column of State has in the log's own rows.
func (t *Transitions) strays(c *table.Column) bool {
	codes, _ := c.Groups()
	logged := map[int32]bool{}
	for _, code := range codes[:len(t.Next)] {
		logged[code] = true
	}
	reachesLogged := func(next int32) bool { return next >= 0 && logged[codes[next]] }
	return slices.Max(t.Next) >= 0 && !slices.ContainsFunc(t.Next, reachesLogged)
}

// flags returns a column of 0 and 1, or nil if it has no name.
func (l Log) flags(flag, name string) ([]float64, error) {
	if name == "" {
		return nil, nil
	}
	values, err := l.Numbers(flag, name)
	if i := slices.IndexFunc(values, func(v float64) bool { return v != 0 && v != 1 }); err == nil && i >= 0 {
		return nil, l.Fault(i, "column %q, for %s, holds %v, and may hold only 0 and 1, or false and true",
			name, flag, values[i])
	}
	return values, err
}

// link sets where each row of one episode leads.
func (t *Transitions) link(l Log, rows []int32, next []*table.Column, done []float64) error {
	n, last := l.Len(), rows[len(rows)-1]
	for k, i := range rows[:len(rows)-1] {
		following := int(rows[k+1])
		if done != nil && done[i] == 1 {
			return l.Fault(int(i), "the episode is done here, but goes on in row %d", l.Row(following)).
				Try("give the later steps an episode of their own")
		}
		for j, c := range next {
			if said, found := t.State[j].Text(n+int(i)), t.State[j].Text(following); said != found {
				return l.Fault(int(i), "%q is %q, but the next step, in row %d, has %q for %q",
					c.Name(), said, l.Row(following), found, t.State[j].Name()).
					Try("look for a missing or misplaced step")
			}
		}
		t.Next[i] = int32(following)
	}
	given := slices.ContainsFunc(next, func(c *table.Column) bool { return !math.IsNaN(c.Values()[last]) })
	switch {
	case done != nil && done[last] == 1 || done == nil && !given:
		t.Next[last] = Ended
	case given:
		t.Next[last] = int32(n) + last
	default:
		t.Next[last], rows = cutOff, rows[:len(rows)-1]
	}
	if len(rows) > 0 {
		t.Episodes = append(t.Episodes, rows)
	}
	return nil
}

func (t *Transitions) describe(r *Report, s Steps, next []*table.Column) {
	if t.Ordered {
		r.Data.Units = len(t.Episodes)
	}
	if lost := len(num.Where(len(t.Next), func(i int) bool { return t.Next[i] == cutOff })); lost > 0 {
		r.Drop("no next state", lost)
		r.Note("Left out: %s where the log stops though the episode is not done, so that the next state is unknown.",
			num.Counted(lost, "row"))
	}
	switch {
	case s.Done == "" && len(next) == 0:
		r.Note("Each episode is taken to be over after its last row. " +
			"If the log merely stops there, say so with --done.")
	case s.Done == "":
		r.Note("Without --done, a row with an empty next state is taken to end its episode, and any other to go on.")
	}
	if len(next) > 1 {
		r.Note("The next values of %s are taken from %s, in that order.",
			fault.List(Names(t.State)), fault.List(Names(next)))
	}
}
