package fault

import (
	"fmt"
	"testing"
)

func TestAnArgumentPrintsWithoutItsCredential(t *testing.T) {
	for given, want := range map[Argument]string{
		"https://u:p@ss@host/x":      "https://u:(redacted)@host/x",
		"https:/u:p@host":            "https:(redacted)@host",
		"u:p://x@host":               "u:(redacted)@host",
		"s3://b/k?versionId=3":       "s3://b/k?(redacted)",
		"https://host:8443/x":        "https://host:8443/x",
		`t.n["user:ann@example"].id`: `t.n["user:ann@example"].id`,
		"nics[?kind=main].ip":        "nics[?kind=main].ip",
		"db_?":                       "db_?",
	} {
		if got := fmt.Sprint(given); got != want || given.MayHoldCredential() != (want != string(given)) {
			t.Errorf("%s is printed as %s, and not %s", string(given), got, want)
		}
	}
}
