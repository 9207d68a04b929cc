package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// Writers of folders say, beside their files, which of them count. This file reads what they say.

// inProgress reports whether a name is one that a file has while it is written or copied, or that its backup has.
func inProgress(base string) bool {
	base = strings.ToLower(base)
	switch extension := path.Ext(base); extension {
	case ".tmp", "._copying_", ".inprogress", ".crdownload", ".bak":
		return true
	case ".part", ".partial":
		return formatOf(strings.TrimSuffix(base, extension)) != nil
	}
	return strings.HasSuffix(base, "~")
}

// A rule reports whether the file of that base name counts.
type rule func(base string) bool

// keepCommitted drops the files that their writer has not committed, and refuses those of a table format.
func (l *lister) keepCommitted() error {
	var kept []*file
	rules, logs := map[[2]string][]rule{}, map[string]rule{}
	for _, f := range l.files {
		folder, base := path.Dir(f.name), path.Base(f.name)
		kind := [2]string{folder, writerOf(base)}
		if _, known := rules[kind]; !known {
			var err error
			if rules[kind], err = l.rulesFor(folder, kind[1], logs); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(rules[kind], func(counts rule) bool { return !counts(base) }) {
			l.unfinished = append(l.unfinished, base)
		} else {
			kept = append(kept, f)
		}
	}
	l.files = kept
	return nil
}

// writerOf says what a file's name tells of its origin: "parquet" if a table format may own it, "spark", or both.
func writerOf(base string) (marks string) {
	if format := formatOf(base); format == nil || format.name == "parquet" {
		marks = "parquet"
	}
	if strings.HasPrefix(base, "part-") {
		marks += "spark"
	}
	return marks
}

// rulesFor returns the rules over one folder's files. Logs holds the streams' logs that have been read.
func (l *lister) rulesFor(folder, writer string, logs map[string]rule) (rules []rule, err error) {
	if strings.Contains(writer, "parquet") {
		if err := l.refuseTable(folder); err != nil {
			return nil, err
		}
	}
	if !strings.Contains(writer, "spark") {
		return nil, nil
	}
	for _, ancestor := range l.ancestors(folder) {
		if streamed, err := l.holds(ancestor, "_spark_metadata"); err != nil {
			return nil, err
		} else if !streamed {
			continue
		}
		if logs[ancestor] == nil {
			if logs[ancestor], err = l.streamLog(l.join(ancestor, "_spark_metadata")); err != nil {
				return nil, err
			}
		}
		rules = append(rules, logs[ancestor])
	}
	committed, err := l.transactions(folder)
	return append(rules, committed), err
}

// ancestors returns a folder and all that hold it. On disk, they are those of the place that its links lead to.
func (l *lister) ancestors(folder string) []string {
	if l.FS == nil {
		absolute, _ := filepath.Abs(folder)
		if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
			folder = resolved
		}
	}
	all := []string{l.join(folder)}
	for {
		parent := l.join(folder, "..")
		if parent == all[len(all)-1] || strings.HasSuffix(parent, "..") {
			return all
		}
		all, folder = append(all, parent), parent
	}
}

// holds reports whether a folder has an entry of that name. One that the user may not look into has none.
func (l *lister) holds(folder, name string) (bool, error) {
	if _, listed := l.listings[folder]; listed || l.FS != nil && strings.HasPrefix(folder, l.root+"/") {
		entries, err := l.entries(folder)
		_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int {
			return strings.Compare(e.Name(), name)
		})
		return found, err
	}
	name = l.join(folder, name)
	if _, known := l.above[name]; !known {
		_, err := fs.Stat(l.system, name)
		if unlessHidden(err) != nil {
			return false, err
		}
		l.above[name] = err == nil
	}
	return l.above[name], nil
}

// unlessHidden returns err, unless it says that a path is absent or forbidden.
func unlessHidden(err error) error {
	if fault.Absent(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fault.ErrInput) {
		return nil
	}
	return err
}

var icebergMetadata = regexp.MustCompile(`^(v\d+|\d+-[-0-9a-f]+)(\.gz)?\.metadata\.json(\.gz)?$`)

// refuseTable refuses a folder within a table whose log alone says which rows are live.
func (l *lister) refuseTable(folder string) error {
	for _, ancestor := range l.ancestors(folder) {
		for _, marker := range []string{"_delta_log", ".hoodie", "metadata"} {
			found, err := l.holds(ancestor, marker)
			if found && marker == "metadata" {
				var entries []fs.DirEntry
				entries, err = l.entries(l.join(ancestor, marker))
				found = slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
					return icebergMetadata.MatchString(e.Name())
				})
			}
			if found {
				const table = "this is part of a Delta, Hudi or Iceberg table, as %s shows, " +
					"and its files also hold rows that were deleted"
				return fault.New(table, path.Join(path.Base(ancestor), marker)).At("%s", l.location).
					Try("export the table's current rows as Parquet, to another folder")
			}
			if unlessHidden(err) != nil {
				return err
			}
		}
	}
	return nil
}

// streamLog reads the log of Spark's streaming sink: a file for each batch, with a line for each file that it wrote.
// A batch named N.compact repeats all before it.
func (l *lister) streamLog(folder string) (rule, error) {
	entries, err := l.entries(folder)
	if err != nil {
		return nil, err
	}
	batches := slices.DeleteFunc(num.Map(len(entries), func(i int) string { return entries[i].Name() }),
		func(name string) bool { return strings.Trim(strings.TrimSuffix(name, ".compact"), "0123456789") != "" })
	slices.SortFunc(batches, naturally)
	live := map[string]bool{}
	for _, batch := range slices.Backward(batches) {
		text, err := fs.ReadFile(l.system, l.join(folder, batch))
		if err != nil {
			return nil, err
		}
		_, lines, _ := bytes.Cut(text, []byte("\n")) // The first is the version.
		for line := range bytes.Lines(bytes.TrimSpace(lines)) {
			var entry struct{ Path, Action string }
			if err := json.Unmarshal(line, &entry); err != nil {
				return nil, damagedLog(l.join(folder, batch), err)
			}
			base := unescape(path.Base(entry.Path))
			if _, later := live[base]; !later {
				live[base] = entry.Action != "delete"
			}
		}
		if strings.HasSuffix(batch, ".compact") {
			break
		}
	}
	return func(base string) bool { return live[base] || !strings.HasPrefix(base, "part-") }, nil
}

var transactionID = regexp.MustCompile(`-tid-(\d+)-`)

// transactions reads the markers that Databricks leaves in each folder: _started_N,
// and then _committed_N with the files that transaction N added and removed.
func (l *lister) transactions(folder string) (rule, error) {
	entries, err := l.entries(folder)
	marked, added, removed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		if id, started := strings.CutPrefix(entry.Name(), "_started_"); started {
			marked[id] = true
		}
		id, committed := strings.CutPrefix(entry.Name(), "_committed_")
		if !committed {
			continue
		}
		text, err := fs.ReadFile(l.system, l.join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		var commit struct{ Added, Removed []string }
		if err := json.Unmarshal(text, &commit); err != nil {
			return nil, damagedLog(l.join(folder, entry.Name()), err)
		}
		marked[id] = true
		for _, base := range commit.Added {
			added[base] = true
		}
		for _, base := range commit.Removed {
			removed[base] = true
		}
	}
	return func(base string) bool {
		id := transactionID.FindStringSubmatch(base)
		return !removed[base] && (id == nil || !marked[id[1]] || added[base])
	}, unlessHidden(err)
}

func damagedLog(name string, err error) error {
	return fault.New("this record of which files were committed cannot be read (%v)", err).At("%s", name).
		Try("let its writer finish, or copy the folder again")
}
