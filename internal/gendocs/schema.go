package main

import (
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file writes the config file's JSON Schema. It is for editors, so it checks keys and shapes, and leaves the
// meaning of values to tfout.

type object = map[string]any

var (
	scalar   = object{"type": []string{"string", "number", "boolean", "null"}}
	variable = object{"type": "string", "pattern": `\$\{\w+\}`}
	// An editor's YAML takes yes and no for text.
	boolean = anyOf(object{"type": "boolean"}, variable, object{"enum": []string{"yes", "no", "on", "off"}})
	texts   = oneOrMany(scalar)
	anyMap  = object{"type": "object"}
)

func anyOf(choices ...object) object { return object{"anyOf": choices} }

func oneOrMany(item object) object { return anyOf(item, object{"type": "array", "items": item}) }

func definition(name string) object { return object{"$ref": "#/definitions/" + name} }

func mapOf(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func schema() string {
	root := optionsSchema(config.File)
	root["$schema"], root["$comment"], root["title"] = "http://json-schema.org/draft-07/schema#", notice, "tfout config"
	root["definitions"] = object{
		"state": optionsSchema(config.Entry), "rule": keysSchema(hostrule.RuleKeys), "join": keysSchema(hostrule.JoinKeys),
	}

	text, _ := jsonvalue.Indent(jsonvalue.Encode(root))
	return string(text)
}

func optionsSchema(scope config.Scope) object {
	properties := object{}
	for _, option := range config.In(scope) {
		described := object{"description": option.Help, "allOf": []object{valueSchema(option)}}
		properties[option.Name] = described
		if option.Alias != "" {
			properties[option.Alias] = described
		}
	}
	return mapOf(properties)
}

func valueSchema(option *config.Option) object {
	switch {
	case option.Choices != nil:
		return anyOf(object{"enum": option.Choices}, variable)
	case option.BelongsToAnsible():
		return object{}
	case option.Name == "states":
		return oneOrMany(anyOf(scalar, definition("state")))
	case option.Name == "group_by":
		return oneOrMany(anyOf(scalar, keysSchema(hostrule.GroupByKeys)))
	case option.Name == "via":
		return anyOf(scalar, keysSchema(hostrule.ViaKeys))
	case option.Name == "hosts":
		return object{"type": "array", "items": definition("rule")}
	}

	return map[config.Kind]object{
		config.Text: scalar, config.Bool: boolean, config.List: texts, config.Repeated: oneOrMany(anyOf(scalar, anyMap)),
	}[option.Kind]
}

func keysSchema(keys []string) object {
	properties := object{}
	for _, key := range keys {
		switch {
		case key == "joins":
			properties[key] = oneOrMany(definition("join"))
		case key == "shape":
			properties[key] = object{"enum": []string{hostrule.ShapeHost, hostrule.ShapeTable}}
		case key == "via":
			properties[key] = anyOf(scalar, keysSchema(hostrule.ViaKeys))
		case key == "vars":
			properties[key] = anyOf(anyMap, texts)
		case slices.Contains([]string{"optional", "prefer", "any_state"}, key):
			properties[key] = boolean
		case slices.Contains([]string{"where", "set", "zip"}, key):
			properties[key] = anyMap
		default:
			properties[key] = texts
		}
	}
	return mapOf(properties)
}
