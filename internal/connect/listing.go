package connect

import (
	"errors"
	"fmt"
	"iter"

	"strings"

	"github.com/tfout/tfout/backends"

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

// The faults of a listing that would otherwise just end early.
var (
	ErrNotAListing = errors.New("the server's reply is not a page of the listing; it may be a login or error page")
	ErrNoNextPage  = errors.New("the server says that the listing has more pages, but not how to get the next one")
)

// Page is a part of a listing. Next is the zero value on the last page.
type Page[Item any, Token comparable] struct {
	Items []Item
	Next  Token
}

// Paged yields a listing's items, and fetches each page only when it is reached. The first page's token is the zero
// value. An error is the last thing yielded.
func Paged[Item any, Token comparable](fetch func(Token) (Page[Item, Token], error)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var noItem Item
		var noToken Token
		fetched := map[Token]bool{}

		for token := noToken; !fetched[token]; {
			fetched[token] = true
			page, err := fetch(token)
			if token != noToken && errors.Is(err, backends.ErrNotFound) {
				// This must not pass for a missing state, which `optional` would forgive.
				err = fmt.Errorf("a later page of the listing is missing (HTTP %d)", StatusOf(err).Status)
			}
			if err != nil {
				yield(noItem, err)
				return
			}

			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == noToken {
				return
			}
			token = page.Next
		}
		yield(noItem, ErrNoNextPage)
	}
}

// Collect returns the whole of a listing, or nothing.
func Collect[Item any](listing iter.Seq2[Item, error]) ([]Item, error) {
	var items []Item
	for item, err := range listing {
		if err != nil {
			return nil, err
		}
		if len(items) == MaxListed {
			return nil, ErrTooManyObjects
		}
		items = append(items, item)
	}
	return items, nil
}

// WithLocks marks the states that have lock files. Each of locked is the state that one lock file is for, and is added
// if it has not been written yet.
func WithLocks(states, locked []backends.Listed) []backends.Listed {
	positions := map[string]int{}
	for position, state := range states {
		positions[state.Location] = position
	}

	for _, state := range locked {
		if position, exists := positions[state.Location]; exists {
			states[position].Locked = true
			continue
		}
		state.Empty, state.Locked = true, true
		states = append(states, state)
	}
	return states
}
