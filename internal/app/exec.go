package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/sshagent"
)

// EnvironmentAndKeys is Environment, and the private keys at these paths. No variable holds one of those keys, even if it is
// released. The program is then a play, whose gathered facts put its environment in the cache, so other secrets too must be
// released.
func (a App) EnvironmentAndKeys(
	ctx context.Context, c config.Config, paths []string,
) (Environment, []sshagent.Key, error) {
	if len(paths) == 0 {
		exported, err := a.Environment(ctx, c)
		return exported, nil, err
	}

	selection, err := a.Read(ctx, c)
	if err != nil {
		return Environment{}, nil, err
	}
	keys, err := findKeys(selection, paths)
	if err != nil {
		return Environment{}, nil, err
	}

	holders := a.takeKeyHolders(&selection, keys)
	merged, err := selection.Merge(secrets.Shown)
	if err != nil {
		return Environment{}, nil, err
	}
	secrets.NoteWithheld(a.Notes, merged.Withheld)

	// As withheld ones, they are taken out of the environment that is inherited too.
	merged.Withheld = append(merged.Withheld, holders...)
	variables, err := format.Variables(merged, c.PrefixOr(format.DefaultPrefix))
	return Environment{Delivery{selection, merged}, variables}, keys, err
}

// takeKeyHolders takes each value that holds one of the keys out of those chosen.
func (a App) takeKeyHolders(selection *query.Selection, keys []sshagent.Key) (holders []*estate.Value) {
	var others []*estate.Value
	for namesakes := range query.ByName(selection.Chosen) {
		at := slices.IndexFunc(namesakes, func(value *estate.Value) bool { return holdsKey(value, keys) })
		if at < 0 {
			others = append(others, namesakes...)
			continue
		}

		holders = append(holders, namesakes[at])
		text, _ := jsonvalue.String(namesakes[at].JSON)
		if _, err := sshagent.ParseKey("", text); err != nil {
			a.Notes.Remarkf("%s is not in the environment, since it holds a key of the agent's", namesakes[at])
		}
	}

	selection.Chosen = others
	return holders
}

// findKeys looks past the filters, which are about the environment.
func findKeys(selection query.Selection, paths []string) (keys []sshagent.Key, err error) {
	resolver := selection.Resolver(selection.All(), secrets.Used)
	for _, path := range paths {
		found, err := resolver.Resolve(path)
		if err != nil {
			return nil, err
		}

		text, _ := jsonvalue.String(found.JSON)
		key, err := sshagent.ParseKey(path, text)
		if err != nil {
			return nil, fmt.Errorf("output %q %w", path, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func holdsKey(value *estate.Value, keys []sshagent.Key) bool {
	for literal := range jsonvalue.Strings(value.JSON) {
		text := jsonvalue.Text(literal.Quoted)
		if slices.ContainsFunc(keys, func(key sshagent.Key) bool { return key.IsIn(text) }) {
			return true
		}
	}
	return false
}
