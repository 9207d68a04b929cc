package reports

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func variantOf(name string, value float64, changes ...result.Change) result.Variant {
	r := rateStudy()
	return result.Variant{
		Name: name, Changes: changes, Question: r.Question, Data: result.Data{RowsUsed: 1500},
		Estimates: []result.Estimate{effect("bought", value, 0.01)}, Checks: r.Checks,
	}
}

func variedStudy() *result.Result {
	r := rateStudy()
	r.Variants = []result.Variant{variantOf("Trimmed", 0.03125), variantOf("No weights", -0.004), variantOf("IV", 0.9)}
	r.Variants[1].Checks = []result.Check{{Name: "overlap", Status: result.Fail, Message: "The arms lie apart."}}
	r.Variants[2].Instrument = []result.Instrument{
		{Outcome: "bought", Weak: true, AndersonRubin: []result.Range{{Low: 0.05, High: *at(math.Inf(1))}}},
	}
	return r
}

func holds(t *testing.T, files map[string]string, want map[string][]string) {
	t.Helper()
	for name, phrases := range want {
		for _, phrase := range phrases {
			if !strings.Contains(strings.Join(strings.Fields(files[name]), " "), phrase) {
				t.Errorf("%s lacks %q:\n%s", name, phrase, files[name])
			}
		}
	}
}

func TestVariantsStandSideBySideWithTheirFailuresInSight(t *testing.T) {
	files := render(t, variedStudy())
	const note = `A check failed in 1 of its 3 variants: "No weights" (overlap).`
	holds(t, files, map[string][]string{
		"report.md": {
			note, "| Trimmed | 3.12 pp | 1.00 | 1.17 to 5.08 | 1,500 |", "The arms lie apart.",
			"Over 3 specifications", "runs from −0.40 to 3.12 percentage points", "above zero in 2 and holds zero in 1",
			"leaves out 1 specification with no reliable estimate",
		},
		"summary": {note, "FAILED: overlap", "above 5.00"},
		"tables/variants.csv": {
			"Trimmed,3.125,1,1.165,5.085,,percentage points,1500,", "IV,90,,,,above 5.00,",
		},
		"tables/variants.tex":           {`$-$0.40 pp & 1.00 & {[}$-$2.36, 1.56{]}`, "overlap", "Anderson-Rubin set"},
		"plots/specification-curve.svg": {"Failed a check", "No weights"},
	})
}

func TestTheCurveIsInOrderAndAGridIsMarkedByItsChoices(t *testing.T) {
	r := rateStudy()
	for k, value := range []float64{0.05, 0.01, 0.04, 0.03, 0.06} {
		r.Variants = append(r.Variants, variantOf(fmt.Sprint("v", k), value,
			result.Change{Key: "a", Value: fmt.Sprint(k % 2)}, result.Change{Key: "b", Value: "null"}))
	}
	marks := map[string][]result.Number{}
	for _, p := range curve(study{r}.entries(), false).Series[3].Points {
		marks[p.Label] = append(marks[p.Label], p.X)
	}
	if got, want := fmt.Sprint(marks), "map[Main:[2] a: 0:[5 4 6] a: 1:[1 3] b not set:[5 1 4 3 6]]"; got != want {
		t.Errorf("the marks are %s, want %s", got, want)
	}
}

func TestDigitsHoldInEveryTableAndSentence(t *testing.T) {
	r := variedStudy()
	r.Digits = new(3)
	holds(t, render(t, r), map[string][]string{
		"report.md":            {"by 2.000 percentage points", "| 2.000 pp | 1.020 to 2.980 | 0.500 |", "| 3.125 pp |"},
		"tables/estimates.tex": {"2.000 pp & 0.500 & {[}1.020, 2.980{]}"},
		"tables/estimates.csv": {"2.000,0.500,1.020,2.980"},
	})
}

func TestLabelsReachWhatPeopleReadAndNoNameThatProgramsDo(t *testing.T) {
	r := variedStudy()
	group := effect("bought", 0.01, 0.01)
	group.By, r.Title = result.By{"zone": result.Num(2)}, "The effect of coupon on bought"
	r.Estimates = append(r.Estimates, group)
	r.Characteristics = []result.Characteristics{{
		Column: "coupon", Arms: []result.DescribedArm{{Arm: "yes", Size: 900}, {Arm: "no", Size: 1100}},
		Covariates: []result.Characteristic{{
			Name: "zone", Kind: "level", Level: "2",
			Before: result.Moments{Means: []result.Number{0.25, 0.5}, Gap: -0.5},
		}},
	}}
	before := render(t, r)
	r.Labels = map[string]result.Label{
		"coupon": {Label: "Voucher", Levels: map[string]string{"yes": "sent"}}, "bought": {Label: "購入"},
		"zone": {Label: "Area", Levels: map[string]string{"2": "North"}},
	}
	files := render(t, r)
	holds(t, files, map[string][]string{
		"summary":                  {"The effect of Voucher on 購入", "Voucher = sent (rather than no) raises 購入"},
		"report.md":                {"Effects by Area", "| North |", "| zone | Area | 2: North |"},
		"plots/by-zone-bought.svg": {"Effect on 購入", "North"},
		"tables/estimates.csv":     {"Area = North"},
		"tables/table1.tex":        {"Covariate & sent & no & Std. diff.", `Area: North (\%) & 25.0 & 50.0 & $-$0.50`},
	})
	sameFiles := slices.Equal(slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(before)))
	if !sameFiles || files["estimates.csv"] != before["estimates.csv"] {
		t.Error("labels changed the files' names, or estimates.csv")
	}
}

func TestTable1SaysACategorysNameOnceOverItsLevels(t *testing.T) {
	r, share := rateStudy(), result.Moments{Means: []result.Number{0.5}, Gap: *at(math.NaN())}
	r.Characteristics = []result.Characteristics{{
		Arms: []result.DescribedArm{{Size: 9}},
		Covariates: []result.Characteristic{
			{Name: "zone", Kind: "level", Level: "N", Before: share},
			{Name: "zone", Kind: "level", Level: "S", Before: share},
		},
	}}
	holds(t, render(t, r), map[string][]string{
		"tables/table1.tex": {`{zone} \tabularnewline \hspace*{1em}N (\%) & 50.0 \tabularnewline \hspace*{1em}S (\%)`},
		"tables/table1.csv": {"zone: N (%),50 zone: S (%),50"},
	})
}

func TestFiguresHaveNoTitleAndTheSameBytesEachTime(t *testing.T) {
	r := variedStudy()
	r.Sections = []result.Section{{ID: "all", Blocks: everyFigure("Dôse (\\)", []string{"a", "b"})}}
	o := FigureOptions{Formats: []string{"svg", "pdf"}, Warn: func(err error) { t.Error(err) }}
	files, err := Figures(r, o)
	again, _ := Figures(r, o)
	if err != nil || len(files) != 2*len(newPage(r).figures()) || !reflect.DeepEqual(files, again) {
		t.Fatalf("%d files, or other ones the second time (%v)", len(files), err)
	}
	pdf := files[0]
	if pdf.Name != "figures/specification-curve.pdf" || !bytes.Contains(pdf.Data, []byte("/FontFile2")) {
		t.Errorf("%s does not embed its font", pdf.Name)
	}
	if words := svgText(t, string(files[1].Data)); strings.Contains(words, "Specification curve") {
		t.Errorf("a title is drawn: %s", words)
	}
}

func TestAFigureThatTheFontCannotSetIsLeftOutWithAWarning(t *testing.T) {
	r, warning := variedStudy(), ""
	r.Variants[0].Name = "東京"
	warn := func(w error) { warning = w.Error() }
	files, err := Figures(r, FigureOptions{Formats: []string{"pdf", "png", "svg"}, Warn: warn})
	if err != nil || len(files) != 1 || !strings.Contains(warning, `specification-curve; the font lacks "京東"`) {
		t.Errorf("%d files and the warning %q (%v)", len(files), warning, err)
	}
}

func TestARangeOfVariantsKeepsAnotherControlApartAndSaysWhatElseDiffers(t *testing.T) {
	r := rateStudy()
	r.Labels = map[string]result.Label{"bought": {Label: "Purchase"}}
	r.Variants = []result.Variant{
		variantOf("Reversed", -0.02), variantOf("Ninety", 0.03),
		variantOf("Twice", 0.04, result.Change{Key: "derive.bought", Value: "orders > 1"}),
	}
	reversed := r.Variants[0].Question
	reversed.Treated, reversed.Control = reversed.Control, reversed.Treated
	r.Variants[1].Question.Level = 0.9
	const caveat = "differ in how their outcome is derived and the kind or level of their intervals."
	holds(t, render(t, r), map[string][]string{"report.md": {
		"Over 3 specifications", "runs from 2.00 to 4.00", "above zero in 3. They are not all alike, but " + caveat,
		"say what it is. They are not all alike",
	}})
}

func TestVariantsNameTheirDesignsAndFewDigitsLeaveTable1ItsDifferences(t *testing.T) {
	r := variedStudy()
	r.Digits, r.Variants[2].Question.Design = new(0), "iv"
	r.Characteristics = []result.Characteristics{{
		Arms: []result.DescribedArm{{Arm: "yes"}, {Arm: "no"}},
		Covariates: []result.Characteristic{
			{Name: "age", Kind: "mean", Before: result.Moments{Means: []result.Number{40.2, 37.9}, Gap: 0.23}},
		},
	}}
	holds(t, render(t, r), map[string][]string{
		"tables/variants.csv": {"Specification,Design,", "IV,iv,"}, "tables/table1.tex": {"age & 40 & 38 & 0.23"},
	})
}
