package project

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

func text(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(path.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Airflow refuses any other default for a parameter that it fills from the context.
func TestTheAirflowTaskDefaultsItsContextToNone(t *testing.T) {
	task := regexp.MustCompile(`@task.*\ndef \w+\((.+)\)`).FindStringSubmatch(text(t, "docs/scheduling.md"))
	if task == nil {
		t.Fatal("there is no task")
	}
	for parameter := range strings.SplitSeq(task[1], ",") {
		if !strings.HasSuffix(parameter, "| None = None") {
			t.Errorf("the task has the parameter %q", parameter)
		}
	}
}

// COPY keeps the modes of what is in a folder, but not the mode of the folder itself.
func TestAnyUserMayWriteToTheImagesTmp(t *testing.T) {
	image := text(t, "Dockerfile")
	made := regexp.MustCompile(`chmod 1777 (\S+)/tmp\n`).FindStringSubmatch(image)
	if made == nil || !strings.Contains(image, "COPY --from=build "+made[1]+"/ /\n") {
		t.Errorf("/tmp is not copied from within a folder, with the mode 1777:\n%s", image)
	}
}
