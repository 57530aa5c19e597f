package change

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// judge says whether a value, under some name, may hold a secret of either moment.
type judge func(name string, value json.RawMessage) bool

// hideSecrets takes from a difference each value that is secret on either side, so that nothing that prints it has to
// know.
func (d *Difference) hideSecrets(mayHoldSecret judge) {
	mayHoldSecret.hide(d.Outputs)
	for i := range d.Hosts {
		c := &d.Hosts[i]
		mayHoldSecret.hide(c.Variables)
		if c.Then != nil && (c.Kind == Gone || c.Kind == Replaced) {
			c.LastVariables = mayHoldSecret.lastVariables(c.Then, c.Now)
		}

		c.GroupsAdded = slices.DeleteFunc(c.GroupsAdded, mayHoldSecret.inName)
		c.GroupsRemoved = slices.DeleteFunc(c.GroupsRemoved, mayHoldSecret.inName)
		c.Then, c.Now = mayHoldSecret.outline(c.Then), mayHoldSecret.outline(c.Now)
	}
}

func (j judge) hide(values []Value) {
	for i := range values {
		v := &values[i]
		v.IsSecret = v.IsSecret || v.Before != nil && j(v.Name, v.Before) || v.After != nil && j(v.Name, v.After)
		if v.IsSecret {
			v.Before, v.After = nil, nil
		}
	}
}

func (j judge) inName(name string) bool { return j("name", jsonvalue.Quote(name)) }

func (j judge) lastVariables(then, now *Host) map[string]json.RawMessage {
	variables := maps.Clone(then.Variables)
	maps.DeleteFunc(variables, func(name string, value json.RawMessage) bool {
		_, wasSecret := then.Secrets[name]
		isSecret := now != nil && now.Secrets[name] != nil
		return isSecret && !wasSecret || j(name, value)
	})
	return variables
}

// outline keeps only what names a host.
func (j judge) outline(h *Host) *Host {
	if h == nil {
		return nil
	}

	outline := &Host{Name: h.Name, Reference: h.Reference, Type: h.Type}
	if j.inName(h.Name) {
		outline.Name = ref.GroupName(h.Reference)
	}
	if j.inName(h.Reference) {
		outline.Name, outline.Reference = "(sensitive)", ""
	}
	return outline
}

// SetApart moves each variable that may hold a secret among the secrets.
func (h *Host) SetApart(mayHoldSecret func(name string, value json.RawMessage) bool) {
	public, secrets := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for name, value := range h.Variables {
		if mayHoldSecret(name, value) {
			secrets[name] = value
		} else {
			public[name] = value
		}
	}

	maps.Copy(secrets, h.Secrets)
	h.Variables, h.Secrets = public, secrets
}
