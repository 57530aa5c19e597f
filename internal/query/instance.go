package query

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// instanceValue is what a path reaches in one instance.
type instanceValue struct {
	key, value json.RawMessage
	sensitive  bool
	err        error
}

// valueAt follows a path into an instance's attributes. An empty one gives them all.
func valueAt(resource outputs.Resource, path jsonvalue.Path) instanceValue {
	attributes, _ := jsonvalue.Decode(resource.Values())
	value, err := path.Get(attributes, 0)
	if err != nil {
		return instanceValue{err: missingAttribute(resource, path, err)}
	}

	encoded := jsonvalue.Encode(value)
	if jsonvalue.Depth(encoded) > fileio.MaxNesting {
		return instanceValue{err: fmt.Errorf("%s is nested too deeply: the limit is %d levels",
			resource.Address, fileio.MaxNesting)}
	}
	return instanceValue{key: resource.Key, value: encoded, sensitive: isSensitive(resource, path)}
}

func missingAttribute(resource outputs.Resource, path jsonvalue.Path, cause error) error {
	instance := AddressOf(resource).Instance()
	isInsideAttribute := path[0].Each || slices.Contains(AttributeNames(resource), path[0].Key)
	if isInsideAttribute && isSensitive(resource, path[:1]) {
		// Not wrapped, since its hint would list the secret's keys.
		return fault.New(outputs.ErrNoOutput, "%s: %v", instance, cause)
	}
	return fault.New(outputs.ErrNoOutput, "%s: %w", instance, cause)
}

// isSensitive errs towards yes, since marks miss some secrets: a whole instance counts, and so does anything in a
// state that could not record them.
func isSensitive(resource outputs.Resource, path jsonvalue.Path) bool {
	if len(path) == 0 || path[0].Each || resource.PredatesMarks {
		return true
	}
	if slices.ContainsFunc(resource.Sensitive, func(marked []string) bool { return overlaps(path, marked) }) {
		return true
	}

	// This finds the copies of marked values, and a mark inside a set, whose elements have no path.
	public := ProjectPublic(resource, map[string]bool{path[0].Key: true})
	return !reflect.DeepEqual(public.Find(path), public.Whole().Find(path))
}

// copiesSensitiveOutput catches a secret that only an output marks.
func copiesSensitiveOutput(value json.RawMessage, stored []outputs.Output) bool {
	var secrets Secrets
	for _, output := range stored {
		if output.Sensitive {
			decoded, _ := jsonvalue.Decode(output.Value)
			secrets = append(secrets, secretTexts(decoded)...)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(text string) bool { return len(text) < shortestDistinctive })

	decoded, _ := jsonvalue.Decode(value)
	return len(secrets.copiesIn(decoded, nil, nil)) > 0
}
