package events

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Names are matched in lower case, with their words joined by underscores.
var (
	// followUpName can hardly mean anything but how long a row was watched.
	followUpName = regexp.MustCompile(`(^|_)(follow_?up|followed|fu|futime|surv(ival)?_?(time|days|months|years)|` +
		`(time|days|weeks|months|years)_(observed|to_event|at_risk)|` +
		`(observed|observation)_(time|days|weeks|months))(_|$)`)
	// durationName may also be something from before the treatment.
	durationName = regexp.MustCompile(`^(time|days|weeks|months|years|t)$|(^|_)(tenure|duration|lifetime)(_|$)|` +
		`^(time|days|weeks|months|years)_(to|until|active|subscribed|enrolled)(_|$)`)
	exitName = regexp.MustCompile(`^(is_)?(censor(ed|ing)?|cens|event|status|died|dead|death|churn(ed)?|relapsed?)$`)

	wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)
	separator = regexp.MustCompile(`[^a-z0-9]+`)
)

func words(name string) string {
	return separator.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")), "_")
}

func namesDuration(name string) bool {
	return followUpName.MatchString(words(name)) || durationName.MatchString(words(name))
}

// NamesFollowUp reports whether a column's name suggests how long a row was followed, or how that ended.
func NamesFollowUp(name string) bool { return namesDuration(name) || exitName.MatchString(words(name)) }

// ignored warns of an outcome that is half of a time to an event, where the data holds the other half.
func ignored(ctx context.Context, in study.Case) study.Verdict {
	s, v := in.Study, study.Skipped("No outcome is a time to an event, and no column shows that one should be.")
	if !s.Design.Takes(Horizon.Name) || s.Treatment.Arms == nil {
		return v
	}
	others := sync.OnceValue(func() []*table.Column { return otherColumns(ctx, in) })
	for _, o := range s.Outcomes {
		isEvent := o.Y.Kind() == table.Binary
		if o.Denominator != nil || !isEvent && !namesDuration(o.Name) {
			continue
		}
		for _, c := range others() {
			time, event, message := c.Name(), o.Name, ""
			if isEvent && c.Kind() == table.Number && namesDuration(c.Name()) {
				message = unevenFollowUp(s, o.Y, c)
			} else if !isEvent && c.Kind() == table.Binary && exitName.MatchString(words(c.Name())) {
				time, event, message = o.Name, c.Name(), cutShort(o.Y, c)
			}
			if message != "" {
				v.Status, v.Message = result.Warn, message
				v.Advice = fmt.Sprintf("If %s is how long each row was followed, this estimate mixes the effect with "+
					"who was watched for longer. Write `outcome: {name: %s, time: %[1]s, event: %[2]s}`, with "+
					"`cause` and `censored` unless 1 is the event and 0 none, and give a `horizon`.", time, event)
				return v
			}
		}
	}
	return v
}

// otherColumns returns, for the rows used, the columns whose names tell of follow-up, whether or not they were read.
func otherColumns(ctx context.Context, in study.Case) (columns []*table.Column) {
	s := in.Study
	for _, c := range s.Table.Columns() {
		// To adjust for a column is to say that it came before the treatment.
		before := slices.Contains(s.Spec.Covariates, c.Name()) && !followUpName.MatchString(words(c.Name()))
		if NamesFollowUp(c.Name()) && !before && c.Name() != s.Spec.Treatment {
			columns = append(columns, c)
		}
	}
	if in.Unread != nil {
		for _, c := range in.Unread(ctx, NamesFollowUp) {
			columns = append(columns, c.Take(s.Source))
		}
	}
	return columns
}

// unevenFollowUp describes how rows with no event were followed too briefly, or returns "" if they were not.
func unevenFollowUp(s study.Study, event, time *table.Column) string {
	const manyShort = 0.1
	y, t := event.Values(), time.Values()
	if slices.ContainsFunc(t, func(v float64) bool { return v < 0 }) {
		return ""
	}
	timesOf := func(keep func(i int) bool) (kept []float64) {
		for i, v := range t {
			if !math.IsNaN(v) && keep(i) {
				kept = append(kept, v)
			}
		}
		return kept
	}
	events, spared := timesOf(func(i int) bool { return y[i] == 1 }), timesOf(func(i int) bool { return y[i] == 0 })
	if len(events) < fewRows || len(spared) < fewRows {
		return ""
	}
	slices.Sort(events)
	late := num.Quantile(events, 0.9)
	short := num.MeanOf(len(spared), nil, func(j int) float64 { return num.Indicator(spared[j] < late) })
	if short < manyShort {
		return ""
	}
	message := fmt.Sprintf("The outcome %s may only say whether the event came while a row was watched: "+
		"%s of the rows without it have %s below %s, when others were still having it.",
		event.Name(), num.Percent(short), time.Name(), num.Format(late))
	inArm := func(arm int) []float64 {
		return timesOf(func(i int) bool { return y[i] == 0 && int(s.Treatment.Column.Values()[i]) == arm })
	}
	control := inArm(0)
	for _, arm := range s.Treatment.Compared {
		treated := inArm(arm)
		// Brief follow-up spares rows, so the spared can look alike in arms that were watched very differently.
		if math.Abs(lead(treated, control)) > plainly || lead(spared, events) > plainly && censoredApart(s, y, t, arm) {
			return message + fmt.Sprintf(" Among them it averages %s with %s, and %s with %s.",
				num.Format(num.Mean(treated, nil)), armName(s, arm), num.Format(num.Mean(control, nil)), armName(s, 0))
		}
	}
	if followUpName.MatchString(words(time.Name())) {
		return message
	}
	return ""
}

// A difference counts from this many standard errors, and from this size in standard deviations or log hazards.
const plainly, material = 3.5, 0.1

// lead returns how far a's mean is above b's, in standard errors, or 0 if the gap is slight.
func lead(a, b []float64) float64 {
	gap, variance := num.Mean(a, nil)-num.Mean(b, nil), num.Variance(slices.Concat(a, b), nil)
	if math.Abs(gap) < material*math.Sqrt(variance) {
		return 0
	}
	return gap / math.Sqrt(variance/float64(len(a))+variance/float64(len(b)))
}

// censoredApart reports whether, if the times are follow-up, an arm's rows left it at another rate than the control's.
func censoredApart(s study.Study, event, time []float64, arm int) bool {
	reversed := survival.FollowUp{Time: time, Exit: make([]survival.Exit, len(time))}
	for i, had := range event {
		if had == 0 {
			reversed.Exit[i] = survival.Cause
		}
	}
	timed := num.Where(len(time), func(i int) bool { return !math.IsNaN(time[i]) })
	ratio := s.Infer(reversed.LogHazardRatio(nil, membersOf(s, timed, 0), membersOf(s, timed, arm), math.Inf(1)))
	return math.Abs(ratio.Estimate) > max(material, plainly*ratio.StdError)
}

// cutShort describes a duration that a 0/1 column may mark as unfinished, or returns "" if it marks few rows.
func cutShort(time, exit *table.Column) string {
	const many = 0.05
	ones := num.MeanOf(exit.Len(), nil, func(i int) float64 { return num.Indicator(exit.Values()[i] == 1) })
	if min(ones, 1-ones) < many {
		return ""
	}
	return fmt.Sprintf("The outcome %s may be cut short where no event had come yet: %s is 1 in %s of the rows.",
		time.Name(), exit.Name(), num.Percent(ones))
}
