package inventory

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// Builder turns a Plan into an inventory: first it receives each state's resources, then it builds.
type Builder struct {
	plan Plan
	// rules is the plan's, or else one for each default type and one for the Ansible providers.
	rules []*Rule
}

// NewBuilder checks what can be checked of a plan before any state is read.
func NewBuilder(plan Plan) (*Builder, error) {
	b := &Builder{plan: plan}
	for i := range plan.Rules {
		if err := plan.Rules[i].check(); err != nil {
			return nil, err
		}
		b.rules = append(b.rules, &plan.Rules[i])
	}
	if plan.Rules == nil {
		for _, resourceType := range append([]string{typeHost}, defaultTypes...) {
			b.rules = append(b.rules, &Rule{resources: resourceType, optional: true})
		}
	}
	return b, nil
}

// NewSink returns what keeps a state's resources, or nil if outputs are all that is needed, so that the read can stop
// early.
func (b *Builder) NewSink(state load.State) load.Sink {
	if !slices.ContainsFunc(b.rules, func(rule *Rule) bool { return rule.resources != "" }) {
		return nil
	}
	c := &collector{Builder: b, state: state, needs: map[string]*needs{}, joined: map[string][]subject{}, spelling: spelling{}}
	for _, rule := range b.rules {
		note := func(j *join) { c.joins = append(c.joins, j) }
		eachJoin(rule.joins, note)
		for _, row := range knownTypes() {
			if rule.matches(row.resources) {
				eachJoin(row.joins, note)
			}
		}
	}
	return c
}

// collector keeps what hosts and joins need of one state's resources, as they stream past.
type collector struct {
	*Builder
	state load.State
	joins []*join
	// needs has an entry for every type that the state has.
	needs map[string]*needs

	machines   []*machine
	declared   []declaration
	joined     map[string][]subject
	passedOver []PassedOver
	spelling   spelling
}

// needs is what one resource type is wanted for.
type needs struct {
	machines []*machineType
	// providerRules are the rules that take the Ansible providers' resources.
	providerRules []*Rule
	// attributes are those that hosts need, and joinAttributes those that joins to this type need.
	attributes, joinAttributes map[string]bool
}

func (c *collector) Want(resourceType string) bool {
	n := c.needs[resourceType]
	if n == nil {
		n = c.findNeeds(resourceType)
		c.needs[resourceType] = n
	}
	return len(n.machines) > 0 || len(n.providerRules) > 0 || len(n.joinAttributes) > 0
}

func (c *collector) findNeeds(resourceType string) *needs {
	n := &needs{attributes: map[string]bool{}, joinAttributes: map[string]bool{}}
	for _, rule := range c.rules {
		if rule.state != "" && rule.state != c.state.Name {
			continue
		}
		if isProviderType(resourceType) && (rule.matches(typeHost) || rule.matches(resourceType) || isProviderType(rule.resources)) {
			n.providerRules = append(n.providerRules, rule)
		}
		kind := rule.forType(resourceType)
		if kind == nil {
			continue
		}
		n.machines = append(n.machines, kind)
		roots(n.attributes, slices.Collect(maps.Values(kind.fields))...)
		roots(n.attributes, slices.Collect(maps.Values(rule.vars)))
		for _, j := range kind.joins {
			roots(n.attributes, j.equals)
		}
	}
	for _, path := range c.plan.GroupBy {
		n.attributes[ownPath(path)[0].Key] = true
	}
	for _, j := range c.joins {
		if j.resources == resourceType {
			roots(n.joinAttributes, append(slices.Collect(maps.Values(j.fields)), j.key)...)
			for _, inner := range j.joins {
				roots(n.joinAttributes, inner.equals)
			}
		}
	}
	return n
}

func (c *collector) Visit(resource outputs.Resource) error {
	n := c.needs[resource.Type]
	// A data source can supply an address, though it is never a host itself.
	if len(n.joinAttributes) > 0 && !resource.Deposed {
		c.joined[resource.Type] = append(c.joined[resource.Type], visible(resource, n.joinAttributes, c.state.Sensitive))
	}
	switch {
	case len(n.machines) == 0 && len(n.providerRules) == 0:
	case resource.Deposed:
		c.passedOver = append(c.passedOver, PassedOver{Origin: resource.Address, Reason: "a deposed object, waiting to be destroyed"})
	case resource.Data:
		c.passedOver = append(c.passedOver, PassedOver{Origin: resource.Address, Reason: "a data source"})
	case len(n.providerRules) > 0:
		declared, err := readDeclaration(resource, n.providerRules, c.state.Sensitive)
		c.declared = append(c.declared, declared)
		return err
	default:
		attributes := visible(resource, n.attributes, c.state.Sensitive)
		topLevel := func() []string { return attributeNames(resource.Attributes) }
		for _, kind := range n.machines {
			c.spelling.noteRule(kind.rule, attributes, topLevel)
			found := newMachine(kind, resource, attributes)
			found.ownGroups = c.ownGroups(attributes, c.spelling, topLevel)
			c.machines = append(c.machines, found)
		}
	}
	return nil
}

func attributeNames(attributes json.RawMessage) (names []string) {
	for quoted := range jsonvalue.Members(attributes) {
		names = append(names, string(jsonvalue.Name(quoted)))
	}
	return names
}
