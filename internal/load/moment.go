package load

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfout/tfout/internal/fault"
)

// Moment names a state as it once was. The zero value is now.
type Moment struct {
	// At most one of these is set. File is a state that was saved then.
	IsPrevious bool
	Serial     *uint64
	Time       time.Time
	ID         string
	File       string
}

// Previous is the word for the state before the last apply that changed something.
const Previous = "previous"

// maxSerialDigits tells a serial from a version's ID that is all digits, as on GCS.
const maxSerialDigits = 12

var startsWithDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[T ])`) })

// ParseMoment reads `previous`, a serial, a time, or else a version's ID.
func ParseMoment(text string) (Moment, error) {
	serial, notSerial := strconv.ParseUint(text, 10, 64)
	switch {
	case text == Previous:
		return Moment{IsPrevious: true}, nil
	case notSerial == nil && len(text) <= maxSerialDigits:
		return Moment{Serial: &serial}, nil
	case !startsWithDate().MatchString(text):
		return Moment{ID: text}, nil
	}

	// Azure's IDs are times, and name the version that was written then.
	when, err := time.Parse(time.RFC3339Nano, strings.Replace(text, " ", "T", 1))
	if err != nil {
		return Moment{}, fault.Hint(fault.Usage("%q is not a whole time with its zone", text),
			"write it as in "+text[:len(time.DateOnly)]+"T09:30:00Z, or with +01:00 for the Z")
	}
	if when.IsZero() {
		return Moment{}, fault.Usage("%q is what a program prints for a time that was never set", text)
	}
	return Moment{Time: when}, nil
}

// IsNow is true for the zero value.
func (m Moment) IsNow() bool { return m.String() == "" }

func (m Moment) String() string {
	switch {
	case m.IsPrevious:
		return Previous
	case m.Serial != nil:
		return "serial " + strconv.FormatUint(*m.Serial, 10)
	case !m.Time.IsZero():
		return m.Time.Format(time.RFC3339Nano)
	case m.ID != "":
		return "version " + m.ID
	}
	return m.File
}
