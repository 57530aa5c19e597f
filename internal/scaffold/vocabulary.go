package scaffold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/terraform/variant"
)

// This file knows what the names of folders, files and workspaces usually mean.

// vocabulary has the environments that the user named, which count as environments' names whatever they are.
type vocabulary struct{ given []string }

// keyOf is equal for two spellings of a name, such as Prod_EU and prod-eu.
func keyOf(name string) string { return strings.Join(variant.Words(name), "-") }

// environmentIn returns the part of a name that is an environment's, or "".
func (v vocabulary) environmentIn(name string) string {
	for _, given := range v.given {
		if keyOf(given) == keyOf(name) {
			return keyOf(given)
		}
	}

	return strings.Join(slices.DeleteFunc(variant.Words(name), func(word string) bool {
		isGiven := slices.ContainsFunc(v.given, func(given string) bool { return keyOf(given) == word })
		return !isGiven && !variant.IsEnvironmentWord(word)
	}), "-")
}

// holdsEnvironments is true for a folder that has one folder for each.
func holdsEnvironments(name string) bool {
	return slices.Contains([]string{"env", "envs", "environment", "environments"}, keyOf(name))
}

// soundsShared is true for the name of something that an estate has once, whatever its environments.
func soundsShared(name string) bool {
	words := []string{
		"global", "shared", "common", "all", "mgmt", "management", "org", "organization", "bootstrap",
		"state", "tfstate", "backend", "dns", "route53", "iam", "sso", "oidc", "ecr", "registry", "github",
	}
	return slices.ContainsFunc(variant.Words(name), func(word string) bool { return slices.Contains(words, word) })
}

// saysNothing is true for a folder whose name does not tell one stack from another.
func saysNothing(name string) bool {
	tools := []string{"terraform", "tf", "tofu", "opentofu", "terragrunt"}
	return holdsEnvironments(name) || slices.Contains(tools, keyOf(name))
}

// usualSpelling is equal for the long and short names of one environment.
func usualSpelling(name string) string {
	spellings := map[string]string{
		"production": "prod", "prd": "prod", "stage": "staging", "stg": "staging", "stag": "staging",
		"development": "dev", "develop": "dev", "testing": "test", "tst": "test", "sbx": "sandbox",
	}

	words := variant.Words(name)
	for i, word := range words {
		words[i] = cmp.Or(spellings[word], word)
	}
	return strings.Join(words, "-")
}
