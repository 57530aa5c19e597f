package outputs

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tfout/tfout/internal/fault"
)

// This file names the things that people pass in place of a state.

const (
	sniffLength   = 512
	acceptedInput = "tfout reads a state file, `terraform show -json` or `terraform output -json`"
	pullHint      = "use `terraform state pull | tfout vars -`"
	restoreHint   = "fetch it again, or restore it from a backup or an earlier version"
	planHint      = "a plan's outputs are not final; apply it and read the state"
	sopsHint      = "use `sops decrypt FILE | tfout vars -`"
)

var errConflict = lookalike("a state with merge conflict markers",
	"take one side whole; states cannot be merged line by line")

func hasConflictMarker(text []byte) bool {
	return bytes.HasPrefix(text, []byte("<<<<<<<")) || bytes.Contains(text, []byte("\n<<<<<<<"))
}

func lookalike(what, hint string) error { return fault.Hint(errors.New("this is "+what), hint) }

func refuseNonJSON(head []byte) error {
	text := bytes.TrimLeft(head, " \t\r\n")
	starts := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	switch {
	case len(head) == 0:
		return ErrEmpty
	case starts("{\x00"), starts("\x00{"):
		return lookalike("UTF-16 without a byte-order mark", "save it as UTF-8")
	case starts("{"), len(text) == 0 && len(head) == sniffLength:
		return nil
	case len(text) == 0:
		return lookalike("only white space, not a state", restoreHint)
	case hasConflictMarker(text):
		return errConflict
	case starts("version https://git-lfs"):
		return lookalike("a Git LFS pointer, not the state itself", "run `git lfs pull`")
	case starts("$ANSIBLE_VAULT;"):
		return lookalike("an Ansible Vault file", "use `ansible-vault view FILE | tfout vars -`")
	case starts("\x00GITCRYPT"):
		return lookalike("a file locked by git-crypt", "run `git-crypt unlock`")
	case bytes.Contains(text, []byte("ENC[AES256_GCM,")):
		return lookalike("a file encrypted by SOPS", sopsHint)
	case starts("PK\x03\x04"):
		return fault.Mark(ErrNotState, lookalike("a binary plan or another zip archive, not a state", planHint))
	case starts("<?xml") && !bytes.Contains(bytes.ToLower(text), []byte("<html")):
		return lookalike("an XML document, probably a storage service's error, not a state",
			"check the URL and the credentials")
	case starts("<"):
		return lookalike("an HTML page, probably a login or error page, not a state", "check the URL and the credentials")
	case starts("# This file is maintained automatically"), starts(`provider "registry.`):
		return fault.Mark(ErrNotState, lookalike("a dependency lock file, not a state", "pass its directory instead"))
	case slices.ContainsFunc(configStarts, starts):
		return fault.HintWith(errors.New("this is a config file, not a state"), "pass it with %s", fault.Named("config"))
	case starts("terraform {"), starts(`resource "`), starts(`output "`), starts(`variable "`), starts(`provider "`):
		return fault.Mark(ErrNotState, lookalike("Terraform code, not a state", "pass its directory instead"))
	}
	return fault.Hint(fault.New(ErrNotState, "not a Terraform state: it is not a JSON object"), acceptedInput)
}

func refuseLookalike(members map[string][]byte) error {
	has := func(name string) bool {
		_, present := members[name]
		return present
	}

	switch {
	case has("sops"):
		return lookalike("a file encrypted by SOPS", sopsHint)
	case has("format_version") && (has("planned_values") || has("resource_changes") || has("configuration")):
		return fault.Mark(ErrNotState, lookalike("a plan in JSON, not a state", planHint))
	case has("format_version") && !has("values") && !isEmptyShownState(members):
		return fault.Hint(fault.New(ErrNotState, "not a Terraform state: this is what another command prints with -json"),
			acceptedInput)
	case has("ID") && has("Operation") && has("Who"):
		return lookalike("a state lock file, not a state", "pass the state that it locks")
	}
	return nil
}

// isEmptyShownState tells `show -json` of no state from `validate -json` and the rest, which have a format_version too.
func isEmptyShownState(members map[string][]byte) bool {
	for name := range members {
		if !slices.Contains([]string{"format_version", "terraform_version", "checks"}, name) {
			return false
		}
	}
	return true
}

var configStarts = []string{"#!/usr/bin/env -S tfout", "plugin:", "states:", "source:", "workspace:", "hosts:"}
