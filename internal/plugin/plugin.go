// Package plugin answers Ansible: as the binary module, and for the collection's action, lookup, inventory and
// vars plugins. Every answer is JSON.
package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/version"
)

// Protocol is what the binary and the collection must agree on; PROTOCOL in plugin_utils/binary.py is its twin.
const Protocol = "3"

// Server answers one call.
type Server struct {
	app   app.App
	notes *note.Log
	// OnWait, if set, is given a line to send at once, and the answer then leaves that out.
	OnWait func(line []byte)
}

// NewServer returns a server that puts the app's notes in its answer.
func NewServer(a app.App) *Server {
	s := &Server{app: a, notes: &note.Log{Spell: fault.AsKey}}
	s.app.Notes = s.notes.Add
	s.notes.OnNew = func(kind note.Kind, text string) {
		if kind == note.Waiting && s.OnWait != nil {
			s.OnWait(jsonvalue.Encode(map[string]any{"waiting": text}))
		}
	}
	return s
}

// warnings returns the notes for the answer: the warnings, and those of further kinds.
func (s *Server) warnings(further ...note.Kind) []string {
	if s.OnWait == nil {
		further = append(further, note.Waiting)
	}
	return s.notes.Texts(append(further, note.Warning)...)
}

// Answer answers one of the collection's plugins, which gives its kind and its protocol.
func (s *Server) Answer(ctx context.Context, kind, protocol string, request []byte) ([]byte, error) {
	answers := map[string]func(context.Context, ansible.Call) ([]byte, error){
		"action": s.action, "lookup": s.outputLookup, "resource": s.resourceLookup, "inventory": s.inventory,
		"vars": s.groupVars,
	}
	if protocol != Protocol || answers[kind] == nil {
		return nil, fault.Hint(
			fmt.Errorf("the installed Ansible plugins (protocol %s) do not match tfout %s (protocol %s)",
				protocol, version.Number, Protocol),
			"run `tfout install` again, with --short-name if that is how the plugins were installed")
	}

	call, err := ansible.ParseCall(request)
	if err != nil {
		return nil, err
	}
	s.app.Vault = takeVault(call)

	reply, err := answers[kind](ctx, call)
	if encrypted, ok := errors.AsType[document.Encrypted](err); ok {
		return jsonvalue.Encode(map[string]any{"decrypt": encrypted.Texts}), nil
	}
	return reply, err
}

// takeVault removes what the plugin has decrypted from its arguments. A plugin that gives this argument, even empty,
// answers a reply of `decrypt` by calling again with those texts in it.
func takeVault(call ansible.Call) document.Vault {
	given, canDecrypt := call.Args["_vault"].(map[string]any)
	if !canDecrypt {
		return nil
	}
	delete(call.Args, "_vault")

	vault := document.Vault{}
	for ciphertext, value := range given {
		vault[ciphertext] = nil
		if plain, isDecrypted := value.(string); isDecrypted {
			vault[ciphertext] = &plain
		}
	}
	return vault
}

// Failure is the answer for an error.
func (s *Server) Failure(err error) []byte { return ansible.Failure(s.describe(err)) }

func (s *Server) describe(err error) string {
	message := err.Error()
	if hint := fault.HintOf(err, fault.AsKey); hint != "" {
		message += " (hint: " + hint + ")"
	}

	// In the message, since they may be the cause.
	for _, warning := range s.notes.Texts(note.Warning) {
		message += " (warning: " + warning + ")"
	}
	return message
}

func (s *Server) configure(ctx context.Context, call config.Layer, defaults config.Defaults) (config.Config, error) {
	resolved, err := s.app.Configure(ctx, call, defaults)
	if err == nil && resolved.ReadsStdin() {
		err = fault.Usage("Ansible has no standard input to read a state from")
	}
	return resolved, err
}

// configureLookup is for the two plugins that are not tasks.
func (s *Server) configureLookup(
	ctx context.Context, call ansible.Call, defaults config.Defaults,
) (config.Config, error) {
	layer, err := config.FromArguments(call.Args, config.Lookup)
	if err != nil {
		return config.Config{}, err
	}
	return s.configure(ctx, layer, defaults)
}

// secretTexts returns the strings that a core which can mask them should, wherever they are printed.
func secretTexts(values []*estate.Value) []string {
	texts := []string{}
	for _, value := range values {
		texts = append(texts, secrets.Texts(value)...)
	}
	return texts
}
