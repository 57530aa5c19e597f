package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/version"
)

// This file answers the task load_terraform_vars, as the binary module and as the action plugin.

// Module answers a call of the binary module. Its facts reach the fact cache, and only no_log hides its result.
func (s *Server) Module(ctx context.Context, call ansible.Call) ([]byte, error) {
	if _, given := call.Args["cacheable"]; given {
		return nil, fault.Hint(fault.Usage("cacheable is an argument of the action plugin"),
			"a binary module's facts always reach the fact cache")
	}
	layer, err := config.FromArguments(call.Args, config.Module)
	if err != nil {
		return nil, err
	}

	run := s.runInTheOpen
	if call.NoLog {
		run = s.runHidden
	}
	result, err := run(ctx, layer)
	if err != nil {
		return nil, err
	}
	return result.JSON()
}

// runInTheOpen is for a task whose result is logged, so that it can have no secret.
func (s *Server) runInTheOpen(ctx context.Context, layer config.Layer) (ansible.Result, error) {
	c, err := s.configure(ctx, layer, config.Defaults{Use: secrets.Shown})
	if err != nil {
		return ansible.Result{}, err
	}
	if slices.ContainsFunc(c.States, func(state load.Spec) bool { return state.Sensitive == estate.ReleaseAll }) {
		return ansible.Result{}, needsNoLog("`sensitive: true`")
	}

	delivery, err := s.app.Outputs(ctx, c)
	if err != nil {
		return ansible.Result{}, err
	}
	if released := secretNames(delivery.Delivered); len(released) > 0 {
		return ansible.Result{}, needsNoLog("releasing " + fault.List(released))
	}
	if len(delivery.Withheld) > 0 {
		s.app.Notes.Remarkf("a task that releases a secret needs `no_log: true` too")
	}
	return s.taskResult(c, delivery, delivery.Delivered)
}

func needsNoLog(what string) error {
	return fault.Hint(
		fault.Usage("%s needs `no_log: true` on the task, since a binary module cannot hide its result", what),
		"add it, or use the action plugin from `tfout install`")
}

// runHidden is for a task with no_log. That keeps secrets out of the log but not the cache, so the task must say which
// of them are to be facts. Its registered outputs have them all.
func (s *Server) runHidden(ctx context.Context, layer config.Layer) (ansible.Result, error) {
	c, err := s.configure(ctx, layer, config.Defaults{Use: secrets.Hidden})
	if err != nil {
		return ansible.Result{}, err
	}
	delivery, err := s.app.Outputs(ctx, c)
	if err != nil {
		return ansible.Result{}, err
	}

	registered := delivery.Delivered
	delivery.Delivered, delivery.Withheld = delivery.Gate.Split(registered, secrets.Shown)
	undecided := slices.DeleteFunc(slices.Clone(delivery.Withheld), func(value *estate.Value) bool {
		return value.From.Sensitive != estate.NotChosen || len(value.From.Release) > 0 || len(c.Filter.Release) > 0
	})
	if len(undecided) > 0 {
		return ansible.Result{}, mustChoose(undecided)
	}

	secrets.NoteWithheld(s.app.Notes, slices.DeleteFunc(slices.Clone(delivery.Withheld), func(value *estate.Value) bool {
		return value.From.Sensitive == estate.WithholdAll
	}))
	return s.taskResult(c, delivery, registered)
}

var errMustChoose = fault.Usage("the task must say what becomes of its secrets")

func mustChoose(undecided []*estate.Value) error {
	return fault.Hint(
		fault.New(errMustChoose,
			"`no_log` hides the result, but a binary module's facts reach the fact cache, and these are secret: %s",
			fault.List(secretNames(undecided))),
		"`release: [NAME]` or `sensitive: true` makes them facts; `sensitive: false` leaves them only in the registered "+
			"`outputs`; the action plugin from `tfout install` needs neither")
}

// ModuleFailure is Failure for the binary module. no_log hides a failure's message, so the reason why a task must
// choose is given as a warning too.
func (s *Server) ModuleFailure(call ansible.Call, err error) []byte {
	if !errors.Is(err, errMustChoose) {
		return s.Failure(err)
	}

	// These cores hide the warnings as well, but warn of whatever follows the result.
	if call.Version != "" && version.Compare(call.Version, "2.19") < 0 {
		return fmt.Appendf(s.Failure(err), "\ntfout: %s", s.describe(err))
	}
	return ansible.Failure(s.describe(err), s.describe(err))
}

// action answers the action plugin, which hides a result that has a secret in it.
func (s *Server) action(ctx context.Context, call ansible.Call) ([]byte, error) {
	loads, err := takeLoads(call)
	if err != nil {
		return nil, err
	}
	layer, err := config.FromArguments(call.Args, config.Action)
	if err != nil {
		return nil, err
	}
	defaults := config.Defaults{Use: secrets.Used}
	if layer.Cacheable() {
		// The fact cache is plain text on disk.
		defaults.Use = secrets.Shown
	}
	c, err := s.configure(ctx, layer, defaults)
	if err != nil {
		return nil, err
	}

	delivery, err := s.app.Outputs(ctx, c)
	if err != nil {
		return nil, err
	}
	result, err := s.taskResult(c, delivery, delivery.Delivered)
	if err != nil {
		return nil, err
	}

	record := loads.record(c, delivery.States, delivery.Chosen)
	record.Variables = slices.Sorted(maps.Keys(result.Facts))
	records, err := loads.inPlay(record)
	if err != nil {
		return nil, err
	}

	result.Extra["loads"] = jsonvalue.Quote(string(jsonvalue.Encode(records)))
	result.Extra["_ansible_no_log"] = jsonvalue.Encode(slices.ContainsFunc(delivery.Delivered, (*estate.Value).IsSecret))
	result.Extra["_ansible_facts_cacheable"] = jsonvalue.Encode(c.Cacheable)
	result.Extra["secrets"] = jsonvalue.Encode(secretTexts(delivery.Delivered))
	return result.JSON()
}

// taskResult has what is delivered as facts, and registered as `outputs`.
func (s *Server) taskResult(
	c config.Config, delivery app.Delivery, registered []*estate.Value,
) (ansible.Result, error) {
	facts, err := s.app.Name(c, delivery, app.ForAnsible)
	if err != nil {
		return ansible.Result{}, err
	}
	byOwnName, _, err := ansible.NewVars(estate.Outputs(registered), ansible.Options{Wrapped: c.Wrapped, KeepNames: true})
	if err != nil {
		return ansible.Result{}, err
	}

	return ansible.Result{
		Facts:    facts.Vars,
		Warnings: s.warnings(note.Remark),
		Extra:    ansible.Vars{"outputs": jsonvalue.Object(byOwnName), "states": describeStates(delivery.States)},
	}, nil
}

func secretNames(values []*estate.Value) (names []string) {
	for _, value := range values {
		if value.IsSecret() {
			names = append(names, value.String())
		}
	}
	return names
}

func describeStates(states []*estate.State) json.RawMessage {
	var described []map[string]any
	for _, state := range states {
		entry := map[string]any{"location": state.Location, "serial": state.Serial, "lineage": nil}
		if state.Lineage != "" {
			entry["lineage"] = state.Lineage
		}
		if state.Name != "" {
			entry["name"] = state.Name
		}
		described = append(described, entry)
	}
	return jsonvalue.Encode(described)
}
