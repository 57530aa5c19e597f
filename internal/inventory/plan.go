package inventory

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// Plan is a hostrule.Plan that has been checked, with the default rules in it if it had none.
type Plan struct {
	hostrule.Plan
	UsesDefaults bool
	// joins are those of every rule, since a join can reach across states. They are by the type that they look for.
	joins      map[string][]*hostrule.Join
	conditions map[*hostrule.Rule][]condition
}

// NewPlan checks what can be checked before any state is read.
func NewPlan(written hostrule.Plan) (Plan, error) {
	for _, rule := range written.Rules {
		if err := checkType(rule); err != nil {
			return Plan{}, err
		}
	}

	types := append(slices.Sorted(maps.Keys(knownTypes())), typeInventory)
	for _, glob := range written.Machines {
		isMatch := func(resourceType string) bool { return ref.MatchesGlob(glob, resourceType) }
		if !slices.ContainsFunc(types, isMatch) && !isMatch(typeHost) {
			return Plan{}, fault.Hint(fault.Usage("machines: %q is no machine type that tfout knows", glob),
				suggestType(glob)+"any other type needs a rule under `hosts`")
		}
	}

	plan := Plan{Plan: written, UsesDefaults: written.Rules == nil}
	if plan.UsesDefaults {
		types = slices.DeleteFunc(types, func(resourceType string) bool { return !plan.allows(resourceType) })
		for _, resourceType := range append([]string{typeHost}, types...) {
			plan.Rules = append(plan.Rules, &hostrule.Rule{Resources: resourceType, Optional: true})
		}
	}

	plan.joins, plan.conditions = plan.findJoins(), newConditions(plan.Rules)
	return plan, nil
}

func (p Plan) findJoins() map[string][]*hostrule.Join {
	var joins []*hostrule.Join
	for _, rule := range p.Rules {
		joins = append(joins, rule.Joins...)
	}
	for resourceType, row := range knownTypes() {
		mayTake := func(rule *hostrule.Rule) bool { return rule.MatchesType(resourceType) && p.knows(rule, resourceType) }
		if slices.ContainsFunc(p.Rules, mayTake) {
			joins = append(joins, row.Joins...)
		}
	}

	byType := map[string][]*hostrule.Join{}
	for _, join := range hostrule.Flatten(joins) {
		byType[join.Resources] = append(byType[join.Resources], join)
	}
	return byType
}

// NeedsResources is false if outputs are all that is needed, so that reading can stop early.
func (p Plan) NeedsResources() bool {
	return slices.ContainsFunc(p.Rules, func(rule *hostrule.Rule) bool { return rule.Resources != "" })
}

func checkType(rule *hostrule.Rule) error {
	if slices.ContainsFunc(declaringTypes, rule.NamesType) {
		if rule.ReadsAttributes() {
			return fault.Usage("%s: %s resources say all of that themselves, so the rule takes only group, state, "+
				"set, jump, via, host_key and optional", rule.Position, rule.Resources)
		}
		return nil
	}

	if at := slices.IndexFunc(poolTypes, rule.NamesType); at >= 0 && !rule.HasAddress() {
		return fault.Hint(fault.Usage("%s: the machines of %s are not in the state", rule.Position, poolTypes[at]),
			poolAdvice(poolTypes[at]))
	}

	isGlob := ref.IsGlob(rule.Resources)
	if rule.Resources == "" || isGlob || rule.ByAddress() || rule.HasAddress() || knownTypes()[rule.Resources] != nil {
		return nil
	}
	return fault.Hint(fault.Usage("%s: %s is not a known machine type", rule.Position, rule.Resources),
		suggestType(rule.Resources)+"add `address:` and `name:` with the paths of those attributes")
}

// suggestType starts a hint, if the name may be a slip. One with a word more, such as aws_db_instance, is another type.
func suggestType(name string) string {
	known := slices.AppendSeq([]string{typeHost, typeInventory}, maps.Keys(knownTypes()))
	nearest := fault.Nearest(name, known)
	hasOtherWords := strings.Count(name, "_") > strings.Count(nearest, "_") && len(name) > len(nearest)+1
	if nearest == "" || hasOtherWords {
		return ""
	}
	return fmt.Sprintf("did you mean %q? If not, ", nearest)
}

//go:embed machines.yml
var machineTable []byte

// knownTypes is parsed on first use, which keeps it out of every other command's start-up.
var knownTypes = sync.OnceValue(func() map[string]*hostrule.MachineType {
	table, err := document.Parse(machineTable, "machines.yml", nil)
	if err != nil {
		panic(err)
	}
	types, err := hostrule.ParseMachineTypes(table)
	if err != nil {
		panic(err)
	}
	return types
})

// machineType says how to read one resource type: by a rule's own fields, over the table's.
type machineType struct {
	resourceType string
	row          *hostrule.MachineType
	// ownFields are the rule's, and fields has the table's too.
	ownFields, fields hostrule.Fields
	joins             []*hostrule.Join
	identity          identityPaths
	// mixed and reported are the row's, unless the rule says itself where the addresses are.
	mixed, reported []jsonvalue.Path
}

// machineRule is a rule applied to one resource type. Rules with the same fields share their kind, so that a machine is
// read once for them all.
type machineRule struct {
	*hostrule.Rule
	kind       *machineType
	conditions []condition
}

// isKnownType is true for a type that tfout can make hosts of unaided.
func isKnownType(resourceType string) bool {
	return knownTypes()[resourceType] != nil || resourceType == typeInventory
}

// allows is false for a type that `machines` leaves out.
func (p Plan) allows(resourceType string) bool {
	isMatch := func(glob string) bool { return ref.MatchesGlob(glob, resourceType) }
	return p.Machines == nil || slices.ContainsFunc(p.Machines, isMatch)
}

// knows is true if a rule may take a type by what tfout knows of it.
func (p Plan) knows(rule *hostrule.Rule, resourceType string) bool {
	return isKnownType(resourceType) && (p.allows(resourceType) || rule.NamesType(resourceType))
}

// takesMachines is true if the rule can make a machine of a type. It takes an unknown one only if it says where the
// address is, and an address such as module.app.* must then name the type too.
func (p Plan) takesMachines(rule *hostrule.Rule, resourceType string) bool {
	switch {
	case !rule.MatchesType(resourceType), isProviderType(resourceType), resourceType == typeInventory:
		return false
	case isKnownType(resourceType):
		return p.knows(rule, resourceType)
	}
	return rule.HasAddress() && (!rule.ByAddress() || rule.NamesType(resourceType))
}

func newMachineType(rule *hostrule.Rule, resourceType string) *machineType {
	row := cmp.Or(knownTypes()[resourceType], &hostrule.MachineType{})

	fields := hostrule.Fields{hostrule.ID: keyPaths("id")}
	maps.Copy(fields, row.Fields)
	maps.Copy(fields, rule.Fields)
	kind := &machineType{
		resourceType: resourceType, row: row, ownFields: rule.Fields, fields: fields,
		joins: slices.Concat(rule.Joins, row.Joins), identity: newIdentityPaths(rule, row, fields),
	}
	if rule.Fields[hostrule.PublicIP] == nil {
		kind.mixed = row.Mixed
	}
	if rule.Fields[hostrule.PrivateIP] == nil {
		kind.reported = row.Reported
	}
	return kind
}

// keyPaths returns a path for each top-level key.
func keyPaths(keys ...string) (paths []jsonvalue.Path) {
	for _, key := range keys {
		paths = append(paths, jsonvalue.KeyPath(key))
	}
	return paths
}
