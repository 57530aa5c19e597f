package change

import (
	"bytes"
	"cmp"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// This file lets a baseline tell that a secret has changed, without holding it.

const (
	// iterations makes each guess at the secrets cost tens of milliseconds. A guess must also get them all right at once.
	iterations    = 300_000
	maxIterations = 10 * iterations
	saltSize      = 16
)

// digestV1 is PBKDF2-HMAC-SHA256 of all of one state's secrets.
type digestV1 struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	Digest     []byte `json:"digest"`
}

// newDigest returns nil for a state with no secret.
func newDigest(state *State) (*digestV1, error) {
	text := secretsText(state)
	if text == "" {
		return nil, nil
	}

	d := &digestV1{Salt: make([]byte, saltSize), Iterations: iterations}
	_, _ = rand.Read(d.Salt)

	var err error
	d.Digest, err = d.of(text)
	return d, err
}

func (d *digestV1) of(text string) ([]byte, error) {
	if d.Iterations < 1 || d.Iterations > maxIterations {
		return nil, errors.New("the baseline is damaged")
	}
	return pbkdf2.Key(sha256.New, text, d.Salt, d.Iterations, sha256.Size)
}

// differs takes nil for a state that had no secret. Then there is none to be in doubt about.
func (d *digestV1) differs(state *State) (bool, error) {
	if d == nil {
		return false, nil
	}
	digest, err := d.of(secretsText(state))
	return !bytes.Equal(digest, d.Digest), err
}

// secretsText has a line for each secret. A machine goes by its identity, so that a move leaves the text as it is.
func secretsText(state *State) string {
	var lines []string
	for _, output := range state.Outputs {
		if output.IsSecret {
			lines = append(lines, fmt.Sprintf("output %q %s", output.Name, output.Value))
		}
	}
	for _, h := range state.Hosts {
		for name, value := range h.Secrets {
			lines = append(lines, fmt.Sprintf("host %q %q %s", cmp.Or(h.ID, h.Name), name, value))
		}
	}

	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// eachAtOnce uses every core, since each state's digest is slow.
func eachAtOnce(count int, job func(i int) error) error {
	var jobs errgroup.Group
	jobs.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		jobs.Go(func() error { return job(i) })
	}
	return jobs.Wait()
}
