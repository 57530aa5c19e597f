package plugin

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/version"
)

// Protocol is what the binary and the collection must agree on; PROTOCOL in plugin_utils/binary.py is its twin. It
// changes only when one could misread the other, so that an upgrade of the binary does not stop working plays.
const Protocol = "2"

// Plugin answers one of the collection's plugins, which gives its kind and its protocol.
func (s Server) Plugin(ctx context.Context, kind, protocol string, input []byte) ([]byte, error) {
	answer := map[string]func(context.Context, ansible.Call) ([]byte, error){
		"action": s.action, "lookup": s.lookup, "inventory": s.inventory,
	}[kind]
	if protocol == legacyProtocol && kind == "action" {
		answer = s.legacyAction
	}
	if protocol != Protocol && protocol != legacyProtocol || answer == nil {
		return nil, fault.Hint(fmt.Errorf("the installed Ansible plugins (protocol %s) do not match tfout %s (protocol %s)", protocol, version.Number, Protocol),
			reinstallHint)
	}
	call, err := ansible.ParseCall(input)
	if err != nil {
		return nil, err
	}
	return answer(ctx, call)
}

// lookup takes the names to find in the argument _terms, and answers with their values in that order.
func (s Server) lookup(ctx context.Context, call ansible.Call) ([]byte, error) {
	names, err := document.FromFlag("the output's name", call.Args["_terms"]).Texts()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault.Usage("name at least one output")
	}
	delete(call.Args, "_terms")
	var args config.Args
	if err := args.Read(document.FromJSON(call.Args), config.Lookup); err != nil {
		return nil, err
	}
	request, err := s.request(&args, config.Defaults{Release: true})
	if err != nil {
		return nil, err
	}
	loaded, err := s.read(ctx, request)
	if err != nil {
		return nil, err
	}
	values := make([]json.RawMessage, len(names))
	secrets := []string{}
	for i, name := range names {
		found, err := loaded.Get(name)
		if err != nil {
			return nil, err
		}
		// The value may end up in a task's result, where a marker would be obeyed.
		if _, err := (ansible.Vars{name: found.Value}).UnmarkedJSON(); err != nil {
			return nil, err
		}
		values[i] = found.Value
		secrets = append(secrets, secretTexts(found.Output)...)
	}
	return jsonvalue.Encode(map[string]any{"values": values, "secrets": secrets, "warnings": s.Warnings.all()}), nil
}

func (s Server) inventory(ctx context.Context, call ansible.Call) ([]byte, error) {
	var args config.Args
	if err := args.Read(document.FromJSON(call.Args), config.Lookup); err != nil {
		return nil, err
	}
	request, err := s.request(&args, config.Defaults{Ambient: true})
	if err != nil {
		return nil, err
	}
	built, err := BuildInventory(&args, request, func(request load.Request) (*load.Result, error) { return s.Loader.Read(ctx, request) })
	if err != nil {
		return nil, err
	}
	if built.Empty != nil {
		return nil, built.Empty
	}
	text, err := built.Inventory.UnmarkedJSON()
	return jsonvalue.Object(ansible.Vars{"inventory": text, "warnings": jsonvalue.Encode(s.Warnings.all())}), err
}

// BuildInventory is shared by the inventory plugin and the inventory script, which differ in how they read.
func BuildInventory(args *config.Args, request load.Request, read func(load.Request) (*load.Result, error)) (*inventory.Built, error) {
	builder, err := inventory.NewBuilder(args.Hosts)
	if err != nil {
		return nil, err
	}
	request.NewSink = builder.NewSink
	loaded, err := read(request)
	if err != nil {
		return nil, err
	}
	built, err := builder.Build(loaded, ansible.Options{Prefix: args.Prefix, Namespace: args.Namespace})
	if err != nil {
		return nil, err
	}
	for _, warning := range built.Warnings {
		request.Warn(warning)
	}
	return built, nil
}
