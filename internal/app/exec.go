package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/sshagent"
)

// ForCommand is what `exec` hands to its command.
type ForCommand struct {
	Environment
	Keys []sshagent.Key
	// Files has the content of each file, in the order of its path.
	Files [][]byte
}

// Exec is Environment, and what is at some paths as private keys and as files. No variable holds one of those keys,
// even if it is released. The program is then a play, whose gathered facts put its environment in the cache, so other
// secrets too must be released.
func (a App) Exec(ctx context.Context, c config.Config, keyPaths, filePaths []string) (given ForCommand, err error) {
	if len(keyPaths)+len(filePaths) == 0 {
		given.Environment, err = a.Environment(ctx, c)
		return given, err
	}

	selection, err := a.Read(ctx, c)
	if err != nil {
		return given, err
	}
	given.Keys, err = findKeys(selection, keyPaths)
	if err != nil {
		return given, err
	}
	var inFiles []*estate.Value
	given.Files, inFiles, err = takeFiles(&selection, filePaths)
	if err != nil {
		return given, err
	}

	use, holders := c.Use, []*estate.Value(nil)
	if len(given.Keys) > 0 {
		use, holders = secrets.Shown, a.takeKeyHolders(&selection, given.Keys)
	}
	merged, err := selection.Merge(use)
	if err != nil {
		return given, err
	}
	secrets.NoteWithheld(a.Notes, merged.Withheld)

	// As withheld ones, they are taken out of the environment that is inherited too.
	merged.Withheld = slices.Concat(merged.Withheld, holders, inFiles)
	variables, err := format.Variables(merged, c.PrefixOr(format.DefaultPrefix))
	given.Environment = Environment{Delivery{selection, merged}, variables}
	return given, err
}

// takeFiles returns a string as it is, and any other value as JSON. A secret that goes into a file whole is taken out
// of those chosen, since the file is where it is used.
func takeFiles(selection *query.Selection, paths []string) (files [][]byte, taken []*estate.Value, err error) {
	resolver, isInFile := selection.Resolver(selection.All(), secrets.Used), map[string]bool{}
	for _, path := range paths {
		found, err := resolver.Resolve(path)
		if err != nil {
			return nil, nil, err
		}
		if !selection.Gate.Allows(found, secrets.Used) {
			return nil, nil, fault.HintWith(fmt.Errorf("output %q is sensitive, and secrets are refused", path),
				"release it with %s", fault.Option{Name: "release", Value: found.String()})
		}

		content := []byte(found.JSON)
		if text, isString := jsonvalue.String(found.JSON); isString {
			content = []byte(text)
		}
		files, isInFile[string(found.JSON)] = append(files, content), found.IsSecret()
	}

	var others []*estate.Value
	for namesakes := range query.ByName(selection.Chosen) {
		if isInFile[string(namesakes[0].JSON)] {
			taken = append(taken, namesakes[0])
		} else {
			others = append(others, namesakes...)
		}
	}
	selection.Chosen = others
	return files, taken, nil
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
