package inventory

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
)

// This file warns of machines that a user would expect, and that tfout cannot make hosts of.

// poolTypes start machines by themselves, so Terraform never learns of those.
var poolTypes = []string{
	"aws_autoscaling_group", "aws_ec2_fleet", "aws_eks_node_group", "aws_spot_fleet_request",
	"azurerm_kubernetes_cluster_node_pool", "azurerm_linux_virtual_machine_scale_set",
	"azurerm_orchestrated_virtual_machine_scale_set", "azurerm_virtual_machine_scale_set",
	"azurerm_windows_virtual_machine_scale_set",
	"google_compute_instance_group_manager", "google_compute_region_instance_group_manager",
	"google_container_node_pool",
	"alicloud_ess_scaling_group", "digitalocean_kubernetes_node_pool", "exoscale_instance_pool",
	"oci_core_instance_pool", "yandex_compute_instance_group",
}

// pool is a resource of one of poolTypes. isWelcome is true if the rules would take its machines.
type pool struct {
	address, resourceType string
	isWelcome             bool
}

// poolAdvice says how to get at a pool's machines.
func poolAdvice(resourceType string) string {
	live := "that cloud's own inventory plugin"
	switch provider, _, _ := strings.Cut(resourceType, "_"); provider {
	case "aws":
		return "give Ansible amazon.aws.aws_ec2 as a second inventory, or output the private_ips of " +
			`data "aws_instances" and name that output in a rule`
	case "azurerm":
		live = "azure.azcollection.azure_rm"
	case "google":
		live = "google.cloud.gcp_compute"
	}
	return "give Ansible " + live + " as a second inventory, or output their addresses and name that output in a rule"
}

// unseen is what the rules would take if tfout could.
type unseen struct {
	pools      []pool
	lookalikes []Lookalike
}

func (r resources) unseen() unseen {
	return unseen{
		slices.DeleteFunc(slices.Clone(r.pools), func(p pool) bool { return !p.isWelcome }),
		slices.DeleteFunc(slices.Clone(r.lookalikes), func(l Lookalike) bool { return !l.isWelcome }),
	}
}

func (u unseen) and(other unseen) unseen {
	return unseen{append(u.pools, other.pools...), append(u.lookalikes, other.lookalikes...)}
}

func (u unseen) warn(notes note.Sink) {
	byAdvice := map[string][]string{}
	for _, p := range u.pools {
		advice := poolAdvice(p.resourceType)
		byAdvice[advice] = append(byAdvice[advice], p.address)
	}
	for _, advice := range slices.Sorted(maps.Keys(byAdvice)) {
		notes.Warnf("the machines of %s are not in the state, so they are not hosts; %s. Naming your types in %s ends "+
			"this warning", fault.List(byAdvice[advice]), advice, fault.Named("machines"))
	}

	for _, unknown := range u.lookalikes {
		notes.Warnf("%s looks like a machine, but tfout does not know that type, so it is not a host; under `hosts`, start "+
			"from the rule %s. Naming your types in %s ends this warning", unknown.Type, unknown.Rule, fault.Named("machines"))
	}
}
