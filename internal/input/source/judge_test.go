package source

import (
	"testing"
)

func TestACategoricalGlobTakesANameWithASlash(t *testing.T) {
	data := "cost/kg\n1\n2\n3+\n"
	_, _, err := readBytes(t, "data.csv", data, Options{})
	wantRefusal(t, err, `"3+"`)
	wantTable(t, "data.csv", data, Options{Categorical: []string{"cost*"}}, "cost/kg:category=1|2|3+")
}
