package app

import (
	"slices"
	"sync"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// This file shares one pass over a state's resources among all that need them.

// wanted is what a job needs of the resources, beyond the config's attributes.
type wanted struct {
	addresses []string
	// hosts is set for an inventory that takes hosts from resources.
	hosts *inventory.Plan
	// everyAddress lists all the instances.
	everyAddress bool
}

// visitors makes a visitor for each attempt to read a state, and keeps the latest.
type visitors struct {
	config config.Config
	wanted wanted

	mutex  sync.Mutex
	latest map[stateKey]*stateVisitor
}

type stateKey struct {
	entry int
	name  string
}

func newVisitors(c config.Config, extra wanted) *visitors {
	extra.addresses = slices.Clone(extra.addresses)
	for _, attribute := range c.Filter.Attributes {
		extra.addresses = append(extra.addresses, attribute.Address)
	}
	return &visitors{config: c, wanted: extra, latest: map[stateKey]*stateVisitor{}}
}

func (v *visitors) start(spec load.Spec) load.Visitor {
	policy := v.config.States[spec.Entry].Policy
	addresses := query.AddressesFor(spec.Name, policy.Attributes, v.wanted.addresses)
	visitor := &stateVisitor{listsAddresses: v.wanted.everyAddress}
	if len(addresses) > 0 {
		visitor.finder = query.NewFinder(addresses)
	}
	if v.wanted.hosts != nil {
		policy.Release = slices.Concat(policy.Release, v.config.Filter.Release)
		visitor.collector = v.wanted.hosts.NewCollector(spec.Name, policy)
	}

	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.latest[stateKey{spec.Entry, spec.Name}] = visitor
	if visitor.finder == nil && !visitor.needsAll() {
		return nil
	}
	return visitor
}

func (v *visitors) of(spec load.Spec) *stateVisitor {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.latest[stateKey{spec.Entry, spec.Name}]
}

// stateVisitor hands each of one state's resources to the parts that want it. A part that is not needed is nil.
type stateVisitor struct {
	finder    *query.Finder
	collector *inventory.Collector

	listsAddresses bool
	addresses      []string
}

func (v *stateVisitor) needsAll() bool { return v.collector != nil || v.listsAddresses }

func (v *stateVisitor) Want(resourceType, name string) bool {
	return v.collector != nil && v.collector.Want(resourceType) ||
		v.finder != nil && v.finder.Want(resourceType, name) || v.listsAddresses
}

func (v *stateVisitor) Visit(resource outputs.Resource) error {
	if v.listsAddresses && !resource.Deposed {
		v.addresses = append(v.addresses, query.AddressOf(resource).Instance())
	}
	if v.finder != nil && v.finder.Want(resource.Type, resource.Name) {
		v.finder.Visit(resource)
	}

	if v.collector != nil && v.collector.Want(resource.Type) {
		return v.collector.Visit(resource)
	}
	return nil
}

func (v *stateVisitor) Passed(address string) bool {
	return v.finder != nil && v.finder.Passed(address) && !v.needsAll()
}
