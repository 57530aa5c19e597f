package format

import (
	"slices"
	"strings"
)

// azure is Azure Pipelines' logging commands. The agent takes one command from each line, so a value that stays on
// its line cannot start another.
func azure() Dialect { return azureWith("") }

// AzureStepOutputs is the dialect azure, with variables that later jobs can see.
func AzureStepOutputs() Dialect { return azureWith(";isOutput=true") }

func azureWith(further string) Dialect {
	escape := strings.NewReplacer("%", "%AZP25", "\r", "%0D", "\n", "%0A")
	command := func(properties, value string) string {
		return "##vso[task.setvariable variable=" + properties + further + "]" + escape.Replace(value)
	}

	setSecret := func(variable Variable) string {
		var masks strings.Builder
		for _, line := range linesOf(variable.inside) {
			masks.WriteString("##vso[task.setsecret]" + escape.Replace(line) + "\n")
		}
		return masks.String() + command(variable.Name+";issecret=true", variable.Value)
	}

	return Dialect{Name: "azure", set: command, setSecret: setSecret, cannotCarry: azureCannotCarry}
}

func azureCannotCarry(variable Variable) string {
	_, afterOpening, _ := strings.Cut(variable.Value, "$(")
	startsName := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(variable.Name), prefix) }

	switch {
	case variable.Sensitive && hasLineBreak(variable.Value):
		// The agent refuses it, since it could not mask it.
		return "a line break in a secret"
	case strings.Contains(afterOpening, ")"):
		return "what the agent would expand as $(VARIABLE)"
	case slices.ContainsFunc([]string{"endpoint", "input", "secret", "path", "securefile"}, startsName):
		return "a name that starts as the agent's own do"
	}
	return ""
}
