//go:build linux

package tests

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const hcpToken, hcpOutputsToken = "hcp-state-token", "hcp-outputs-token"

// hcp stands in for HCP Terraform, which has no server to run. Real Terraform is held to the same mock.
type hcp struct {
	*server
	lock   sync.Mutex
	states map[string]string
	// faults are statuses to answer with first, for the paths that end in the key.
	faults map[string][]int
}

func newHCP(t testing.TB) *hcp {
	h := &hcp{states: map[string]string{}, faults: map[string][]int{}}
	mux := http.NewServeMux()
	// An unusual base, which only service discovery reveals.
	api := func(pattern string, handle func(r *http.Request, state string) any) {
		mux.HandleFunc("GET /tfe/v2/"+pattern, func(w http.ResponseWriter, r *http.Request) {
			state, exists := h.states[strings.Split(strings.TrimPrefix(r.PathValue("name"), "ws-"), "~")[0]]
			var reply any
			if exists || r.PathValue("name") == "" {
				reply = handle(r, state)
			}
			if text, isText := reply.(string); isText {
				_, _ = io.WriteString(w, text)
			} else if reply == nil {
				http.NotFound(w, r)
			} else {
				respond(w, reply)
			}
		})
	}
	mayReadState := func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+hcpToken }
	workspace := func(name string) object {
		return object{"id": "ws-" + name, "type": "workspaces", "attributes": object{
			"name": name, "terraform-version": "latest", "execution-mode": "local", "tag-names": []string{"app"},
		}}
	}
	output := func(id, state string, reveal bool) object {
		entry := decodeObject(state)["outputs"].(object)[strings.Split(id, "~")[1]].(object)
		attributes := object{"name": strings.Split(id, "~")[1], "sensitive": entry["sensitive"] == true, "value": entry["value"], "detailed-type": entry["type"]}
		if entry["sensitive"] == true && !reveal {
			attributes["value"] = nil
		}
		return object{"id": id, "type": "state-version-outputs", "attributes": attributes}
	}
	api("ping", func(*http.Request, string) any { return "" })
	api("organizations/acme/entitlement-set", func(*http.Request, string) any {
		return object{"data": object{"id": "org-1", "type": "entitlement-sets", "attributes": object{"operations": true, "state-storage": true}}}
	})
	api("organizations/acme/workspaces", func(r *http.Request, _ string) any {
		var items []object
		for _, name := range keysOf(h.states) {
			items = append(items, workspace(name))
		}
		return page(r, items)
	})
	api("organizations/acme/workspaces/{name}", func(r *http.Request, _ string) any { return object{"data": workspace(r.PathValue("name"))} })
	api("workspaces/{name}/current-state-version", func(r *http.Request, _ string) any {
		if !mayReadState(r) {
			return nil
		}
		return object{"data": object{"id": "sv-1", "type": "state-versions", "attributes": object{
			"hosted-state-download-url": "https://" + r.Host + "/tfe/v2/download/" + r.PathValue("name"),
		}}}
	})
	api("download/{name}", func(_ *http.Request, state string) any { return state })
	api("workspaces/{name}/current-state-version-outputs", func(r *http.Request, state string) any {
		var items []object
		for _, name := range keysOf(decodeObject(state)["outputs"].(object)) {
			items = append(items, output(r.PathValue("name")+"~"+name, state, false))
		}
		return page(r, items)
	})
	api("state-version-outputs/{name}", func(r *http.Request, state string) any {
		return object{"data": output(r.PathValue("name"), state, true)}
	})

	h.server = serve(t, true, func(w http.ResponseWriter, r *http.Request) {
		h.lock.Lock()
		defer h.lock.Unlock()
		w.Header().Set("TFP-API-Version", "2.6")
		for ending, statuses := range h.faults {
			if strings.HasSuffix(r.URL.Path, ending) && len(statuses) > 0 {
				h.faults[ending] = statuses[1:]
				w.WriteHeader(statuses[0])
				return
			}
		}
		switch {
		case r.URL.Path == "/.well-known/terraform.json":
			respond(w, object{"tfe.v2": "/tfe/v2/", "tfe.v2.1": "/tfe/v2/", "state.v2": "/tfe/v2/"})
		case !mayReadState(r) && r.Header.Get("Authorization") != "Bearer "+hcpOutputsToken:
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			mux.ServeHTTP(w, r)
		}
	})
	return h
}

// page gives everything to a client that asks for no page, as Terraform does not, and else at most ten items.
func page(r *http.Request, items []object) object {
	number, _ := strconv.Atoi(r.URL.Query().Get("page[number]"))
	pagination := object{"current-page": cmp.Or(number, 1), "total-pages": 1}
	if number > 0 {
		if pagination["total-pages"] = (len(items) + 9) / 10; number*10 < len(items) {
			pagination["next-page"] = number + 1
		}
		items = items[min(len(items), (number-1)*10):min(len(items), number*10)]
	}
	return object{"data": items, "meta": object{"pagination": pagination}}
}

func (h *hcp) put(name, state string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.states[name] = state
}

func (h *hcp) failNext(pathEnding string, statuses ...int) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.faults[pathEnding] = statuses
}

func (h *hcp) store(backend string) store {
	return store{
		backend: backend, address: h.address, credential: hcpToken, put: h.put,
		settings: func(address, key, credential string) object {
			return object{"hostname": address, "organization": "acme", "token": credential, "workspaces": object{"name": key}}
		},
		snapshot: func() (writes string) {
			for _, request := range h.seen("") {
				if request.Method != http.MethodGet {
					writes += fmt.Sprintln(request.Method, request.URL)
				}
			}
			return writes
		},
	}
}
