package ansible

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/ref"
)

// ReservedNames returns the names that Ansible would hide or obey, beside those that start with ansible_ or
// _ansible_. An output with such a name arrives as tf_NAME. The list grows as Ansible takes further names.
func ReservedNames() []string { return slices.Clone(reserved) }

var reserved = []string{
	// Ansible's magic variables.
	"environment", "group_names", "groups", "hostvars", "inventory_dir", "inventory_file", "inventory_hostname",
	"inventory_hostname_short", "item", "omit", "play_hosts", "playbook_dir", "role_name", "role_names", "role_path",
	"role_uuid", "vars", "_task",
	// Set by the template module.
	"template_destpath", "template_fullpath", "template_host", "template_mtime", "template_path", "template_run_date",
	"template_uid",
	// Obeyed, or removed from facts.
	"add_group", "add_host", "discovered_interpreter_python",
	// Jinja's globals, with those that Ansible adds.
	"cycler", "dict", "joiner", "lipsum", "lookup", "namespace", "now", "q", "query", "range", "undef",
	// Words that Jinja never reads as a variable.
	"False", "None", "True", "false", "none", "not", "self", "true",
	// tfout's own.
	"tfout_id", "tfout_ipv6", "tfout_changes", "tfout_loads", "tfout_passed_over", "tfout_private_ip", "tfout_public_ip",
	"tfout_resource", "tfout_state", "tfout_tags", "tfout_withheld", "tfout_zone",
}

// VariableName returns the name under which Ansible can use an output.
func VariableName(output string) string {
	name := ref.Identifier(output)
	startsBadly := name == "" || '0' <= name[0] && name[0] <= '9'
	isReserved := slices.Contains(reserved, name) || strings.HasPrefix(strings.TrimLeft(name, "_"), "ansible_")
	if startsBadly || isReserved {
		return "tf_" + name
	}
	return name
}

// IsValidName is false for a name that Ansible refuses for any variable, as it is to do from 2.23.
func IsValidName(name string) bool {
	isKeyword := slices.Contains([]string{"False", "None", "True", "false", "none", "not", "true"}, name)
	return name != "" && (name[0] < '0' || name[0] > '9') && ref.Identifier(name) == name && !isKeyword
}
