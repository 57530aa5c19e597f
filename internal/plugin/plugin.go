// Package plugin answers Ansible: as the binary module, and for the collection's action, lookup, inventory and
// vars plugins. Every answer is JSON.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/version"
	"github.com/tfout/tfout/outputs"
)

// Protocol is what the binary and the collection must agree on; PROTOCOL in plugin_utils/binary.py is its twin.
const Protocol = "3"

// Server answers one call.
type Server struct {
	app app.App

	mutex    sync.Mutex
	warnings []string
}

// NewServer returns a server that puts the app's warnings in its answer.
func NewServer(a app.App) *Server {
	server := &Server{app: a}
	server.app.Warn = server.warn
	return server
}

func (s *Server) warn(warning string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.warnings = append(s.warnings, warning)
}

func (s *Server) allWarnings() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return append([]string{}, s.warnings...)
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
func (s *Server) Failure(err error) []byte {
	message := err.Error()
	if hint := fault.HintOf(err, fault.AsKey); hint != "" {
		message += " (hint: " + hint + ")"
	}

	// In the message, since they may be the cause.
	for _, warning := range s.allWarnings() {
		message += " (warning: " + warning + ")"
	}
	return ansible.Failure(fault.Scrub(message))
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

// secretTexts returns the strings in the sensitive outputs, for the cores that can mask them wherever they are printed.
func secretTexts(list []outputs.Output) []string {
	texts := []string{}
	for _, output := range sensitiveAmong(list) {
		for literal := range jsonvalue.Strings(output.Value) {
			if !literal.IsKey {
				texts = append(texts, jsonvalue.Text(literal.Quoted))
			}
		}
	}
	return texts
}

func sensitiveAmong(list []outputs.Output) (sensitive []outputs.Output) {
	for _, output := range list {
		if output.Sensitive {
			sensitive = append(sensitive, output)
		}
	}
	return sensitive
}
