package terragrunt

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file refuses what tfout does not know, since a new feature of Terragrunt may move a state.

// vocabulary has the blocks and attributes of one place that are obeyed, or cannot affect where a state is. The table
// in docs/terragrunt.md says which, and a test keeps the two alike.
type vocabulary []string

var (
	unitFileNames = vocabulary{
		"include", "locals", "remote_state", "generate", "terraform", "inputs", "dependency", "feature", "download_dir",
		"iam_role", "iam_assume_role_duration", "iam_assume_role_session_name", "iam_web_identity_token",
		"dependencies", "catalog", "engine", "errors", "exclude", "outputs", "prevent_destroy", "skip",
		"terraform_binary", "terraform_version_constraint", "terragrunt_version_constraint",
		"retryable_errors", "retry_max_attempts", "retry_sleep_interval_sec", "variables",
	}
	includeNames     = vocabulary{"path", "merge_strategy", "expose"}
	remoteStateNames = vocabulary{
		"backend", "config", "generate", "encryption", "disable_init", "disable_dependency_optimization",
	}
	generateNames = vocabulary{
		"path", "contents", "if_exists", "disable", "if_disabled",
		"comment_prefix", "disable_signature", "hcl_fmt", "mutable",
	}
	stackFileNames = vocabulary{"unit", "stack", "locals", "include"}
	componentNames = vocabulary{
		"source", "path", "values", "autoinclude", "enabled", "expansion", "no_dot_terragrunt_stack",
		"update_source_with_cas", "no_validation", "mutable",
	}
)

// check fails for the first name that it lacks.
func (v vocabulary) check(block part) error {
	// What cannot be computed fails later, if it is needed.
	names, _ := block.names()
	for _, name := range names {
		// In the JSON syntax, // is a comment.
		if name == "//" || slices.Contains(v, name) {
			continue
		}

		position := block.tree.Select(name).Position()
		if !block.tree.HasMembers() {
			if value, _ := block.value(nil); value.IsMarked() {
				return hcleval.WouldShowSecret("a name at " + position)
			}
		}
		return fmt.Errorf("%s: tfout does not know %q, which may change where the state is", position, name)
	}
	return nil
}

// checkUnderstood fails for a unit that has something which tfout does not obey, and which may move its state.
func (u *unit) checkUnderstood() error {
	err := cmp.Or(u.checkVariables(), u.checkDefaultsFile())
	for dir := range upwardsFrom(u.dir) {
		if listed := u.componentAt(dir); listed != nil {
			err = cmp.Or(err, stackFileNames.check(listed.block.file.at()), componentNames.check(listed.block))
		}
	}

	if c, loadErr := u.ownConfig(); loadErr == nil {
		err = cmp.Or(err, c.checkNames())
	}
	return err
}

func (c *config) checkNames() (err error) {
	for _, f := range c.merged() {
		err = cmp.Or(err, unitFileNames.check(f.at()))
	}
	for _, include := range c.own.tree.Blocks("include", "path") {
		err = cmp.Or(err, includeNames.check(part{c.own, include.Body}))
	}
	if c.autoinclude != nil && c.autoinclude.at("include").tree != nil {
		err = cmp.Or(err, fmt.Errorf("%s: tfout does not follow an include in an autoinclude", c.autoinclude.tree.Position()))
	}

	remote := c.strongest("remote_state")
	err = cmp.Or(err, remoteStateNames.check(remote), generateNames.check(remote.member("generate")))
	blocks, _ := c.generateBlocks()
	for _, block := range blocks {
		err = cmp.Or(err, generateNames.check(block))
	}
	return err
}

func (u *unit) checkVariables() error {
	env := u.query.Env
	_, isDependency := u.run.dependencyConfigs[u.dir]
	config := configOption.value(env)

	switch {
	case authProviderOption.value(env) != "":
		return fmt.Errorf("%s names a program that may set any variable, and tfout does not run it",
			authProviderOption.variable(env))
	case config != "" && !isDependency && filepath.Dir(fileio.Resolve(u.dir, config)) != u.dir:
		return fmt.Errorf("%s names a file outside the unit's folder", configOption.variable(env))
	case noGenerateOption.isOn(env) && u.ownerOf(u.configPath) != nil:
		return fmt.Errorf("%s makes Terragrunt use what was generated earlier, and tfout reads the stack's file",
			noGenerateOption.variable(env))
	}
	return nil
}

// checkDefaultsFile refuses a .terragruntrc, which sets variables. Terragrunt reads it only as an experiment.
func (u *unit) checkDefaultsFile() error {
	env := u.query.Env
	if !hasExperiment(env, "terragruntrc") && !experimentModeOption.isOn(env) {
		return nil
	}

	home := env.Get("HOME")
	dirs := []string{home, filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "terragrunt")}
	for dir := range upwardsFrom(u.dir) {
		dirs = append(dirs, dir, filepath.Join(dir, ".config"))
	}

	for _, dir := range dirs {
		for _, ending := range []string{"json", "yaml", "yml"} {
			if path := filepath.Join(dir, ".terragruntrc."+ending); fileio.Exists(path) {
				return fmt.Errorf("%s may set any variable, and tfout does not read it", path)
			}
		}
	}
	return nil
}

// refuse adds the way out to what checkUnderstood found. location is empty if it is not known either.
func refuse(cause error, location string) error {
	if location == "" {
		return fault.Hint(cause, "name the state by its URL")
	}
	return fault.Hint(cause, "apart from that, the state is "+location+"; if that is right, name it as the source")
}
