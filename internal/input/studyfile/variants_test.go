package studyfile

import (
	"errors"
	"reflect"
	"testing"
)

func TestAVariantChangesOnlyTheKeysThatItHolds(t *testing.T) {
	const study = "derive: {u: a + 1, v: a + 2}\nweights: w\nmediator: m\ncovariates: [x, z]\n" +
		"learners: {outcome: {kind: boost, rounds: 9}, treatment: linear}\ncrossfit: {folds: 3, seed: 7}\n"
	for changes, assignments := range map[string][]string{
		"{}":                                   nil,
		"{weights: null, covariates: [q]}":     {"weights=null", "covariates=[q]"},
		"{crossfit: {seed: 8}}":                {"crossfit={folds: 3, seed: 8}"},
		"{crossfit.folds: 4}":                  {"crossfit={folds: 4, seed: 7}"},
		`{derive: {u: null, "w.2": a}}`:        {`derive={v: a + 2, w.2: a}`},
		"{learners: {outcome: {leaves: 4}}}":   {"learners.outcome={kind: boost, rounds: 9, leaves: 4}"},
		"{learners: {outcome: {kind: lasso}}}": {"learners.outcome=lasso"},
		"{mediator: [m, n]}":                   {"mediator=[m, n]"},
		`{where: 'x == "null, {é}" && y'}`:     {`where=x == "null, {é}" && y`},
		`{weights: "null", treated: 010}`:      {`weights="null"`, "treated=010"},
		"{weights: q, defaults: {weights: r}}": {"weights=q"},
	} {
		file, err := Parse("s", []byte(study+"variants: {a: "+changes+"}"))
		if err != nil {
			t.Fatal(err)
		}
		before := string(Marshal(file.Spec))
		if stored, err := Parse("s", []byte(before)); err != nil || !reflect.DeepEqual(stored.Spec, file.Spec) {
			t.Errorf("%s does not read back from %s (%v)", changes, before, err)
		}
		got, err := Vary(file.Spec, file.Spec.Variants[0])
		want, _ := Parse("s", []byte(study))
		for _, assignment := range assignments {
			err = errors.Join(err, want.Set(assignment))
		}
		if err != nil || !reflect.DeepEqual(got, want.Spec) {
			t.Errorf("%s gives (%v)\n%s\nwant\n%s", changes, err, Marshal(got), Marshal(want.Spec))
		}
		if string(Marshal(file.Spec)) != before {
			t.Errorf("%s changed the study itself", changes)
		}
	}
}

func TestSetAddsChangesAndRemovesVariants(t *testing.T) {
	file, err := Parse("s", []byte("variants: {a: {weights: w}, b: {level: 0.9}}"))
	for _, assignment := range []string{
		"variants.a.weights=", "variants.a.crossfit.folds=2", "variants.b=null", "variants.c d.where=x: #1",
	} {
		err = errors.Join(err, file.Set(assignment))
	}
	const want = `variants: {a: {weights: null, crossfit.folds: 2}, "c d": {where: "x: #1"}}` + "\n"
	if got := string(Marshal(file.Spec)); err != nil || got != want {
		t.Errorf("got %s (%v)", got, err)
	}
}
