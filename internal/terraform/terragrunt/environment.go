package terragrunt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file works out the environment that Terragrunt starts Terraform in.

// envVars holds the env_vars of a unit's extra_arguments blocks, by name and not yet evaluated.
type envVars map[string]part

func (c *config) envVars() (envVars, error) {
	variables := envVars{}
	for _, block := range c.extraArguments() {
		written := block.member("env_vars")
		if written.tree == nil {
			continue
		}
		applies, err := isFor(block, stateCommands...)
		if err != nil {
			return nil, err
		}
		if !applies {
			continue
		}

		names, err := written.names()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			variables[name] = written.member(name)
		}
	}
	return variables, nil
}

// backendPrefixes begin the names of the variables that each backend reads. Those for providers are not computed.
var backendPrefixes = map[string][]string{
	"s3":         {"AWS_"},
	"gcs":        {"GOOGLE_", "STORAGE_EMULATOR_HOST"},
	"azurerm":    {"ARM_", "AZURE_"},
	"http":       {"TF_HTTP_"},
	"consul":     {"CONSUL_"},
	"pg":         {"PG"},
	"kubernetes": {"KUBE"},
	"remote":     {"TF_TOKEN_", "TFE_"},
	"cloud":      {"TF_TOKEN_", "TFE_", "TF_CLOUD_"},
}

var (
	terraformPrefixes   = []string{"TF_CLI_ARGS", "TF_DATA_DIR"}
	keyProviderPrefixes = []string{"TF_ENCRYPTION", "AWS_", "GOOGLE_", "ARM_", "BAO_", "VAULT_"}
)

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// environment lays the variables that bear on the state over the user's.
func (c *code) environment(variables envVars) (environ.Env, error) {
	u := c.config.own.unit
	if len(variables) == 0 {
		return u.query.Env, nil
	}
	env := u.query.Env.Without()
	needed := slices.Concat(terraformPrefixes, backendPrefixes[c.backendType()])
	encryption, _ := c.view().Encryption()

	for _, name := range slices.Sorted(maps.Keys(variables)) {
		var err error
		switch {
		case strings.HasPrefix(name, "TF_VAR_"):
			// It is computed as an input, if it is needed.
			delete(env, name)
		case hasAnyPrefix(name, needed) && isCredentialVariable(name):
			u.setCredential(env, name, variables[name])
		case hasAnyPrefix(name, needed):
			env[name], err = variables[name].text()
		case name == "TF_ENCRYPTION", len(encryption) > 0 && hasAnyPrefix(name, keyProviderPrefixes):
			// If this fails, an encrypted state says what it lacks.
			if text, err := variables[name].secretText(); err == nil {
				env[name] = text
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return env, nil
}

// setCredential lets the user's own variable stand in for one that cannot be computed.
func (u *unit) setCredential(env environ.Env, name string, written part) {
	text, err := written.secretText()
	switch {
	case err == nil:
		env[name] = text
		if value, _ := written.value(nil); hcleval.HoldsSecret(value) {
			u.secretVariables = append(u.secretVariables, name)
		}
	case env.Get(name) == "":
		u.missingCredentials[name] = cannotCompute(name, err, "set that variable yourself")
	}
}

// withVariableFlags hands the files and flags that set variables to hcleval, which reads them where Terraform's
// users put flags. They are not computed for code that does not need them.
func (c *code) withVariableFlags(env environ.Env) (environ.Env, error) {
	if !c.view().UsesVariables() {
		return env, nil
	}
	automatic, automaticErr := c.automaticVariableFiles()
	given, givenErr := c.variableArguments()

	env = env.Without()
	env[hcleval.InitArgsVariable] = commandLine(automatic) + " " + env.Get(hcleval.InitArgsVariable)
	env[hcleval.ArgsVariable] = env.Get(hcleval.ArgsVariable) + " " + commandLine(given)
	return env, cmp.Or(automaticErr, givenErr)
}

// workspace is the one that the user asked for, or else the unit's.
func (c *config) workspace(variables envVars) (string, error) {
	query := c.own.unit.query
	isAmbient := query.Workspace == query.Env.Get("TF_WORKSPACE")
	if query.Workspace != "" && !isAmbient {
		return query.Workspace, nil
	}

	var own string
	var err error
	written, isWritten := variables["TF_WORKSPACE"]
	if isWritten {
		own, err = written.text()
	}

	switch {
	case err != nil:
		return "", err
	case own != "" && query.Workspace != "" && own != query.Workspace:
		return "", fault.HintWith(
			fmt.Errorf("TF_WORKSPACE is %q, but %s sets it to %q", query.Workspace, written.tree.Position(), own),
			"unset it, and use %s for another workspace than the unit's", fault.Named("workspace"))
	case own == "" && query.Workspace == "":
		return "", c.checkHooks()
	}
	return cmp.Or(own, query.Workspace), nil
}

// input gives a Terraform variable its value. It is null if the unit has none.
func (c *config) input(variables envVars, name string) (cty.Value, error) {
	if written, isWritten := variables["TF_VAR_"+name]; isWritten {
		return written.value(nil)
	}

	inputs, err := mergeInputs(c.merged(), hcleval.Want{name: nil})
	if err != nil || !isObject(inputs) {
		return cty.NullVal(cty.DynamicPseudoType), err
	}
	if value, exists := hcleval.Members(inputs)[name]; exists {
		return value, nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}
