package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

func inventoryCommand(env environ.Env) *cobra.Command {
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
	explain := command.Flags().Bool("explain", false,
		"show each host's origin, and what was passed over, withheld or renamed")
	r := newReader(command, env, config.VarsFlag|config.InventoryFlag)
	command.RunE = func(command *cobra.Command, sources []string) error {
		oneHost := command.Flags().Changed("host")
		if *list && oneHost || *explain && (*list || oneHost) {
			return fault.Usage("give only one of --list, --host and --explain")
		}

		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		if c.NeedsPlugin != nil && !*explain {
			return fault.Hint(c.NeedsPlugin, "run `tfout install`, keep `plugin: "+config.InventoryPlugin+
				"` in a .yml file, and take away its execute bit")
		}
		built, err := a.Inventory(command.Context(), c)
		if err != nil {
			return err
		}

		// Rendered in every mode, so that each refuses a value that Ansible would misread.
		render := built.Inventory.JSON
		if c.NeedsPlugin != nil {
			render = built.Inventory.UnmarkedJSON
		}
		data, err := render()

		switch {
		case err != nil:
			return err
		case *explain:
			// A state with neither outputs nor hosts is just what --explain is for, so it explains and then fails.
			return cmp.Or(emit([]byte(explainInventory(built, c))), built.Empty)
		case built.Empty != nil:
			return built.Empty
		case oneHost:
			return emitHost(built, *host)
		}
		return emitInventory(data, built)
	}
	return command
}

func emitHost(built app.Inventory, name string) error {
	vars, known := built.Inventory.Hosts[name]
	if !known {
		return fault.Hint(fault.New(outputs.ErrNoOutput, "no host named %q", name),
			fault.Suggest(name, slices.Collect(maps.Keys(built.Inventory.Hosts))))
	}

	data, err := vars.JSON()
	if err != nil {
		return err
	}
	return emitInventory(data, built)
}

// emitInventory gives advice only when a person is there, since Ansible shows all of stderr as an error.
func emitInventory(compact []byte, built app.Inventory) (err error) {
	data := append(compact, '\n')
	if isTerminal(os.Stdout) {
		data, err = jsonvalue.Indent(compact)
		if err != nil {
			return err
		}
	}
	if err := emit(data); err != nil {
		return err
	}

	if isTerminal(os.Stderr) {
		for _, line := range inventoryAdvice(built) {
			notify(line)
		}
	}
	return nil
}

func inventoryAdvice(built app.Inventory) []string {
	lines := app.RenameWarnings(built.Renamed)
	if len(built.Withheld) > 0 {
		lines = append(lines, app.WithheldWarning(built.Withheld, "--sensitive releases them"))
	}

	if slices.ContainsFunc(built.PassedOver, func(passed inventory.PassedOver) bool { return passed.Missed }) {
		lines = append(lines, "some hosts have no address and were passed over; --explain lists them")
	}
	if len(built.Inventory.Hosts) == 0 && built.UsedDefaults {
		lines = append(lines, noHostAdvice(built)...)
	}
	return lines
}

func noHostAdvice(built app.Inventory) []string {
	if len(built.AddressLike) == 0 {
		return []string{"no hosts were found"}
	}

	return []string{
		"no hosts were found, but these outputs look like addresses: " + fault.List(built.AddressLike),
		fmt.Sprintf("pass --hosts-from %s, or add to the config file: hosts: [{output: %[1]s}]", built.AddressLike[0]),
	}
}
