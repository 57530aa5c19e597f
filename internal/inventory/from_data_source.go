package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// This file reads `data "ansible_inventory"` from its nested blocks. Its attribute json says nearly the same, but has
// no marks inside it, and loses false values and repeated groups.

const typeInventory = "ansible_inventory"

// block is one `group` or `host` block, and the keys and indexes that lead to it.
type block struct {
	path   []string
	fields map[string]any
}

func rootBlock(attributes query.Attributes) block {
	root := block{fields: map[string]any{}}
	for _, groups := range attributes.Whole().Find(jsonvalue.KeyPath("group")) {
		root.fields["group"] = groups
	}
	return root
}

func (b block) children(kind string) (blocks []block) {
	for i, element := range jsonvalue.Elements(b.fields[kind]) {
		fields, _ := element.(map[string]any)
		blocks = append(blocks, block{b.pathTo(kind, strconv.Itoa(i)), fields})
	}
	return blocks
}

func (b block) pathTo(keys ...string) []string { return slices.Concat(b.path, keys) }

func (b block) name() string {
	name, _ := b.fields["name"].(string)
	return name
}

// groups returns the groups in a block, at every depth.
func (b block) groups() (all []block) {
	for _, group := range b.children("group") {
		all = append(append(all, group), group.groups()...)
	}
	return all
}

// withPasswordsMarked adds the marks that Terraform takes from the provider's schema, and OpenTofu does not.
func withPasswordsMarked(resource outputs.Resource) outputs.Resource {
	for _, group := range rootBlock(query.Project(resource, attributeSet{"group": true})).groups() {
		for _, h := range group.children("host") {
			resource.Sensitive = append(resource.Sensitive, h.pathTo("ansible_password"), h.pathTo("ansible_become_password"))
		}
	}
	return resource
}

func readInventory(resource outputs.Resource, rules []*hostrule.Rule, released []string) ([]declaration, error) {
	attributes := query.ProjectUnmarked(resource, attributeSet{"group": true})
	template := declaration{
		rules: rules, origin: resource.Address, hostType: typeInventory, module: resource.Module, priority: defaultPriority,
	}

	var declared []declaration
	for _, group := range rootBlock(attributes).groups() {
		vars, _ := group.fields["vars"].(map[string]any)
		d := template.withVariables(attributes, block{group.pathTo("vars"), vars}, released)
		d.name, d.isGroup = group.name(), true
		for _, child := range group.children("group") {
			d.members = append(d.members, child.name())
		}
		if err := checkBlock(attributes, group, d); err != nil {
			return nil, err
		}
		declared = append(declared, d)

		for _, h := range group.children("host") {
			settings := maps.Clone(h.fields)
			delete(settings, "name")
			d := template.withVariables(attributes, block{h.path, settings}, released)
			d.name, d.members = h.name(), []string{group.name()}
			if err := checkBlock(attributes, h, d); err != nil {
				return nil, err
			}
			declared = append(declared, d)
		}
	}
	return declared, nil
}

// withVariables takes the block's fields for variables. One that is null was not set.
func (d declaration) withVariables(attributes query.Attributes, from block, released []string) declaration {
	all := maps.Clone(from.fields)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })

	d.vars = map[string]any{}
	for name, value := range all {
		if !attributes.Hides(jsonvalue.KeyPath(from.pathTo(name)...)) {
			d.vars[name] = value
		}
	}
	d.withholdRest(all, released)
	return d
}

func checkBlock(attributes query.Attributes, b block, d declaration) error {
	switch {
	case attributes.Hides(jsonvalue.KeyPath(b.pathTo("name")...)):
		return markedSensitive("a name in " + d.origin)
	case slices.Contains(d.withheld, varAddress):
		return markedSensitive(fmt.Sprintf("the ansible_host of %q in %s", d.name, d.origin))
	case d.name == "":
		return fmt.Errorf("a host or a group in %s has no name", d.origin)
	}
	return nil
}
