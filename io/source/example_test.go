package source_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/causal/causal/io/source"
)

func ExampleRead() {
	text := "city;price\nOslo;1,5\nBergen;NA\nOslo;2,25\n"
	data, _, err := source.Read(context.Background(), "-", source.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Column("city").Levels(), data.Column("price").Values())
	// Output: [Bergen Oslo] [1.5 NaN 2.25]
}
