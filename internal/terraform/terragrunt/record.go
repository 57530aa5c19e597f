package terragrunt

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file sets what a unit's files say beside what `terragrunt init` recorded. The record never decides where the
// state is, since it was made with the variables of that day.

// readRecord returns the one state that all of the working folders name.
func (u *unit) readRecord() (workdir.Found, error) {
	var first workdir.Found
	for i, workingDir := range u.workingDirs {
		found, err := u.query.Recorded(workingDir)
		switch {
		case err != nil:
			return workdir.Found{}, err
		case i == 0:
			first = found
		case !workdir.SameState(first, found):
			return workdir.Found{}, fault.Hint(
				fmt.Errorf("the Terragrunt cache names different states: %s and %s",
					u.query.Describe(first), u.query.Describe(found)),
				"delete "+cacheDir+" and run `terragrunt init`, or name the state by its URL")
		}
	}
	return first, nil
}

// completeFromRecord adds what only the record knows, such as credentials, once both are seen to name one state.
func (u *unit) completeFromRecord(computed workdir.Found) (workdir.Found, error) {
	recorded, err := u.readRecord()
	if err != nil {
		return workdir.Found{}, err
	}

	// The files may name a workspace. If they do not, only the record knows of `terragrunt workspace select`.
	if computed.Source.Workspace == "" {
		computed.Source.Workspace, computed.WorkspaceFile = recorded.Source.Workspace, recorded.WorkspaceFile
	}
	recorded.Source.Workspace, recorded.Source.Env = computed.Source.Workspace, computed.Source.Env
	computed.Source.Dir = recorded.Source.Dir
	if !u.isSameState(computed, recorded) {
		return workdir.Found{}, u.disagreement(computed, recorded)
	}

	for _, name := range slices.Sorted(maps.Keys(u.missingCredentials)) {
		if recorded.Source.Settings[name] != nil {
			delete(u.missingCredentials, name)
			computed.Source.Secret = append(computed.Source.Secret, name)
		}
	}
	maps.Copy(recorded.Source.Settings, computed.Source.Settings)
	computed.Source.Settings = recorded.Source.Settings
	return computed, nil
}

func (u *unit) isSameState(a, b workdir.Found) bool {
	first, firstErr := u.query.Drivers.Identify(a.Source)
	second, secondErr := u.query.Drivers.Identify(b.Source)
	return firstErr == nil && secondErr == nil && first == second
}

func (u *unit) disagreement(computed, recorded workdir.Found) error {
	inFiles, inRecord := u.query.Describe(computed), u.query.Describe(recorded)
	if inFiles == inRecord {
		inRecord += " on another server"
	}
	return fault.Hint(
		fmt.Errorf("the unit's files and its last init name different states: the files give %s, and init recorded %s",
			inFiles, inRecord),
		"set the variables that init had, run `terragrunt init -reconfigure`, or delete "+cacheDir)
}

// cannotLocate is the error for a location that cannot be computed. Its hint offers the recorded one.
func (u *unit) cannotLocate(cause error) error {
	hint := "name the state by its URL"
	if errors.Is(cause, errModuleElsewhere) {
		hint = initHint
	}
	err := cannotCompute("the state's location", cause, hint)
	if len(u.workingDirs) == 0 {
		return err
	}
	recorded, recordErr := u.readRecord()
	if recordErr != nil || u.mayDependOnSecret(recorded) {
		return err
	}

	advice, location := fault.AdviceOf(cause), u.query.Describe(recorded)
	return fault.WithAdvice(err, func(spell fault.Speller) string {
		offer := "the last init recorded " + location + "; if that is the state you mean, name it as the source"
		if advice == nil {
			return offer
		}
		return advice(spell) + "; " + offer
	})
}

// mayDependOnSecret is true unless the files show that no dependency had a part in the recorded location. The record
// has no marks, and the evaluation may have failed before it met the secret.
func (u *unit) mayDependOnSecret(recorded workdir.Found) bool {
	if _, err := u.ownConfig(); err != nil || u.unreadConfigs > 0 {
		return true
	}

	hasDependency, mayUseOne := false, recorded.Config.UsesVariables()
	for _, c := range u.configs {
		for _, f := range slices.Concat(c.merged(), c.includes) {
			hasDependency = hasDependency || f.tree.Member("dependency") != nil
			for _, name := range f.tree.Names {
				isApart := name == "inputs" || name == "dependency"
				mayUseOne = mayUseOne || !isApart && f.tree.Member(name).Mentions("dependency", "inputs")
			}
		}
	}
	return hasDependency && mayUseOne
}
