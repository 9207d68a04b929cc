//go:build unix

package integration

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAFolderInS3IsStreamedByWorkersThroughAKill(t *testing.T) {
	prefix, server := needS3(t), needTemporal(t)
	t.Parallel()
	const parts, each = 6, 20_000
	s, lines := newStudy(t, 10, 5), rows(parts*each)
	for k := range parts {
		text := header + strings.Join(lines[k*each:][:each], "")
		must(t, upload(t.Context(), fmt.Sprintf("%s/data/%d.csv", prefix, k), text))
	}
	study := []string{"--data", prefix + "/data/", "--set", "crossfit.train_rows=2000", "--log-format", "json"}
	s.run(t, "local", append(study, "--no-cache")...).exits(t, 0, `"rows_total":120000`, "seconds_left")

	shared := []string{"--temporal", server.address(), "--temporal-queue", "parts", "--cache", prefix + "/cache"}
	only := worker(t, binary(t), shared...)
	killed := s.run(t, "resumed", slices.Concat(study, shared)...)
	killed.says(t, `"stage":"streaming again"`).kill()
	resumed := s.run(t, "resumed", slices.Concat(study, shared)...).exits(t, 0)

	s.expectSameResults(t, "local", "resumed")
	if !bytes.Equal(readFile(t, s.path("local"), "rows.parquet"), readFile(t, s.path("resumed"), "rows.parquet")) {
		t.Error("rows.parquet differs")
	}
	// Each run surveys and samples the parts, and each of the two streaming rounds is done once between them.
	done := strings.Count(only.stderr.String(), "part_finished")
	if done != 6*parts || strings.Contains(resumed.stderr.String(), `"event":"warning"`) {
		t.Errorf("the worker did %d parts:\n%s", done, &resumed.stderr)
	}
}
