package query

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// release returns the outputs with those that it names no longer withheld.
func release(candidates []Output, names []string) []Output {
	if len(names) == 0 {
		return candidates
	}

	released := slices.Clone(candidates)
	for i, output := range released {
		if output.isAmong(names) && !output.From.IgnoresRelease {
			released[i].Withheld = false
		}
	}
	return released
}

// isAmong also takes the name with its group in front, which is how an inventory reports what it withheld.
func (o Output) isAmong(names []string) bool {
	if slices.Contains(names, o.Name) || slices.Contains(names, o.FullName()) {
		return true
	}
	return o.From.Group != "" && slices.Contains(names, o.From.Group+"."+o.FullName())
}

// checkRelease fails for a name that neither an output nor a host variable has. An output that a filter leaves out
// still counts, so that --only can narrow a config file that releases another.
func checkRelease(names []string, all []Output, hostVariables []string) error {
	for _, name := range names {
		isNamed := func(output Output) bool { return output.isAmong([]string{name}) }
		if slices.ContainsFunc(all, isNamed) || slices.Contains(hostVariables, name) {
			continue
		}

		hint := fault.Suggest(name, append(FullNames(plain(all)), hostVariables...))
		if strings.ContainsAny(name, "*?[") {
			hint = "a glob releases nothing; name each secret"
		}
		return fault.Hint(fault.New(outputs.ErrNoOutput, "nothing named %q to release", name), hint)
	}
	return nil
}
