// Package terragrunt finds the state of a Terragrunt unit from its files. It computes only what the state's location
// and identity need, and checks the answer against what `terragrunt init` recorded.
package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

const (
	unitFile = "terragrunt.hcl"
	initHint = "run `terragrunt init` there, or name the state by its URL"
)

// Run finds the states of one call's units, and keeps what they share. It is not for concurrent use.
type Run struct {
	// AllowCommands lets run_cmd start programs.
	AllowCommands bool
	// AccountID returns the AWS account of the environment's credentials.
	AccountID func(context.Context, environ.Env) (string, error)
	// Outputs reads the state of a dependency.
	Outputs func(ctx context.Context, dir string) (map[string]Output, error)

	trees        cache[*hcleval.Tree]
	commands     cache[string]
	accounts     cache[string]
	dependencies cache[map[string]Output]
	// underWay lists the units that are waiting for a dependency.
	underWay []string
}

// Output is one output of a dependency, as JSON.
type Output struct {
	Value     []byte
	Sensitive bool
}

// cache keeps failures too, so that a thousand units do not each wait for one.
type cache[T any] map[string]func() (T, error)

func (c *cache[T]) get(key string, compute func() (T, error)) (T, error) {
	if (*c)[key] != nil {
		return (*c)[key]()
	}

	value, err := compute()
	if *c == nil {
		*c = cache[T]{}
	}
	(*c)[key] = func() (T, error) { return value, err }
	return value, err
}

func (r *Run) parse(path string) (*hcleval.Tree, error) {
	return r.trees.get(path, func() (*hcleval.Tree, error) { return hcleval.ParseTree(path) })
}

// HasConfig is true for a directory that Terragrunt configures.
func HasConfig(dir string) bool { return fileio.Exists(configPath(dir)) }

// configPath prefers the JSON file where a folder has both, as Terragrunt does.
func configPath(dir string) string {
	path := filepath.Join(dir, unitFile)
	if fileio.Exists(path + ".json") {
		return path + ".json"
	}
	return path
}

// Find returns the state of the unit in dir.
func (r *Run) Find(ctx context.Context, query workdir.Query, dir string) (workdir.Found, error) {
	u := r.newUnit(ctx, query, dir)
	if at := slices.Index(r.underWay, u.dir); at >= 0 {
		return workdir.Found{}, fmt.Errorf("the locations of these units depend on one another: %s",
			strings.Join(r.underWay[at:], ", "))
	}
	r.underWay = append(r.underWay, u.dir)
	defer func() { r.underWay = r.underWay[:len(r.underWay)-1] }()

	return u.find(dir)
}

func (u *unit) find(dir string) (workdir.Found, error) {
	workingDirs := findWorkingDirs(u.query, dir)
	computed, err := u.compute()
	switch {
	case err != nil && u.hasReadSecret:
		// Init's record has no marks, so it would show a secret that the location holds.
		return workdir.Found{}, cannotCompute("the state's location", err, "name the state by its URL")
	case err != nil && len(workingDirs) == 0:
		return workdir.Found{}, cannotCompute("the state's location", err, initHint)
	case err != nil:
		return u.trustRecords(dir, workingDirs, err)
	case len(workingDirs) == 0:
		// A relative local state is then in the unit, where older versions run.
		computed.Source.Dir = dir
		return u.withRole(computed)
	}

	recorded, err := readRecords(u.query, workingDirs)
	if err != nil {
		return workdir.Found{}, err
	}

	// The files may name a workspace. If they do not, only the record knows of `terragrunt workspace select`.
	if computed.Source.Workspace != "" && u.query.Workspace == "" {
		recorded.Source.Workspace = computed.Source.Workspace
	}
	computed.Source.Dir, computed.Source.Workspace = recorded.Source.Dir, recorded.Source.Workspace
	if !u.isSameState(computed, recorded) {
		return workdir.Found{}, u.disagreement(computed, recorded)
	}

	recorded.Source.Secret = computed.Source.Secret
	return u.withRole(recorded)
}

// cannotCompute keeps the cause's text and hint, and not its kind: a missing file or dependency does not mean that
// this unit's state is absent.
func cannotCompute(what string, cause error, defaultHint string) error {
	err := fmt.Errorf("cannot compute %s: %s", what, cause.Error())
	if errors.Is(cause, backends.ErrDenied) {
		err = fault.Mark(backends.ErrDenied, err)
	}

	if advice := fault.AdviceOf(cause); advice != nil {
		return fault.WithAdvice(err, advice)
	}
	return fault.Hint(err, defaultHint)
}

func (u *unit) trustRecords(dir string, workingDirs []string, cause error) (workdir.Found, error) {
	recorded, err := readRecords(u.query, workingDirs)
	if err != nil {
		return workdir.Found{}, err
	}

	recorded.Warning = fmt.Sprintf("%s: using what `terragrunt init` recorded, which could not be checked against "+
		"the unit's files (%v)", dir, cause)
	if withRole, err := u.withRole(recorded); err == nil {
		return withRole, nil
	}
	return recorded, nil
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
