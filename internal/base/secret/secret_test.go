package secret

import (
	"testing"
)

func TestAURLLosesItsPasswordsAndNothingElse(t *testing.T) {
	for location, want := range map[string]string{
		"postgres://ann:s3cret@db:5432/shop":                    "postgres://ann@db:5432/shop",
		"postgres://ann:s3%40c?r#et@db/shop?sslmode=require":    "postgres://ann@db/shop?sslmode=require",
		"postgres://db/shop?password=s3@cret&user=ann":          "postgres://db/shop?user=ann",
		"postgres://db/shop?pass%77ord=s3cret&sslpassword=more": "postgres://db/shop",
		"postgres://ann:s3/cret@db/shop":                        "postgres://",
		"postgres://ann:s3@cret@db/shop":                        "postgres://",
		"postgres://db?password=s3@cret":                        "postgres://",
		"postgres://db/shop?password=s3&cret":                   "postgres://",
		"s3://lake/a@b/c?.csv":                                  "s3://lake/a@b/c?.csv",
		"orders:2@3.csv":                                        "orders:2@3.csv",
	} {
		if got, plain := Strip(location); got != want || plain != (want != "postgres://") {
			t.Errorf("%s: got %s, %v, want %s", location, got, plain, want)
		}
	}
}

func TestAMessageLosesItsPasswords(t *testing.T) {
	got := Hide(`both mysql://ann:s3/c@ret@db/shop and "host=db password=s3cret user=ann" name it`)
	if want := `both mysql://ann:***@db/shop and "host=db password=*** user=ann" name it`; got != want {
		t.Errorf("got %s", got)
	}
}
