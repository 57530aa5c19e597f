package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/plugin"
	"github.com/tfout/tfout/outputs"
)

func inventoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inventory [SOURCE...]",
		Short: "Print an Ansible inventory of the states' hosts, with the outputs as variables",
		Long: `Print an Ansible dynamic inventory. The outputs become all.vars. Without a rule,
hosts come from ansible_host resources, or else from the known machine types.
"tfout --list" and "tfout --host NAME" do the same, so tfout is an inventory script.`,
		Example: `  tfout inventory infra --explain
  tfout inventory infra --hosts-from web_ips=web
  TFOUT_STATE=infra ansible-playbook -i "$(command -v tfout)" site.yml`,
	}
	list := command.Flags().Bool("list", false, "print the whole inventory, which is the default")
	host := command.Flags().String("host", "", "print the variables of the host `NAME`")
	explain := command.Flags().Bool("explain", false, "show each host's origin, and what was passed over, withheld or renamed")
	r := newReader(command, config.VarsFlag|config.InventoryFlag)
	command.RunE = func(command *cobra.Command, sources []string) error {
		oneHost := command.Flags().Changed("host")
		if *list && oneHost || *explain && (*list || oneHost) {
			return fault.Usage("give only one of --list, --host and --explain")
		}
		request, err := r.request(command, sources, false)
		if err != nil {
			return err
		}
		if r.args.NeedsPlugin != nil && !*explain {
			return fault.Hint(r.args.NeedsPlugin, "run `tfout install`, keep `plugin: "+config.InventoryPlugin+"` in a .yml file, and take away its execute bit")
		}
		built, err := plugin.BuildInventory(&r.args, request, func(request load.Request) (*load.Result, error) { return r.load(command.Context(), request) })
		if err != nil {
			return err
		}
		// Rendered in every mode, so that each refuses a value that Ansible would misread.
		render := built.Inventory.JSON
		if r.args.NeedsPlugin != nil {
			render = built.Inventory.UnmarkedJSON
		}
		data, err := render()
		switch {
		case err != nil:
			return err
		case *explain:
			// A state with neither outputs nor hosts is just what --explain is for, so it explains and then fails.
			return cmp.Or(emit([]byte(explainInventory(built, r.args.NeedsPlugin != nil))), built.Empty)
		case built.Empty != nil:
			return built.Empty
		case oneHost:
			if data, err = hostJSON(built, *host); err != nil {
				return err
			}
		}
		return emitInventory(data, built)
	}
	return command
}

func hostJSON(built *inventory.Built, name string) ([]byte, error) {
	vars, known := built.Inventory.Hosts[name]
	if !known {
		return nil, fault.Hint(fault.New(outputs.ErrNoOutput, "no host named %q", name), fault.Suggest(name, slices.Sorted(maps.Keys(built.Inventory.Hosts))))
	}
	return vars.JSON()
}

// emitInventory says nothing on stderr unless a person is there, since Ansible shows all of it as an error.
func emitInventory(data []byte, built *inventory.Built) (err error) {
	data = append(data, '\n')
	if isTerminal(os.Stdout) {
		if data, err = jsonvalue.Indent(data[:len(data)-1]); err != nil {
			return err
		}
	}
	if err := emit(data); err != nil || !isTerminal(os.Stderr) {
		return err
	}
	for _, warning := range plugin.RenameWarnings(built.Renamed) {
		notify(warning)
	}
	if len(built.Withheld) > 0 {
		notify("withheld as sensitive: " + fault.List(built.Withheld) + " (--sensitive releases them)")
	}
	if slices.ContainsFunc(built.PassedOver, func(skipped inventory.PassedOver) bool { return skipped.Missed }) {
		notify("some hosts have no address and were passed over; --explain lists them")
	}
	if len(built.Inventory.Hosts) == 0 && built.UsedDefaults {
		for _, line := range noHostAdvice(built) {
			notify(line)
		}
	}
	return nil
}

func noHostAdvice(built *inventory.Built) []string {
	if len(built.AddressLike) == 0 {
		return []string{"no hosts were found"}
	}
	name := built.AddressLike[0]
	return []string{
		"no hosts were found, but these outputs look like addresses: " + fault.List(built.AddressLike),
		fmt.Sprintf("pass --hosts-from %s, or add to the config file: hosts: [{output: %s}]", name, name),
	}
}

func explainInventory(built *inventory.Built, hasPluginKeys bool) string {
	groupsOf := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(built.Inventory.Groups)) {
		for _, host := range built.Inventory.Groups[name].Hosts {
			groupsOf[host] = append(groupsOf[host], name)
		}
	}
	origin := func(state, address string) string {
		if built.States > 1 {
			return state + ": " + address
		}
		return address
	}
	hostRows := [][]string{{"HOST", "ADDRESS", "GROUPS", "ORIGIN"}}
	for _, name := range slices.Sorted(maps.Keys(built.Inventory.Hosts)) {
		text := func(variable string) string { return jsonvalue.Text(built.Inventory.Hosts[name][variable]) }
		hostRows = append(hostRows, []string{
			name, text("ansible_host"), strings.Join(slices.Compact(groupsOf[name]), ", "), origin(text("tfout_state"), text("tfout_resource")),
		})
	}
	skippedRows := [][]string{{"PASSED OVER", "WHY"}}
	for _, skipped := range built.PassedOver {
		skippedRows = append(skippedRows, []string{origin(skipped.State, skipped.Origin), skipped.Reason})
	}
	variableRows := [][]string{{"OUTPUT OR VARIABLE", "CHANGE"}}
	for _, name := range built.Withheld {
		variableRows = append(variableRows, []string{name, "withheld as sensitive"})
	}
	for _, rename := range built.Renamed {
		variableRows = append(variableRows, []string{rename.Output, "renamed to " + rename.Variable})
	}
	mergedRows := [][]string{{"GROUP", "MERGES"}}
	for _, name := range slices.Sorted(maps.Keys(built.Merged)) {
		mergedRows = append(mergedRows, []string{name, strings.Join(built.Merged[name], ", ")})
	}
	var sections []string
	if len(hostRows) == 1 {
		sections = append(sections, escapeControls(strings.Join(noHostAdvice(built), "\n"), "\n")+"\n")
	}
	// Nothing is shortened: a group's whole name is what the reader came for.
	for _, rows := range [][][]string{hostRows, skippedRows, variableRows, mergedRows} {
		if len(rows) > 1 {
			sections = append(sections, renderTable(rows, 0))
		}
	}
	if hasPluginKeys {
		sections = append(sections, "compose, groups and keyed_groups are applied by the inventory plugin, and are not shown here\n")
	}
	return strings.Join(sections, "\n")
}
