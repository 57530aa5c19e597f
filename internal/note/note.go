// Package note carries what tfout has to say beside its answer. Every stage sends its notes to one Sink, and only the
// front end words and shows them.
package note

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tfout/tfout/internal/fault"
)

// Kind says who should see a note.
type Kind int

// The kinds.
const (
	// Trace says how something was chosen, for whoever asks.
	Trace Kind = iota
	// Warning is what is probably a mistake. It is shown at once.
	Warning
	// Waiting is a warning that says why there is no answer yet. It is of no use afterwards.
	Waiting
	// Remark says how an answer differs from the state, as when a secret is withheld. It goes with that answer.
	Remark
)

// Note is one thing to say. Its words depend on how the reader spells an option.
type Note struct {
	Kind  Kind
	Words fault.Advice
}

// New formats a note. Each argument that is a fault.Option is spelt when the note is shown.
func New(kind Kind, format string, args ...any) Note { return Note{kind, text(format, args...)} }

// Sink receives notes, and must be safe for concurrent use. Nil drops them.
type Sink func(Note)

// Say sends a note that may mention options. Nil words are nothing to say.
func (s Sink) Say(kind Kind, words fault.Advice) {
	if s != nil && words != nil {
		s(Note{kind, words})
	}
}

// Tracef sends a Trace.
func (s Sink) Tracef(format string, args ...any) { s.Say(Trace, text(format, args...)) }

// Warnf sends a Warning.
func (s Sink) Warnf(format string, args ...any) { s.Say(Warning, text(format, args...)) }

// Waitingf sends a Waiting.
func (s Sink) Waitingf(format string, args ...any) { s.Say(Waiting, text(format, args...)) }

// Remarkf sends a Remark.
func (s Sink) Remarkf(format string, args ...any) { s.Say(Remark, text(format, args...)) }

func text(format string, args ...any) fault.Advice {
	return func(spell fault.Speller) string {
		spelt := slices.Clone(args)
		for i, arg := range args {
			if option, isOption := arg.(fault.Option); isOption {
				spelt[i] = spell(option)
			}
		}
		return fmt.Sprintf(format, spelt...)
	}
}

// Log words notes for one kind of reader, and keeps each once, however many states give it.
type Log struct {
	Spell fault.Speller
	// OnNew, if set, is told of each note as it first arrives.
	OnNew func(kind Kind, text string)

	mutex sync.Mutex
	seen  map[string]bool
	lines []line
}

type line struct {
	kind Kind
	text string
}

// Add is a Sink.
func (l *Log) Add(n Note) {
	text := n.Words(l.Spell)

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.seen[text] {
		return
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}

	l.seen[text] = true
	l.lines = append(l.lines, line{n.Kind, text})
	if l.OnNew != nil {
		l.OnNew(n.Kind, text)
	}
}

// Texts returns the notes of these kinds, in the order in which they came. It is never nil.
func (l *Log) Texts(kinds ...Kind) []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	texts := []string{}
	for _, kept := range l.lines {
		if slices.Contains(kinds, kept.kind) {
			texts = append(texts, kept.text)
		}
	}
	return texts
}
