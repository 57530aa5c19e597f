package backends

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
)

var (
	// ErrLocked is a state that was not read because a run holds its lock.
	ErrLocked = errors.New("locked")
	// ErrNoLock is a store that has no way to show a lock, such as an http server or a pipe.
	ErrNoLock = errors.New("no lock to see")
)

// The operations that hold a lock without leaving the state half changed.
const (
	// OperationPlan only reads.
	OperationPlan = "plan"
	// OperationConsole stands for the commands that record no operation. Of those only import writes, and it writes once.
	OperationConsole = "console or import"
	// OperationReserve is a lock that someone took by hand, to keep runs from starting.
	OperationReserve = "reserved"
)

// Lock is what a store shows of a state's lock. The zero value is a lock that nobody holds.
type Lock struct {
	Held bool
	// Who, Operation and Since are set where the store records them. Operation is a word such as apply or plan.
	Who, Operation string
	Since          time.Time
	// Caveat, if set, says why a run may be under way although no lock was seen.
	Caveat string
}

// HeldLock returns a held lock, with the details in the JSON that Terraform keeps beside it. Details that are missing
// or damaged are left out, and the lock is held all the same.
func HeldLock(info []byte) Lock {
	var recorded struct{ Who, Operation, Created string }
	_ = json.Unmarshal(info, &recorded)

	since, _ := time.Parse(time.RFC3339Nano, recorded.Created)
	operation := strings.ToLower(strings.TrimPrefix(recorded.Operation, "OperationType"))
	if recorded.Operation == "OperationTypeInvalid" {
		operation = OperationConsole
	}
	return Lock{Held: true, Who: recorded.Who, Operation: operation, Since: since}
}

// Blocks is true if the holder may be in the middle of changing the state.
func (l Lock) Blocks() bool {
	return l.Held && !slices.Contains([]string{OperationPlan, OperationConsole, OperationReserve}, l.Operation)
}

// Lock looks at a source's lock, in one attempt. A state that does not exist is not locked. The holder's text is cut
// down to what is safe to show.
//
// A look that is refused matches ErrDenied, and a store with no lock to see matches ErrNoLock. Where the settings say
// that runs take no lock, there is no request, and the result has a Caveat.
func (ds Drivers) Lock(ctx context.Context, source Source) (Lock, error) {
	driver, config, err := ds.configureForRequest(source)
	switch {
	case err != nil:
		return Lock{}, err
	case driver.Lock == nil:
		return Lock{}, fault.Mark(fault.ErrUsage, fault.New(ErrNoLock, "the %s backend cannot show its lock", driver.Name))
	case settings.LockMistake(config) != nil:
		return Lock{}, fault.Usage("%s backend: %w", driver.Name, settings.LockMistake(config))
	}

	lock, err := driver.Lock(ctx, config)
	switch {
	case errors.Is(err, ErrNotFound):
		return Lock{}, nil
	case errors.Is(err, ErrNoLock):
		return Lock{}, settings.Redact(config, fault.Mark(fault.ErrUsage, err))
	case err != nil:
		return Lock{}, settings.Redact(config, withCancellation(ctx, err))
	}

	lock.Who = plainText(settings.RedactText(config, lock.Who))
	lock.Operation = plainText(settings.RedactText(config, lock.Operation))
	return lock, nil
}

// plainText leaves nothing that a terminal, a CI runner or Jinja would act on, since anyone who can take a lock
// chooses its text.
func plainText(text string) string {
	const maxLength = 80

	characters := []rune(text)
	if len(characters) > maxLength {
		characters = append(characters[:maxLength], '.', '.', '.')
	}
	for i, character := range characters {
		if !unicode.IsLetter(character) && !unicode.IsDigit(character) && !strings.ContainsRune(`@.-_+/\ `, character) {
			characters[i] = '?'
		}
	}
	return string(characters)
}
