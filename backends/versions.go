package backends

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
)

var (
	// ErrNoHistory is a store that keeps no earlier versions of a state, or has not been set up to.
	ErrNoHistory = errors.New("no history")
	// ErrNoVersion is a Source.Version that the store does not have. It does not match ErrNotFound, since the state
	// itself may well exist.
	ErrNoVersion = errors.New("no such version")
)

// CurrentVersion is the ID of the newest version, in a store that has names only for earlier ones.
const CurrentVersion = "current"

// Version is one state that a store has held.
//
// A long apply writes several, and neither their times nor their contents show where it began. So the version before
// the newest may be the middle of the same apply. Run and EndsRun hold what the store can prove, and [Runs] applies it.
type Version struct {
	// ID is what Source.Version takes. It is safe to show, and may be all digits without being a serial.
	ID string
	// Written is zero where the store does not say.
	Written time.Time
	// Serial is nil where only the state itself has it.
	Serial *uint64

	// Run is equal for the versions that one command wrote, and empty where there is no evidence of which did.
	Run string
	// EndsRun is true if the store shows that the run that wrote the next newer version did not write this one too. It is
	// false for the newest version, in the middle of a run, and where the store cannot tell.
	EndsRun bool
	// Holder and Operation are a Lock's Who and Operation, where the store has kept them.
	Holder, Operation string
}

// Versions yields a state's versions, newest first, in one attempt. The first is the current state, unless that has
// been deleted. Those of zero bytes are left out. Requests are made as the caller goes on, so stopping early saves
// them, wherever the store lists in that order.
//
// An error is the last thing yielded. It matches ErrNoHistory if the store keeps none, and ErrNotFound if there is no
// version at all. The source's own Version makes no difference.
func (ds Drivers) Versions(ctx context.Context, source Source) iter.Seq2[Version, error] {
	source.Version = ""

	return func(yield func(Version, error) bool) {
		driver, config, err := ds.configureForRequest(source)
		if err != nil {
			yield(Version{}, err)
			return
		}

		err = driver.versions(ctx, config, func(version Version) bool { return yield(version, nil) })
		if err != nil {
			yield(Version{}, settings.Redact(config, withCancellation(ctx, err)))
		}
	}
}

// versions makes what a driver finds safe to show. It returns nil once yield has asked to stop.
func (d Driver) versions(ctx context.Context, config Config, yield func(Version) bool) error {
	if d.Versions == nil {
		return d.errNoHistory()
	}

	var isStopped, hasInvalidID, hasAny bool
	err := d.Versions(ctx, config, func(version Version) bool {
		hasAny = true
		hasInvalidID = version.ID == "" || !isPlainID(version.ID)
		if hasInvalidID {
			return false
		}

		isStopped = !yield(version.forShowing(config))
		return !isStopped
	})

	switch {
	case isStopped:
		return nil
	case hasInvalidID:
		return errors.New("the store lists a version whose ID is not valid")
	case err == nil && !hasAny:
		return fault.New(ErrNotFound, "no state here, and no earlier version of one")
	}
	return err
}

func (d Driver) errNoHistory() error {
	return fault.New(ErrNoHistory, "the %s backend keeps no earlier versions of a state", d.Name)
}

func (v Version) forShowing(config Config) Version {
	v.Holder = plainText(settings.RedactText(config, v.Holder))
	v.Operation = plainText(settings.RedactText(config, v.Operation))
	if !isPlainID(v.Run) {
		// Unlike dropping characters, a digest keeps two runs apart.
		v.Run = fmt.Sprintf("%.8x", sha256.Sum256([]byte(v.Run)))
	}
	return v
}

// isPlainID admits what the stores put in their IDs, and nothing that a terminal, Jinja or a URL's path would act on.
func isPlainID(id string) bool {
	const (
		maxLength  = 1024
		characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.:+/=~"
	)
	return len(id) <= maxLength && strings.Trim(id, characters) == "" && id != "." && id != ".."
}

// openVersion is open, for a configuration that has a Version.
func openVersion(ctx context.Context, driver Driver, config Config) (*Stream, error) {
	if driver.Versions == nil {
		return nil, driver.errNoHistory()
	}

	stream, err := open(ctx, driver, config)
	if errors.Is(err, ErrNotFound) {
		missing := fault.New(ErrNoVersion, "the store has no such version of this state")
		return nil, fault.WithAdvice(missing, fault.AdviceOf(err))
	}
	return stream, err
}
