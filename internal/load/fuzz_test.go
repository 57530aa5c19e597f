package load

import (
	"errors"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
)

// FuzzMoment holds that no text is taken for now, and that a moment is read back as it is printed.
func FuzzMoment(f *testing.F) {
	for _, seed := range []string{
		"previous", "007", "1700000000000000", "2026-01-02T03:04:05.1234567Z", "2026-01-02 03:04:05+01:00", "2026-01-02",
		"v.1", "0001-01-01T00:00:00Z",
	} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		moment, err := ParseMoment(text)
		switch {
		case err != nil && !errors.Is(err, fault.ErrUsage):
			t.Fatalf("not a usage error: %v", err)
		case err != nil || text == "":
			return
		case moment.IsNow():
			t.Fatalf("%q is taken for now", text)
		}

		printed, isSerial := strings.CutPrefix(moment.String(), "serial ")
		if !isSerial {
			printed = strings.TrimPrefix(printed, "version ")
		}
		if again, err := ParseMoment(printed); err != nil || again.String() != moment.String() {
			t.Errorf("%q is printed as %q, and read back as %q: %v", text, moment, again, err)
		}
	})
}
