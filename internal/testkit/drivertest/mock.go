package drivertest

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// Credential is the one that a mock accepts.
const Credential = "the-mocks-credential"

// States holds a mock's states by key. The zero value is empty.
type States struct{ stored sync.Map }

// Put stores a state.
func (s *States) Put(key, content string) { s.stored.Store(key, content) }

// Get returns a state, and whether there is one.
func (s *States) Get(key string) (content string, exists bool) {
	value, exists := s.stored.Load(key)
	content, _ = value.(string)
	return content, exists
}

// Serve answers with a state's bytes, or with 404.
func (s *States) Serve(w http.ResponseWriter, key string) {
	content, exists := s.Get(key)
	if !exists {
		w.WriteHeader(http.StatusNotFound)
		return
	}

	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	fmt.Fprint(w, content)
}

// HTTPStore starts a mock that speaks http or https. The caller adds the Store's Settings.
func HTTPStore(t testing.TB, scheme string, handle func(http.ResponseWriter, *http.Request, *States)) Store {
	states := &States{}
	server := testkit.Serve(t, scheme, func(w http.ResponseWriter, r *http.Request) { handle(w, r, states) })

	return Store{
		Address: server.Address, Credential: Credential, Put: states.Put,
		Snapshot: func() string { return Writes(server) },
	}
}

// Writes lists the requests to a server that could have changed it.
func Writes(server *testkit.Server) (writes string) {
	for _, request := range server.Seen("") {
		if request.Method != http.MethodGet && request.Method != http.MethodHead {
			writes += fmt.Sprintln(request.Method, request.URL)
		}
	}
	return writes
}
