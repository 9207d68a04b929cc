package studyfile

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

const everyForm = `version: 1
title: "Does it work? <b>: 'yes'"
data: a b.csv
derive: {gain: re78 - re75, older: age >= 30}
treatment: 010
treated: yes
outcome: [re78, {name: per, numerator: a, denominator: b}]
covariates: []
by: region
allocation: [0.5, 0.5]
na_values: [-99, "null"]
level: 9e-1
estimand: ATT
learners:
  outcome: &fast {kind: boost, rounds: 10, early_stop: no}
  treatment: {<<: *fast, rounds: 20}
  mediator: linear
crossfit: {seed: 0}
propensity: {clip: 0, normalize: false}
placebo: false
sensitivity:
  groups: {schooling: [educ, nodegr], age: age}
thresholds: {overlap: 0.1, placebo: {fail: 0.001}}
`

var everyFormSpec = spec.Spec{
	Version: 1, Title: "Does it work? <b>: 'yes'", Data: "a b.csv",
	Derive:     []spec.Derived{{Name: "gain", Expression: "re78 - re75"}, {Name: "older", Expression: "age >= 30"}},
	Treatment:  "010",
	Treated:    "yes",
	Outcome:    []spec.Outcome{{Name: "re78"}, {Name: "per", Numerator: "a", Denominator: "b"}},
	Covariates: []string{}, By: []string{"region"}, Allocation: []spec.Share{{Share: 0.5}, {Share: 0.5}},
	NAValues: []string{"-99", "null"}, Level: 0.9, Estimand: "att",
	Learners: spec.Learners{
		Outcome:   spec.Learner{Kind: "boost", Rounds: 10, EarlyStop: new(false)},
		Treatment: spec.Learner{Kind: "boost", Rounds: 20, EarlyStop: new(false)},
		Mediator:  spec.Learner{Kind: "linear"},
	},
	Crossfit:   spec.Crossfit{Seed: new(0)},
	Propensity: spec.Propensity{Clip: new(0.0), Normalize: new(false)},
	Placebo:    spec.Placebo{Off: true},
	Sensitivity: spec.Sensitivity{
		Groups: []spec.Group{
			{Name: "schooling", Covariates: []string{"educ", "nodegr"}},
			{Name: "age", Covariates: []string{"age"}},
		},
	},
	Thresholds: []spec.Threshold{
		{Check: "overlap", Limits: spec.Limits{Warn: new(0.1)}},
		{Check: "placebo", Limits: spec.Limits{Fail: new(0.001)}},
	},
}

func parses(t *testing.T, text []byte, want spec.Spec) {
	t.Helper()
	f, err := Parse("study.yaml", text)
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	if !reflect.DeepEqual(f.Spec, want) {
		t.Errorf("got\n%swant\n%s", Marshal(f.Spec), Marshal(want))
	}
}

func TestEveryFormOfValueIsRead(t *testing.T) { parses(t, []byte(everyForm), everyFormSpec) }

func TestAWrittenStudyReadsBack(t *testing.T) {
	parses(t, Marshal(everyFormSpec), everyFormSpec)
	for _, name := range []string{
		"null", "No", "1e3", "*", "a: b", "#x", "a\nb", "q\"\\", " pad ", "收入", "\x01\u2028", "[x]", "a,b",
		"é\U0001F600",
	} {
		s := spec.Spec{Title: name, Covariates: []string{name}, Derive: []spec.Derived{{Name: name, Expression: name}}}
		parses(t, Marshal(s), s)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := spec.Spec{Title: "é", Treatment: "a"}
	for _, text := range []string{
		"\ufefftitle: é\r\ntreatment: a\r\n",
		"title: \xe9\rtreatment: a",
		"\xff\xfe{\x00t\x00i\x00t\x00l\x00e\x00:\x00 \x00\xe9\x00,\x00" +
			"t\x00r\x00e\x00a\x00t\x00m\x00e\x00n\x00t\x00:\x00 \x00a\x00}\x00",
		"---\n# note\ntitle: é  # more\ntreatment: a\n...\n",
		"{\n\t\"title\": \"\\u00e9\",\n\t\"treatment\": \"a\"\n}",
	} {
		parses(t, []byte(text), want)
	}
}

func TestAllProblemsComeTogetherWithTheirLines(t *testing.T) {
	_, err := Parse("s.yaml",
		[]byte("tretment: a\ncrossfit: {folds: 2.7}\nlevel: 95\nfolds: 3\nestimand: atte\nplacebo: [x]\n"))
	for _, want := range []string{
		`s.yaml:1: unknown key "tretment"`, `did you mean "treatment"?`,
		"s.yaml:2: `crossfit.folds` must be a whole number",
		"s.yaml:3: `level` must be from 0.5", "belongs under `crossfit`", "s.yaml:5: `estimand` cannot be",
		"s.yaml:6: `placebo` must be a map",
	} {
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in:\n%v", want, err)
		}
	}
}

func TestLimitsAndBrokenFilesAreRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for _, c := range "1234567" {
		bomb += "a" + string(c) + ": &a" + string(c) + " [" + strings.Repeat("*a"+string(c-1)+", ", 9) + "x]\n"
	}
	for text, want := range map[string]string{
		bomb:                                    "aliases expand",
		"title: " + strings.Repeat("[", 10_000): "nested more than",
		strings.Repeat("- ", 10_000):            "nested more than",
		strings.Repeat("#", kind.MaxBytes+1):    "at most",
		"version: 2\nnew_key: 1":                "upgrade causal",
		"title: a\ntitle: b":                    "s.yaml:2",
		"title: a\n---\ntitle: b":               "second YAML document",
		"covariates: [*x]":                      "quotes around a glob",
		"a,b\n1,2":                              "a study must be a map",
	} {
		_, err := Parse("s.yaml", []byte(text))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestSetReachesAnyKey(t *testing.T) {
	f, err := Parse("s.yaml",
		[]byte("learners: boost\nplacebo: false\nderive: {a: x}\ncrossfit: {folds: 3, repeats: 2}"))
	for _, assignment := range []string{
		"learners.rounds=7", "learners.treatment=mean", "placebo.outcomes=[z]", "derive.b=y + 1", "derive.a=z",
		"crossfit.folds=", "thresholds.overlap.fail=0.5",
	} {
		err = errors.Join(err, f.Set(assignment))
	}
	boost := spec.Learner{Kind: "boost", Rounds: 7}
	want := spec.Spec{
		Learners: spec.Learners{
			Outcome:    boost,
			Treatment:  spec.Learner{Kind: "mean"},
			Instrument: boost,
			Mediator:   boost,
			Censoring:  boost,
		},
		Placebo: spec.Placebo{Outcomes: []string{"z"}}, Crossfit: spec.Crossfit{Repeats: 2},
		Derive:     []spec.Derived{{Name: "a", Expression: "z"}, {Name: "b", Expression: "y + 1"}},
		Thresholds: []spec.Threshold{{Check: "overlap", Limits: spec.Limits{Fail: new(0.5)}}},
	}
	if err != nil || !reflect.DeepEqual(f.Spec, want) {
		t.Errorf("got\n%swith error %v, want\n%s", Marshal(f.Spec), err, Marshal(want))
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyForm))
	f.Add([]byte("a: &x [*x]\n? b\n: !!str |\n  c"))
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Parse("s.yaml", text)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Errorf("%v is not an input error", err)
			}
			return
		}
		if _, err := Parse("again.yaml", Marshal(file.Spec)); err != nil {
			t.Errorf("the study does not read back: %v", err)
		}
	})
}
