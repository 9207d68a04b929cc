package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

const ofArms = "design: experiment; treatment: a; "

// labeledArms has arms with codes from the first on, whose outcomes are 0, 2, 4 and so on.
func labeledArms(first int32, labels ...string) string {
	set := map[int32]string{}
	for k, label := range labels {
		set[first+int32(k)] = label
	}
	return stataOf(120,
		variable{"a", func(i int) float64 { return float64(int(first) + i%len(labels)) }, set},
		variable{"sex", func(i int) float64 { return float64(i / 60) }, map[int32]string{0: "Male", 1: "Female"}},
		variable{"y", func(i int) float64 { return float64(2*(i%len(labels))) + wobble(i) }, nil})
}

func TestALabelAndItsCodeBothNameALevel(t *testing.T) {
	reversed := labeledArms(0, "Treatment", "Control")
	for keys, want := range map[string]float64{
		"treated: Treatment": -2, "control: Control": -2, "treated: 0": -2, "treated: 1": 2, "": -2, "treated: yes": -2,
		"treated: Treatment; read: {types: {a: number}}": -2, "allocation: {Treatment: 0.5, 1: 0.5}": -2,
	} {
		wantEffect(t, reversed, ofArms+keys, want)
	}
	r := wantEffect(t, labeledArms(0, "usual", "new"), ofArms+"by: [sex]", 2)
	if last := r.Estimates[len(r.Estimates)-1].By.String(); last != "sex = Female" {
		t.Errorf("the last group is %q", last)
	}
	three := labeledArms(1, "low", "mid", "high")
	wantEffect(t, three, ofArms+"control: 3; treated: low", -4)
	for where, rows := range map[string]int{
		`sex == "Female"`: 60, `sex != 1`: 60, `a != 2`: 80, `a in ["low", 3]`: 80, `a < 3`: 80, `a <= "mid"`: 80,
	} {
		if r, err := runSaved(t, three, ofArms+"control: 1; where: "+where); err != nil || r.Data.RowsUsed != rows {
			t.Errorf("%s does not keep %d rows: %v", where, rows, err)
		}
	}
	noYes := labeledArms(1, "No", "Yes")
	wantEffect(t, noYes, ofArms+"treated: 2", 2)
	wantRefused(t, noYes, ofArms+"control: 1", "could mean")
}

func TestDifferentCodesAreDifferentLevels(t *testing.T) {
	wantEffect(t, labeledArms(1, "none", "Other", "Other"), ofArms+"control: none; treated: 3", 4)
	wantRefused(t, labeledArms(1, "none", "Other", "Other"), ofArms+"control: none; treated: Other", "Other (3)")
	wantEffect(t, labeledArms(1, "Drug", "DRUG"), ofArms+"treated: DRUG", 2)
	wantEffect(t, labeledArms(1, "No", "Yes", "Missing"), ofArms+"control: 1; treated: 3", 4)
}

func armsSpelled(levels ...string) string {
	return linesOf("a,y", 120, func(i int) string {
		return fmt.Sprintf("%s,%v", levels[i%len(levels)], float64(2*(i%len(levels)))+wobble(i))
	})
}

func TestSpellingsOfOneNumberStayApartAsLevels(t *testing.T) {
	versions := armsSpelled("2.9", "2.1", "2.10")
	wantEffect(t, versions, ofArms+"control: 2.9; treated: 2.10", 4)
	wantEffect(t, versions, ofArms+`control: 2.9; where: a != "2.10"`, 2)
	wantEffect(t, versions, ofArms+"control: 2.9; treated: 2.1; read: {types: {a: number}}", 3)
	wantEffect(t, armsSpelled("7", "007"), ofArms+"treated: 007", 2)
	wantEffect(t, armsSpelled("0", "1", "1.0"), ofArms, 3)
	wantRefused(t, versions, "treatment: a; covariates: []", "one dose or two arms")
	wantRefused(t, versions, ofArms+"control: 2.9; where: a != 2.10", "two codes")

	confounded := linesOf("v,a,y", 200, func(i int) string {
		late, a := i%2, 0
		if (i/2%5 == 0) == (late == 0) {
			a = 1
		}
		return fmt.Sprintf("%s,%d,%v", []string{"2.1", "2.10"}[late], a, float64(a+5*late)+wobble(i))
	})
	wantEffect(t, confounded, "treatment: a; covariates: [v]", 1)
	wantEffect(t, confounded, "treatment: a; covariates: [v]; categorical: [v]", 1)

	outcomes := "a,y\n" + strings.Repeat("0,1\n0,1.0\n1,2.5\n1,2.50\n1,4\n", 8)
	wantEffect(t, outcomes, ofArms, 2)
}

func TestCodesOfSeveralLettersKeepTheOrderOfTheirText(t *testing.T) {
	wantEffect(t, armsSpelled("E11", "I20", "J4"), ofArms+`control: E11; where: a < "J"`, 2)
}

func TestANoBreakSpaceMakesNoNewLevel(t *testing.T) {
	wantEffect(t, armsSpelled("arm 1", "arm 2", "arm\u00a02"), ofArms+"control: arm 1", 3)
}

func TestANamedLevelIsNeverMissing(t *testing.T) {
	wantEffect(t, armsSpelled("None", "10", "20"), ofArms+"control: None; treated: 20", 4)
	wantEffect(t, armsSpelled("None", "Yes"), ofArms+"control: None", 2)
	wantEffect(t, armsSpelled("EU", "NA"), ofArms+"treated: NA; missing: drop", 2)
	wantEffect(t, armsSpelled("-1", "1"), ofArms+"control: -1; na_values: [-1]", 2)
	wantEffect(t, armsSpelled("EU", "NA"), `design: experiment; treatment: b; derive: {b: a == "NA"}`, 2)
}

func TestSinglePrecisionEqualsItsDecimal(t *testing.T) {
	type row struct {
		Share float32 `parquet:"share"`
		A     float64 `parquet:"a"`
		Y     float64 `parquet:"y"`
	}
	rows := make([]row, 100)
	for i := range rows {
		rows[i] = row{float32(i%5+1) / 10, float64(i % 2), float64(i%2*(i%5)) + wobble(i)}
	}
	var asParquet bytes.Buffer
	if err := parquet.Write(&asParquet, rows); err != nil {
		t.Fatal(err)
	}
	double := arrow.PrimitiveTypes.Float64
	fields := []arrow.Field{
		{Name: "share", Type: arrow.PrimitiveTypes.Float32}, {Name: "a", Type: double}, {Name: "y", Type: double},
	}
	for _, data := range []string{
		asParquet.String(),
		arrowOf(t, fields, 100, func(i int) []any { return []any{rows[i].Share, rows[i].A, rows[i].Y} }),
		stataOf(100, variable{"share", func(i int) float64 { return float64(rows[i].Share) }, nil},
			variable{"a", func(i int) float64 { return rows[i].A }, nil},
			variable{"y", func(i int) float64 { return rows[i].Y }, nil}),
	} {
		wantEffect(t, data, ofArms+"where: share <= 0.3", 1)
		wantEffect(t, data, "design: experiment; treatment: share; control: 0.1; treated: 0.3", 1)
	}
}

func TestAMergedCellHoldsForAllOfItsRows(t *testing.T) {
	f := excelize.NewFile()
	err := errors.Join(f.SetCellValue("Sheet1", "B1", "Sales"), f.MergeCell("Sheet1", "B1", "D1"),
		f.SetSheetRow("Sheet1", "B3", &[]string{"region", "a", "y"}))
	for i := range 200 {
		south, a := i/100, 0
		if (i%5 == 0) == (south == 0) {
			a = 1
		}
		err = errors.Join(err, f.SetSheetRow("Sheet1", fmt.Sprint("C", i+4), &[]any{a, float64(a+5*south) + wobble(i)}))
	}
	var b bytes.Buffer
	if err := errors.Join(err, f.SetCellValue("Sheet1", "B4", "north"), f.MergeCell("Sheet1", "B4", "B103"),
		f.SetCellValue("Sheet1", "B104", "south"), f.MergeCell("Sheet1", "B104", "B203"), f.Write(&b)); err != nil {
		t.Fatal(err)
	}
	wantEffect(t, b.String(), "treatment: a; covariates: [region]", 1)
}

func TestALabelThatIsAnotherCodeMeansTheLabel(t *testing.T) {
	for _, data := range []string{labeledArms(0, "1", "2"), labeledArms(0, "1", "0"), labeledArms(1, "1", "0")} {
		wantEffect(t, data, ofArms+"treated: 1", -2)
	}
	wantEffect(t, labeledArms(1, "0", "1"), ofArms+"treated: 1", 2)
	wantEffect(t, labeledArms(0, "1", "0"), ofArms+"treated: 1; read: {types: {a: number}}", 2)
}

func TestHalfPrecisionEqualsItsDecimal(t *testing.T) {
	double := arrow.PrimitiveTypes.Float64
	fields := []arrow.Field{
		{Name: "share", Type: arrow.FixedWidthTypes.Float16}, {Name: "a", Type: double}, {Name: "y", Type: double},
	}
	halves := []float64{0.0999755859375, 0.199951171875, 0.300048828125, 0.39990234375, 0.5}
	data := arrowOf(t, fields, 100, func(i int) []any {
		return []any{halves[i%5], i % 2, float64(i%2*(i%5)) + wobble(i)}
	})
	wantEffect(t, data, ofArms+"where: share <= 0.3", 1)
	wantEffect(t, data, ofArms+"where: share >= 0.4", 3.5)
}

func TestNumbersInTwoFormatsAreNoCodes(t *testing.T) {
	data := linesOf("a,x,y", 200, func(i int) string {
		dose := float64(20+i%10) / 10
		return fmt.Sprintf("%.*f,%d,%v", 1+i/100, dose, i%3, 2*dose+wobble(i))
	})
	wantEffect(t, data, "treatment: a; covariates: [x]; where: a > 2.1", 2)
}

func TestAFileLabelThatIsNoNameStaysOutOfSentences(t *testing.T) {
	for label, isName := range map[string]bool{
		"Weight change, 1971 to 1982": true, "0: MALE 1: FEMALE": false, "=1 if married": false, "Do you smoke?": false,
		"Household average years of education among adults": false,
	} {
		const first = 109 + 3*(1+33+49+33) + 4*2 // after the header, types, names, formats, label sets and sort order
		data := []byte(labeledArms(0, "usual", "new"))
		copy(data[first:], label)
		if r := wantEffect(t, string(data), ofArms, 2); (r.Labels["a"].Label == label) != isName {
			t.Errorf("%q gives the labels %v", label, r.Labels)
		}
	}
}
