package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/sshagent"
	"github.com/tfout/tfout/outputs"
)

// EnvironmentAndKeys is Environment, and the private keys at these paths. No variable holds one of those keys.
func (a App) EnvironmentAndKeys(
	ctx context.Context, c config.Config, paths []string,
) (Environment, []sshagent.Key, error) {
	if len(paths) == 0 {
		exported, err := a.Environment(ctx, c)
		return exported, nil, err
	}

	states, err := a.Read(ctx, c)
	if err != nil {
		return Environment{}, nil, err
	}
	keys, err := findKeys(states.Selection, paths)
	if err != nil {
		return Environment{}, nil, err
	}
	merged, err := states.Selection.Merge()
	if err != nil {
		return Environment{}, nil, err
	}

	var exported query.Merged
	exported.Withheld = merged.Withheld
	for _, output := range merged.Delivered {
		if !holdsKey(output, keys) {
			exported.Delivered = append(exported.Delivered, output)
			continue
		}

		exported.Withheld = append(exported.Withheld, output)
		if _, isText := jsonvalue.String(output.Value); !isText {
			a.Warn(fmt.Sprintf("%s is not in the environment, since it holds a key of the agent's", output.FullName()))
		}
	}

	variables, err := format.Variables(exported, c.PrefixOr(format.DefaultPrefix))
	merged.Delivered = exported.Delivered
	isKey := func(output outputs.Output) bool { return holdsKey(output, keys) }
	merged.Withheld = slices.DeleteFunc(slices.Clone(merged.Withheld), isKey)
	return Environment{Delivery{states, merged}, variables}, keys, err
}

// findKeys looks past the filters, which are about the environment.
func findKeys(selection query.Selection, paths []string) (keys []sshagent.Key, err error) {
	index := selection.Index(selection.All())
	for _, path := range paths {
		found, err := index.Find(path)
		if err != nil {
			return nil, err
		}

		text, _ := jsonvalue.String(found.Value)
		key, err := sshagent.ParseKey(path, text)
		if err != nil {
			return nil, fmt.Errorf("output %q %w", path, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func holdsKey(output outputs.Output, keys []sshagent.Key) bool {
	for literal := range jsonvalue.Strings(output.Value) {
		text := jsonvalue.Text(literal.Quoted)
		if slices.ContainsFunc(keys, func(key sshagent.Key) bool { return key.IsIn(text) }) {
			return true
		}
	}
	return false
}
