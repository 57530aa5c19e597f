package plugin

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
)

// This file answers the two lookups. Each takes its terms in the argument _terms, and gives their values in order.

func (s *Server) outputLookup(ctx context.Context, call ansible.Call) ([]byte, error) {
	reply, err := s.lookup(ctx, call, "output", s.app.Lookup)
	if errors.Is(err, app.ErrLooksLikeAddress) {
		err = fault.HintFirst(err, "for a value in a resource, use the lookup tfout.state.resource")
	}
	return reply, err
}

func (s *Server) resourceLookup(ctx context.Context, call ansible.Call) ([]byte, error) {
	return s.lookup(ctx, call, "resource", s.app.LookupResources)
}

type lookupJob func(context.Context, config.Config, app.Terms) (app.Found, error)

func (s *Server) lookup(ctx context.Context, call ansible.Call, noun string, job lookupJob) ([]byte, error) {
	texts, err := document.FromFlag("the "+noun+"'s name", call.Args["_terms"]).Texts()
	if err != nil {
		return nil, err
	}
	if len(texts) == 0 {
		return nil, fault.Usage("name at least one %s", noun)
	}
	delete(call.Args, "_terms")

	terms := app.Terms{Texts: texts}
	if fallback, isGiven := call.Args["default"]; isGiven {
		terms.Default = jsonvalue.Encode(fallback)
	}
	c, err := s.configureLookup(ctx, call, config.Defaults{Use: secrets.Used})
	if err != nil {
		return nil, err
	}
	found, err := job(ctx, c, terms)
	if err != nil {
		return nil, err
	}

	values := make([]json.RawMessage, len(texts))
	for i, output := range found.Values {
		// The value may end up in a task's result, where a marker would be obeyed.
		if _, err := (ansible.Vars{texts[i]: output.JSON}).UnmarkedJSON(); err != nil {
			return nil, err
		}
		values[i] = output.JSON
	}
	return jsonvalue.Encode(map[string]any{
		"values": values, "secrets": secretTexts(found.Values), "warnings": s.warnings(),
	}), nil
}
