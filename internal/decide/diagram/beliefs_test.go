package diagram

import (
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

const tiger = `
process:
  states: [left, right]
  actions: [listen, open left, open right]
  observations: [hear left, hear right]
  discount: 0.95
  next: {listen: [[1, 0], [0, 1]], open left: [0.5, 0.5], open right: [0.5, 0.5]}
  observe: {listen: [[0.85, 0.15], [0.15, 0.85]], open left: [0.5, 0.5], open right: [0.5, 0.5]}
  reward: {listen: -1, open left: [-100, 10], open right: [10, -100]}
`

func solved(t *testing.T, text string) *Result {
	t.Helper()
	r, err := Run(t.Context(), "process.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheTigerIsHeardTwiceMoreOnOneSideBeforeADoorIsOpened(t *testing.T) {
	// That policy is the best (Kaelbling, Littman and Cassandra, 1998). After one hearing, the next agrees
	// with chance 0.745, and opening then pays 10·0.7225 − 100·0.0225 over that. So with γ = 0.95,
	// V = −1 − γ + γ²·(4.975 + 0.745·γ·V + 0.255·V).
	const g = 0.95
	want := (-1 - g + g*g*4.975) / (1 - g*g*(0.745*g+0.255))
	r := solved(t, tiger)
	near.Check(t, "the value", r.ExpectedUtility, want, 1e-3)
	near.Check(t, "its bound", r.Beliefs.AtMost, want, 1e-3)
	near.Check(t, "the value if the tiger were seen", r.Beliefs.IfSeen, 200, 1e-6)
	all := r.Beliefs.Situations
	once := all[all[0].Then[0].Situation-1]
	twice := all[once.Then[0].Situation-1]
	if len(all) != 5 || once.Choose != "listen" || twice.Choose != "open right" || once.Then[1].Situation != 1 {
		t.Errorf("the policy is %+v", all)
	}
}

// lookAhead is the best total over so many steps, by trying every action after every history.
// It works on beliefs that are not normalised, and shares nothing with the search.
func lookAhead(p *process, mass []float64, steps int) float64 {
	if steps == 0 {
		return 0
	}
	n, best := len(mass), math.Inf(-1)
	for a := range p.actions {
		total := num.Dot(mass, p.reward[a*n:])
		for o := range p.observations {
			next := make([]float64, n)
			for s := range n {
				for to := range n {
					next[to] += mass[s] * p.move[(a*n+s)*n+to] * p.observe[(a*n+to)*len(p.observations)+o]
				}
			}
			total += p.discount * lookAhead(p, next, steps-1)
		}
		best = max(best, total)
	}
	return best
}

func TestRandomProcessesAreWorthWhatTryingEverythingFinds(t *testing.T) {
	for seed := range 10 {
		random := num.Seed(seed).Rand()
		rows := func(count, width int) (cells []float64) {
			for range count {
				row := num.Map(width, func(int) float64 { return math.Pow(random.Float64(), 4) })
				row[random.IntN(width)] *= float64(seed % 2) // Half of the processes have zeros.
				total := num.Sum(row)
				cells = append(cells, num.Map(width, func(k int) float64 { return row[k] / total })...)
			}
			return cells
		}
		p := &process{
			states: []string{"a", "b", "c"}, actions: []string{"x", "y"}, observations: []string{"u", "v"},
			discount: 0.35, start: rows(1, 3), move: rows(6, 3), observe: rows(6, 2),
			reward: num.Map(6, func(int) float64 { return 2*random.Float64() - 1 }),
		}
		r, err := p.run(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		const steps = 8
		want, rest := lookAhead(p, p.start, steps), math.Pow(p.discount, steps)/(1-p.discount)
		near.Check(t, "the value", r.ExpectedUtility, want, rest)
		near.Check(t, "its bound", r.Beliefs.AtMost, want, rest)
	}
}

func TestADegenerateProcessIsSolved(t *testing.T) {
	for change, want := range map[[2]string]float64{
		{"0.95", "0"}: -1,
		{"[[0.85, 0.15], [0.15, 0.85]]", "[0.5, 0.5]"}:                       -20,
		{"[[0.85, 0.15], [0.15, 0.85]]", "[[1, 0], [0, 1]]"}:                 8.5 / (1 - 0.95*0.95),
		{"{listen: -1, open left: [-100, 10], open right: [10, -100]}", "3"}: 60,
	} {
		near.Check(t, change[1], solved(t, strings.Replace(tiger, change[0], change[1], 1)).ExpectedUtility, want, 1e-3)
	}
}

func TestABrokenProcessIsRefusedWithItsLine(t *testing.T) {
	for change, want := range map[[2]string]string{
		{"0.95", "1"}:                                            ":6: the discount is 1",
		{"[0.85, 0.15]", "[0.85, 0.25]"}:                         ":8: the row of \"observe\" for action = listen",
		{"listen: -1, ", ""}:                                     "\"reward\" for action = listen is missing",
		{"  states: [left, right]\n", ""}:                        "has no states",
		{"process:", "decisions: {a: {options: [b]}}\nprocess:"}: "one or the other",
	} {
		_, err := Run(t.Context(), "process.yaml", strings.Replace(tiger, change[0], change[1], 1))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", change, err)
		}
	}
}
