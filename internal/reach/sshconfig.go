package reach

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
)

// This file writes the routes as a file for `ssh -F`, or for an Include.

var argumentVariables = []string{"ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"}

// SSHConfig takes the inventory from before AddTo. It leaves out the hosts that Ansible does not reach over SSH.
func (r Routes) SSHConfig(inventory ansible.Inventory) (file []byte, err error) {
	s := newSettings(inventory)
	for _, name := range slices.Sorted(maps.Keys(inventory.Hosts)) {
		if plugin := s.plugin(name); !strings.Contains(plugin, "ssh") && plugin != "paramiko" {
			continue
		}

		options, err := configOptions(name, r[name], s)
		if err != nil {
			return nil, err
		}
		if file != nil {
			file = append(file, '\n')
		}
		file = fmt.Appendf(file, "Host %s\n", name)
		for _, option := range options {
			if keyword, value, _ := strings.Cut(option, "="); value != "" {
				file = fmt.Appendf(file, "  %s %s\n", keyword, value)
			}
		}
	}
	return file, nil
}

// configOptions returns a host's options, each as KEYWORD=VALUE. Of two with one keyword, ssh takes the first.
func configOptions(name string, route *Route, s settings) ([]string, error) {
	l, err := s.login(name)
	own, ownErr := ownOptions(name, s)
	switch err := cmp.Or(err, ownErr); {
	case err != nil:
		return nil, err
	case !isSSHHost(name):
		return nil, unsafeForSSH(name, "name")
	case strings.ContainsAny(l.keyFile, "\"\\$\r\n\x00"):
		return nil, unsafeForSSH(name, "key file")
	case s.isTemplate(name,
		slices.Concat(addressVariables, userVariables, portVariables, keyFileVariables, argumentVariables)...):
		return nil, fault.Hint(
			fmt.Errorf("host %q has Jinja in an SSH setting under `set`, which only Ansible evaluates", name),
			"write the value itself, or a ${VAR}")
	}

	options := []string{"HostName=" + l.address, "User=" + l.user, "Port=" + l.port}
	if l.keyFile != "" {
		options = append(options, `IdentityFile="`+strings.ReplaceAll(l.keyFile, "%", "%%")+`"`)
	}

	hasProxy := slices.ContainsFunc(own, func(option string) bool {
		return isKeyword(option, "ProxyCommand", "ProxyJump")
	})
	if route == nil && !hasProxy {
		return append(options, own...), nil
	}
	if route == nil {
		route = &Route{id: digest(fmt.Sprint(name, own))}
	}

	switch {
	case hasProxy && route.Through != "":
		return nil, fault.Hint(fmt.Errorf("host %q has a proxy in its own SSH arguments, and goes through %s too", name,
			route.Through), "take one out; `jump: null` or `via: null` in its rule turns that off")
	case route.outside != nil:
		options = append(options, "ProxyJump="+route.outside.proxyJump())
	case route.jump != nil && (!isSSHHost(route.Through) || strings.Contains(route.Through, ":")):
		return nil, unsafeForSSH(route.Through, "name")
	case route.jump != nil:
		options = append(options, "ProxyJump="+route.Through)
	}

	// Where connections are shared, a host with this address on another network must not get this one's.
	options = append(options, "ControlPath=~/.ssh/tfout-"+route.id+"-%p-%r")
	isAcceptNew := func(option string) bool { return option == "StrictHostKeyChecking=accept-new" }
	if at := slices.IndexFunc(route.options, isAcceptNew); at >= 0 {
		// The user's own word on new machines beats this one, as it does under Ansible.
		return slices.Concat(options, route.options[:at], route.options[at+1:], own, route.options[at:at+1]), nil
	}
	return slices.Concat(options, route.options, own), nil
}

func isKeyword(option string, keywords ...string) bool {
	keyword, _, _ := strings.Cut(option, "=")
	return slices.ContainsFunc(keywords, func(wanted string) bool { return strings.EqualFold(keyword, wanted) })
}

// The flags of ssh that have a keyword: those that take its value, and those that stand for one.
var (
	flagsWithValue = map[string]string{"-o": "", "-J": "ProxyJump=", "-i": "IdentityFile="}
	flagsAlone     = map[string]string{
		"-A": "ForwardAgent=yes", "-C": "Compression=yes", "-q": "LogLevel=QUIET",
		"-4": "AddressFamily=inet", "-6": "AddressFamily=inet6",
	}
)

var optionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *([A-Za-z0-9]+)(?: *= *| +)([^\x00-\x1f]+)$`)
})

// ownOptions returns the host's own SSH arguments as options. One that the file cannot hold is an error, since ssh
// might go elsewhere without it.
func ownOptions(name string, s settings) (options []string, err error) {
	for _, variable := range argumentVariables {
		words, isValid := splitWords(s.text(name, variable))
		for len(words) > 0 && isValid {
			var option string
			option, words = cutOption(words)
			parts := optionPattern().FindStringSubmatch(option)
			isValid = parts != nil && !isKeyword(parts[1], "Host", "Match", "Include")
			if isValid {
				options = append(options, parts[1]+"="+parts[2])
			}
		}

		if !isValid {
			return nil, fault.Hint(fmt.Errorf("the %s of host %q has an argument that an ssh config file cannot hold",
				variable, name), "write each as -o KEYWORD=VALUE")
		}
	}
	return options, nil
}

// cutOption returns "" if the words start with no flag that has a keyword.
func cutOption(words []string) (option string, rest []string) {
	flag := words[0][:min(2, len(words[0]))]
	keyword, takesValue := flagsWithValue[flag]
	switch {
	case !takesValue:
		return flagsAlone[words[0]], words[1:]
	case len(words[0]) > len(flag):
		return keyword + words[0][len(flag):], words[1:]
	case len(words) > 1:
		return keyword + words[1], words[2:]
	}
	return "", nil
}

// splitWords splits as Ansible does these variables, with Python's shlex. The Go libraries for this drop a backslash
// between double quotes, which would change a ProxyCommand.
func splitWords(text string) (words []string, isClosed bool) {
	var word strings.Builder
	var quote rune
	var isEscaped, isInWord bool

	for _, r := range text + " " {
		switch {
		case isEscaped:
			if quote == '"' && r != '"' && r != '\\' {
				word.WriteRune('\\')
			}
			word.WriteRune(r)
			isEscaped = false
		case r == '\\' && quote != '\'':
			isEscaped, isInWord = true, true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, isInWord = r, true
		case quote != 0 || !strings.ContainsRune(" \t\r\n", r):
			word.WriteRune(r)
			isInWord = true
		case isInWord:
			words, isInWord = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, !isInWord
}
