package main

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/command/predict"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/internal/remote/s3"
	"github.com/causal/causal/pipeline/spec"
)

type predictFlags struct {
	outputFlags
	machine machineFlags
	force   bool
}

var predictKeys = []keyFlag{{"id", "a `COLUMN` to copy to the output (default: the study's, if DATA has it)", false}}

func predictCommand(c *console) *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:   "predict RUN DATA",
		Short: "Give each new row its effect, from a run with heterogeneity",
		Long: "Write a row for each of DATA's, in order, with its predicted effect for every arm and outcome.\n" +
			"RUN is the folder of a run with `heterogeneity`, or the " + hetero.ModelFile + " in it.\n" +
			"DATA needs only the covariates, or the columns that they were derived from.",
		Example: "  causal predict causal-out next-month.csv --out effects.csv\n" +
			"  causal predict causal-out s3://bucket/customers/ --id customer --out effects.parquet",
		Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			keys := &studyfile.File{}
			if err := applyKeyFlags(cmd.Flags(), predictKeys, keys); err != nil {
				return err
			}
			if err := cmp.Or(onlyKeys(cmd.CommandPath(), keys.Spec, predictKeys), modelFixes(keys.Spec)); err != nil {
				return err
			}
			keys.Spec.Data = args[1]
			return keys.Locate(f.predict(cmd.Context(), c, args[0], keys.Spec))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.out, "out", "-", "write the rows to this .csv or .parquet `FILE`, or - for standard output")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	flags.BoolVar(&f.quiet, "quiet", false, "print no summary, but for warnings")
	addKeyFlags(flags, predictKeys, "set a study key for reading, as `KEY=VALUE`; repeatable")
	addReadFlags(flags)
	flags.Lookup("categorical").Hidden = true
	f.machine.add(flags)
	return cmd
}

// modelFixes refuses the keys for reading that a stored model settles itself.
func modelFixes(s spec.Spec) error {
	if s.Categorical != nil || s.Read.Types != nil {
		return fault.New("each column is read as the type that the model learned from").
			Try("leave out --categorical and read.types")
	}
	return nil
}

func (f predictFlags) predict(ctx context.Context, c *console, run string, s spec.Spec) error {
	ctx, err := f.machine.apply(ctx)
	if err = cmp.Or(err, f.checkOut(s.Data)); err != nil {
		return err
	}
	model, err := readModel(ctx, run)
	if err != nil {
		return err
	}
	files, err := dataFS(ctx, s.Data)
	if err != nil {
		return err
	}
	asParquet := strings.EqualFold(filepath.Ext(f.out), ".parquet")
	typedID := asParquet && slices.Contains([]string{".parquet", ".arrow", ".feather", ""}, filepath.Ext(s.Data))
	reader, err := model.Open(ctx, s, load.Options{FS: files, Stdin: c.in}, typedID && s.Data != "-")
	if err != nil {
		return err
	}
	defer reader.Close()
	var summary predict.Summary
	err = createFile(c, f.out, f.force, func(w io.Writer) (err error) {
		out := sink.NewCSV(w)
		if asParquet {
			out = sink.NewParquet(w, "row", "unfamiliar", reader.ID)
		}
		summary, err = predict.Run(ctx, model, reader, out, !asParquet)
		return err
	})
	if err != nil {
		return err
	}
	switch {
	case f.json:
		err = printJSON(c, summary)
	case !f.quiet && (!c.jsonLog || f.out != "-"):
		where := map[bool]string{true: "standard output", false: f.out}[f.out == "-"]
		_, err = io.WriteString(c.beside(f.out), printableLines(summary.Text(where)))
	}
	c.warnOfChecks(summary.Checks)
	return err
}

func (f predictFlags) checkOut(data string) error {
	switch extension := strings.ToLower(filepath.Ext(f.out)); {
	case f.out == "-" && f.json:
		return fault.New("the rows and the JSON cannot both go to standard output").At("--out").Try("name a file")
	case f.out == "-":
		return nil
	case strings.Contains(f.out, "://"):
		return fault.New("cannot write to a URL").At("--out").Try("name a file, or pipe standard output to its place")
	case extension != ".csv" && extension != ".parquet":
		return fault.New("cannot write the format of %q", f.out).At("--out").Try("end the name with .csv or .parquet")
	case sameFolder(f.out, data):
		return fault.New("writing here would replace the data").At("--out %s", f.out).Try("name another file")
	}
	return nil
}

// readModel reads the model in a run's folder, or the one that run names itself.
func readModel(ctx context.Context, run string) (*hetero.Model, error) {
	where := run
	if !strings.HasSuffix(run, ".gz") {
		dir, err := openFolder(ctx, runDir(run))
		if err != nil {
			return nil, err
		}
		if _, err := dir.Read(ctx, runfolder.Marker); err != nil { // This also completes a write that was cut short.
			return nil, err
		}
		where = inFolder(dir.String(), hetero.ModelFile)
	}
	file, err := openFile(ctx, where)
	if fault.Absent(err) {
		return nil, fault.New("this run stored no model of each row's effect").At("%s", where).
			Try("run the study again with `heterogeneity: true`")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fault.New("this is a folder, and no model").At("%s", where)
	}
	return hetero.ReadModel(file, where)
}

// openFile opens a file on disk or in S3.
func openFile(ctx context.Context, location string) (fs.File, error) {
	if !s3.IsURL(location) {
		return os.Open(location)
	}
	object, err := s3.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	files := object.Files(ctx)
	return files.Open(files.Locate(location))
}
