package connect

import (
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// MaxListed bounds one listing, so that a pattern over a bucket of logs is refused and does not fill the memory.
const MaxListed = 200_000

// ErrTooManyObjects is the error for a longer one.
var ErrTooManyObjects = fault.Hint(
	fault.New(fileio.ErrTooLarge, "over %d objects start with the pattern's fixed part", MaxListed),
	"put more of the path before the first *")

// FixedPrefix returns what comes before the first * of an object's name. The parents, such as its bucket, can have
// none.
func FixedPrefix(name string, parents ...string) (string, error) {
	if strings.Contains(strings.Join(parents, "/"), "*") {
		return "", fault.Usage("a * cannot stand for a host, account, bucket, container or organization")
	}

	prefix, _, _ := strings.Cut(name, "*")
	return prefix, nil
}
