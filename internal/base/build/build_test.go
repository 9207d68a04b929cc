package build

import (
	"debug/elf"
	"os"
	"strings"
	"testing"
)

func TestTheIDIsTheOneInTheLinkersNote(t *testing.T) {
	self, _ := os.Executable()
	file, err := elf.Open(self)
	if err != nil {
		t.Skip("this system's executables are not ELF")
	}
	defer file.Close()
	note, err := file.Section(".note.go.buildid").Data()
	if err != nil {
		t.Fatal(err)
	}
	const header = 16 // two lengths, the type and "Go"
	if got, want := string(executableID()), string(note[header:header+file.ByteOrder.Uint32(note[4:])]); got != want {
		t.Errorf("build ID %q, want %q", got, want)
	}
}

func TestWithoutABuildIDTheLastByteCounts(t *testing.T) {
	padding := strings.Repeat("x", 100_000)
	a, _ := readID(strings.NewReader(padding + "a"))
	b, _ := readID(strings.NewReader(padding + "b"))
	if string(a) == string(b) {
		t.Error("two programs have one identity")
	}
}
