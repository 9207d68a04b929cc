package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// hasOldHash reports whether r is a decision of the first release. That listed no columns, and hashed the rows that
// passed the filter, in the file's order of columns and with the derived ones. So its hash equals no later one, and
// two of them can differ for the same data.
func (r Run) hasOldHash() bool { return r.Data.Hash != "" && len(r.Data.Columns) == 0 }

func (r Run) wasFiltered() bool {
	return slices.ContainsFunc(r.Data.Dropped, func(step result.Dropped) bool { return step.Reason == "where" })
}

// otherRows says how two runs that read the same rows came to use different ones, or is empty if they did not.
// The keys are those in which their studies differ.
func otherRows(first, run Run, keys []string) string {
	mayFilter := func(key string) bool { return key == "where" || strings.HasPrefix(key, "derive") }
	switch was, now := first.Data, run.Data; {
	case was.RowsUsed != now.RowsUsed:
		return fmt.Sprintf("other rows were used: %s, and then %s", num.Count(was.RowsUsed), num.Count(now.RowsUsed))
	case now.RowsUsed == now.RowsRead:
	case !reflect.DeepEqual(was.Dropped, now.Dropped), run.wasFiltered() && slices.ContainsFunc(keys, mayFilter):
		return "the rows used were chosen in another way, and may be different ones"
	}
	return ""
}

// dataVerdict says whether two runs read the same data, as far as their hashes can tell, and used the same rows.
func dataVerdict(first, run Run, keys []string) string {
	rows := otherRows(first, run, keys)
	oldHash, sameHash := first.hasOldHash() || run.hasOldHash(), first.Data.Hash == run.Data.Hash
	changed := changedColumns(first, run)
	switch {
	case first.Data.RowsRead != run.Data.RowsRead && (oldHash || len(changed) > 0):
		return fmt.Sprintf("The data differ in their rows: %s were read, and then %s.",
			num.Count(first.Data.RowsRead), num.Count(run.Data.RowsRead))
	case oldHash && sameHash && (first.wasFiltered() || run.wasFiltered()):
		return "The rows that passed the filter are the same."
	case sameHash && rows != "":
		return "The same data were read, but " + rows + "."
	case sameHash:
		return "The data are the same."
	case oldHash:
		return "The data cannot be compared, since an earlier release hashed a decision's data in another way; " +
			"run that decision again to find out."
	case len(changed) > 0:
		return "The data differ in " + num.Some(changed) + "."
	case len(columnChanges([]Run{first, run})) > 0 && rows != "":
		return "Other columns were read, and " + rows + "."
	case len(columnChanges([]Run{first, run})) > 0:
		return "Other columns were read; those that both runs read are the same."
	}
	return "The data differ."
}

func dataChanges(runs []Run) changes { return append(countChanges(runs), columnChanges(runs)...) }

func countChanges(runs []Run) changes {
	return differences(runs, func(i int) []fact {
		d := runs[i].Data
		facts := []fact{
			{"rows read", num.Count(d.RowsRead)},
			{"rows used", num.Count(d.RowsUsed)},
			{"units", num.Count(d.Units)},
			{"clusters", num.Count(d.Clusters)},
			{"covariates", num.Count(len(d.Covariates))},
		}
		for _, arm := range d.Arms {
			facts = append(facts, fact{"rows in arm " + arm.Arm, num.Count(arm.Rows)})
		}
		lost := map[string]int{}
		for _, step := range d.Dropped {
			if step.Rows > 0 {
				lost[step.Reason] += step.Rows
				facts = append(facts, fact{"rows lost to " + step.Reason, num.Count(lost[step.Reason])})
			}
		}
		return facts
	})
}

// columnChanges lists the columns that differ among the runs that recorded theirs.
func columnChanges(runs []Run) changes {
	recorded := slices.DeleteFunc(slices.Clone(runs), Run.hasOldHash)
	all := differences(recorded, func(i int) (facts []fact) {
		for _, c := range recorded[i].Data.Columns {
			contents := fmt.Sprintf("%s, %s missing, hash %.8s", c.Type, num.Count(c.Missing), c.Hash)
			facts = append(facts, fact{"column " + c.Name, contents})
		}
		return facts
	})
	for k := range all {
		for i, run := range runs {
			if run.hasOldHash() {
				all[k].values = slices.Insert(all[k].values, i, "not recorded")
			}
		}
	}
	return all
}

// changedColumns names the columns that both runs read, and found different.
func changedColumns(first, run Run) []string {
	var names []string
	for _, c := range run.Data.Columns {
		differs := func(was result.Column) bool { return was.Name == c.Name && was != c }
		if slices.ContainsFunc(first.Data.Columns, differs) {
			names = append(names, c.Name)
		}
	}
	return names
}
