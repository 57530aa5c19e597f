package terragrunt

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// Function makes file an hcleval.Scope. It has Terragrunt's own functions.
func (f *file) Function(name string) hcleval.Function {
	if f.isMoved() {
		return f.movedFunction(name)
	}
	return f.function(name)
}

func (f *file) function(name string) hcleval.Function {
	if name == "read_terragrunt_config" {
		return f.configReader()
	}

	if commands, isList := commandLists[name]; isList {
		return func([]cty.Value, hcleval.Want) (cty.Value, error) { return listOf(commands), nil }
	}

	compute := f.textFunction(name)
	if compute == nil {
		return nil
	}
	return func(args []cty.Value, _ hcleval.Want) (cty.Value, error) {
		texts, err := textsOf(args)
		if err != nil {
			return cty.NilVal, err
		}

		text, err := compute(texts)
		if _, isUnknown := errors.AsType[unknownError](err); isUnknown {
			return cty.DynamicVal, err
		}
		if err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(text), nil
	}
}

// unknownError is a failure that Terragrunt itself might not have had, so try() must not take its fallback.
type unknownError struct{ error }

func (e unknownError) Unwrap() error { return e.error }

func (f *file) textFunction(name string) func(args []string) (string, error) {
	constant := func(text string) func([]string) (string, error) {
		return func([]string) (string, error) { return filepath.ToSlash(text), nil }
	}
	withParent := func(compute func(parent string) (string, error)) func([]string) (string, error) {
		return func(args []string) (string, error) {
			parent, err := f.includedDir(args)
			if err != nil {
				return "", err
			}
			path, err := compute(parent)
			return filepath.ToSlash(path), err
		}
	}
	withRepository := func(compute func(root string) (string, error)) func([]string) (string, error) {
		return func([]string) (string, error) {
			root, err := repositoryOf(f.config.dir())
			if err != nil {
				return "", err
			}
			path, err := compute(root)
			return filepath.ToSlash(path), err
		}
	}
	itself := func(path string) (string, error) { return path, nil }
	dir := f.config.dir()

	switch name {
	case "get_terragrunt_dir":
		return constant(dir)
	case "get_original_terragrunt_dir":
		return constant(f.unit.dir)
	case "get_platform":
		return constant(runtime.GOOS)
	case "get_parent_terragrunt_dir":
		return withParent(itself)
	case "path_relative_to_include":
		return withParent(func(parent string) (string, error) { return filepath.Rel(parent, dir) })
	case "path_relative_from_include":
		return withParent(func(parent string) (string, error) { return filepath.Rel(dir, parent) })
	case "get_repo_root":
		return withRepository(itself)
	case "get_path_from_repo_root":
		return withRepository(func(root string) (string, error) { return filepath.Rel(root, fileio.Absolute(dir)) })
	case "get_path_to_repo_root":
		return withRepository(func(root string) (string, error) { return filepath.Rel(fileio.Absolute(dir), root) })
	case "find_in_parent_folders":
		return f.findInParentFolders
	case "get_env":
		return f.getEnv
	case "get_aws_account_id":
		return f.unit.accountID
	case "mark_as_read":
		return func(args []string) (string, error) { return strings.Join(args, ""), nil }
	case "read_tfvars_file":
		return f.readTfvars
	case "run_cmd":
		return f.runCommand
	}
	return nil
}

func listOf(texts []string) cty.Value {
	var elements []cty.Value
	for _, text := range texts {
		elements = append(elements, cty.StringVal(text))
	}
	return cty.ListVal(elements)
}

func textsOf(args []cty.Value) ([]string, error) {
	texts := make([]string, len(args))
	for i, arg := range args {
		text, err := convert.Convert(arg, cty.String)
		if err != nil || text.IsNull() {
			return nil, fmt.Errorf("argument %d is not text", i+1)
		}
		texts[i] = text.AsString()
	}
	return texts, nil
}

// includedDir is the folder of the included file that a path function is about, or the config's own if there is none.
func (f *file) includedDir(args []string) (string, error) {
	includes := f.config.includes
	switch {
	case f != f.config.own || len(includes) == 0:
		return f.Dir(), nil
	case len(includes) == 1:
		return includes[0].Dir(), nil
	}

	if len(args) == 1 && f.config.includeLabelled(args[0]) != nil {
		return f.config.includeLabelled(args[0]).Dir(), nil
	}
	return "", errors.New("there are several includes, so it needs the label of one")
}

// repositoryOf finds what `git rev-parse --show-toplevel` would print, without running git.
func repositoryOf(dir string) (string, error) {
	for dir = fileio.Absolute(dir); !fileio.Exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the unit is not in a git repository")
		}
	}
	return dir, nil
}

func (f *file) findInParentFolders(args []string) (string, error) {
	name := unitFile
	if len(args) > 0 && args[0] != "" {
		name = args[0]
	}

	for dir := f.config.dir(); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		path := filepath.Join(dir, name)
		if name == unitFile {
			path = f.unit.defaultConfig(dir)
		}
		if f.unit.exists(path) {
			return filepath.ToSlash(path), nil
		}
	}

	if len(args) > 1 {
		return args[1], nil
	}
	return "", fmt.Errorf("no folder above %s has %s", f.config.dir(), name)
}

func (f *file) getEnv(args []string) (string, error) {
	if len(args) == 0 || len(args) > 2 {
		return "", errors.New("it takes a name, and perhaps a default")
	}

	value, isSet := f.unit.query.Env.Lookup(args[0])
	switch {
	case isSet:
		return value, nil
	case len(args) == 2:
		return args[1], nil
	}
	return "", fault.Hint(fmt.Errorf("%s is not set", args[0]), "set it as you would for terragrunt")
}

func (f *file) readTfvars(args []string) (string, error) {
	if len(args) != 1 {
		return "", errors.New("it takes one path")
	}
	tree, err := f.unit.parse(f.config.resolve(args[0]))
	if err != nil {
		return "", err
	}

	value, err := part{f, tree}.value(nil)
	if err != nil {
		return "", err
	}
	if hcleval.HoldsSecret(value) {
		return "", errors.New("a file of variables cannot refer to a dependency")
	}
	return string(jsonvalue.Encode(hcleval.Plain(value))), nil
}

// configReader returns readConfig for one expression, and keeps count of those that never get to read. A function is
// not even called if its argument is unknown.
func (f *file) configReader() hcleval.Function {
	f.unit.unreadConfigs++
	markRead := sync.OnceFunc(func() { f.unit.unreadConfigs-- })

	return func(args []cty.Value, want hcleval.Want) (cty.Value, error) {
		value, err := f.readConfig(args, want)
		if value != cty.NilVal && value.IsKnown() {
			markRead()
		}
		return value, err
	}
}

// readConfig evaluates only what the caller's expression goes on to use.
func (f *file) readConfig(args []cty.Value, want hcleval.Want) (cty.Value, error) {
	texts, err := textsOf(args[:min(1, len(args))])
	if err != nil || len(texts) == 0 {
		return cty.NilVal, errors.New("it takes a path, and perhaps a default")
	}

	path := f.config.resolve(texts[0])
	if f.unit.IsDir(path) {
		path = f.unit.defaultConfig(path)
	}
	switch {
	case f.unit.exists(path):
	case len(args) > 1:
		return args[1], nil
	default:
		return cty.NilVal, fmt.Errorf("%s does not exist", path)
	}

	other, err := f.unit.load(path)
	if err != nil {
		return cty.DynamicVal, err
	}
	return other.view(other.merged(), want)
}
