package note

import (
	"sync"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestALogSpellsEachNoteAndKeepsItOnce(t *testing.T) {
	var atOnce []string
	log := &Log{Spell: fault.AsKey, OnNew: func(_ Kind, text string) { atOnce = append(atOnce, text) }}
	sink := Sink(log.Add)

	var states sync.WaitGroup
	for range 3 {
		states.Go(func() { sink.Warnf("raise %s", fault.Named("timeout")) })
	}
	states.Wait()
	sink.Tracef("chose %s", "100%")
	sink.Remarkf("renamed")
	sink.Say(Warning, nil)
	Sink(nil).Warnf("nobody listens")

	testkit.Equal(t, atOnce, []string{"raise `timeout`", "chose 100%", "renamed"})
	testkit.Equal(t, log.Texts(Remark, Warning), []string{"raise `timeout`", "renamed"})
}
