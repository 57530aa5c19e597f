package outputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file turns each format's entry for one output into an Output.

var errOutputsShape = errors.New(`damaged state: "outputs" is not an object`)

// namedEntry is one output's name and its unparsed object.
type namedEntry struct {
	name string
	raw  []byte
}

// splitOutputs keeps the state's order, which is by name as a rule, so that sorting costs nothing.
func splitOutputs(raw []byte) ([]namedEntry, error) {
	if raw != nil && !isObject(raw) && string(raw) != "null" {
		return nil, errOutputsShape
	}

	var entries []namedEntry
	for name, object := range jsonvalue.Members(raw) {
		entries = append(entries, namedEntry{string(name), object})
	}
	return entries, nil
}

func entriesOf(members map[string][]byte) (entries []namedEntry) {
	for name, object := range members {
		entries = append(entries, namedEntry{name, object})
	}
	return entries
}

// parseOutputs returns the outputs in the order of their names.
func parseOutputs(entries []namedEntry, parse func(entry []byte) (Output, error)) ([]Output, error) {
	slices.SortFunc(entries, func(a, b namedEntry) int { return strings.Compare(a.name, b.name) })

	found := make([]Output, 0, len(entries))
	for i, entry := range entries {
		if i > 0 && entry.name == entries[i-1].name {
			return nil, fmt.Errorf("damaged state: output %q appears twice", entry.name)
		}

		output, err := parse(entry.raw)
		if err != nil {
			return nil, fmt.Errorf("output %q %w", entry.name, err)
		}
		output.Name = entry.name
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
