package terragrunt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file reads the flags that a unit's extra_arguments blocks give Terraform.

// stateCommands are those whose variables say where the state is, and how it is opened.
var stateCommands = []string{"init", "apply", "output"}

// commandLists are the results of Terragrunt's functions that list commands.
var commandLists = map[string][]string{
	"get_terraform_commands_that_need_vars":        {"apply", "console", "destroy", "import", "plan", "push", "refresh"},
	"get_terraform_commands_that_need_locking":     {"apply", "destroy", "import", "plan", "refresh", "taint", "untaint"},
	"get_terraform_commands_that_need_input":       {"apply", "import", "init", "plan", "refresh"},
	"get_terraform_commands_that_need_parallelism": {"apply", "plan", "destroy"},
}

// extraArguments returns the blocks in the order that they apply, so the strongest is last.
func (c *config) extraArguments() (blocks []part) {
	for _, label := range c.labels("terraform", "extra_arguments") {
		blocks = append(blocks, c.strongest("terraform", "extra_arguments", label))
	}
	return blocks
}

// isFor is true for a block that applies to any of these commands.
func isFor(block part, commands ...string) (bool, error) {
	listed, err := block.member("commands").texts()
	return slices.ContainsFunc(listed, func(command string) bool { return slices.Contains(commands, command) }), err
}

// flag is one that a block gives.
type flag struct {
	hcleval.Flag
	isSecret bool
	position string
}

// flagsOf returns those with these names, if the block is for one of the commands.
func flagsOf(block part, commands []string, names ...string) ([]flag, error) {
	arguments := block.member("arguments")
	if arguments.tree == nil {
		return nil, nil
	}

	var flags []flag
	applies, err := isFor(block, commands...)
	if applies {
		flags, err = parseFlags(arguments, names)
	}

	// A list that spells out other flags, and none of these, need not be computable.
	if err != nil && arguments.tree.Mentions(`"-`) && !arguments.tree.Mentions(names...) {
		return nil, nil
	}
	return flags, err
}

func parseFlags(arguments part, names []string) (flags []flag, err error) {
	elements, err := arguments.elements()
	for i := 0; i < len(elements); i++ {
		word, _ := hcleval.Plain(elements[i]).(string)
		name, value, isJoined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !strings.HasPrefix(word, "-") || !slices.Contains(names, name) {
			continue
		}

		if !isJoined && i+1 < len(elements) {
			i++
			value, _ = hcleval.Plain(elements[i]).(string)
		}
		flags = append(flags, flag{
			hcleval.Flag{Name: name, Value: value}, hcleval.HoldsSecret(elements[i]), arguments.tree.Position(),
		})
	}
	return flags, err
}

// backendArguments returns the -backend-config flags. Only init takes them.
func (c *code) backendArguments() (overrides []workdir.Override, err error) {
	for _, block := range c.config.extraArguments() {
		flags, err := flagsOf(block, []string{"init"}, "backend-config")
		if err != nil {
			return nil, err
		}

		for _, given := range flags {
			override, err := c.override(given)
			if err != nil {
				return nil, err
			}
			overrides = append(overrides, override)
		}
	}
	return overrides, nil
}

func (c *code) override(given flag) (workdir.Override, error) {
	override, err := workdir.ParseOverride(given.Value, "", given.position)
	if given.isSecret && (err != nil || override.File != "") {
		return override, hcleval.WouldShowSecret("the name of a backend setting or file at " + given.position)
	}

	override.Secret = given.isSecret
	if override.File != "" {
		override.File = c.pathOf(override.File)
	}
	return override, err
}

// automaticVariableFiles returns, as flags, the files of variables that Terraform would find in the working folder.
func (c *code) automaticVariableFiles() (flags []flag, err error) {
	blocks, _ := c.config.generateBlocks()
	for _, block := range blocks {
		if name, _ := c.nameOf(block); isAutomatic(name) {
			return nil, fault.Hint(fmt.Errorf("%s: tfout does not read a generated file of variables", block.tree.Position()),
				"give the values in inputs, or name the state by its URL")
		}
	}

	names := map[string]bool{}
	for _, dir := range c.folders {
		inFolder, _ := c.config.own.unit.Names(dir)
		for _, name := range inFolder {
			names[name] = true
		}
	}

	var later []flag
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch {
		case !isAutomatic(name) || !fileio.Exists(c.pathOf(name)):
		case strings.Contains(name, ".auto."):
			later = append(later, variableFile(c.pathOf(name)))
		default:
			flags = append(flags, variableFile(c.pathOf(name)))
		}
	}
	return append(flags, later...), nil
}

func isAutomatic(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func variableFile(path string) flag { return flag{Flag: hcleval.Flag{Name: "var-file", Value: path}} }

// variableArguments returns the -var and -var-file flags.
func (c *code) variableArguments() (all []flag, err error) {
	for _, block := range c.config.extraArguments() {
		flags, err := flagsOf(block, stateCommands, "var", "var-file")
		if err != nil {
			return nil, err
		}
		files, err := c.listedVariableFiles(block)
		if err != nil {
			return nil, err
		}

		for _, given := range append(flags, files...) {
			if given.isSecret {
				return nil, hcleval.WouldShowSecret("the flag at " + given.position)
			}
			if given.Name == "var-file" {
				given.Value = c.pathOf(given.Value)
			}
			all = append(all, given)
		}
	}
	return all, nil
}

func (c *code) listedVariableFiles(block part) (flags []flag, err error) {
	if block.member("required_var_files").tree == nil && block.member("optional_var_files").tree == nil {
		return nil, nil
	}
	if applies, err := isFor(block, stateCommands...); !applies {
		return nil, err
	}

	required, err := block.member("required_var_files").texts()
	if err != nil {
		return nil, err
	}
	optional, err := block.member("optional_var_files").texts()
	optional = slices.DeleteFunc(optional, func(name string) bool { return !fileio.Exists(c.pathOf(name)) })

	for _, name := range append(required, optional...) {
		flags = append(flags, variableFile(name))
	}
	return flags, err
}

// commandLine writes flags as TF_CLI_ARGS takes them.
func commandLine(flags []flag) string {
	var words []string
	for _, given := range flags {
		words = append(words, "'-"+given.Name+"="+strings.ReplaceAll(given.Value, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

// checkHooks refuses a unit whose hook chooses the workspace, which only running it would reveal.
func (c *config) checkHooks() error {
	for _, kind := range []string{"before_hook", "after_hook"} {
		for _, label := range c.labels("terraform", kind) {
			command := c.strongest("terraform", kind, label, "execute").tree
			if command.Mentions("workspace select", "workspace new", `"workspace"`) {
				return fault.HintWith(fmt.Errorf("%s: a hook selects the workspace", command.Position()),
					"name it with %s", fault.Named("workspace"))
			}
		}
	}
	return nil
}
