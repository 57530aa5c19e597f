// Package terragrunt finds the state of a Terragrunt unit from its files. It computes only what the state's location
// and identity need, and checks the answer against what `terragrunt init` recorded.
package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

const initHint = "run `terragrunt init` there, or name the state by its URL"

// Run finds the states of one call's units, and keeps what they share. It is not for concurrent use.
type Run struct {
	// AllowCommands lets run_cmd start programs.
	AllowCommands bool
	// LocatesOnly is for a caller that reads no state, and so needs no credential.
	LocatesOnly bool
	// AccountID returns the AWS account of the environment's credentials.
	AccountID func(context.Context, environ.Env) (string, error)
	// Outputs reads the state of a dependency.
	Outputs func(ctx context.Context, dir string) (map[string]Output, error)

	workingDir   string
	trees        cache[*hcleval.Tree]
	files        cache[bool]
	dataFiles    hcleval.DataFiles
	commands     cache[string]
	accounts     cache[string]
	dependencies cache[map[string]Output]
	// stacks has nil for a folder that is known to have none.
	stacks map[string]*stack
	// dependencyConfigs has the file of each dependency that is being read, by its folder.
	dependencyConfigs map[string]string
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

// Find returns the state of the unit in dir.
func (r *Run) Find(ctx context.Context, query workdir.Query, dir string) (workdir.Found, error) {
	u := r.Repository(ctx, query).newUnit(dir)
	if at := slices.Index(r.underWay, u.dir); at >= 0 {
		return workdir.Found{}, fmt.Errorf("the locations of these units depend on one another: %s",
			strings.Join(r.underWay[at:], ", "))
	}
	r.underWay = append(r.underWay, u.dir)
	defer func() { r.underWay = r.underWay[:len(r.underWay)-1] }()

	return u.find()
}

func (u *unit) find() (workdir.Found, error) {
	if err := u.checkInUse(); err != nil {
		return workdir.Found{}, err
	}

	found, err := u.locate()
	switch refusal := u.checkUnderstood(); {
	case refusal != nil && err != nil:
		return workdir.Found{}, refuse(refusal, "")
	case refusal != nil:
		return workdir.Found{}, refuse(refusal, u.query.Describe(found))
	}

	if err := cmp.Or(err, u.checkCredentials()); err != nil {
		return workdir.Found{}, err
	}
	return u.withRole(found)
}

func (u *unit) locate() (workdir.Found, error) {
	u.workingDirs = u.findWorkingDirs()
	found, err := u.compute()
	switch {
	case err != nil:
	case len(u.workingDirs) > 0:
		return u.completeFromRecord(found)
	case found.Source.Backend == "local":
		found.Source.Dir, err = u.startOfLocalPath(found)
	}

	if err != nil {
		return workdir.Found{}, u.cannotLocate(err)
	}
	return found, nil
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
