package testkit

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The tokens that HCP accepts. The second may read outputs, and not the state.
const (
	HCPToken        = "hcp-state-token"
	HCPOutputsToken = "hcp-outputs-token"
)

// HCP stands in for HCP Terraform, which has no server to run. Real Terraform is held to the same mock.
type HCP struct {
	*Server
	lock   sync.Mutex
	states map[string]string
	// faults are statuses to answer with first, for the paths that end in the key.
	faults map[string][]int
	// holders has the run, user or team that holds each locked workspace.
	holders map[string]Object
	// versions has every workspace's, oldest first.
	versions []hcpVersion
	// executionMode is every workspace's.
	executionMode string
}

// NewHCP starts one, whose only organization is acme. A workspace called app-dev is in the project app.
func NewHCP(t testing.TB) *HCP {
	h := &HCP{states: map[string]string{}, faults: map[string][]int{}, holders: map[string]Object{}}
	h.executionMode = "local"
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
				Respond(w, reply)
			}
		})
	}
	workspace := func(name string) Object {
		return Object{"id": "ws-" + name, "type": "workspaces", "attributes": Object{
			"name": name, "terraform-version": "latest", "execution-mode": h.executionMode, "tag-names": []string{"app"},
			"locked": h.holders[name] != nil,
		}}
	}
	output := func(id, state string, reveal bool) Object {
		entry := DecodeObject(state)["outputs"].(Object)[strings.Split(id, "~")[1]].(Object)
		attributes := Object{"name": strings.Split(id, "~")[1], "sensitive": entry["sensitive"] == true,
			"value": entry["value"], "detailed-type": entry["type"]}
		if entry["sensitive"] == true && !reveal {
			attributes["value"] = nil
		}
		return Object{"id": id, "type": "state-version-outputs", "attributes": attributes}
	}
	api("ping", func(*http.Request, string) any { return "" })
	api("organizations/acme/entitlement-set", func(*http.Request, string) any {
		return Object{
			"data": Object{
				"id": "org-1", "type": "entitlement-sets", "attributes": Object{"operations": true, "state-storage": true},
			},
		}
	})
	api("organizations/acme/workspaces", func(r *http.Request, _ string) any {
		var items []Object
		for _, name := range KeysOf(h.states) {
			project := r.FormValue("filter[project][id]")
			if project == "" || strings.HasPrefix("prj-"+name, project+"-") {
				items = append(items, workspace(name))
			}
		}
		return page(r, items)
	})
	api("organizations/acme/projects", func(r *http.Request, _ string) any {
		name := r.FormValue("filter[names]")
		return page(r, []Object{{"id": "prj-" + name, "type": "projects", "attributes": Object{"name": name}}})
	})
	api("organizations/acme/workspaces/{name}", func(r *http.Request, _ string) any {
		reply := Object{"data": workspace(r.PathValue("name"))}
		if holder := h.holders[r.PathValue("name")]; holder != nil && r.FormValue("include") == "locked_by" {
			reply["included"] = []Object{holder}
		}
		return reply
	})
	api("workspaces/{name}/current-state-version", func(r *http.Request, _ string) any {
		if !mayReadState(r) {
			return nil
		}
		return Object{"data": Object{"id": "sv-1", "type": "state-versions", "attributes": Object{
			"hosted-state-download-url": "https://" + r.Host + "/tfe/v2/download/" + r.PathValue("name"),
		}}}
	})
	api("download/{name}", func(_ *http.Request, state string) any { return state })
	api("workspaces/{name}/current-state-version-outputs", func(r *http.Request, state string) any {
		var items []Object
		for _, name := range KeysOf(DecodeObject(state)["outputs"].(Object)) {
			items = append(items, output(r.PathValue("name")+"~"+name, state, false))
		}
		return page(r, items)
	})
	api("state-version-outputs/{name}", func(r *http.Request, state string) any {
		return Object{"data": output(r.PathValue("name"), state, true)}
	})

	h.serveVersions(api)

	h.Server = Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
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
			Respond(w, Object{"tfe.v2": "/tfe/v2/", "tfe.v2.1": "/tfe/v2/", "state.v2": "/tfe/v2/"})
		case !mayReadState(r) && r.Header.Get("Authorization") != "Bearer "+HCPOutputsToken:
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			mux.ServeHTTP(w, r)
		}
	})
	return h
}

func mayReadState(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+HCPToken }

// page gives everything to a client that asks for no page, as Terraform does not, and else at most ten items.
func page(r *http.Request, items []Object) Object {
	number, _ := strconv.Atoi(r.URL.Query().Get("page[number]"))
	pagination := Object{"current-page": cmp.Or(number, 1), "total-pages": 1}
	if number > 0 {
		pagination["total-pages"] = (len(items) + 9) / 10
		if number*10 < len(items) {
			pagination["next-page"] = number + 1
		}
		items = items[min(len(items), (number-1)*10):min(len(items), number*10)]
	}
	return Object{"data": append([]Object{}, items...), "meta": Object{"pagination": pagination}}
}

// Put stores a workspace's state.
func (h *HCP) Put(name, state string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.states[name] = state
}

// SetHolder locks a workspace, or with nil unlocks it.
func (h *HCP) SetHolder(name string, holder Object) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.holders[name] = holder
}

// SetExecutionMode says where runs take place: local, remote or agent.
func (h *HCP) SetExecutionMode(mode string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.executionMode = mode
}

// FailNext answers the next requests for a path with these statuses.
func (h *HCP) FailNext(pathEnding string, statuses ...int) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.faults[pathEnding] = statuses
}
