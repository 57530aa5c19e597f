// Package app has one function for each of tfout's jobs. The command line, the Ansible plugins and the Go API all
// call these, and add only their own input and output.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/connect/awskms"
	"github.com/tfout/tfout/internal/connect/azurevault"
	"github.com/tfout/tfout/internal/connect/gcpkms"
	"github.com/tfout/tfout/internal/connect/openbao"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/terraform/encryption"
)

// App holds what the jobs need from outside.
type App struct {
	load.Loader
	// OnRead, if set, is called when reading starts. It returns what to call at the end.
	OnRead func(*load.Progress) (done func())
	// Vault is set when Ansible can be asked to decrypt a config file.
	Vault document.Vault

	started time.Time
}

// New returns an app for one call, with the built-in drivers and key providers. It has nothing to say until Notes is
// set.
func New(env environ.Env) App {
	return App{
		Loader: load.Loader{
			Drivers: all.Drivers(),
			KeyProviders: encryption.KeyProviders{
				awskms.Name: awskms.Key, azurevault.Name: azurevault.Key, gcpkms.Name: gcpkms.Key, openbao.Name: openbao.Key,
			},
			AccountID: awsauth.AccountID,
			Env:       env,
		},
		started: time.Now(),
	}
}

// Configure resolves a call's options against the config file and the environment.
func (a App) Configure(ctx context.Context, call config.Layer, defaults config.Defaults) (config.Config, error) {
	env, err := config.FromEnvironment(a.Env, defaults)
	if err != nil {
		return config.Config{}, err
	}
	choice, err := config.ChooseFile(call, env, defaults, func(name string) bool {
		// A link that leads nowhere counts, so that it is an error and not passed over.
		info, err := os.Lstat(name)
		return err == nil && (info.Size() > 0 || !defaults.AddsToFile)
	})
	if err != nil {
		return config.Config{}, err
	}

	if choice.PassedOver {
		a.Notes.Say(note.Trace, config.PassedOverAdvice)
	}

	layers := config.Layers{Call: call, Env: env}
	if err := layers.SetFile(choice, func() (config.Layer, error) { return a.readConfigFile(ctx, choice) }); err != nil {
		return config.Config{}, err
	}

	resolved, err := config.Resolve(layers, defaults)
	for _, given := range resolved.Notes {
		a.Notes.Say(given.Kind, given.Words)
	}
	return resolved, err
}

func (a App) readConfigFile(ctx context.Context, choice config.FileChoice) (config.Layer, error) {
	path := fileio.Resolve("", choice.Path)
	a.Notes.Tracef("config file %s (from %s)", fault.Argument(path), choice.Origin)

	data, err := deadline.Run(ctx, deadline.From(a.started, choice.Timeout), func(context.Context) ([]byte, error) {
		return fileio.ReadText(path)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return config.Layer{}, fault.Hint(fmt.Errorf("config file %s: %w", fault.Argument(path), err),
			"it may be a pipe that nothing writes to")
	case err != nil && fileio.IsDir(path):
		// Ansible's -i takes the folder.
		return config.Layer{}, fault.Hint(fault.Usage("config file %w", err),
			"name the file in it, as in "+fileio.Join(path, "tfout.yml"))
	case err != nil:
		return config.Layer{}, fault.Usage("config file %w", err)
	}
	return config.FromFile(data, path, a.Env, a.Vault)
}
