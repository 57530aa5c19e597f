package inventory

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

const (
	// A batch is full at this many machines, or this many bytes of their attributes.
	batchSize, batchBytes = 64, 1 << 20
	// One scanner cannot keep more batches than this busy.
	maxWorkers = 4
)

// machineKeeper cuts machines down to the attributes that are needed. It does so in batches, on other cores, while the
// state is still being scanned. The batches keep the state's order, so the inventory is the same on every run.
type machineKeeper struct {
	// filling is nil, or the last of batches.
	filling *batch
	batches []*batch
	working sync.WaitGroup
	// buffers holds those that no batch is using. Waiting for one bounds the memory.
	buffers chan *buffer
}

type batch struct {
	*buffer

	kept []keptMachine
	err  error
}

// buffer holds a batch's input. It has a copy of the attributes, since the scanner reuses its memory.
type buffer struct {
	waiting    []waitingMachine
	attributes []byte
	// keepers has one for each type. They go with the buffer, since only one worker may use each at a time.
	keepers map[*needs]*secrets.Keeper
}

type waitingMachine struct {
	outputs.Resource
	needs *needs
}

type keptMachine struct {
	estate.Instance
	needs     *needs
	isTainted bool
}

func newMachineKeeper() *machineKeeper {
	buffers := make(chan *buffer, 1+min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(buffers) {
		buffers <- &buffer{keepers: map[*needs]*secrets.Keeper{}}
	}
	return &machineKeeper{buffers: buffers}
}

func (k *machineKeeper) add(resource outputs.Resource, n *needs) {
	if k.filling == nil {
		k.filling = &batch{buffer: <-k.buffers}
		k.batches = append(k.batches, k.filling)
	}

	b := k.filling
	start := len(b.attributes)
	b.attributes = append(b.attributes, resource.Attributes...)
	resource.Attributes = b.attributes[start:]
	b.waiting = append(b.waiting, waitingMachine{resource, n})

	if len(b.waiting) == batchSize || len(b.attributes) >= batchBytes {
		k.filling = nil
		k.working.Go(func() { k.cutDown(b) })
	}
}

// finish returns every machine, and lets go of them.
func (k *machineKeeper) finish() (all []keptMachine, err error) {
	if k.filling != nil {
		k.cutDown(k.filling)
	}
	k.working.Wait()

	all = make([]keptMachine, 0, len(k.batches)*batchSize)
	for _, b := range k.batches {
		all, err = append(all, b.kept...), cmp.Or(err, b.err)
	}
	k.filling, k.batches = nil, nil
	return all, err
}

func (k *machineKeeper) cutDown(b *batch) {
	defer func() {
		k.buffers <- &buffer{b.waiting[:0], b.attributes[:0], b.keepers}
		b.buffer = nil
	}()
	defer fault.Recover(&b.err)

	b.kept = make([]keptMachine, len(b.waiting))
	for i, waiting := range b.waiting {
		keeper := b.keepers[waiting.needs]
		if keeper == nil {
			keeper = secrets.NewKeeper(waiting.Type, waiting.Data, waiting.needs.attributes)
			b.keepers[waiting.needs] = keeper
		}

		instance, err := keeper.KeepChecking(waiting.Resource)
		b.kept[i], b.err = keptMachine{instance, waiting.needs, waiting.Tainted}, cmp.Or(b.err, err)
	}
}
