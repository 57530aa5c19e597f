package inventory

import (
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/query"
)

// This file decodes and judges what the collectors kept.

// resources is what hosts and joins need of one state's resources. The zero value has none.
type resources struct {
	decoder
	// types lists every type that the state has, needed or not.
	types []string
	// machines are still JSON. Each is decoded only while its host is made, since all at once would take far more memory.
	machines     []keptMachine
	declarations []declaration
	// joined holds, by type, the resources that can give a machine its address or tags.
	joined     map[string][]estate.Fields
	passedOver []PassedOver
	lookalikes []Lookalike
	pools      []pool
}

// decoder turns one state's instances into resources.
type decoder struct {
	// judge decodes an instance, and judgeVariable judges a value by the name that a rule gives it.
	judge         func(estate.Instance) estate.Fields
	judgeVariable func(name string, value any) *estate.Marks
}

func decodeAll(
	selection query.Selection, collectorOf func(*estate.State) *Collector,
) (map[*estate.State]resources, error) {
	all := map[*estate.State]resources{}
	for _, state := range selection.States {
		collected := collectorOf(state)
		if collected == nil {
			continue
		}

		d := decoder{judge: judgeFor(selection, state), judgeVariable: variableJudge(selection, state)}
		var err error
		all[state], err = d.decode(collected)
		if err != nil {
			return nil, state.Locate(err)
		}
	}
	return all, nil
}

func (d decoder) decode(collected *Collector) (resources, error) {
	decoded := resources{
		decoder: d, types: collected.types, passedOver: collected.passedOver, pools: collected.pools,
		joined: map[string][]estate.Fields{},
	}
	for _, instance := range collected.joined {
		decoded.joined[instance.Type] = append(decoded.joined[instance.Type], d.judge(instance))
	}
	for _, p := range collected.pools {
		passed := PassedOver{Origin: p.address, Reason: "its machines are not in the state", Missed: p.isWelcome}
		decoded.passedOver = append(decoded.passedOver, passed)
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

	var err error
	decoded.machines, err = collected.machines.finish()
	return decoded, err
}
