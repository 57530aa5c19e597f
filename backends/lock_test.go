package backends_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func recording(info string) backends.Driver {
	return backends.Driver{
		Name:     "mock",
		Settings: []backends.Setting{{Name: "token", Secret: true}, {Name: "locks", Type: backends.Bool, LockOnly: true}},
		Lock: func(context.Context, backends.Config) (backends.Lock, error) {
			return backends.HeldLock([]byte(info)), nil
		},
	}
}

func TestTheHoldersRecord(t *testing.T) {
	for name, c := range map[string]struct {
		info   string
		want   backends.Lock
		blocks bool
	}{
		"an apply": {
			`{"Who": "CORP\\zoë@ci-1", "Operation": "OperationTypeApply", "Created": "2026-01-02T03:04:05.5Z"}`,
			backends.Lock{Who: `CORP\zoë@ci-1`, Operation: "apply", Since: time.Date(2026, 1, 2, 3, 4, 5, 5e8, time.UTC)}, true,
		},
		"a plan":    {`{"Operation": "OperationTypePlan"}`, backends.Lock{Operation: "plan"}, false},
		"a console": {`{"Operation": "OperationTypeInvalid"}`, backends.Lock{Operation: "console or import"}, false},
		"no record": {``, backends.Lock{}, true},
		"damaged":   {`{"Who": 7, "Created": "noon"}`, backends.Lock{}, true},
		"text that something would act on": {
			`{"Who": "\u001b[2J\n::error::{{ 7*7 }}\u202e", "Operation": "##vso[x]"}`,
			backends.Lock{Who: "??2J???error???? 7?7 ???", Operation: "??vso?x?"}, true,
		},
		"long text": {
			`{"Who": "` + strings.Repeat("é", 999) + `"}`, backends.Lock{Who: strings.Repeat("é", 80) + "..."}, true,
		},
		"a secret": {`{"Who": "` + testkit.Canary + `"}`, backends.Lock{Who: "?redacted?"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			lock, err := testkit.Lock(t, recording(c.info), backends.Source{Settings: testkit.Object{"token": testkit.Canary}})
			testkit.Check(err)

			c.want.Held = true
			testkit.Equal(t, lock, c.want)
			testkit.Equal(t, lock.Blocks(), c.blocks)
		})
	}
}

func TestAMistakeInALockSettingStopsOnlyTheLock(t *testing.T) {
	source := backends.Source{Backend: "mock", Settings: testkit.Object{"locks": "perhaps"}}
	if _, err := (backends.Drivers{recording("")}).Locate(source); err != nil {
		t.Error(err)
	}

	_, err := testkit.Lock(t, recording(""), source)
	testkit.Fails(t, err, fault.ErrUsage, `setting "locks" must be of type bool`)
}

func TestADriverWithNoLock(t *testing.T) {
	_, err := testkit.Lock(t, backends.Driver{Name: "plain"}, backends.Source{})

	testkit.Fails(t, err, backends.ErrNoLock, "the plain backend cannot show its lock")
	testkit.Fails(t, err, fault.ErrUsage)
}
