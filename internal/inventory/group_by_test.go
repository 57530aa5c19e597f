package inventory_test

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestGroupByWithAPrefix(t *testing.T) {
	found := modules(t).list(`
source: s
group_by: [{path: tags.Role, prefix: role}, {path: instance_state, prefix: ""}, resource, {path: cpu, prefix: ""}]`)

	for group, want := range map[string]string{
		"role_web": "eu0 eu1", "stopped": "eu1", "resource_web": "apple eu0 eu1 us0", "resource_gate": "gate", "_2": "gate",
	} {
		equal(t, found.Group(group), want)
	}
	equal(t, found["tags_Role_web"], nil)
}

func TestAPlaybooksOwnGroupNames(t *testing.T) {
	state := oneState(t,
		server("aws_instance.web", "a", `,"Role":"web"}`), server("aws_instance.b", "b", `,"Role":"web"}`))
	equal(t, state.list("source: s\ngroup_by: {path: resource, prefix: ''}\nhosts: [resources: '*.web']").
		Group("web"), "a")
	equal(t, state.list("source: s\ngroup_by: {path: tags.Role, prefix: ''}").Group("web"), "a b")

	oneState(t, server("aws_instance.a", "a", `,"Role":"ungrouped"}`)).
		refuses("source: s\ngroup_by: {path: tags.Role, prefix: ''}", nil, "a meaning of its own")
	state.refuses("source: s\ngroup_by: {prefix: a}", fault.ErrUsage, "needs a path")
}

func TestGroupBySplits(t *testing.T) {
	found := awkward(t, "comma-tag").list(`{source: s, group_by: [{path: metadata.groups, split: ","}]}`)
	equal(t, []string{found.Group("metadata_groups_etcd"), found.Group("metadata_groups_kube_node")}, []string{"c1", "c1"})
	equal(t, found["metadata_groups_etcd_kube_node"], nil)
}

func TestValuesThatDifferInPunctuation(t *testing.T) {
	languages := func(names ...string) (instances []testkit.Instance) {
		for i, name := range names {
			instances = append(instances, server(fmt.Sprint("aws_instance.n", i), fmt.Sprint("n", i), `,"a.b":"`+name+`"}`))
		}
		return instances
	}

	found := oneState(t, languages("C", "C#", "C++")...).list(`{source: s, group_by: ['tags["a.b"]', tags]}`)
	equal(t, []string{found.Group("tags_a_b_C"), found.Group("tags_a_b_C_"), found.Group("tags_a_b_C__")},
		[]string{"n0", "n1", "n2"})
	oneState(t, languages("C#", "C+")...).refuses("source: s\ngroup_by: tags", nil, "would both be the group tags_a_b_C_")
}
