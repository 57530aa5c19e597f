package http

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// This file reads earlier versions from GitLab, which serves each by its serial. Its REST API has no list of them, and
// nothing that shows where a run began.

// longestGap is how many missing serials in a row end the search for older versions. Single ones can be deleted, and a
// state that was moved to GitLab starts at the serial that it had.
const longestGap = 20

var (
	gitLabPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`/api/v4/projects/[^/]+/terraform/state/[^/]+/?$`)
	})

	errNotGitLab = fault.New(backends.ErrNoHistory, "the http backend keeps no earlier versions, except on GitLab")
)

func (s store) isGitLab() bool { return gitLabPath().MatchString(s.address.EscapedPath()) }

func (s store) getVersion(ctx context.Context, serial string) (*backends.Stream, error) {
	if !s.isGitLab() {
		return nil, errNotGitLab
	}
	if _, err := strconv.ParseUint(serial, 10, 64); err != nil {
		return nil, fault.Hint(backends.ErrNotFound, "on GitLab a version's ID is its serial")
	}
	return s.get(ctx, s.address.JoinPath("versions", serial))
}

func versions(ctx context.Context, config backends.Config, yield func(backends.Version) bool) error {
	store, err := dial(ctx, config)
	if err != nil {
		return err
	}
	if !store.isGitLab() {
		return errNotGitLab
	}
	newest, err := store.currentSerial(ctx)
	if err != nil {
		return err
	}

	for age, gap := uint64(0), 0; age <= newest && gap < longestGap; age++ {
		serial := newest - age
		id := strconv.FormatUint(serial, 10)
		stream, err := store.getVersion(ctx, id)
		if errors.Is(err, backends.ErrNotFound) && age > 0 {
			gap++
			continue
		}
		if err != nil {
			return err
		}

		_ = stream.Close()
		gap = 0
		if !yield(backends.Version{ID: id, Serial: &serial, Written: stream.Written}) {
			break
		}
	}
	return nil
}

// currentSerial reads only the start of the state. Both tools write the serial there, even in one that is encrypted.
func (s store) currentSerial(ctx context.Context) (uint64, error) {
	const startSize = 64 << 10
	stream, err := s.get(ctx, s.address)
	if err != nil {
		return 0, err
	}
	defer stream.Close()

	start, err := io.ReadAll(io.LimitReader(stream, startSize))
	if err != nil {
		return 0, err
	}
	if len(start) == 0 {
		return 0, fault.New(backends.ErrNotFound, "no state: it is empty (zero bytes)")
	}
	return serialIn(start)
}

func serialIn(start []byte) (uint64, error) {
	decoder := json.NewDecoder(bytes.NewReader(start))
	_, err := decoder.Token()

	for err == nil && decoder.More() {
		var name json.Token
		name, err = decoder.Token()

		var serial uint64
		if name == "serial" && decoder.Decode(&serial) == nil {
			return serial, nil
		}
		err = errors.Join(err, decoder.Decode(&json.RawMessage{}))
	}
	return 0, errors.New("the state does not start with a serial, by which GitLab knows its versions")
}
