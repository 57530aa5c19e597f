package jsonvalue

import (
	"encoding/json"
	"slices"
)

// ImpliedType returns a type that fits a value, in Terraform's JSON notation.
func ImpliedType(raw json.RawMessage) json.RawMessage {
	value, _ := Decode(raw)
	return Encode(typeOf(value))
}

func typeOf(value any) any {
	switch value := value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "bool"
	case []any:
		types := make([]any, len(value))
		for i, element := range value {
			types[i] = typeOf(element)
		}
		if !slices.ContainsFunc(types, func(element any) bool { return element != "string" }) {
			return []any{"list", "string"}
		}
		return []any{"tuple", types}
	case map[string]any:
		types, allStrings := map[string]any{}, true
		for key, element := range value {
			types[key] = typeOf(element)
			allStrings = allStrings && types[key] == "string"
		}
		if allStrings {
			return []any{"map", "string"}
		}
		return []any{"object", types}
	}
	return "dynamic"
}
