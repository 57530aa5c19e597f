package app

import (
	"context"
	"slices"
	"time"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/scaffold"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// InitRequest is what `tfout init` was told.
type InitRequest struct {
	Root         string
	Environments []string
	IsOffline    bool
}

// WithoutStateVariables drops the variables that choose a state for one run, since init's files are for every run.
func WithoutStateVariables(env environ.Env) environ.Env {
	return env.Without("TF_WORKSPACE", hcleval.InitArgsVariable, hcleval.ArgsVariable)
}

// Init surveys the config's one source, and plans the config files for it. It writes nothing.
func (a App) Init(ctx context.Context, c config.Config, request InitRequest) (scaffold.Project, error) {
	purpose := load.Survey
	if request.IsOffline {
		purpose = load.SurveyOffline
	}
	states, err := a.Survey(ctx, c, purpose)
	if load.IsAbsent(err) {
		return scaffold.Project{}, fault.Hint(fault.Reword(err, "found no Terraform stack in "+request.Root),
			"name the folder that has the Terraform, as in `tfout init ../infra`; with a local state, apply it first")
	}
	if err != nil {
		return scaffold.Project{}, err
	}

	// Environments that differ only in their settings files share their patterns.
	matches := map[string]map[string]string{}
	expand := func(pattern string) map[string]string {
		if matches[pattern] == nil {
			matches[pattern] = a.Expand(ctx, pattern)
		}
		return matches[pattern]
	}

	project, err := scaffold.Plan(scaffold.Input{
		Root: request.Root, States: states, Environments: request.Environments, IsOffline: request.IsOffline,
		Expand: expand,
	})
	if err != nil {
		return scaffold.Project{}, err
	}

	for _, file := range project.Files {
		isUnread := func(entry *scaffold.Entry) bool { return !entry.IsRead && !entry.NeverApplied() }
		if !slices.ContainsFunc(file.Entries, isUnread) {
			a.findHosts(ctx, c, file)
		}
	}
	return project, ctx.Err()
}

// findHosts builds the inventory from the file's own text, so that what it says of the hosts has been tried.
func (a App) findHosts(ctx context.Context, c config.Config, file *scaffold.File) {
	result, err := a.tryFile(ctx, c, file)
	if err != nil {
		file.Hosts.Err = err
		return
	}

	if len(result.Inventory.Hosts) == 0 {
		file.Hosts.Rules, file.Hosts.Suggestions = scaffold.ChooseRules(result.AddressLike)
		for _, lookalike := range result.Lookalikes {
			file.Hosts.Suggestions = append(file.Hosts.Suggestions, lookalike.Rule)
		}
	}
	if len(file.Hosts.Rules) > 0 {
		result, err = a.tryFile(ctx, c, file)
	}
	if err != nil {
		// The rules do not go together.
		file.Hosts.Rules, file.Hosts.Suggestions = nil, slices.Concat(file.Hosts.Rules, file.Hosts.Suggestions)
	}

	var tags []map[string]any
	for _, variables := range result.Inventory.Hosts {
		tags = append(tags, jsonvalue.DecodeObject(variables[inventory.TagsVariable]))
	}
	file.Hosts.IsKnown, file.Hosts.Count, file.Hosts.Tags = true, len(tags), scaffold.ChooseTags(tags)
}

// tryFile takes the limits of the call. It waits for no lock, since it only wants to see what kind of hosts there are.
func (a App) tryFile(ctx context.Context, call config.Config, file *scaffold.File) (Inventory, error) {
	layer, err := config.FromFile(file.Text(), file.Path, a.Env, nil)
	if err != nil {
		return Inventory{}, err
	}
	c, err := config.Resolve(config.Layers{File: layer}, config.Defaults{Use: secrets.Shown})
	if err != nil {
		return Inventory{}, err
	}

	c.Timeout, c.AllowCommands = call.Timeout, call.AllowCommands
	for i := range c.States {
		c.States[i].IfLocked = load.IgnoreLock
	}
	a.Notes, a.started = nil, time.Now()
	return a.Inventory(ctx, c)
}
