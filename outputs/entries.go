package outputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file turns each format's entry for one output into an Output.

var errOutputsShape = errors.New(`damaged state: "outputs" is not an object`)

func splitOutputs(raw []byte) (map[string][]byte, error) {
	if raw != nil && !isObject(raw) && string(raw) != "null" {
		return nil, errOutputsShape
	}
	entries := map[string][]byte{}
	for key, entry := range jsonvalue.Members(raw) {
		name := string(key)
		if _, seen := entries[name]; seen {
			return nil, fmt.Errorf("damaged state: output %q appears twice", name)
		}
		entries[name] = entry
	}
	return entries, nil
}

func parseOutputs(entries map[string][]byte, parse func(entry []byte) (Output, error)) ([]Output, error) {
	found := make([]Output, 0, len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		output, err := parse(entries[name])
		if err != nil {
			return nil, fmt.Errorf("output %q %w", name, err)
		}
		output.Name = name
		found = append(found, output)
	}
	return found, nil
}

// allAreOutputs recognises `output -json` by shape, since an output may be called "version" or "outputs".
func allAreOutputs(members map[string][]byte) bool {
	for _, member := range members {
		var hasValue, hasFlag bool
		for name, value := range jsonvalue.Members(member) {
			hasValue = hasValue || string(name) == "value"
			hasFlag = hasFlag || string(name) == "sensitive" && (value[0] == 't' || value[0] == 'f')
		}
		if !hasValue || !hasFlag {
			return false
		}
	}
	return true
}

func parseOutputV4(entry []byte) (Output, error) {
	var output Output
	var sensitive json.RawMessage
	for name, value := range jsonvalue.Members(entry) {
		var field *json.RawMessage
		switch string(name) {
		case "value":
			field = &output.Value
		case "type":
			field = &output.Type
		case "sensitive":
			field = &sensitive
		default:
			continue
		}

		if *field != nil {
			return output, fmt.Errorf("has %q twice", name)
		}
		*field = value
	}

	switch string(sensitive) {
	case "true":
		output.Sensitive = true
	case "", "false", "null":
	default:
		return output, errors.New(`has a "sensitive" that is neither true nor false`)
	}
	return tidy(output)
}

// parseOutputV3 works out the type, which these versions record only as "string", "list" or "map".
func parseOutputV3(entry []byte) (Output, error) {
	output, err := parseOutputV4(entry)
	if err == nil {
		output.Type = jsonvalue.ImpliedType(output.Value)
	}
	return output, err
}

func parseOutputV1(entry []byte) (Output, error) { return tidy(Output{Value: entry}) }

func tidy(output Output) (Output, error) {
	if output.Value == nil {
		return output, errors.New("has no value")
	}
	if jsonvalue.Depth(output.Value) > fileio.MaxNesting {
		return output, fmt.Errorf("is nested too deeply: the limit is %d levels", fileio.MaxNesting)
	}

	var err error
	output.Value, err = canonical(output.Value)
	if err != nil {
		return output, err
	}

	if output.Type == nil {
		output.Type = jsonvalue.ImpliedType(output.Value)
	}
	output.Type, err = canonical(output.Type)
	return output, err
}

func canonical(raw []byte) (json.RawMessage, error) {
	if raw[0] != '{' && raw[0] != '[' && bytes.IndexByte(raw, '\\') < 0 {
		return raw, nil
	}
	value, err := jsonvalue.Canonical(bytes.Clone(raw))
	if err != nil {
		// The syntax has been checked, which leaves this cause. The error's own text would quote the key.
		return nil, errors.New("holds a map with the same key twice")
	}
	return value, nil
}
