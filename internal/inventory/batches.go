package inventory

import (
	"runtime"
	"sync"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

const (
	// A batch is full at this many machines, or this many bytes of their attributes.
	batchSize, batchBytes = 64, 1 << 20
	// One scanner cannot keep more batches than this busy.
	maxWorkers = 4
)

// machineReader decodes machines in batches, on other cores, while the state is still being scanned. The batches keep
// the state's order, so the inventory is the same on every run.
type machineReader struct {
	groupBy  []jsonvalue.Path
	released []string

	// filling is nil, or the last of batches.
	filling *batch
	batches []*batch
	working sync.WaitGroup
	// buffers holds those that no batch is using. Waiting for one bounds the memory.
	buffers chan *buffer
}

type batch struct {
	*buffer

	machines   []*machine
	passedOver []PassedOver
	lookups    pathLookups
	panicked   error
}

// buffer holds a batch's input. It has a copy of the attributes, since the scanner reuses its memory.
type buffer struct {
	waiting    []waitingMachine
	attributes []byte
}

type waitingMachine struct {
	outputs.Resource
	needs *needs
}

func newMachineReader(groupBy []jsonvalue.Path, released []string) *machineReader {
	buffers := make(chan *buffer, 1+min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(buffers) {
		buffers <- new(buffer)
	}
	return &machineReader{groupBy: groupBy, released: released, buffers: buffers}
}

func (r *machineReader) add(resource outputs.Resource, n *needs) {
	if r.filling == nil {
		r.filling = &batch{buffer: <-r.buffers, lookups: pathLookups{}}
		r.batches = append(r.batches, r.filling)
	}

	b := r.filling
	start := len(b.attributes)
	b.attributes = append(b.attributes, resource.Attributes...)
	resource.Attributes = b.attributes[start:]
	b.waiting = append(b.waiting, waitingMachine{resource, n})

	if len(b.waiting) == batchSize || len(b.attributes) >= batchBytes {
		r.filling = nil
		r.working.Go(func() { r.decode(b) })
	}
}

// finish returns every batch, decoded.
func (r *machineReader) finish() []*batch {
	if r.filling != nil {
		r.decode(r.filling)
		r.filling = nil
	}
	r.working.Wait()

	for _, b := range r.batches {
		if b.panicked != nil {
			// Here it can be reported as an internal error.
			panic(b.panicked)
		}
	}
	return r.batches
}

func (r *machineReader) decode(b *batch) {
	defer func() {
		r.buffers <- &buffer{b.waiting[:0], b.attributes[:0]}
		b.buffer = nil
	}()
	defer fault.Recover(&b.panicked)

	for _, waiting := range b.waiting {
		r.decodeInstance(waiting.Resource, waiting.needs, b)
	}
}

// decodeInstance adds a machine for each rule that takes the instance.
func (r *machineReader) decodeInstance(resource outputs.Resource, n *needs, into *batch) {
	attributes := query.ProjectPublic(resource, n.attributes)
	searched := searchedIn{attributes, func() []string { return query.AttributeNames(resource) }, &resource.Module}

	for _, kind := range n.machines {
		if !covers(kind.rule, resource) {
			continue
		}
		if isUnwantedTemplate(kind, attributes) {
			template := PassedOver{Origin: resource.Address, Reason: "a template, which never runs"}
			into.passedOver = append(into.passedOver, template)
			continue
		}

		found := newMachine(kind, resource.Address, attributes, r.released)
		into.lookups.noteRule(kind.rule, searched)
		found.ownValues = ownGroupValues(r.groupBy, searched, into.lookups)
		found.conditionValues = ownConditionValues(kind.rule, searched, into.lookups)
		into.machines = append(into.machines, &found)
	}
}
