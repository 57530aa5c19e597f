package plugin

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/rival"
)

// This file tells the plugins which of their earlier loads are rivals of this one.

// loadRecord is what a plugin keeps of a load, and gives back with the next. It holds no value.
type loadRecord struct {
	rival.Load
	// Run tells this run of Ansible's digests from those of another, which cannot be compared with them.
	Run string `json:"run"`
	// Variables are those that the load set.
	Variables []string `json:"variables"`
	// From says where it read, for a message.
	From string `json:"from"`
}

// earlierLoads is what a plugin says of them.
type earlierLoads struct {
	// Key is random, and stays in Ansible's memory. Without it a digest says nothing about a secret.
	Key     string
	Records []loadRecord
}

// takeLoads removes them from a plugin's arguments.
func takeLoads(call ansible.Call) (loads earlierLoads, err error) {
	given := call.Args["_loads"]
	delete(call.Args, "_loads")
	return loads, json.Unmarshal(jsonvalue.Encode(given), &loads)
}

// record describes a load of these values. A name is where a play finds the value.
func (e earlierLoads) record(c config.Config, states []*estate.State, values []*estate.Value) loadRecord {
	naming := ref.Ref{Group: c.Namespace, State: c.PrefixOr("")}.String()
	record := loadRecord{
		Load: rival.Load{ID: rival.IDOf(states, naming), Values: map[string]string{}}, Run: e.digest(nil),
	}
	for _, value := range values {
		name := c.Namespace + "." + c.PrefixOr("") + value.InGroup()
		record.Values[name] = cmp.Or(record.Values[name], e.digest(value.JSON))
	}

	var locations []string
	for _, state := range states {
		locations = append(locations, state.Location)
	}
	record.From = fault.List(locations)
	return record
}

func (e earlierLoads) digest(value []byte) string {
	keyed := hmac.New(sha256.New, []byte(e.Key))
	keyed.Write(value)
	return hex.EncodeToString(keyed.Sum(nil)[:6])
}

// rivalsOf returns the places of a load's rivals among the earlier ones.
func (e earlierLoads) rivalsOf(later loadRecord) []int {
	places := []int{}
	for i, earlier := range e.Records {
		if earlier.Run == later.Run && later.RelationTo(earlier.Load) == rival.IsRival {
			places = append(places, i)
		}
	}
	return places
}

// inPlay returns the records to keep after a task's load. A rival that would leave variables behind is an error, since
// Ansible cannot unset them.
func (e earlierLoads) inPlay(later loadRecord) (kept []loadRecord, err error) {
	rivals := e.rivalsOf(later)
	for i, earlier := range e.Records {
		switch {
		case earlier.Run != later.Run, slices.Contains(rivals, i):
		case later.RelationTo(earlier.Load) == rival.Replaces:
			// What only the earlier one set is still there.
			later.Variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(later.Variables, earlier.Variables))))
			merged := maps.Clone(earlier.Values)
			maps.Copy(merged, later.Values)
			later.Values = merged
		default:
			kept = append(kept, earlier)
		}
	}
	kept = append(kept, later)

	isSet := map[string]bool{}
	for _, record := range kept {
		for _, name := range record.Variables {
			isSet[name] = true
		}
	}
	for _, i := range rivals {
		left := slices.DeleteFunc(slices.Clone(e.Records[i].Variables), func(name string) bool { return isSet[name] })
		if len(left) > 0 {
			return nil, fault.HintWith(
				fmt.Errorf("%s looks like another environment of %s, which this play loaded earlier, and Ansible cannot unset "+
					"what only that one gave: %s", later.From, e.Records[i].From, fault.List(left)),
				"give each load a %s", fault.Named("namespace"))
		}
	}
	return kept, nil
}
