package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/input/studyfile"
)

const root = "../.."

var (
	fenced    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	savedName = regexp.MustCompile(`\A# ([\w-]+\.\w+)\n`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	sign      = regexp.MustCompile(`[^\w -]`)
	link      = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && (path == "README.md" || strings.HasPrefix(path, "docs/") && strings.HasSuffix(path, ".md")) {
			var text []byte
			text, err = os.ReadFile(filepath.Join(root, path))
			texts[path] = string(text)
		}
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d pages: %v", len(texts), err)
	}
	return texts
}

// TestDocsRunAsWritten follows each page from an empty folder. It saves each block
// whose first line is "# NAME.EXT", runs each sh block, and parses each other yaml block as a study.
func TestDocsRunAsWritten(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the docs' commands need bash")
	}
	cache := t.TempDir()
	for path, text := range pages(t) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			if path != "README.md" && path != "docs/tutorial.md" && strings.Contains(text, "```sh") {
				slow.Test(t)
			}
			if strings.Contains(text, "`duckdb` program") && strings.Contains(text, "```sh") {
				slow.Tool(t, "duckdb")
			}
			dir := t.TempDir()
			for _, block := range fenced.FindAllStringSubmatch(text, -1) {
				var err error
				var output []byte
				switch language, body := block[1], block[2]; {
				case language == "sh":
					shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", body)
					shell.Dir = dir
					shell.Env = append(os.Environ(), "CAUSAL_CACHE="+cache, "AWS_EC2_METADATA_DISABLED=true")
					output, err = shell.CombinedOutput()
				case savedName.MatchString(body):
					err = os.WriteFile(filepath.Join(dir, savedName.FindStringSubmatch(body)[1]), []byte(body), 0o600)
				case language == "yaml":
					_, err = studyfile.Parse(path, []byte(body))
				}
				if err != nil {
					t.Fatalf("%s\n%s%v", block[0], output, err)
				}
			}
			checkFolders(t, dir)
		})
	}
}

func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, "#"+strings.ReplaceAll(strings.ToLower(sign.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinked(t *testing.T) {
	all, linked := pages(t), map[string]bool{"README.md": true}
	for path, text := range all {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target := filepath.Join(filepath.Dir(path), match[1])
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, match[1])
			}
			target = filepath.ToSlash(target)
			linked[target] = true
			if match[2] != "" && !slices.Contains(anchors(all[target]), match[2]) {
				t.Errorf("%s links to %s%s, which has no such heading", path, match[1], match[2])
			}
		}
	}
	for path := range all {
		if !linked[path] {
			t.Errorf("nothing links to %s", path)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, "causal ") {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
		for _, inner := range cmd.Commands() {
			visit(inner)
		}
	}
	visit(rootCommand(&console{}))
}

var exampleWord = regexp.MustCompile(`'[^']*'|\S+`)

func TestEveryExampleInTheHelpIsACommandLineThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for line := range strings.Lines(cmd.Example) {
			line, _, _ = strings.Cut(line, " > ")
			words := exampleWord.FindAllString(line, -1)
			if words[0] != "causal" {
				continue
			}
			found, rest, err := rootCommand(&console{}).Find(words[1:])
			if err == nil {
				badFlags := found.ParseFlags(rest)
				err = errors.Join(badFlags, found.ValidateArgs(found.Flags().Args()), found.ValidateRequiredFlags())
			}
			if err != nil || found.HasSubCommands() {
				t.Errorf("%s: %v", line, err)
			}
		}
		for _, inner := range cmd.Commands() {
			visit(inner)
		}
	}
	visit(rootCommand(&console{}))
}
