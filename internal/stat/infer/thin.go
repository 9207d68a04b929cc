package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// The methods for a thin sample, as `variance_method` names them.
const (
	SmallSample = "small_sample"
	Exact       = "exact"
)

// A sample is thin past any of these. Short of them, the usual 95% interval covers about 93% or more.
const (
	fewestDF     = 40
	mostSkewness = 0.25 // of the estimate
	fewestEvents = 25   // in an arm, with an event or without
)

// A Thin is the uncertainty of an estimate for which the normal approximation is too poor.
type Thin struct {
	Method string
	df     float64
	blind  bool // a side has no spread of its own, so the usual standard error leaves it out
	// margin returns the interval that misses with probability alpha.
	margin func(alpha float64) margin
	// ratios, if not nil, returns the ends of the relative effect likewise.
	ratios func(alpha float64) (low, high float64)
}

// A margin is how far an interval reaches from its estimate, and how much of each reach is the control's own.
type margin struct{ below, above, controlBelow, controlAbove float64 }

func (m margin) scaled(c float64) margin {
	return margin{c * m.below, c * m.above, c * m.controlBelow, c * m.controlAbove}
}

func (m margin) union(n margin) margin {
	if n.below > m.below {
		m.below, m.controlBelow = n.below, n.controlBelow
	}
	if n.above > m.above {
		m.above, m.controlAbove = n.above, n.controlAbove
	}
	return m
}

// widened adds an independent error that would alone reach so far.
func (m margin) widened(reach float64) margin {
	m.below, m.above = math.Hypot(m.below, reach), math.Hypot(m.above, reach)
	return m
}

func (m margin) towardZero(estimate float64) float64 {
	if estimate > 0 {
		return m.below
	}
	return m.above
}

// critical is [num.Critical] for a chance of missing that may be too small to subtract from 1.
func critical(alpha, df float64) float64 {
	if df > 0 {
		return -distuv.StudentsT{Sigma: 1, Nu: df}.Quantile(alpha / 2)
	}
	return -distuv.UnitNormal.Quantile(alpha / 2)
}

func usualMargin(i estimators.Interval, alpha float64) margin {
	reach := critical(alpha, i.DF) * i.StdError
	return margin{below: reach, above: reach}
}

// Thin returns the method for e, whose usual interval is given, or nil if that interval will do.
func (s Sides) Thin(e estimators.Estimate, clusters []int32, usual estimators.Interval) *Thin {
	if !num.Finite(usual.Estimate + usual.Variance) {
		return nil
	}
	sides, variance := s.measure(e, clusters)
	if sides[1].total == 0 {
		return nil
	}
	return s.method(sides, variance, clusters != nil, usual)
}

// method is [Sides.Thin] for sides that have been measured.
func (s Sides) method(sides [2]side, variance float64, clustered bool, usual estimators.Interval) *Thin {
	w := newWelch(sides, variance, usual.DF, s.factor(sides, 1))
	student := func(alpha float64) margin { return w.margin(alpha).union(usualMargin(usual, alpha)) }
	t := &Thin{Method: SmallSample, df: w.df, blind: w.blind, margin: student}
	switch {
	case s.rare(sides):
		t.Method = Exact
		t.margin = func(alpha float64) margin {
			m := s.exactMargin(sides, variance, alpha)
			if clustered || !s.Events.Binary {
				m = m.union(student(alpha))
			}
			return m
		}
	case w.df >= min(fewestDF, cmp.Or(s.designDF, fewestDF)) && math.Abs(w.skewness) <= mostSkewness:
		return nil
	}
	if s.Events != nil && s.Events.Binary && s.Per == nil && s.Uptake == nil && s.Share == 0 {
		t.confine(usual.Estimate, s)
	}
	return t
}

// confine keeps the interval of a rate, or of a difference of rates, to what those can be.
func (t *Thin) confine(estimate float64, s Sides) {
	low, high, free := -s.Events.Size, s.Events.Size, t.margin
	if s.Arm == nil {
		low, high = s.Events.None, s.Events.None+s.Events.Size
	}
	if estimate < low || estimate > high {
		return
	}
	t.margin = func(alpha float64) margin {
		m := free(alpha)
		m.below, m.above = min(m.below, estimate-low), min(m.above, high-estimate)
		return m
	}
}

// A welch is the union of two Student's intervals: with each side's own variance, and with the two pooled.
// A few draws from a skewed outcome mostly miss its tail, and so seem less spread than they are.
type welch struct {
	variance, df             float64
	ownDF                    float64 // df, or fewer where one side has most of the variance
	pooledVariance, pooledDF float64
	skewness                 float64 // of the estimate
	controlShare             float64 // of the variance
	blind                    bool
}

// newWelch takes the degrees of freedom that equal variances would give, as Bell and McCaffrey do,
// and no more than mostDF if that is not 0. The sign is that of the outcome in the estimate.
func newWelch(sides [2]side, variance, mostDF, sign float64) welch {
	var noise, shape, spare, shares, squares, own float64
	for _, d := range sides {
		if d.total > 0 {
			noise += (d.size - 1) * d.variance * d.size
			shape += (d.size - 1) * d.skewness
			spare += d.size - 1
			shares += 1 / d.size
			squares += d.inflate / (d.size * d.size * max(d.size-1, 1))
			own += d.variance
		}
	}
	noise, shape = noise/max(spare, 1e-9), shape/max(spare, 1e-9)
	mostDF = cmp.Or(mostDF, math.Inf(1))
	w := welch{
		variance: variance, df: num.Clamp(shares*shares/squares, 1, mostDF), pooledDF: num.Clamp(spare, 1, mostDF),
	}
	if own == 0 {
		w.ownDF, w.blind = w.df, true
		return w
	}
	// What the sides share, as where a cluster holds both, cancels from the pooled variance as from their own.
	w.pooledVariance = noise * shares * (variance / own)
	var parts [2]float64
	for arm, d := range sides {
		if d.total > 0 {
			parts[arm] = max(d.variance, noise/d.size)
			w.blind = w.blind || d.variance < 1e-12*parts[arm]
		}
	}
	w.controlShare = parts[0] / (parts[0] + parts[1])
	w.ownDF = num.Clamp(satterthwaite(sides, own), 1, w.df)
	for arm, d := range sides {
		if math.Abs(d.skewness) < math.Abs(shape) {
			d.skewness = shape
		}
		if share := parts[arm] / (parts[0] + parts[1]); share > 0 {
			w.skewness += float64(2*arm-1) * d.skewness * math.Pow(share, 1.5) / math.Sqrt(d.size)
		}
	}
	w.skewness *= math.Copysign(1, sign)
	return w
}

// satterthwaite returns Welch's degrees of freedom for the sides' variances, which sum to total.
func satterthwaite(sides [2]side, total float64) float64 {
	sum := 0.0
	for _, d := range sides {
		sum += d.inflate * (d.variance / total) * (d.variance / total) / max(d.size-1, 1)
	}
	return 1 / sum
}

// margin lengthens the side of the long tail by the first term of the Cornish-Fisher expansion (Johnson, 1978).
func (w welch) margin(alpha float64) margin {
	z, t, se := critical(alpha, 0), critical(alpha, w.ownDF), math.Sqrt(w.variance)
	shift := w.skewness * (2*z*z + 1) / 6
	pooled := critical(alpha, w.pooledDF) * math.Sqrt(w.pooledVariance)
	below, above := max(se*(t+max(0, -shift)), pooled), max(se*(t+max(0, shift)), pooled)
	control := math.Sqrt(w.controlShare)
	return margin{below, above, control * below, control * above}
}

func (s Sides) rare(sides [2]side) bool {
	return s.Events != nil && slices.ContainsFunc(sides[:], func(d side) bool {
		few := d.eventful
		if s.Events.Binary {
			few = min(few, 1-few)
		}
		return d.total > 0 && few*d.rows < fewestEvents-1e-6 && num.Finite(s.factor(sides, 1))
	})
}

// exactMargin joins each side's Clopper-Pearson limits by squaring and adding (Zou and Donner, 2008).
// Events of unequal size count as fewer of one size. Any variance beyond the binomial is added as normal.
func (s Sides) exactMargin(sides [2]side, variance, alpha float64) margin {
	var down, up [2]float64
	for arm, d := range sides {
		if d.total == 0 {
			continue
		}
		size := s.Events.Size
		if !s.Events.Binary && d.mean > 0 {
			size = max(size, d.square/d.mean)
		}
		rate, factor := num.Clamp(d.mean/size, 0, 1), size*s.factor(sides, arm)
		down[arm] = math.Abs(factor) * (rate - lowestRate(rate, d.rows, alpha))
		up[arm] = math.Abs(factor) * (1 - rate - lowestRate(1-rate, d.rows, alpha))
		if factor < 0 {
			down[arm], up[arm] = up[arm], down[arm]
		}
		variance -= factor * factor * rate * (1 - rate) / max(d.rows-1, 1)
	}
	m := margin{math.Hypot(down[1], up[0]), math.Hypot(up[1], down[0]), up[0], down[0]}
	return m.widened(critical(alpha, 0) * math.Sqrt(max(variance, 0)))
}

// lowestRate is the lower limit of Clopper and Pearson (1934), for a rate seen among n.
func lowestRate(rate, n, alpha float64) float64 {
	const normalEnough = 1e4 // Past this count the beta's continued fraction converges too slowly.
	switch events := rate * n; {
	case events < 1e-6:
		return 0
	case min(events, n-events) > normalEnough:
		return rate - critical(alpha, 0)*math.Sqrt(rate*(1-rate)/n)
	default:
		return min(rate, mathext.InvRegIncBeta(events, n-events+1, alpha/2))
	}
}

// Interval returns i with the ends and the p-value of the method. A nil Thin leaves it as it is.
// The standard error stays the usual one, unless that is blind to a side.
func (t *Thin) Interval(i estimators.Interval, level float64) estimators.Interval {
	if t == nil {
		return i
	}
	m := t.margin(1 - level)
	i.Low, i.High, i.PValue, i.DF = i.Estimate-m.below, i.Estimate+m.above, t.pValue(i.Estimate), t.df
	if t.blind {
		i.StdError = (m.below + m.above) / (2 * num.Critical(level, t.df))
		i.Variance = i.StdError * i.StdError
	}
	return i
}

// pValue finds the chance of missing at which the interval just reaches zero.
func (t *Thin) pValue(estimate float64) float64 {
	const smallest = 1e-30
	// The median of unbounded margins is NaN, which reaches zero too.
	reaches := func(alpha float64) bool { return !(t.margin(alpha).towardZero(estimate) < math.Abs(estimate)) }
	if reaches(1) {
		return 1
	}
	low, _ := num.Bisect(math.Log(smallest), 0, 36, func(log float64) bool { return !reaches(math.Exp(log)) })
	return math.Exp(low)
}

// Equivalent returns i with the standard error at which the usual rule, with df degrees
// of freedom, is no surer of the sign than the method is. Joint tests and rankings use it.
func (t *Thin) Equivalent(i estimators.Interval, df, level float64) estimators.Interval {
	if t == nil {
		return i
	}
	se := t.margin(1-level).towardZero(i.Estimate) / num.Critical(level, df)
	if i.PValue < 1-level {
		se = max(se, math.Abs(i.Estimate)/critical(i.PValue, df))
	}
	if se == 0 || math.IsInf(se, 0) { // Ties can leave a quantile's interval no width.
		se = i.StdError
	}
	return Around(i.Estimate, se*se, df, level)
}

// Stretched returns the method for an estimate whose standard error proved larger by a factor.
// Resampling a thin sample understates its error, so a smaller one changes nothing.
func (t *Thin) Stretched(factor float64) *Thin {
	if t == nil || t.blind || !num.Finite(factor) || factor <= 1 {
		return t
	}
	return t.scaled(factor)
}

func (t *Thin) scaled(factor float64) *Thin {
	scaled := *t
	scaled.margin = func(alpha float64) margin { return t.margin(alpha).scaled(factor) }
	return &scaled
}

// PoolThin is [Pool] for the splits' methods, which are nil where a split is not thin.
// Each margin is widened by its split's distance from the pooled estimate, and the median is taken.
func PoolThin(methods []*Thin, repeats []estimators.Interval, pooled float64) *Thin {
	first := slices.IndexFunc(methods, func(t *Thin) bool { return t != nil })
	if first < 0 || !num.Finite(pooled) {
		return nil
	}
	t := *methods[first]
	if t.ratios != nil {
		t.ratios = func(alpha float64) (low, high float64) { return spanOfRatios(methods, alpha) }
	}
	t.margin = func(alpha float64) margin {
		margins := num.Map(len(methods), func(r int) margin {
			m := usualMargin(repeats[r], alpha)
			if methods[r] != nil {
				m = methods[r].margin(alpha)
			}
			return m.widened(critical(alpha, 0) * (repeats[r].Estimate - pooled))
		})
		median := func(part func(margin) float64) float64 {
			return num.Median(num.Map(len(margins), func(r int) float64 { return part(margins[r]) }))
		}
		return margin{
			median(func(m margin) float64 { return m.below }),
			median(func(m margin) float64 { return m.above }),
			median(func(m margin) float64 { return m.controlBelow }),
			median(func(m margin) float64 { return m.controlAbove }),
		}
	}
	return &t
}

// MethodWords completes "the interval is ..." for each method.
var MethodWords = map[string]string{
	SmallSample: "a small-sample one, with Bell and McCaffrey's (2002) leverage correction and degrees of freedom, " +
		"widened for skewness and to no less than the pooled variance gives",
	Exact: "built from exact binomial limits (Clopper and Pearson, 1934; Zou and Donner, 2008)",
}

// Withheld returns i without an interval.
func Withheld(i estimators.Interval) estimators.Interval {
	return Around(i.Estimate, math.NaN(), i.DF, 0.5)
}
