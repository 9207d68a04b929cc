// Command readtime reads a table once and prints the seconds that took. It is
// for bench/read.py.
//
//	readtime THREADS FILE [COLUMN...]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/source"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: readtime THREADS FILE [COLUMN...]")
	}
	threads, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	runtime.GOMAXPROCS(threads)
	var options source.Options
	if columns := os.Args[3:]; len(columns) > 0 {
		options.Select = func([]string) ([]string, error) { return columns, nil }
	}
	start := time.Now()
	if _, _, err := source.Read(num.WithThreads(context.Background(), threads), os.Args[2], options); err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds())
}
