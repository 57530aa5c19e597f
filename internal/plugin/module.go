// Package plugin answers Ansible: as the binary module, and for the collection's action, lookup and inventory
// plugins. Every answer is JSON.
package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// Server answers calls.
type Server struct {
	Loader load.Loader
	// Warnings gathers those of one call.
	Warnings *Warnings
}

// Warnings is safe for concurrent use.
type Warnings struct {
	mutex sync.Mutex
	list  []string
}

// Add keeps a warning.
func (w *Warnings) Add(warning string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.list = append(w.list, warning)
}

func (w *Warnings) all() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return append([]string{}, w.list...)
}

// Module answers a call of the binary module. It cannot hide its own result, so only no_log releases secrets.
func (s Server) Module(ctx context.Context, call ansible.Call) ([]byte, error) {
	var args config.Args
	if _, given := call.Args["cacheable"]; given {
		return nil, fault.Hint(fault.Usage("cacheable is an argument of the action plugin"), "a binary module's facts always reach the fact cache")
	}
	if err := args.Read(document.FromJSON(call.Args), config.Module); err != nil {
		return nil, err
	}
	request, err := s.request(&args, config.Defaults{Release: call.NoLog})
	if err != nil {
		return nil, err
	}
	needsNoLog := func(what string) error {
		return fault.Hint(fault.Usage("%s needs `no_log: true` on the task, since a binary module cannot hide its result", what),
			"add it, or use the action plugin from `tfout install`")
	}
	if !call.NoLog && slices.ContainsFunc(request.States, func(state load.State) bool { return state.Sensitive }) {
		return nil, needsNoLog("`sensitive: true`")
	}
	hint := "`no_log: true` on the task releases them"
	if call.NoLog {
		hint = "`sensitive: true` releases them"
	}
	result, secrets, err := s.facts(ctx, &args, request, hint)
	if err != nil {
		return nil, err
	}
	if len(secrets) > 0 && !call.NoLog {
		return nil, needsNoLog("asking for the sensitive " + fault.List(fullNames(secrets)))
	}
	return result.JSON()
}

// action answers the action plugin, which hides a result that has a secret in it.
func (s Server) action(ctx context.Context, call ansible.Call) ([]byte, error) {
	result, secrets, err := s.actionResult(ctx, call)
	if err != nil {
		return nil, err
	}
	result.Extra["secrets"] = jsonvalue.Encode(secretTexts(secrets...))
	return result.JSON()
}

func (s Server) legacyAction(ctx context.Context, call ansible.Call) ([]byte, error) {
	result, secrets, err := s.actionResult(ctx, call)
	if err != nil {
		return nil, err
	}
	plugin := legacyAction{core: parseCoreVersion(call.Version), cacheable: string(result.Extra["_ansible_facts_cacheable"]) == "true"}
	if err := plugin.check(fullNames(secrets)); err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, plugin.warnings()...)
	return result.JSON()
}

// secretTexts returns the strings in the sensitive outputs, for the cores that can mask them wherever they are printed.
func secretTexts(list ...outputs.Output) []string {
	texts := []string{}
	for _, output := range list {
		if !output.Sensitive {
			continue
		}
		jsonvalue.ReplaceStrings(output.Value, func(quoted []byte, isKey bool) []byte {
			if !isKey {
				texts = append(texts, jsonvalue.Text(quoted))
			}
			return nil
		})
	}
	return texts
}

func (s Server) actionResult(ctx context.Context, call ansible.Call) (ansible.Result, []outputs.Output, error) {
	var args config.Args
	if err := args.Read(document.FromJSON(call.Args), config.Action); err != nil {
		return ansible.Result{}, nil, err
	}
	// The fact cache is plain text on disk.
	request, err := s.request(&args, config.Defaults{Release: !args.Cacheable})
	if err != nil {
		return ansible.Result{}, nil, err
	}
	result, secrets, err := s.facts(ctx, &args, request, "`sensitive: true` releases them")
	if err != nil {
		return result, nil, err
	}
	result.Extra["_ansible_no_log"] = jsonvalue.Encode(len(secrets) > 0)
	result.Extra["_ansible_facts_cacheable"] = jsonvalue.Encode(args.Cacheable)
	return result, secrets, nil
}

func (s Server) request(args *config.Args, defaults config.Defaults) (load.Request, error) {
	defaults.Warn = s.Warnings.Add
	request, err := args.Request(defaults)
	if err == nil && request.ReadsStdin() {
		err = fault.Usage("Ansible has no standard input to read a state from")
	}
	return request, err
}

func (s Server) read(ctx context.Context, request load.Request) (*load.Result, error) {
	loaded, err := s.Loader.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.RequireOutputs(nil)
}

// facts also returns the sensitive outputs that the result holds.
func (s Server) facts(ctx context.Context, args *config.Args, request load.Request, releaseHint string) (result ansible.Result, secrets []outputs.Output, err error) {
	loaded, err := s.read(ctx, request)
	if err != nil {
		return result, nil, err
	}
	delivered, withheld, err := loaded.Merged(false)
	if err != nil {
		return result, nil, err
	}
	facts, renames, err := ansible.NewVars(delivered, ansible.Options{Prefix: args.Prefix, Namespace: args.Namespace, Wrapped: args.Wrapped})
	if err != nil {
		return result, nil, err
	}
	byOwnName, _, err := ansible.NewVars(delivered, ansible.Options{Wrapped: args.Wrapped, KeepNames: true})
	if err != nil {
		return result, nil, err
	}
	result = ansible.Result{Facts: facts, Warnings: append(s.Warnings.all(), RenameWarnings(renames)...), Extra: ansible.Vars{
		"outputs": jsonvalue.Object(byOwnName), "states": describeStates(loaded),
	}}
	if len(withheld) > 0 {
		result.Warnings = append(result.Warnings, WithheldWarning(withheld, releaseHint))
	}
	for _, output := range delivered {
		if output.Sensitive {
			secrets = append(secrets, output)
		}
	}
	return result, secrets, nil
}

func describeStates(loaded *load.Result) json.RawMessage {
	var states []map[string]any
	for _, state := range loaded.States {
		described := map[string]any{"location": state.Location, "serial": state.Serial, "lineage": nil}
		if state.Lineage != "" {
			described["lineage"] = state.Lineage
		}
		if state.Name != "" {
			described["name"] = state.Name
		}
		states = append(states, described)
	}
	return jsonvalue.Encode(states)
}

// RenameWarnings words the renames that a user would not expect, which is all but those of dashes.
func RenameWarnings(renames []ansible.Rename) (warnings []string) {
	for _, rename := range renames {
		if strings.ReplaceAll(rename.Output, "-", "_") != rename.Variable {
			warnings = append(warnings, fmt.Sprintf("%s arrives as %s, since Ansible reserves or cannot use that name", rename.Output, rename.Variable))
		}
	}
	return warnings
}

// WithheldWarning names the outputs that were kept back.
func WithheldWarning(withheld []outputs.Output, releaseHint string) string {
	return fmt.Sprintf("withheld as sensitive: %s (%s)", fault.List(fullNames(withheld)), releaseHint)
}

func fullNames(list []outputs.Output) []string {
	names := make([]string, len(list))
	for i, output := range list {
		names[i] = output.FullName()
	}
	return names
}

// Failure is the answer for an error.
func (s Server) Failure(err error) []byte {
	message := err.Error()
	if hint := fault.HintOf(err); hint != "" {
		message += " (hint: " + hint + ")"
	}
	// In the message, since they may be the cause and 0.1.0's plugins show nothing else.
	for _, warning := range s.Warnings.all() {
		message += " (warning: " + warning + ")"
	}
	return ansible.Failure(fault.Scrub(message))
}
