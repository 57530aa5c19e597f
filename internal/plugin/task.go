package plugin

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// This file answers the task load_terraform_vars, as the binary module and as the action plugin.

// taskResult is a task's result, and what is in it.
type taskResult struct {
	ansible.Result
	secrets   []outputs.Output
	cacheable bool
}

// Module answers a call of the binary module. It cannot hide its own result, so only no_log releases secrets.
func (s *Server) Module(ctx context.Context, call ansible.Call) ([]byte, error) {
	if _, given := call.Args["cacheable"]; given {
		return nil, fault.Hint(fault.Usage("cacheable is an argument of the action plugin"),
			"a binary module's facts always reach the fact cache")
	}
	layer, err := config.FromArguments(call.Args, config.Module)
	if err != nil {
		return nil, err
	}
	c, err := s.configure(ctx, layer, config.Defaults{Release: call.NoLog})
	if err != nil {
		return nil, err
	}

	howToRelease := "`sensitive: true` releases them"
	if !call.NoLog {
		howToRelease = "`no_log: true` on the task releases them"
		if slices.ContainsFunc(c.States, func(state config.State) bool { return state.Policy.Sensitive }) {
			return nil, needsNoLog("`sensitive: true`")
		}
	}

	result, err := s.runTask(ctx, c, howToRelease)
	if err != nil {
		return nil, err
	}
	if len(result.secrets) > 0 && !call.NoLog {
		return nil, needsNoLog("asking for the sensitive " + fault.List(query.FullNames(result.secrets)))
	}
	return result.JSON()
}

func needsNoLog(what string) error {
	return fault.Hint(
		fault.Usage("%s needs `no_log: true` on the task, since a binary module cannot hide its result", what),
		"add it, or use the action plugin from `tfout install`")
}

// action answers the action plugin, which hides a result that has a secret in it.
func (s *Server) action(ctx context.Context, call ansible.Call) ([]byte, error) {
	result, err := s.runAction(ctx, call)
	if err != nil {
		return nil, err
	}

	result.Extra["secrets"] = jsonvalue.Encode(secretTexts(result.secrets))
	return result.JSON()
}

func (s *Server) runAction(ctx context.Context, call ansible.Call) (taskResult, error) {
	layer, err := config.FromArguments(call.Args, config.Action)
	if err != nil {
		return taskResult{}, err
	}
	// The fact cache is plain text on disk.
	c, err := s.configure(ctx, layer, config.Defaults{Release: !layer.Cacheable()})
	if err != nil {
		return taskResult{}, err
	}

	result, err := s.runTask(ctx, c, "`sensitive: true` releases them")
	if err != nil {
		return taskResult{}, err
	}
	result.Extra["_ansible_no_log"] = jsonvalue.Encode(len(result.secrets) > 0)
	result.Extra["_ansible_facts_cacheable"] = jsonvalue.Encode(result.cacheable)
	return result, nil
}

func (s *Server) runTask(ctx context.Context, c config.Config, howToRelease string) (taskResult, error) {
	vars, err := s.app.Vars(ctx, c, app.ForAnsible)
	if err != nil {
		return taskResult{}, err
	}
	byOwnName, _, err := ansible.NewVars(vars.Delivered, ansible.Options{Wrapped: c.Wrapped, KeepNames: true})
	if err != nil {
		return taskResult{}, err
	}

	return taskResult{
		Result: ansible.Result{
			Facts:    vars.Vars,
			Warnings: s.warningsFor(vars, howToRelease),
			Extra:    ansible.Vars{"outputs": jsonvalue.Object(byOwnName), "states": describeStates(vars.States)},
		},
		secrets:   sensitiveAmong(vars.Delivered),
		cacheable: c.Cacheable,
	}, nil
}

func (s *Server) warningsFor(vars app.Vars, howToRelease string) []string {
	warnings := append(s.allWarnings(), app.RenameWarnings(vars.Renamed)...)
	if len(vars.Withheld) > 0 {
		warnings = append(warnings, app.WithheldWarning(query.FullNames(vars.Withheld), howToRelease))
	}
	return warnings
}

func describeStates(states app.States) json.RawMessage {
	var described []map[string]any
	for i, state := range states.Loaded {
		entry := map[string]any{"location": state.Location, "serial": state.Serial, "lineage": nil}
		if state.Lineage != "" {
			entry["lineage"] = state.Lineage
		}
		if name := states.Selection.States[i].Name; name != "" {
			entry["name"] = name
		}
		described = append(described, entry)
	}
	return jsonvalue.Encode(described)
}
