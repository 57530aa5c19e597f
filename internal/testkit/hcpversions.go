package testkit

import (
	"fmt"
	"net/http"
	"slices"
)

type hcpVersion struct{ id, workspace, run, state string }

// Apply stores each of saves as a version of a workspace's state. The run is empty for an apply outside HCP.
func (h *HCP) Apply(name, run string, saves ...string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, state := range saves {
		h.versions = append(h.versions, hcpVersion{fmt.Sprint("sv-", len(h.versions)), name, run, state})
		h.states[name] = state
	}
}

func (v hcpVersion) resource() Object {
	var run any
	if v.run != "" {
		run = Object{"id": v.run, "type": "runs"}
	}
	return Object{
		"id": v.id, "type": "state-versions",
		"attributes": Object{
			"serial": DecodeObject(v.state)["serial"], "status": "finalized",
			"hosted-state-download-url": "state-versions/" + v.id + "/download",
		},
		"relationships": Object{
			"run":        Object{"data": run},
			"workspace":  Object{"data": Object{"id": "ws-" + v.workspace, "type": "workspaces"}},
			"created-by": Object{"data": Object{"id": "user-1", "type": "users"}},
		},
	}
}

// serveVersions adds its routes with api, whose handlers return nil for a 404.
func (h *HCP) serveVersions(api func(pattern string, handle func(*http.Request, string) any)) {
	api("state-versions", func(r *http.Request, _ string) any {
		if !mayReadState(r) || r.FormValue("filter[organization][name]") != "acme" {
			return nil
		}

		var items []Object
		for _, version := range slices.Backward(h.versions) {
			if version.workspace == r.FormValue("filter[workspace][name]") {
				items = append(items, version.resource())
			}
		}
		reply := page(r, items)
		if r.FormValue("include") == "created_by" {
			reply["included"] = []Object{{"id": "user-1", "type": "users", "attributes": Object{"username": "ann"}}}
		}
		return reply
	})

	byID := func(pattern string, answer func(hcpVersion) any) {
		api(pattern, func(r *http.Request, _ string) any {
			position := slices.IndexFunc(h.versions, func(version hcpVersion) bool { return version.id == r.PathValue("id") })
			if position < 0 || !mayReadState(r) {
				return nil
			}
			return answer(h.versions[position])
		})
	}
	byID("state-versions/{id}", func(version hcpVersion) any { return Object{"data": version.resource()} })
	byID("state-versions/{id}/download", func(version hcpVersion) any { return version.state })
}
