// Package build identifies the running program, so that a fit is only ever
// reused by one that would compute the same bits.
package build

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

// Identity names this executable and the family of processor that it runs on.
var Identity = sync.OnceValue(func() string {
	family := runtime.GOARCH
	if cpu.X86.HasAVX2 {
		family += "+avx2"
	}
	if cpu.X86.HasFMA { // math.Exp rounds differently with it.
		family += "+fma"
	}
	return fmt.Sprintf("%x %s/%s", sha256.Sum256(executableID()), runtime.GOOS, family)[40:]
})

func executableID() []byte {
	file, err := os.Open("/proc/self/exe") // This stays the running program when an upgrade replaces its file.
	if err != nil {
		path, _ := os.Executable()
		file, err = os.Open(path)
	}
	if err == nil {
		defer file.Close()
		var id []byte
		if id, err = readID(file); err == nil {
			return id
		}
	}
	return []byte(rand.Text()) // An unknown program shares nothing.
}

// readID returns the Go build ID, which covers the executable's contents and
// stands near its start. Only an executable built without one is hashed in full.
func readID(file io.Reader) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(file, 32<<10))
	if err != nil {
		return nil, err
	}
	const length = 4*20 + 3 // four hashes, joined by slashes
	elfNote, text := "\x53\x00\x00\x00\x04\x00\x00\x00Go\x00\x00", "\xff Go build ID: \""
	for _, prefix := range []string{elfNote, text} {
		_, id, _ := bytes.Cut(head, []byte(prefix))
		if len(id) >= length && bytes.Count(id[:length], []byte("/")) == 3 {
			return id[:length], nil
		}
	}
	hash := sha256.New()
	_, err = io.Copy(hash, io.MultiReader(bytes.NewReader(head), file))
	return hash.Sum(nil), err
}
