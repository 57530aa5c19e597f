package plugin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
)

// This file answers the inventory plugin.

func (s *Server) inventory(ctx context.Context, call ansible.Call) ([]byte, error) {
	loads, err := takeLoads(call)
	if err != nil {
		return nil, err
	}
	defaults := config.Defaults{Ambient: true, Compares: true, Use: secrets.Shown}
	if call.Args["_for_play"] == true {
		defaults.Use = secrets.Used
	}
	delete(call.Args, "_for_play")

	c, err := s.configureLookup(ctx, call, defaults)
	if err != nil {
		return nil, err
	}
	built, err := s.app.Inventory(ctx, c)
	if err != nil || built.Empty != nil {
		return nil, cmp.Or(err, built.Empty)
	}
	if advice := built.MissedAdvice(); advice != nil && len(built.Inventory.Hosts) == 0 {
		s.app.Notes.Warnf("%s gives no host: %s", c.File, advice(fault.AsKey))
	}

	listed, err := built.Inventory.UnmarkedJSON()
	if err != nil {
		return nil, err
	}
	forPlay, err := describeSecrets(built.ForPlay)
	if err != nil {
		return nil, err
	}

	attributes, err := describeVars(built.Attributes)
	if err != nil {
		return nil, err
	}

	record := loads.record(c, built.States, built.Chosen)
	return jsonvalue.Object(ansible.Vars{
		"inventory": listed, "templates": jsonvalue.Encode(built.Inventory.Templates), "for_play": forPlay,
		"attributes": attributes, "group_templates": jsonvalue.Encode(built.Inventory.GroupTemplates),
		"secrets":  jsonvalue.Encode(secretTexts(built.ForPlay.Secrets)),
		"load":     jsonvalue.Encode(record),
		"rivals":   jsonvalue.Encode(loads.rivalsOf(record)),
		"states":   describeIdentities(built.States),
		"warnings": jsonvalue.Encode(s.warnings()),
	}), nil
}

func describeSecrets(forPlay inventory.ForPlay) (json.RawMessage, error) {
	described := ansible.Vars{}
	for kind, owners := range map[string]map[string]ansible.Vars{"hosts": forPlay.Hosts, "groups": forPlay.Groups} {
		var err error
		described[kind], err = describeVars(owners)
		if err != nil {
			return nil, err
		}
	}
	return jsonvalue.Object(described), nil
}

func describeVars(owners map[string]ansible.Vars) (json.RawMessage, error) {
	byOwner := ansible.Vars{}
	for name, vars := range owners {
		var err error
		byOwner[name], err = vars.UnmarkedJSON()
		if err != nil {
			return nil, err
		}
	}
	return jsonvalue.Object(byOwner), nil
}

// describeIdentities says which states each value of tfout_state may mean, so that two files' hosts can be told apart.
func describeIdentities(states []*estate.State) json.RawMessage {
	byLabel := map[string][]string{}
	for _, state := range states {
		digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(state.Identity)))
		byLabel[state.Label()] = append(byLabel[state.Label()], digest)
	}
	return jsonvalue.Encode(byLabel)
}
