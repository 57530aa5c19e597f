package plugin

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/tfout/tfout/internal/fault"
)

// The plugins that tfout 0.1.0 installed outlive an upgrade of the binary. This file says where they are unsafe.

// legacyProtocol is what those plugins speak.
const legacyProtocol = "1"

const reinstallHint = "run `tfout install` again, with --short-name if that is how the plugins were installed"

// coreVersion is a version of ansible-core 2.
type coreVersion struct {
	text         string
	minor, patch int
	prerelease   bool
}

// parseCoreVersion takes a version that it cannot read for a future one, on which the old plugin is unsafe.
func parseCoreVersion(text string) coreVersion {
	const future = 1000
	parts := regexp.MustCompile(`^2\.(\d+)\.(\d+)(a|b|rc|\.dev)?`).FindStringSubmatch(text)
	if parts == nil {
		return coreVersion{text: text, minor: future}
	}

	minor, _ := strconv.Atoi(parts[1])
	patch, _ := strconv.Atoi(parts[2])
	return coreVersion{text: text, minor: minor, patch: patch, prerelease: parts[3] != ""}
}

// ignoresPatchedLists is true where the old plugin's outputs become ordinary facts, and so are cached.
func (v coreVersion) ignoresPatchedLists() bool { return v.minor >= 21 }

// showsHiddenResults is true for the releases that lack the fix for CVE-2024-8775.
func (v coreVersion) showsHiddenResults() bool {
	firstFixed := map[int]int{14: 18, 15: 13, 16: 13, 17: 6, 18: 0}
	patch, hasFix := firstFixed[v.minor]
	if !hasFix {
		return v.minor < 14
	}
	return v.patch < patch || v.patch == patch && v.prerelease
}

// legacyAction is a call of the old action plugin.
type legacyAction struct {
	core coreVersion
	// cacheable is true when the task asked for the fact cache.
	cacheable bool
}

// check refuses to hand the plugin secrets that it would show or cache.
func (a legacyAction) check(secrets []string) error {
	var harm string
	switch {
	case len(secrets) == 0:
		return nil
	case a.core.showsHiddenResults():
		harm = "print them under -v"
	case a.core.ignoresPatchedLists() && !a.cacheable:
		harm = "put them in the fact cache"
	default:
		return nil
	}

	err := fmt.Errorf(
		"not delivering the sensitive %s: on ansible-core %s, the plugin that tfout 0.1.0 installed would %s",
		fault.List(secrets), a.core.text, harm)
	return fault.Hint(err, reinstallHint)
}

// warnings tells of what the plugin gets wrong without harming a secret.
func (a legacyAction) warnings() []string {
	if !a.core.ignoresPatchedLists() {
		return nil
	}
	return []string{fmt.Sprintf("on ansible-core %s, the plugin that tfout 0.1.0 installed sets the outputs as facts, "+
		"which are cached and lose to play variables; %s", a.core.text, reinstallHint)}
}
