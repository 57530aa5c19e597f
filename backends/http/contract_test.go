package http

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

// newStore serves its states below a path.
func newStore(t *testing.T, path string) drivertest.Store {
	store := drivertest.HTTPStore(t, "http", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if _, password, _ := r.BasicAuth(); password != drivertest.Credential {
			http.Error(w, "refused "+password, http.StatusUnauthorized)
			return
		}
		states.Serve(w, strings.TrimPrefix(r.URL.EscapedPath(), path))
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{"address": "http://" + address + path + key, "username": "lab", "password": credential}
	}
	return store
}

func newGitLab(t *testing.T) drivertest.Store {
	store := newStore(t, "/api/v4/projects/acme%2Finfra/terraform/state/")
	store.Apply = func(key string, saves ...string) {
		for _, content := range saves {
			store.Put(key, content)
			store.Put(fmt.Sprint(key, "/versions/", testkit.DecodeObject(content)["serial"]), content)
		}
	}
	return store
}

func TestContract(t *testing.T) { drivertest.Run(t, Driver(), newGitLab(t)) }

func TestGitLabsVersionsAreFoundAcrossGaps(t *testing.T) {
	gitLab := newGitLab(t)
	encrypted := `{"meta": {"serial": 7}, "serial": 500, "encrypted_data": "` + testkit.Noise(100_000) + `"}`
	gitLab.Apply("app", drivertest.Serial(490), drivertest.Serial(499), encrypted)
	state := backends.Source{Settings: gitLab.Settings(gitLab.Address, "app", gitLab.Credential)}

	var ids []string
	for _, version := range testkit.Must(testkit.AllVersions(t, Driver(), state)) {
		ids = append(ids, version.ID)
	}
	testkit.Equal(t, ids, []string{"500", "499", "490"})

	gitLab.Put("app", "<html>")
	_, err := testkit.AllVersions(t, Driver(), state)
	testkit.Fails(t, err, nil, "does not start with a serial")
}

func TestAnotherServerHasNoHistory(t *testing.T) {
	store := newStore(t, "/")
	store.Put("app", drivertest.Serial(1))
	store.Put("app/versions/1", "another state")
	state := backends.Source{Settings: store.Settings(store.Address, "app", store.Credential), Version: "1"}

	_, err := testkit.AllVersions(t, Driver(), state)
	testkit.Fails(t, err, backends.ErrNoHistory, "except on GitLab")
	testkit.Refuses(t, Driver(), state, backends.ErrNoHistory)
}
