package terragrunt

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// An autoinclude is code that a stack lays over one of its units or stacks. Terragrunt writes it to one of these files.
const (
	autoincludeFile      = "terragrunt.autoinclude.hcl"
	stackAutoincludeFile = "terragrunt.autoinclude.stack.hcl"
)

// findAutoinclude takes the block in the stack's file, and else a file of this name. It returns nil if there is
// neither.
func (c *config) findAutoinclude(name string) (*file, error) {
	u := c.own.unit
	found := &file{unit: u, config: c, path: filepath.Join(c.dir(), name)}
	if listed := u.componentAt(c.dir()); listed != nil && listed.block.tree.Member("autoinclude").HasMembers() {
		found.tree, found.declaredIn = listed.block.tree.Member("autoinclude"), listed.block.file
		return found, nil
	}
	if !u.exists(found.path) {
		return nil, nil
	}

	var err error
	found.tree, err = u.parse(found.path)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// folderFunctions are those whose result depends on the folder that they are called in.
var folderFunctions = []string{
	"get_terragrunt_dir", "get_original_terragrunt_dir", "get_parent_terragrunt_dir", "get_path_from_repo_root",
	"get_path_to_repo_root", "find_in_parent_folders", "read_terragrunt_config", "read_tfvars_file", "run_cmd",
}

// isMoved is true for code that is written in a stack's file, and runs in a generated folder.
func (f *file) isMoved() bool { return f.declaredIn != nil && f.declaredIn.Dir() != f.Dir() }

var errDependsOnVersion = hcleval.QuotesNothing(fault.Hint(
	errors.New("in an autoinclude, its result depends on the version of Terragrunt"), generateHint))

// movedFunction returns a function for moved code. Terragrunt 1.0, where autoinclude is an experiment, copies the call
// to the generated folder. Later versions call it in the stack's folder, and write the result.
func (f *file) movedFunction(name string) hcleval.Function {
	if !slices.Contains(folderFunctions, name) {
		return f.function(name)
	}
	generated, err := fileio.ReadText(f.path)
	switch {
	case bytes.Contains(generated, []byte(name+"(")), hasExperiment(f.unit.query.Env, "stack-dependencies"):
		return f.function(name)
	case err == nil:
		return f.declaredIn.Function(name)
	}

	here, inStack := f.function(name), f.declaredIn.Function(name)
	return func(args []cty.Value, want hcleval.Want) (cty.Value, error) {
		first, err := here(args, want)
		second, _ := inStack(args, want)
		if !areAlike(first, second) {
			return cty.DynamicVal, errDependsOnVersion
		}
		return first, err
	}
}

// areAlike is also true for two calls that both failed.
func areAlike(a, b cty.Value) bool {
	if a == cty.NilVal || b == cty.NilVal {
		return a == b
	}
	return a.RawEquals(b)
}
