package workdir

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// settingSet holds a backend's settings, and knows which of them were computed from a secret.
type settingSet struct {
	values   map[string]any
	isSecret map[string]bool
}

func newSettingSet() settingSet {
	return settingSet{values: map[string]any{}, isSecret: map[string]bool{}}
}

func (s settingSet) set(name string, value cty.Value) {
	s.values[name] = hcleval.Plain(value)
	s.isSecret[name] = hcleval.HoldsSecret(value)
}

// layOver replaces the settings that stronger has too.
func (s settingSet) layOver(stronger settingSet) {
	for name, value := range stronger.values {
		s.values[name] = value
		s.isSecret[name] = stronger.isSecret[name]
	}
}

func (s settingSet) secretNames() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.isSecret)) {
		if s.isSecret[name] {
			names = append(names, name)
		}
	}
	return names
}

// checkLocationIsPublic fails if a secret decides which state is read, since every route shows that. It does if the
// source names another state without its secret settings.
func (q Query) checkLocationIsPublic(source backends.Source) error {
	if len(source.Secret) == 0 {
		return nil
	}

	public := source
	public.Settings = maps.Clone(source.Settings)
	for _, name := range source.Secret {
		delete(public.Settings, name)
	}

	// A mistake that both have quotes no secret, and is reported when the state is located.
	withSecrets, errWith := q.Drivers.Identify(source)
	without, errWithout := q.Drivers.Identify(public)
	if withSecrets == without && fmt.Sprint(errWith) == fmt.Sprint(errWithout) {
		return nil
	}
	return hcleval.WouldShowSecret("a setting that chooses the state")
}
