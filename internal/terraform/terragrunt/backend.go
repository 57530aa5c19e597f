package terragrunt

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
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
	if !code.usesRemoteState {
		remote = remoteState{}
	}
	query, err := c.queryFor(remote)
	if err != nil {
		return workdir.Found{}, err
	}

	tofu, terraform := hcleval.Assemble(u.dir, code.files, query.Env)
	tofu.Inputs = c.input
	if terraform != nil {
		terraform.Inputs = c.input
	}
	found, err := query.Assembled(u.dir, tofu, terraform)
	if err != nil {
		return workdir.Found{}, err
	}

	if _, err := query.Drivers.Locate(found.Source); err != nil {
		return workdir.Found{}, err
	}
	found.LockErr = u.lockErr
	return found, found.Config.SettleInputs()
}

// input gives a Terraform variable its value.
func (c *config) input(name string) (cty.Value, error) {
	inputs, err := mergeInputs(c.merged(), hcleval.Want{name: nil})
	if err != nil || !isObject(inputs) {
		return cty.NullVal(cty.DynamicPseudoType), err
	}
	if value, exists := hcleval.Members(inputs)[name]; exists {
		return value, nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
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
	if r.backend == "" {
		return nil, nil
	}
	driver, err := u.query.Drivers.Find(r.backend)
	if err != nil {
		return nil, workdir.WithS3Route(err, r.backend, r.shownSettings(), u.query.Workspace)
	}
	names, err := r.member("config").names()
	if err != nil {
		return nil, err
	}

	// A failure does not end the loop, so that the unit learns whether any setting needs a secret.
	var firstErr error
	for _, name := range names {
		isTerragrunts := slices.ContainsFunc(terragruntKeys[r.backend], func(glob string) bool {
			matches, _ := path.Match(glob, name)
			return matches
		})
		var declared backends.Setting
		if at := slices.IndexFunc(driver.Settings, func(s backends.Setting) bool { return s.Name == name }); at >= 0 {
			declared = driver.Settings[at]
		}
		isGiven := slices.ContainsFunc(u.query.Overrides, func(o workdir.Override) bool { return o.Name == name })
		if isTerragrunts || isGiven || declared.Ignored || declared.LockOnly && !u.query.WantsLock {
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
		default:
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s: %w", name, err))
		}
	}
	return overrides, firstErr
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

// queryFor puts the unit's settings below the user's.
func (c *config) queryFor(remote remoteState) (workdir.Query, error) {
	query := c.own.unit.query
	overrides, err := remote.settings(c.own.unit)
	if err != nil {
		return query, err
	}

	for _, label := range c.labels("terraform", "extra_arguments") {
		block := c.strongest("terraform", "extra_arguments", label)
		extra, err := backendArguments(block, c.dir())
		if err != nil {
			return query, err
		}
		overrides = append(overrides, extra...)

		workspace, err := block.member("env_vars").member("TF_WORKSPACE").text()
		if err != nil {
			return query, err
		}
		query.Workspace = cmp.Or(query.Workspace, workspace)
	}

	query.Overrides = append(overrides, query.Overrides...)
	if query.Workspace == "" {
		return query, c.checkHooks()
	}
	return query, nil
}

// backendArguments returns the -backend-config flags of an extra_arguments block. Only init takes them.
func backendArguments(block part, dir string) (overrides []workdir.Override, err error) {
	if !block.tree.Mentions("-backend-config") {
		return nil, nil
	}
	value, err := block.member("arguments").value(nil)
	if err != nil {
		return nil, err
	}

	if value.IsNull() {
		return nil, nil
	}
	if !isList(value) && !value.Type().IsSetType() {
		return nil, fmt.Errorf("%s: arguments must be a list", block.tree.Position())
	}

	var previous string
	for _, argument := range hcleval.Elements(value) {
		word, _ := hcleval.Plain(argument).(string)
		text, isSetting := strings.CutPrefix(strings.TrimLeft(word, "-"), "backend-config=")
		if strings.TrimLeft(previous, "-") == "backend-config" {
			text, isSetting = word, true
		}
		previous = word
		if !isSetting {
			continue
		}

		override, err := workdir.ParseOverride(text, dir, block.tree.Position())
		override.Secret = hcleval.HoldsSecret(argument)
		if override.Secret && (err != nil || override.File != "") {
			return nil, hcleval.WouldShowSecret("the name of a backend setting or file at " + block.tree.Position())
		}
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, override)
	}
	return overrides, nil
}

// checkHooks refuses a unit whose hook chooses the workspace, which only running it would reveal.
func (c *config) checkHooks() error {
	for _, kind := range []string{"before_hook", "after_hook"} {
		for _, label := range c.labels("terraform", kind) {
			if command := c.strongest("terraform", kind, label, "execute").tree; command.Mentions("workspace select",
				`"workspace"`) {
				return fault.HintWith(fmt.Errorf("%s: a hook selects the workspace", command.Position()),
					"name it with %s", fault.Named("workspace"))
			}
		}
	}
	return nil
}
