package workdir

import (
	"fmt"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// setVariables hands --var and --var-file to a directory's configuration, before anything in it is evaluated.
func (q Query) setVariables(dir directory) error {
	dir.config.Flags = nil
	for _, override := range q.Overrides {
		switch {
		case !override.IsVariable:
		case override.File == "":
			assignment := fmt.Sprintf("%s=%v", override.Name, override.Value)
			dir.config.Flags = append(dir.config.Flags, hcleval.Flag{Name: "var", Value: assignment})
		default:
			path, err := override.variableFile(dir.path)
			if err != nil {
				return err
			}
			dir.config.Flags = append(dir.config.Flags, hcleval.Flag{Name: "var-file", Value: fileio.Absolute(path)})
		}
	}
	return nil
}

// variableFile fails for a missing file even where no block needs a variable, so that a slip shows at once.
func (o Override) variableFile(terraformDir string) (string, error) {
	path, err := o.path(terraformDir)
	if err == nil && !fileio.Exists(path) {
		err = fault.Hint(fault.Usage("%s: there is no file %s", o.Origin, fault.Argument(path)), o.suggestFile(terraformDir))
	}
	return path, err
}

// isForOtherVariables is true if the variables that were given name another state than the last init's did.
func (d directory) isForOtherVariables(driver backends.Driver, given map[string]any) bool {
	inBlock, err := d.evaluateBlock(given)
	return err == nil && d.config.UsedFlags() && len(d.pointer.changedSettings(inBlock.values, driver.Settings)) > 0
}
