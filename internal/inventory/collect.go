package inventory

import (
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// Resources is what hosts and joins need of one state's resources. The zero value has none.
type Resources struct {
	// types lists every type that the state has, needed or not.
	types        []string
	machines     []*machine
	declarations []declaration
	// joined holds, by type, the resources that can give a machine its address or tags.
	joined     map[string][]query.Attributes
	passedOver []PassedOver
	lookups    []pathLookups
	lookalikes []Lookalike
}

// Collector receives one state's resources as they stream past.
type Collector struct {
	plan Plan
	// rules are those of the plan that apply to this state.
	rules []*hostrule.Rule
	// releasesSecrets is true if marked attributes may be used.
	releasesSecrets bool
	// released names the variables that may have them in any case.
	released  []string
	needs     map[string]*needs
	collected Resources
	machines  *machineReader
}

// needs is what one resource type is wanted for.
type needs struct {
	machines []*machineType
	// providerRules are the rules that take the Ansible providers' resources.
	providerRules []*hostrule.Rule
	// attributes are those that hosts need, and joinAttributes those that joins to this type need.
	attributes, joinAttributes attributeSet
	// isKnown is true for a type that must be accounted for. mayBeMachine is for one that only sounds like a machine.
	isKnown, mayBeMachine bool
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

// NewCollector returns a collector for the state of this name, which may be empty.
func (p Plan) NewCollector(stateName string, policy query.Policy) *Collector {
	c := &Collector{
		plan: p, releasesSecrets: policy.Sensitive, needs: map[string]*needs{},
		collected: Resources{joined: map[string][]query.Attributes{}},
	}
	if !policy.IgnoresRelease {
		c.released = policy.Release
	}
	c.machines = newMachineReader(p.GroupBy, c.released)

	for _, rule := range p.Rules {
		if rule.Resources != "" && (rule.State == "" || rule.State == stateName) {
			c.rules = append(c.rules, rule)
		}
	}
	return c
}

// Resources returns what has been collected.
func (c *Collector) Resources() Resources {
	all := c.collected
	all.passedOver = slices.Clone(all.passedOver)
	for _, done := range c.machines.finish() {
		all.machines = append(all.machines, done.machines...)
		all.passedOver = append(all.passedOver, done.passedOver...)
		all.lookups = append(all.lookups, done.lookups)
	}
	return all
}

// DeclaredVariables lists the variables that the Ansible providers' resources set, withheld or not.
func (c *Collector) DeclaredVariables() []string {
	names := map[string]bool{}
	for _, d := range c.collected.declarations {
		for _, name := range slices.AppendSeq(slices.Clone(d.withheld), maps.Keys(d.vars)) {
			names[name] = true
		}
	}
	return slices.Collect(maps.Keys(names))
}

// Want says whether a type's resources should be passed to Visit.
func (c *Collector) Want(resourceType string) bool {
	n := c.needs[resourceType]
	if n == nil {
		n = c.findNeeds(resourceType)
		c.needs[resourceType] = n
		c.collected.types = append(c.collected.types, resourceType)
	}
	return len(n.machines) > 0 || len(n.providerRules) > 0 || len(n.joinAttributes) > 0 || n.isKnown || n.mayBeMachine
}

func (c *Collector) findNeeds(resourceType string) *needs {
	n := &needs{attributes: attributeSet{}, joinAttributes: attributeSet{}, isKnown: isKnownType(resourceType)}
	for _, rule := range c.rules {
		if c.plan.takesDeclarations(rule, resourceType) {
			n.providerRules = append(n.providerRules, rule)
		}

		if kind := c.plan.machineTypeFor(rule, resourceType); kind != nil {
			n.machines = append(n.machines, kind)
			n.attributes.addFields(kind.fields, kind.joins)
			n.attributes.add(slices.Collect(maps.Values(rule.Vars))...)
			for _, condition := range rule.Where {
				n.attributes.add(ownPath(condition.Path))
			}
		}
	}
	if slices.Contains(templateTypes, resourceType) {
		n.attributes.add(templatePath)
	}
	for _, path := range c.plan.GroupBy {
		n.attributes.add(ownPath(path))
	}

	for _, join := range c.plan.joins {
		if join.Resources == resourceType {
			n.joinAttributes.add(join.Key...)
			n.joinAttributes.addFields(join.Fields, join.Joins)
		}
	}

	n.mayBeMachine = !n.isKnown && len(n.machines) == 0 && len(n.providerRules) == 0 && soundsLikeMachine(resourceType)
	return n
}

// Visit keeps what is needed of one resource instance.
func (c *Collector) Visit(resource outputs.Resource) error {
	n, kept := c.needs[resource.Type], &c.collected
	if c.releasesSecrets {
		resource.Sensitive = nil
	}

	// A data source can supply an address, though it is never a host itself.
	if len(n.joinAttributes) > 0 && !resource.Deposed {
		attributes := query.ProjectPublic(resource, n.joinAttributes)
		kept.joined[resource.Type] = append(kept.joined[resource.Type], attributes)
	}

	isTaken := func(kind *machineType) bool { return covers(kind.rule, resource) }
	switch hasRule := len(n.providerRules) > 0 || slices.ContainsFunc(n.machines, isTaken); {
	case resource.Type == typeInventory:
		return c.visitInventory(resource, n)
	case !hasRule && (resource.Deposed || resource.Data):
	case resource.Deposed:
		c.passOver(resource, "a deposed object, waiting to be destroyed")
	case resource.Data:
		c.passOver(resource, "a data source")
	case len(n.providerRules) > 0:
		declared, err := readDeclaration(resource, n.providerRules, c.released)
		kept.declarations = append(kept.declarations, declared)
		return err
	case hasRule:
		c.machines.add(resource, n)
	case n.isKnown:
		c.passOverKnown(resource)
	case n.mayBeMachine:
		kept.lookalikes = withLookalike(kept.lookalikes, resource)
	}
	return nil
}

// covers takes an instance of a type that the rule matches.
func covers(rule *hostrule.Rule, resource outputs.Resource) bool {
	if !rule.ByAddress() {
		return true
	}
	address := query.AddressOf(resource)
	return rule.MatchesInstance(address.Resource(), address.Key)
}

func (c *Collector) visitInventory(resource outputs.Resource, n *needs) error {
	rules := slices.DeleteFunc(slices.Clone(n.providerRules), func(r *hostrule.Rule) bool { return !covers(r, resource) })
	if len(rules) == 0 {
		c.passOverKnown(resource)
		return nil
	}

	if !c.releasesSecrets {
		resource = withPasswordsMarked(resource)
	}
	declared, err := readInventory(resource, rules, c.released)
	c.collected.declarations = append(c.collected.declarations, declared...)
	return err
}

func (c *Collector) passOver(resource outputs.Resource, reason string) {
	c.collected.passedOver = append(c.collected.passedOver, PassedOver{Origin: resource.Address, Reason: reason})
}

// passOverKnown is for a machine that no rule took. It is missed if only its type's age kept it out.
func (c *Collector) passOverKnown(resource outputs.Resource) {
	wouldTake := func(rule *hostrule.Rule) bool { return rule.MatchesType(resource.Type) && covers(rule, resource) }
	if c.plan.AllMachines || !c.plan.UsesDefaults && !slices.ContainsFunc(c.rules, wouldTake) {
		c.passOver(resource, "no rule takes it; {resources: "+resource.Type+"} would")
		return
	}

	c.collected.passedOver = append(c.collected.passedOver, PassedOver{
		Origin: resource.Address, Missed: true, NeedsAllMachines: true,
		Reason: "its type is not a default one; `machines: all` or --machines all includes it",
	})
}
