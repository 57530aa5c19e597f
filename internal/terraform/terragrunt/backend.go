package terragrunt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// compute puts together, in memory, what Terragrunt would give `terraform init`, and finds its state.
func (u *unit) compute() (workdir.Found, error) {
	c, err := u.ownConfig()
	if err != nil {
		return workdir.Found{}, err
	}
	remote, err := c.remoteState()
	if err != nil {
		return workdir.Found{}, err
	}
	code, err := c.assembleCode(remote)
	if err != nil {
		return workdir.Found{}, err
	}
	variables, err := c.envVars()
	if err != nil {
		return workdir.Found{}, err
	}
	query, err := code.query(remote, variables)
	if err != nil {
		return workdir.Found{}, err
	}

	tofu, terraform := hcleval.Assemble(u.onDisk(u.dir), code.files, query.Env)
	tofu.Inputs = func(name string) (cty.Value, error) { return c.input(variables, name) }
	if terraform != nil {
		terraform.Inputs = tofu.Inputs
	}
	found, err := query.Assembled(u.dir, tofu, terraform)
	if err != nil {
		return workdir.Found{}, err
	}

	if _, err := query.Drivers.Locate(found.Source); err != nil {
		return workdir.Found{}, err
	}
	u.addAWSVariables(&found.Source)
	u.addBoundVariables(&found.Source)
	u.markSecretVariables(&found.Source)
	found.LockErr = u.lockErr
	return found, found.Config.SettleInputs()
}

// remoteState is a remote_state block. Its backend is empty if the unit has none.
type remoteState struct {
	part
	backend string
	// isGenerated is true if the settings are written to a file, and false if they are given to init as flags.
	isGenerated bool
}

// remoteState takes the strongest block whole, since not even a deep merge combines two.
func (c *config) remoteState() (remoteState, error) {
	block := c.strongest("remote_state")
	backend, err := block.member("backend").text()
	if err == nil && backend == "" && block.tree.HasMembers() {
		err = fmt.Errorf("%s: remote_state names no backend", block.tree.Position())
	}

	generated, pathErr := block.member("generate").member("path").text()
	return remoteState{block, backend, generated != ""}, cmp.Or(err, pathErr)
}

// terragruntKeys are globs for the keys of `config` that say how to create the store, and never reach Terraform.
var terragruntKeys = map[string][]string{
	"s3": {
		"skip_bucket_*", "*accesslogging*", "bucket_sse_*", "s3_bucket_tags", "dynamodb_table_tags",
		"disable_bucket_update", "disable_aws_client_checksums", "enable_lock_table_ssencryption",
		"enable_bucket_root_access",
	},
	"gcs": {"skip_bucket_*", "project", "location", "gcs_bucket_labels", "enable_bucket_policy_only"},
	"azurerm": {
		"location", "tags", "account_kind", "account_tier", "account_replication_type", "access_tier",
		"minimum_tls_version", "skip_*_creation", "skip_versioning", "enable_soft_delete", "soft_delete_retention_days",
		"allow_blob_public_access", "assign_blob_data_role", "principal_id", "msi_resource_id",
	},
}

// settings leaves out, and so does not compute, what the user gives anyway and what cannot change what is read.
func (r remoteState) settings(u *unit) (overrides []workdir.Override, err error) {
	driver, err := u.query.Drivers.Find(r.backend)
	if err != nil {
		return nil, workdir.WithS3Route(err, r.backend, r.shownSettings(), u.query.Workspace)
	}
	names, err := r.member("config").names()
	if err != nil {
		return nil, err
	}

	for _, name := range names {
		var declared backends.Setting
		if at := slices.IndexFunc(driver.Settings, func(s backends.Setting) bool { return s.Name == name }); at >= 0 {
			declared = driver.Settings[at]
		}
		isGiven := slices.ContainsFunc(u.query.Overrides, func(o workdir.Override) bool { return o.Name == name })
		isNeedless := declared.Ignored || declared.LockOnly && !u.query.WantsLock
		if isGiven || isNeedless || matchesAny(terragruntKeys[r.backend], name) {
			continue
		}

		value, err := r.member("config").member(name).value(nil)
		switch {
		case err == nil:
			overrides = append(overrides, workdir.Override{
				Name: name, Value: hcleval.Plain(value), Secret: hcleval.HoldsSecret(value), Origin: r.tree.Position(),
			})
		case declared.LockOnly:
			u.lockErr = cannotCompute(name, err, initHint)
		case slices.Contains(credentialSettings, name):
			u.missingCredentials[name] = cannotComputeCredential(name, err)
		default:
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return overrides, nil
}

// shownSettings returns what a hint may quote of the settings.
func (r remoteState) shownSettings() map[string]any {
	settings := map[string]any{}
	if config, _ := r.member("config").value(nil); isObject(config) {
		for name, value := range hcleval.Members(config) {
			settings[name] = hcleval.Shown(value)
		}
	}
	return settings
}

// query puts the unit's settings below the user's.
func (c *code) query(remote remoteState, variables envVars) (workdir.Query, error) {
	query := c.config.own.unit.query
	var err error
	query.Env, err = c.environment(variables)
	if err != nil {
		return query, err
	}
	query.Workspace, err = c.config.workspace(variables)
	if err != nil {
		return query, err
	}

	overrides, err := c.overrides(remote, query.Env)
	if err != nil {
		return query, err
	}
	query.Overrides = append(overrides, query.Overrides...)

	query.Env, err = c.withVariableFlags(query.Env)
	return query, err
}

// overrides returns what the unit adds to its backend block, the weakest first.
func (c *code) overrides(remote remoteState, env environ.Env) (overrides []workdir.Override, err error) {
	if c.usesRemoteState {
		overrides, err = remote.settings(c.config.own.unit)
		if err != nil {
			return nil, err
		}
	}

	// Flags from the environment beat settings in a generated file, and lose to those on the command line.
	if c.usesRemoteState && remote.isGenerated {
		for _, given := range hcleval.InitFlags(env, "backend-config") {
			override, err := c.override(flag{Flag: given, position: hcleval.InitArgsVariable})
			if err != nil {
				return nil, err
			}
			overrides = append(overrides, override)
		}
	}

	// Without a backend block, init ignores its flags.
	if c.backendType() == "" {
		return overrides, nil
	}
	extra, err := c.backendArguments()
	return append(overrides, extra...), err
}
