package consul

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // Terraform's format defines the hash.
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// manifest is what a large state leaves at its key.
type manifest struct {
	Chunks []string `json:"chunks"`
	Hash   string   `json:"current-hash"`
}

const deniedHint = "set CONSUL_HTTP_TOKEN to a token that may read keys with this prefix"

// errReplaced is temporary, since Terraform deletes the old chunks as it writes a new state.
var errReplaced = fault.New(backends.ErrTemporary, "the state's chunks are incomplete or do not match their hash")

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	s, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	stored, err := s.GetBytes(ctx, s.url(stateKey(config), "raw"), fileio.MaxBuffered)
	if errors.Is(err, backends.ErrDenied) {
		return nil, fault.Hint(err, deniedHint)
	}

	if err != nil {
		return nil, err
	}
	var chunked manifest
	if bytes.Contains(stored, []byte(`"current-hash"`)) && json.Unmarshal(stored, &chunked) == nil && chunked.Hash != "" {
		stored, err = s.join(ctx, chunked)
		if err != nil {
			return nil, err
		}
	}
	state, err := fileio.Unzip(stored)
	return &backends.Stream{ReadCloser: state, Credential: s.credential}, err
}

// join checks the hash before it returns anything, since the reader may stop long before the end.
func (s store) join(ctx context.Context, chunked manifest) ([]byte, error) {
	var joined []byte
	for _, key := range chunked.Chunks {
		chunk, err := s.GetBytes(ctx, s.url(strings.TrimPrefix(key, "/"), "raw"), fileio.MaxOutputs)
		switch {
		case errors.Is(err, backends.ErrNotFound):
			return nil, errReplaced
		case err != nil:
			return nil, err
		case int64(len(joined)+len(chunk)) > fileio.MaxBuffered.Bytes:
			return nil, fileio.MaxBuffered.Exceeded()
		}
		joined = append(joined, chunk...)
	}

	sum := md5.New() //nolint:gosec // See the import.
	state, err := fileio.Unzip(joined)
	if err == nil {
		err = fileio.Copy(sum, state, fileio.MaxState)
	}

	if errors.Is(err, fileio.ErrTooLarge) {
		return nil, err
	}
	if err != nil || hex.EncodeToString(sum.Sum(nil)) != chunked.Hash {
		return nil, errReplaced
	}
	return joined, nil
}
