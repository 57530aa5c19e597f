package change

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file is the baseline's stored format. What a release has written must open in every later one.

const (
	baselineVersion = 1
	// baselineKey comes first in the file, and holds the version.
	baselineKey = "tfout_baseline"
)

type baselineV1 struct {
	Version int `json:"tfout_baseline"`
	// Checksum is the SHA-256 of States without white space.
	Checksum string          `json:"checksum"`
	States   json.RawMessage `json:"states"`
}

type stateV1 struct {
	Name          string                     `json:"name"`
	Lineage       string                     `json:"lineage"`
	Serial        *uint64                    `json:"serial"`
	Outputs       map[string]json.RawMessage `json:"outputs"`
	SecretOutputs []string                   `json:"secret_outputs,omitempty"`
	Hosts         []hostV1                   `json:"hosts"`
	Secrets       *digestV1                  `json:"secrets,omitempty"`
}

type hostV1 struct {
	Name            string          `json:"name"`
	OwnName         string          `json:"own_name,omitempty"`
	Reference       string          `json:"reference"`
	Type            string          `json:"type,omitempty"`
	ID              string          `json:"id,omitempty"`
	ReusesID        bool            `json:"reuses_id,omitempty"`
	Variables       json.RawMessage `json:"variables"`
	SecretVariables []string        `json:"secret_variables,omitempty"`
	Groups          []string        `json:"groups"`
	Machine         *machineV1      `json:"machine,omitempty"`
}

type machineV1 struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	ReusesID bool   `json:"reuses_id,omitempty"`
}

// Baseline is a record of some states, which holds none of their secrets.
type Baseline struct{ states []stateV1 }

// EncodeBaseline returns the record of states. Nil is one that does not exist.
func EncodeBaseline(states []*State) ([]byte, error) {
	states = slices.DeleteFunc(slices.Clone(states), func(state *State) bool { return state == nil })
	stored := make([]stateV1, len(states))
	err := eachAtOnce(len(states), func(i int) (err error) {
		stored[i] = storeState(states[i])
		stored[i].Secrets, err = newDigest(states[i])
		return err
	})
	if err != nil {
		return nil, err
	}

	text, err := marshal(stored)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(text)
	return marshal(baselineV1{Version: baselineVersion, Checksum: checksum(text), States: text})
}

// marshal leaves < and & as they are, so that a value reads back byte for byte.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

func checksum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func storeState(state *State) stateV1 {
	stored := stateV1{
		Name: state.Name, Lineage: state.Lineage, Serial: state.Serial,
		Outputs: map[string]json.RawMessage{}, Hosts: make([]hostV1, len(state.Hosts)),
	}
	for _, output := range state.Outputs {
		if output.IsSecret {
			stored.SecretOutputs = append(stored.SecretOutputs, output.Name)
		} else {
			stored.Outputs[output.Name] = output.Value
		}
	}

	for i, h := range state.Hosts {
		stored.Hosts[i] = hostV1{
			Name: h.Name, OwnName: h.OwnName, Reference: h.Reference, Type: h.Type, ID: h.ID, ReusesID: h.ReusesID,
			Variables: jsonvalue.Object(h.Variables), SecretVariables: slices.Sorted(maps.Keys(h.Secrets)), Groups: h.Groups,
		}
		if m := h.Machine; m != nil {
			stored.Hosts[i].Machine = &machineV1{m.Type, m.ID, m.ReusesID}
		}
	}
	return stored
}

// IsBaseline also knows one that was cut off, by its start.
func IsBaseline(text []byte) bool {
	const room = 100
	return bytes.Contains(text[:min(len(text), room)], []byte(`"`+baselineKey+`"`)) ||
		jsonvalue.IsValid(text) && slices.Contains(jsonvalue.Names(bytes.TrimSpace(text)), baselineKey)
}

// ParseBaseline refuses one that is damaged or newer.
func ParseBaseline(text []byte) (Baseline, error) {
	damaged := fault.Hint(errors.New("the baseline is damaged"),
		"save a new one; until then, `none` counts everything as new")
	if !jsonvalue.IsValid(text) {
		return Baseline{}, damaged
	}

	file := membersOf(bytes.TrimSpace(text))
	version, _ := strconv.Atoi(string(file[baselineKey]))
	if version > baselineVersion {
		return Baseline{}, fault.Hint(
			fmt.Errorf("the baseline has version %d, and this tfout reads %d", version, baselineVersion), "upgrade tfout")
	}

	states, wanted := file["states"], jsonvalue.Text(file["checksum"])
	isIntact := checksum(states) == wanted
	if !isIntact {
		// An editor or a formatter may have laid it out.
		var compact bytes.Buffer
		isIntact = json.Compact(&compact, states) == nil && checksum(compact.Bytes()) == wanted
		states = compact.Bytes()
	}

	var baseline Baseline
	if version < 1 || !isIntact || json.Unmarshal(states, &baseline.states) != nil {
		return Baseline{}, damaged
	}
	return baseline, nil
}

// membersOf takes valid JSON, and has none for anything but an object. It is several times as fast as decoding into a
// map.
func membersOf(object []byte) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	if bytes.HasPrefix(object, []byte("{")) {
		for name, value := range jsonvalue.Members(object) {
			members[string(name)] = value
		}
	}
	return members
}

// Pairs returns one for each of the states, in their order, and then one for each that only the baseline has.
func (b Baseline) Pairs(states []*State) ([]Pair, error) {
	stored, left, err := b.align(states)
	if err != nil {
		return nil, err
	}

	pairs := make([]Pair, len(states))
	err = eachAtOnce(len(states), func(i int) (err error) {
		pairs[i].Now = states[i]
		if stored[i] != nil {
			pairs[i].Then = stored[i].restore()
			pairs[i].SecretsDiffer, err = stored[i].Secrets.differs(states[i])
		}
		return err
	})

	for _, state := range left {
		pairs = append(pairs, Pair{Then: state.restore()})
	}
	return pairs, err
}

// align knows a state by its name. Those that have none are told apart by their lineages.
func (b Baseline) align(states []*State) (stored, left []*stateV1, err error) {
	byName := map[string][]*stateV1{}
	for i := range b.states {
		byName[b.states[i].Name] = append(byName[b.states[i].Name], &b.states[i])
	}

	stored = make([]*stateV1, len(states))
	for i, state := range states {
		if state == nil {
			continue
		}

		namesakes := byName[state.Name]
		if at := slices.IndexFunc(namesakes, func(old *stateV1) bool { return old.Lineage == state.Lineage }); at >= 0 {
			stored[i] = namesakes[at]
			byName[state.Name] = slices.Delete(namesakes, at, at+1)
		}
	}

	for i, state := range states {
		if state == nil || stored[i] != nil {
			continue
		}

		switch namesakes := byName[state.Name]; {
		case len(namesakes) == 0:
		case state.Lineage == "" || namesakes[0].Lineage == "":
			stored[i], byName[state.Name] = namesakes[0], namesakes[1:]
		default:
			return nil, nil, fault.Hint(
				fmt.Errorf("%s has the lineage %s, and in the baseline %s, so that is of another state",
					cmp.Or(state.Name, "the state"), state.Lineage, namesakes[0].Lineage),
				"keep a baseline for each environment; if the state was made anew, `none` counts everything as new")
		}
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		left = append(left, byName[name]...)
	}
	return stored, left, nil
}

func (s *stateV1) restore() *State {
	state := &State{Name: s.Name, Lineage: s.Lineage, Serial: s.Serial, Hosts: make([]Host, len(s.Hosts))}
	for name, value := range s.Outputs {
		state.Outputs = append(state.Outputs, Output{Name: name, Value: value})
	}
	for _, name := range s.SecretOutputs {
		state.Outputs = append(state.Outputs, Output{Name: name, IsSecret: true})
	}

	for i, h := range s.Hosts {
		state.Hosts[i] = Host{
			Name: h.Name, OwnName: h.OwnName, Reference: h.Reference, Type: h.Type, ID: h.ID, ReusesID: h.ReusesID,
			Variables: membersOf(h.Variables), Groups: h.Groups,
		}
		if m := h.Machine; m != nil {
			state.Hosts[i].Machine = &Host{Type: m.Type, ID: m.ID, ReusesID: m.ReusesID}
		}
		if len(h.SecretVariables) > 0 {
			state.Hosts[i].Secrets = map[string]json.RawMessage{}
		}
		for _, name := range h.SecretVariables {
			state.Hosts[i].Secrets[name] = nil
		}
	}
	return state
}
