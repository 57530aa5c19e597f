package inventory

import (
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
)

// This file decodes and judges what the collectors kept.

// resources is what hosts and joins need of one state's resources. The zero value has none.
type resources struct {
	// types lists every type that the state has, needed or not.
	types        []string
	machines     []*machine
	declarations []declaration
	// joined holds, by type, the resources that can give a machine its address or tags.
	joined     map[string][]estate.Fields
	passedOver []PassedOver
	lookups    []pathLookups
	lookalikes []Lookalike
}

// decoder turns one state's instances into resources.
type decoder struct {
	groupBy []jsonvalue.Path
	// judge decodes an instance, and judgeVariable judges a value by the name that a rule gives it.
	judge         func(estate.Instance) estate.Fields
	judgeVariable func(name string, value any) *estate.Marks
}

func decodeAll(plan Plan, selection query.Selection) (map[*estate.State]resources, error) {
	all := map[*estate.State]resources{}
	for _, state := range selection.States {
		collected := estate.VisitorOf[*Collector](state)
		if collected == nil {
			continue
		}

		d := decoder{groupBy: plan.GroupBy, judge: judgeFor(selection, state), judgeVariable: variableJudge(selection, state)}
		var err error
		all[state], err = d.decode(collected)
		if err != nil {
			return nil, state.Locate(err)
		}
	}
	return all, nil
}

func (d decoder) decode(collected *Collector) (resources, error) {
	decoded := resources{types: collected.types, passedOver: collected.passedOver, joined: map[string][]estate.Fields{}}
	for _, instance := range collected.joined {
		decoded.joined[instance.Type] = append(decoded.joined[instance.Type], d.judge(instance))
	}
	for _, unknown := range collected.lookalikes {
		decoded.lookalikes = append(decoded.lookalikes, unknown.withRule(d.judge(unknown.first))...)
	}

	for _, instance := range collected.declaring {
		declared, err := readDeclarations(instance, d.judge(instance.Instance), d.judgeVariable)
		if err != nil {
			return resources{}, err
		}
		decoded.declarations = append(decoded.declarations, declared...)
	}

	kept, err := collected.machines.finish()
	if err != nil {
		return resources{}, err
	}
	parts := make([]resources, workersFor(len(kept)))
	err = inParallel(len(parts), func(i int) error {
		parts[i] = d.decodeMachines(kept[i*len(kept)/len(parts) : (i+1)*len(kept)/len(parts)])
		return nil
	})

	for _, part := range parts {
		decoded.machines = append(decoded.machines, part.machines...)
		decoded.passedOver = append(decoded.passedOver, part.passedOver...)
		decoded.lookups = append(decoded.lookups, part.lookups...)
	}
	return decoded, err
}

// decodeMachines gives a machine for each rule that takes an instance.
func (d decoder) decodeMachines(kept []keptMachine) (decoded resources) {
	lookups := pathLookups{}
	decoded.lookups = []pathLookups{lookups}

	for i, instance := range kept {
		attributes := d.judge(instance.Instance)
		searched := searchedIn{attributes, instance.needs.attributeNames, &instance.Module}
		// The JSON is no longer needed, and is a good part of the memory.
		kept[i].Attributes = nil

		for _, kind := range instance.needs.machines {
			switch {
			case !covers(kind.rule, instance.Address):
			case isUnwantedTemplate(kind, attributes):
				template := PassedOver{Origin: instance.Address, Reason: "a template, which never runs"}
				decoded.passedOver = append(decoded.passedOver, template)
			default:
				found := newMachine(kind, instance.Address, attributes, d.judgeVariable)
				lookups.noteRule(kind.rule, searched)
				found.ownValues = ownGroupValues(d.groupBy, searched, lookups)
				found.conditionValues = ownConditionValues(kind.rule, searched, lookups)
				decoded.machines = append(decoded.machines, &found)
			}
		}
	}
	return decoded
}
