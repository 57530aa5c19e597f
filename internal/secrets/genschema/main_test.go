package main

import (
	"encoding/json"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/testkit"
)

func TestTable(t *testing.T) {
	var all tfjson.ProviderSchemas
	testkit.Check(json.Unmarshal([]byte(`{"format_version": "1.0", "provider_schemas": {"acme": {
		"data_source_schemas": {"acme_plain": {"block": {"attributes": {"id": {"type": "string"}}}}},
		"resource_schemas": {"acme_vm": {"block": {
			"attributes": {
				"key": {"type": "string", "sensitive": true},
				"key_wo": {"type": "string", "sensitive": true, "write_only": true},
				"client_token": {"type": "string"},
				"users": {"nested_type": {"nesting_mode": "map", "attributes": {"pin": {"type": "string", "sensitive": true}}}}},
			"block_types": {"disk": {"nesting_mode": "list", "block": {
				"attributes": {"key": {"type": "string", "sensitive": true}}}}}}}}}}}`), &all))

	testkit.Equal(t, table(all, []string{"acme=1.0"}), "# acme 1.0\nacme_vm -client_token disk.key key users.*.pin\n")
}
