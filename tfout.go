// Package tfout reads the outputs of a Terraform or OpenTofu state, wherever it lives. It needs no terraform and no
// init, and it never writes.
//
// # Reading a state
//
// [Read] takes what the tfout command takes: a Terraform directory, a Terragrunt unit, a state file, or a URL such as
// s3://BUCKET/KEY. For a directory it finds the backend and the workspace as Terraform would. It signs in with
// Terraform's own settings and variables, retries faults that may pass, and opens OpenTofu's encrypted state.
//
//	state, err := tfout.Read(ctx, "../terraform", tfout.Options{Workspace: "prod"})
//
// # Values and secrets
//
// Each output's value is JSON, so that a number keeps every digit. Decode it into a type of your own. Sensitive outputs
// are included and marked; [outputs.Selection] sets them apart.
//
// # Errors
//
// An error names the state and the cause, and never holds a value or a credential. [Hint] returns what to do about it.
// These kinds are worth matching with [errors.Is]:
//
//   - [backends.ErrNotFound]: there is no such state or workspace.
//   - [backends.ErrDenied]: a credential is missing or was refused.
//   - [backends.ErrLocked]: an apply still holds the lock; see [Options.IfLocked].
//   - [ErrBreach]: an output is not what [Options.Expect] says.
//   - [outputs.ErrNoOutput]: the state has no outputs, and [Options.AllowEmpty] is not set.
//
// # Other backends, and a smaller program
//
// [Options.Drivers] takes a [backends.Driver] of your own. This package links every built-in one, with its SDK. A
// program that needs only one can open it with package [backends], and parse it with [outputs.Read].
package tfout

import (
	"context"
	"fmt"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/outputs"
)

// ErrBreach matches an output that is missing, or has another type than expected.
var ErrBreach = contract.ErrBreach

// Options adjust [Read]. The zero value reads what Terraform would.
type Options struct {
	// Workspace beats TF_WORKSPACE and the directory's selected one.
	Workspace string
	// At, if set, reads an earlier version: a serial, a time in RFC 3339, a version's ID, or "previous".
	At string
	// Backend names the state by a backend type and BackendConfig alone. The source must then be empty.
	Backend string
	// BackendConfig holds settings under Terraform's names, as for `init -backend-config`. They beat those in
	// BackendConfigFiles. Values are as in [backends.Source].
	BackendConfig      map[string]any
	BackendConfigFiles []string

	// Lineage, if set, refuses a state with any other.
	Lineage string
	// Expect holds outputs, by name, to Terraform type constraints such as "list(number)".
	Expect map[string]string
	// AllowEmpty accepts a state that has no outputs.
	AllowEmpty bool
	// Verify checks all of the JSON in a state, and not just the parts that are used.
	Verify bool
	// IfLocked is what to do while an apply holds the state's lock: "auto", "ignore", "warn", "fail" or "wait".
	// Empty is TFOUT_IF_LOCKED or else "auto", which waits until Timeout if it can see the lock.
	IfLocked string
	// AllowCommands lets a Terragrunt unit's run_cmd start programs.
	AllowCommands bool
	// Timeout limits the whole call, retries included. Zero is a minute.
	Timeout time.Duration

	// Env holds the variables that Terraform would read, such as TF_WORKSPACE and TF_ENCRYPTION. Nil is the process's
	// environment. The cloud SDKs' own credential chains always read the process's.
	Env map[string]string
	// Drivers are the backends to read from. Nil is the built-in ones, which package backends/all lists.
	Drivers backends.Drivers
	// Warn, if set, is told of what is probably a mistake, and of a wait for a lock.
	Warn func(message string)
}

// Read returns the outputs of the state that source names. It is safe for concurrent use.
func Read(ctx context.Context, source string, options Options) (*outputs.State, error) {
	env := environ.Env(options.Env)
	if env == nil {
		env = environ.FromProcess()
	}

	reader := app.New(env)
	if options.Drivers != nil {
		reader.Drivers = options.Drivers
	}
	if options.Warn != nil {
		log := &note.Log{Spell: spellAsField, OnNew: func(kind note.Kind, text string) {
			if kind == note.Warning || kind == note.Waiting {
				options.Warn(text)
			}
		}}
		reader.Notes = log.Add
	}

	return reader.ReadOne(ctx, config.Typed{
		Source: source, Backend: options.Backend, Workspace: options.Workspace, At: options.At,
		BackendConfig: options.BackendConfig, BackendConfigFiles: options.BackendConfigFiles,
		Lineage: options.Lineage, Expect: options.Expect, AllowEmpty: options.AllowEmpty, Verify: options.Verify,
		IfLocked: options.IfLocked, AllowCommands: options.AllowCommands, Timeout: options.Timeout,
	})
}

// Hint returns what can be done about an error from this module, or "" if there is nothing to add.
func Hint(err error) string { return fault.HintOf(err, spellAsField) }

func spellAsField(option fault.Option) string {
	fields := map[string]string{
		"workspace": "Workspace", "backend": "Backend", "backend_config": "BackendConfig",
		"allow_empty": "AllowEmpty", "timeout": "Timeout", "allow_commands": "AllowCommands", "if_locked": "IfLocked",
		"expect": "Expect",
	}
	field, exists := fields[option.Name]

	switch {
	case !exists:
		return "the tfout command's " + fault.AsFlag(option)
	case option.Key != "":
		return fmt.Sprintf("Options.%s[%q]", field, option.Key)
	case option.Value == "FILE":
		return "Options.BackendConfigFiles"
	case option.Name == "if_locked":
		return fmt.Sprintf("Options.%s = %q", field, option.Value)
	}
	return "Options." + field
}
