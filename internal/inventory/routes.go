package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/reach"
)

// This file gathers what package reach needs to know of each host.

// way is what a host's rules say of how it is reached. Nil leaves that to its state.
type way struct {
	jump *string
	via  *estate.Via
}

func wayOf(rule *hostrule.Rule) way { return way{rule.Jump, rule.Via} }

// then returns the way that holds once a later rule has had its say. A tunnel alone takes the place of a jump host.
func (w way) then(later way) way {
	if later.jump == nil && later.via != nil && later.via.Type != "" {
		return later
	}
	return way{cmp.Or(later.jump, w.jump), cmp.Or(later.via, w.via)}
}

// differsFrom names what two rules say differently.
func (w way) differsFrom(other way) string {
	switch {
	case w.jump != nil && other.jump != nil && *w.jump != *other.jump:
		return "jump"
	case w.via != nil && other.via != nil && *w.via != *other.via:
		return "via"
	}
	return ""
}

// wanted returns the host's jump host, or else its tunnel. So with both, the tunnel leads to the jump host alone.
func (h *host) wanted() (jump string, via estate.Via) {
	w := way{&h.state.Jump, &h.state.Via}.then(h.way)
	if w.jump != nil && *w.jump != "" && *w.jump != cmp.Or(h.ownName, h.name) && *w.jump != h.origin {
		return *w.jump, estate.Via{}
	}
	return "", *w.via
}

// preference is the kind of address for a host whose rule does not say.
func (p Plan) preference(h *host) string {
	if jump, via := h.wanted(); p.Prefer == "" && jump+via.Type != "" {
		return "private"
	}
	return p.Prefer
}

// The attributes that say where a tunnel leads, beside the fields id and zone.
var (
	regionPath, arnPath, projectPath = jsonvalue.KeyPath("region"), jsonvalue.KeyPath("arn"), jsonvalue.KeyPath("project")

	selfLinkPaths = keyPaths("self_link", "id")
	targetPaths   = append([]jsonvalue.Path{regionPath, arnPath, projectPath, namePath}, selfLinkPaths...)
)

// readAccess reads what the host's tunnel and pinned key need, if it has those. Ansible shows them, so none may be
// secret.
func (h *host) readAccess(attributes estate.Fields, fields hostrule.Fields) (err error) {
	read := func(what string, paths ...jsonvalue.Path) string {
		text, marks := attributes.MarkedText(paths...)
		if marks != nil && err == nil {
			err = needsSecret("the "+what+" of "+h.String(), marks)
		}
		return text
	}

	if paths := fields[hostrule.HostKey]; paths != nil {
		h.hostKey = read(hostrule.HostKey, paths...)
		if h.hostKey == "" && err == nil {
			return fault.Hint(fmt.Errorf("%s has no host key at %s", h, paths[0]),
				"give the hosts that have none a rule without `host_key`, and choose among them with `where`")
		}
	}

	switch _, via := h.wanted(); via.Type {
	case "":
	case hostrule.IAP:
		h.target = &reach.Target{
			Name: read("name", namePath), Zone: read("zone", fields[hostrule.Zone]...), Project: read("project", projectPath),
		}
		if h.target.Project == "" {
			_, rest, _ := strings.Cut(read("project", selfLinkPaths...), "projects/")
			h.target.Project, _, _ = strings.Cut(rest, "/")
		}
	default:
		h.target = &reach.Target{ID: read("id", fields[hostrule.ID]...), Region: read("region", regionPath)}
		if h.target.Region == "" {
			// Before version 6 of the provider. A local zone's name does not end in its region's.
			const regionAt = 3
			if parts := strings.Split(read("region", arnPath), ":"); len(parts) > regionAt {
				h.target.Region = parts[regionAt]
			}
		}
	}
	return err
}

// findRoutes returns nil for the usual inventory, in which no host needs one.
func findRoutes(in Input, inventory ansible.Inventory, hosts []*host) (reach.Routes, error) {
	if in.Plan.KeysByMachine {
		noteKeysByAddress(in.Notes, hosts)
	}
	if !slices.ContainsFunc(hosts, func(h *host) bool { return h.toReach(in.Plan).NeedsRoute() }) {
		return nil, nil
	}

	described := make([]reach.Host, len(hosts))
	for i, h := range hosts {
		described[i] = h.toReach(in.Plan)
	}
	return reach.Find(inventory, described)
}

func (h *host) toReach(plan Plan) reach.Host {
	described := reach.Host{
		Name: h.name, OwnName: h.ownName, Origin: h.origin, State: h.state, Set: h.constants, Key: h.hostKey,
	}
	described.Jump, described.Via = h.wanted()
	if h.target != nil {
		described.Target = *h.target
	}
	if described.Via.Type != "" && isKnownType(h.identity.Type) {
		described.Target.Type = h.identity.Type
	}

	if plan.KeysByMachine && h.identity.Text != "" {
		described.Machine = h.identity.Type + "." + h.identity.Text
		if !h.identity.Reliable {
			// Two Proxmox clusters have the same numbers.
			described.Machine += "/" + jsonvalue.Text(h.vars[varAddress])
		}
	}
	return described
}

func noteKeysByAddress(notes note.Sink, hosts []*host) {
	anyHasIdentity := false
	for _, h := range hosts {
		switch {
		case h.hostKey != "":
			anyHasIdentity = true
		case h.identity.Text == "":
			h.note("its host key is kept by address, since it has no identity")
		case !h.identity.Reliable:
			anyHasIdentity = true
			h.note("a replacement may keep its identity, and ssh would then refuse the new host key")
		default:
			anyHasIdentity = true
		}
	}

	if !anyHasIdentity && len(hosts) > 0 {
		notes.Warnf("%s changes nothing, since no host is a machine with an identity; `host_key` pins a key instead",
			fault.Option{Name: "host_keys", Value: "by_machine"})
	}
}

// readDeclaredAccess is readAccess for a host of the Ansible providers, whose variables stand for attributes.
func (h *host) readDeclaredAccess(d declaration, rule *hostrule.Rule) error {
	if _, via := h.wanted(); via.Type == "" && rule.Fields[hostrule.HostKey] == nil {
		return nil
	}
	return h.readAccess(d.fields(), hostrule.Fields{
		hostrule.HostKey: rule.Fields[hostrule.HostKey], hostrule.ID: keyPaths("id"), hostrule.Zone: keyPaths("zone"),
	})
}
