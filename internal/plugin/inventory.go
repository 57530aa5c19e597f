package plugin

import (
	"cmp"
	"context"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
)

func (s *Server) inventory(ctx context.Context, call ansible.Call) ([]byte, error) {
	built, err := s.buildInventory(ctx, call)
	if err != nil {
		return nil, err
	}
	return s.inventoryReply(built.Inventory)
}

func (s *Server) buildInventory(ctx context.Context, call ansible.Call) (app.Inventory, error) {
	c, err := s.configureLookup(ctx, call, config.Defaults{Ambient: true})
	if err != nil {
		return app.Inventory{}, err
	}
	built, err := s.app.Inventory(ctx, c)
	if err != nil || built.Empty != nil {
		return app.Inventory{}, cmp.Or(err, built.Empty)
	}

	if advice := built.MissedAdvice(); advice != nil && len(built.Inventory.Hosts) == 0 {
		s.app.Notes.Warnf("%s gives no host, and machines were passed over: %s", c.File, advice(fault.AsKey))
	}
	return built, nil
}

func (s *Server) inventoryReply(inventory ansible.Inventory) ([]byte, error) {
	listed, err := inventory.UnmarkedJSON()
	if err != nil {
		return nil, err
	}
	return jsonvalue.Object(ansible.Vars{
		"inventory": listed, "templates": jsonvalue.Encode(inventory.Templates),
		"warnings": jsonvalue.Encode(s.notes.Texts(note.Warning)),
	}), nil
}
