package query

import "github.com/tfout/tfout/outputs"

// Lister keeps the reference of each live instance in a state.
type Lister struct{ Addresses []string }

// Want takes every resource.
func (*Lister) Want(_, _ string) bool { return true }

// Visit keeps one instance's reference.
func (l *Lister) Visit(resource outputs.Resource) error {
	if !resource.Deposed {
		l.Addresses = append(l.Addresses, resource.Address)
	}
	return nil
}

// Passed never has enough.
func (*Lister) Passed(string) bool { return false }
