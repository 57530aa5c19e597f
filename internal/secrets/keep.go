package secrets

import (
	"bytes"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// Keep returns what must be kept of an instance until it can be judged: the wanted attributes, and those that may be
// secrets, whose copies the wanted ones may hold. Nil wants all.
func Keep(resource outputs.Resource, wanted map[string]bool) estate.Instance {
	return NewKeeper(resource.Type, resource.Data, wanted).Keep(resource)
}

// Keeper does what Keep does for many instances of one type. It is not for concurrent use.
type Keeper struct {
	schema *schema
	wanted map[string]bool
	// names has what was found out about the last instance's attributes, in order. The next nearly always has the same.
	names   []attributeName
	scratch []byte
}

// attributeName is what a name alone says of an attribute.
type attributeName struct {
	text                                  string
	isWanted, isInSchema, isNamedAsSecret bool
}

// NewKeeper takes the type of the instances, and the attributes that are wanted.
func NewKeeper(resourceType string, isData bool, wanted map[string]bool) *Keeper {
	return &Keeper{schema: schemaOf(resourceType, isData), wanted: wanted}
}

// Keep takes one instance, whose attributes have been checked.
func (k *Keeper) Keep(resource outputs.Resource) estate.Instance {
	instance, _ := k.keep(resource)
	return instance
}

// KeepChecking also takes one that is Unchecked, and checks each attribute that it looks into.
func (k *Keeper) KeepChecking(resource outputs.Resource) (estate.Instance, error) {
	instance, isWhole := k.keep(resource)
	if !isWhole {
		return estate.Instance{}, resource.Check()
	}
	return instance, nil
}

func (k *Keeper) keep(resource outputs.Resource) (instance estate.Instance, isWhole bool) {
	kept, place := append(k.scratch[:0], '{'), 0
	isWhole = jsonvalue.EachMember(resource.Attributes, func(text, raw []byte) bool {
		name := k.nameAt(place, text)
		place++

		isKept := name.isWanted || k.mayBeOriginal(name, raw, resource.Sensitive)
		isSearched := !k.schema.isComplete && (raw[0] == '{' || raw[0] == '[')
		if resource.Unchecked && (isKept || isSearched) && !jsonvalue.IsChecked(raw) {
			return false
		}

		if isKept {
			kept = append(jsonvalue.AppendQuoted(kept, name.text), ':')
			kept = append(append(kept, resource.ValueOf(raw)...), ',')
		}
		return true
	})
	k.scratch = kept

	return estate.Instance{
		Address: resource.Address, Module: resource.Module, Type: resource.Type, Data: resource.Data,
		Attributes: slices.Concat(bytes.TrimSuffix(kept, []byte(",")), []byte("}")), Sensitive: resource.Sensitive,
	}, isWhole
}

func (k *Keeper) nameAt(place int, text []byte) *attributeName {
	if place < len(k.names) && k.names[place].text == string(text) {
		return &k.names[place]
	}

	name := string(text)
	k.names = append(k.names[:place], attributeName{
		text: name, isWanted: k.wanted == nil || k.wanted[name],
		isInSchema: k.schema.member(name) != nil, isNamedAsSecret: IsNamedAsSecret(name),
	})
	return &k.names[place]
}

func (k *Keeper) mayBeOriginal(name *attributeName, raw []byte, marked [][]string) bool {
	switch {
	case string(raw) == "null", string(raw) == `""`, string(raw) == "[]":
		return false
	case name.isInSchema:
		return true
	case slices.ContainsFunc(marked, func(path []string) bool { return len(path) > 0 && path[0] == name.text }):
		return true
	case raw[0] == '"':
		return name.isNamedAsSecret
	}
	return !k.schema.isComplete && (name.isNamedAsSecret || mayNameSecret(raw))
}
