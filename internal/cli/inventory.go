package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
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
  tfout inventory infra --since previous --explain
  tfout inventory infra --format yaml -o hosts.yml
  tfout inventory infra --jump bastion --format ssh-config -o ssh.cfg
  TFOUT_STATE=infra ansible-playbook -i "$(command -v tfout)" site.yml`,
	}

	list := command.Flags().Bool("list", false, "print the whole inventory, which is the default")
	host := command.Flags().String("host", "", "print the variables of the host `NAME`")
	explain := command.Flags().Bool("explain", false,
		"show each host's origin and what was left out, or with --host where each variable is from")
	chosen := newFormatFlag(command, "json", "yaml", "ssh-config", "baseline")
	out := newDestination(command)
	r := newReader(command, env, config.VarsFlag|config.InventoryFlag)

	command.RunE = func(command *cobra.Command, sources []string) error {
		oneHost := command.Flags().Changed("host")
		if !oneHost && !*explain {
			chosen.followEnding(out)
		}
		switch err := chosen.check(); {
		case err != nil:
			return err
		case out.hasSuffix(".ini") && !*explain:
			return fault.Hint(fault.Usage("Ansible reads %s as INI, which tfout does not write", out.path),
				"end the name in .yml")
		case *list && (oneHost || *explain):
			return fault.Usage("--list is for the whole inventory, and not for --host or --explain")
		case chosen.name != "json" && (oneHost || *explain):
			return fault.Usage("--format is for the whole inventory, and not for --host or --explain")
		}

		sources = r.takeConfigFile(sources)
		a, c, err := r.configure(sources, inventoryDefaults(chosen.name))
		if err != nil {
			return err
		}
		if chosen.name == "baseline" {
			return writeBaseline(command.Context(), a, c, out)
		}
		if c.NeedsPlugin != nil && !*explain && chosen.name != "ssh-config" {
			if oneHost {
				return fault.Hint(c.NeedsPlugin, "`ansible-inventory -i "+c.File+" --host NAME` shows that host")
			}
			return refuseAsScript(c)
		}
		if *explain {
			c.ExplainHost = *host
		}
		tuneGarbageCollection()
		built, err := a.Inventory(command.Context(), c)
		if err != nil {
			return err
		}

		if *list && chosen.name == "json" {
			built.Inventory = built.WithOwnOutputs(built.ID())
		}

		collectBeforeRendering(built)
		// Rendered in every mode, so that each refuses a value that Ansible would misread.
		pieces, err := renderInventory(built, c, chosen.name)
		switch {
		case err != nil:
			return err
		case *explain && oneHost:
			if err := checkHasHost(built, *host); err != nil {
				return err
			}
			return out.write([]byte(explainHost(built, *host)), c, built.States)
		case *explain:
			// A state with neither outputs nor hosts is just what --explain is for, so it explains and then fails.
			return cmp.Or(out.write([]byte(explainInventory(built, c)), c, built.States), built.Empty)
		case built.Empty != nil:
			return built.Empty
		case oneHost:
			pieces, err = renderHost(built, *host)
		}
		if err == nil && chosen.name == "json" {
			pieces, err = layOutJSON(pieces, out)
		}
		if err != nil {
			return err
		}
		return r.emitInventory(pieces, built, c, out)
	}
	return command
}

// inventoryDefaults lets a pipeline that has TFOUT_SINCE set save its first baseline.
func inventoryDefaults(formatName string) config.Defaults {
	if formatName == "baseline" {
		return withholding
	}
	return comparing
}

func writeBaseline(ctx context.Context, a app.App, c config.Config, out *destination) error {
	text, states, err := a.Baseline(ctx, c)
	if err != nil {
		return err
	}
	return out.write(text, c, states)
}

func renderInventory(built app.Inventory, c config.Config, formatName string) (pieces [][]byte, err error) {
	switch {
	case formatName == "yaml":
		return asOnePiece(format.InventoryYAML(built.Inventory))
	case formatName == "ssh-config":
		return asOnePiece(built.SSHConfig())
	case c.NeedsPlugin != nil:
		return asOnePiece(built.Inventory.UnmarkedJSON())
	}
	return built.Inventory.JSONPieces()
}

func asOnePiece(text []byte, err error) ([][]byte, error) { return [][]byte{text}, err }

func renderHost(built app.Inventory, name string) (pieces [][]byte, err error) {
	if err := checkHasHost(built, name); err != nil {
		return nil, err
	}
	return asOnePiece(built.Inventory.HostJSON(name))
}

func checkHasHost(built app.Inventory, name string) error {
	if _, isKnown := built.Inventory.Hosts[name]; isKnown {
		return nil
	}
	return fault.Hint(fault.New(outputs.ErrNoOutput, "no host named %q", fault.Argument(name)),
		fault.Suggest(name, slices.Collect(maps.Keys(built.Inventory.Hosts))))
}

func layOutJSON(compact [][]byte, out *destination) (pieces [][]byte, err error) {
	if out.isStdout() && isTerminal(os.Stdout) {
		return asOnePiece(jsonvalue.Indent(slices.Concat(compact...)))
	}
	return append(compact, []byte("\n")), nil
}

// emitInventory gives advice only when a person or a log is there, since Ansible shows a script's stderr as an error.
func (r *reader) emitInventory(pieces [][]byte, built app.Inventory, c config.Config, out *destination) error {
	if err := out.writePieces(pieces, c, built.States); err != nil {
		return err
	}

	if isTerminal(os.Stderr) || !out.isStdout() {
		r.showRemarks()
		for _, line := range inventoryAdvice(built) {
			notify(line)
		}
	}
	return nil
}

func inventoryAdvice(built app.Inventory) (lines []string) {
	if advice := built.MissedAdvice(); advice != nil {
		lines = append(lines, advice(fault.AsFlag))
	}
	if len(built.Inventory.Hosts) == 0 && built.UsedDefaults {
		lines = append(lines, noHostAdvice(built)...)
	}
	return lines
}

func noHostAdvice(built app.Inventory) []string {
	if len(built.AddressLike) == 0 {
		return []string{
			"no hosts were found: there is no machine of a known type, and no output with an IP address that is not loopback",
			"to take names or such addresses from an output, pass --hosts-from NAME, or add: hosts: [{output: NAME}]",
		}
	}

	return []string{
		"no hosts were found, but these outputs look like addresses: " + fault.List(built.AddressLike),
		fmt.Sprintf("pass --hosts-from %s, or add to the config file: hosts: [{output: %[1]s}]", built.AddressLike[0]),
	}
}

// takeConfigFile takes a lone YAML file for --config, since no state is YAML, and that is what Ansible's -i gets.
func (r *reader) takeConfigFile(sources []string) (left []string) {
	if len(sources) != 1 || r.command.Flags().Changed("config") {
		return sources
	}

	info, err := os.Stat(sources[0])
	if err != nil || info.IsDir() || !slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(sources[0])) {
		return sources
	}
	_ = r.command.Flags().Set("config", sources[0])
	return nil
}
