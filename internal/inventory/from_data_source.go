package inventory

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file reads `data "ansible_inventory"` from its nested blocks. Its attribute json says nearly the same, but has
// no marks inside it, and loses false values and repeated groups.

const typeInventory = "ansible_inventory"

// block is one `group` or `host` block, secrets included, and its marks.
type block struct {
	fields map[string]any
	marks  *estate.Marks
}

func (b block) children(kind string) (blocks []block) {
	for i, element := range jsonvalue.Elements(b.fields[kind]) {
		fields, _ := element.(map[string]any)
		blocks = append(blocks, block{fields, b.marks.Member(kind).Member(strconv.Itoa(i))})
	}
	return blocks
}

func (b block) name() string {
	name, _ := b.fields["name"].(string)
	return name
}

// appendGroups adds the groups in a block, at every depth.
func (b block) appendGroups(all []block) []block {
	for _, group := range b.children("group") {
		all = group.appendGroups(append(all, group))
	}
	return all
}

func readInventory(instance declaringInstance, attributes estate.Fields) (declared []declaration, err error) {
	template := declaration{
		rules: instance.rules, origin: instance.Address, hostType: typeInventory, module: instance.Module,
		priority: defaultPriority,
	}

	root := block{attributes.Whole().Object(), attributes.MarksAt(nil)}
	for _, group := range root.appendGroups(nil) {
		vars, _ := group.fields["vars"].(map[string]any)
		d, err := template.fromBlock(group, block{vars, group.marks.Member("vars")})
		if err != nil {
			return nil, err
		}
		d.isGroup = true
		for _, child := range group.children("group") {
			d.members = append(d.members, child.name())
		}
		declared = append(declared, d)

		for _, h := range group.children("host") {
			settings := maps.Clone(h.fields)
			delete(settings, "name")
			d, err := template.fromBlock(h, block{settings, h.marks})
			if err != nil {
				return nil, err
			}
			d.members = []string{group.name()}
			declared = append(declared, d)
		}
	}
	return declared, nil
}

// fromBlock returns the declaration with one block's name, and another's fields for variables. One that is null was not
// set.
func (d declaration) fromBlock(named, variables block) (declaration, error) {
	if marks := named.marks.Member("name"); marks != nil {
		return d, needsSecret("a name in "+d.origin, marks)
	}
	if named.name() == "" {
		return d, fmt.Errorf("a host or a group in %s has no name", d.origin)
	}

	d.name = named.name()
	for name, value := range variables.fields {
		if value != nil {
			d.setVariable(name, value, variables.marks.Member(name))
		}
	}
	return d, checkKeys(d.origin, variables.marks)
}
