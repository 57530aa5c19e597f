package load

import (
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/outputs"
)

// visitors shares one pass over a state's resources among all that need them.
type visitors []estate.Visitor

func (all visitors) Want(resourceType, name string) bool {
	// Each is asked, since one may note what it is offered.
	isWanted := false
	for _, visitor := range all {
		isWanted = visitor.Want(resourceType, name) || isWanted
	}
	return isWanted
}

func (all visitors) Visit(resource outputs.Resource) error {
	for _, visitor := range all {
		if !visitor.Want(resource.Type, resource.Name) {
			continue
		}
		if err := visitor.Visit(resource); err != nil {
			return err
		}
	}
	return nil
}

func (all visitors) Passed(address string) bool {
	enough := true
	for _, visitor := range all {
		enough = visitor.Passed(address) && enough
	}
	return enough
}

func (all visitors) addTo(options outputs.Options) outputs.Options {
	if len(all) > 0 {
		options.WantName, options.Visit, options.Passed = all.Want, all.Visit, all.Passed
		options.VisitChecks = all.allCheck()
	}
	return options
}

// allCheck is true if no visitor relies on the reader to check the attributes.
func (all visitors) allCheck() bool {
	return !slices.ContainsFunc(all, func(visitor estate.Visitor) bool {
		_, checks := visitor.(estate.CheckingVisitor)
		return !checks
	})
}
