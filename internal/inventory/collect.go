package inventory

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// Collector receives one state's resources as they stream past. It keeps the attributes that are needed, still as JSON,
// since what is secret in them is known only once every state is read.
type Collector struct {
	plan Plan
	// rules are those of the plan that apply to this state.
	rules     []*hostrule.Rule
	needs     map[string]*needs
	mayTunnel bool

	// types lists every type that the state has, needed or not.
	types     []string
	machines  *machineKeeper
	declaring []declaringInstance
	// joined holds the resources that can give a machine its address or tags.
	joined     []estate.Instance
	passedOver []PassedOver
	lookalikes []lookalikeType
	pools      []pool
}

// declaringInstance is one of the Ansible providers' resources, and the rules that take it.
type declaringInstance struct {
	estate.Instance
	rules []*hostrule.Rule
}

// needs is what one resource type is wanted for.
type needs struct {
	// machines are the rules that make machines of it, and index finds those for one instance.
	machines []machineRule
	index    hostrule.Index
	// kinds are those that further rules may share.
	kinds []*machineType
	// joins are those of all the rules, each once.
	joins []*hostrule.Join
	// providerRules are the rules that take the Ansible providers' resources.
	providerRules []*hostrule.Rule
	providerIndex hostrule.Index
	// attributes are those that hosts need, and joinAttributes those that joins to this type need.
	attributes, joinAttributes attributeSet
	// attributeNames are all those of the first machine, for the hint after a typo.
	attributeNames []string
	// isKnown is true for a type that must be accounted for. mayBeMachine is for one that only sounds like a machine.
	isKnown, mayBeMachine bool
	isPool                bool
}

type attributeSet map[string]bool

// add adds the top-level attributes that paths start from.
func (s attributeSet) add(paths ...jsonvalue.Path) {
	for _, path := range paths {
		s[path[0].Key] = true
	}
}

func (s attributeSet) addFields(fields hostrule.Fields, joins []*hostrule.Join) {
	for _, paths := range fields {
		s.add(paths...)
	}
	for _, join := range joins {
		s.add(join.Equals...)
	}
}

func (s attributeSet) addType(kind *machineType) {
	s.addFields(kind.fields, kind.joins)
	s.add(slices.Concat(kind.identity.all(), kind.mixed, cardFinders[kind.row.Cards].needs)...)
	for _, condition := range kind.row.Stopped {
		s.add(condition.Path)
	}
}

// NewCollector returns a collector for one state.
func (p Plan) NewCollector(entry estate.Entry) *Collector {
	c := &Collector{plan: p, needs: map[string]*needs{}, machines: newMachineKeeper()}
	for _, rule := range p.Rules {
		if rule.Resources != "" && (rule.State == "" || rule.State == entry.Name) {
			c.rules = append(c.rules, rule)
			c.mayTunnel = c.mayTunnel || rule.Via != nil || entry.Via.Type != ""
		}
	}
	return c
}

// Passed never has enough, since any resource may be a host.
func (*Collector) Passed(string) bool { return false }

// Want says whether a type's resources should be passed to Visit.
func (c *Collector) Want(resourceType, _ string) bool {
	n := c.needs[resourceType]
	if n == nil {
		n = c.findNeeds(resourceType)
		c.needs[resourceType] = n
		c.types = append(c.types, resourceType)
	}
	return len(n.machines)+len(n.providerRules)+len(n.joinAttributes) > 0 || n.isKnown || n.mayBeMachine || n.isPool
}

func (c *Collector) findNeeds(resourceType string) *needs {
	n := &needs{attributes: attributeSet{}, joinAttributes: attributeSet{}, isKnown: isKnownType(resourceType)}
	for _, rule := range c.rules {
		if c.plan.takesDeclarations(rule, resourceType) {
			n.providerRules = append(n.providerRules, rule)
			n.providerIndex.Add(rule)
		}
		if c.plan.takesMachines(rule, resourceType) {
			n.addMachineRule(c.plan, rule, resourceType)
		}
	}
	if slices.Contains(templateTypes, resourceType) {
		n.attributes.add(templatePath)
	}
	n.attributes.add(c.plan.InExpressions...)
	if c.mayTunnel {
		n.attributes.add(targetPaths...)
	}
	if c.plan.Prefer == hostrule.Name {
		n.attributes.add(namePath)
	}
	for _, by := range c.plan.GroupBy {
		n.attributes.add(ownPath(by.Path))
	}

	for _, join := range c.plan.joins[resourceType] {
		n.joinAttributes.add(join.Key...)
		for _, condition := range join.Where {
			n.joinAttributes.add(condition.Path)
		}
		if join.Each != "" {
			n.joinAttributes[join.Each] = true
		}
		n.joinAttributes.addFields(join.Fields, join.Joins)
	}

	isUsed := len(n.machines)+len(n.providerRules)+len(n.joinAttributes) > 0
	n.mayBeMachine = !n.isKnown && !isUsed && soundsLikeMachine(resourceType)
	n.isPool = slices.Contains(poolTypes, resourceType)
	return n
}

func (n *needs) addMachineRule(plan Plan, rule *hostrule.Rule, resourceType string) {
	readsAlike := func(earlier *machineType) bool {
		return rule.Joins == nil && reflect.DeepEqual(earlier.ownFields, rule.Fields)
	}

	var kind *machineType
	if at := slices.IndexFunc(n.kinds, readsAlike); at >= 0 {
		kind = n.kinds[at]
	} else {
		kind = newMachineType(rule, resourceType)
		n.attributes.addType(kind)
		for _, join := range kind.joins {
			if !slices.Contains(n.joins, join) {
				n.joins = append(n.joins, join)
			}
		}
		if rule.Joins == nil {
			n.kinds = append(n.kinds, kind)
		}
	}

	n.attributes.add(slices.Collect(maps.Values(rule.Vars))...)
	if rule.Prefer == hostrule.Name {
		n.attributes.add(namePath)
	}
	for _, condition := range rule.Where {
		n.attributes.add(ownPath(condition.Path))
	}
	n.machines = append(n.machines, machineRule{rule, kind, plan.conditions[rule]})
	n.index.Add(rule)
}

// ChecksAttributes makes it an estate.CheckingVisitor.
func (*Collector) ChecksAttributes() {}

// Visit keeps what is needed of one resource instance.
func (c *Collector) Visit(resource outputs.Resource) error {
	n := c.needs[resource.Type]

	// Once a type has given a machine, and is good for nothing else, only the machines' keeper looks into its attributes.
	isOnlyForKeeper := n.attributeNames != nil && len(n.joinAttributes) == 0 && len(n.providerRules) == 0
	if !isOnlyForKeeper {
		if err := resource.Check(); err != nil {
			return err
		}
	}

	// A data source can supply an address, whether or not it is a host itself.
	if len(n.joinAttributes) > 0 && !resource.Deposed {
		c.joined = append(c.joined, secrets.Keep(resource, n.joinAttributes))
	}

	switch isCovered := len(n.index.Covering(resource.Address)) > 0; {
	case resource.Type == typeInventory:
		c.visitInventory(resource, n)
	case len(n.providerRules) > 0:
		c.visitDeclaring(resource, n)
	case !isCovered && (resource.Deposed || resource.Data):
	case resource.Deposed:
		c.passOver(resource, deposed)
	case resource.Data && len(n.rulesFor(resource.Address, resource.Data)) == 0:
		c.passOver(resource, "a data source, which is a host only if a rule names it")
	case isCovered:
		if n.attributeNames == nil {
			n.attributeNames = jsonvalue.Names(resource.Attributes)
		}
		c.machines.add(resource, n)
	case n.isKnown:
		c.passOverKnown(resource)
	case n.isPool:
		c.pools = append(c.pools, pool{resource.Address, resource.Type, c.wouldWelcome(resource)})
	case n.mayBeMachine:
		c.lookalikes = withLookalike(c.lookalikes, resource, c.wouldWelcome)
	}
	return nil
}

const deposed = "a deposed object, waiting to be destroyed"

// rulesFor returns the places among n.machines of the rules that cover an instance. A data source is somebody else's
// machine, so a rule must ask for it.
func (n *needs) rulesFor(address string, isData bool) []int {
	places := n.index.Covering(address)
	if !isData {
		return places
	}
	return slices.DeleteFunc(slices.Clone(places), func(place int) bool { return !n.machines[place].NamesData() })
}

func (n *needs) providerRulesFor(address string) (rules []*hostrule.Rule) {
	for _, place := range n.providerIndex.Covering(address) {
		rules = append(rules, n.providerRules[place])
	}
	return rules
}

// visitDeclaring keeps a group or a variable that no rule covers too, since it may be about a host that one does.
func (c *Collector) visitDeclaring(resource outputs.Resource, n *needs) {
	switch rules := n.providerRulesFor(resource.Address); {
	case resource.Data:
	case resource.Deposed:
		c.passOver(resource, deposed)
	case len(rules) == 0 && resource.Type == typeHost:
		c.passOver(resource, "no rule takes it")
	default:
		c.declaring = append(c.declaring, declaringInstance{secrets.Keep(resource, nil), rules})
	}
}

func (c *Collector) visitInventory(resource outputs.Resource, n *needs) {
	rules := n.providerRulesFor(resource.Address)
	if len(rules) == 0 {
		c.passOverKnown(resource)
		return
	}
	c.declaring = append(c.declaring, declaringInstance{secrets.Keep(resource, attributeSet{"group": true}), rules})
}

func (c *Collector) passOver(resource outputs.Resource, reason string) {
	c.passedOver = append(c.passedOver, PassedOver{Origin: resource.Address, Reason: reason})
}

// passOverKnown is for a machine that no rule took.
func (c *Collector) passOverKnown(resource outputs.Resource) {
	if c.plan.allows(resource.Type) {
		c.passOver(resource, "no rule takes it; {resources: "+resource.Type+"} would")
	} else {
		c.passOver(resource, "its type is not among `machines`")
	}
}

// wouldWelcome is true if the user asked for machines in a way that would take this resource, if tfout knew its type.
func (c *Collector) wouldWelcome(resource outputs.Resource) bool {
	wouldTake := func(rule *hostrule.Rule) bool {
		return rule.MatchesType(resource.Type) && rule.Covers(resource.Address)
	}
	return c.plan.Machines == nil && (c.plan.UsesDefaults || slices.ContainsFunc(c.rules, wouldTake))
}
