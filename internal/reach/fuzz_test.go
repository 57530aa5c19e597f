package reach

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

// shellSyntax is what a shell would not take for part of a word.
const shellSyntax = "\"'`\\$;&|<>(){}*?#~!\t\r\n\x00"

// FuzzRoutes gives a host any text for each thing that enters a command or a config file. What is not refused must
// stay text.
func FuzzRoutes(f *testing.F) {
	f.Add("10.0.0.1", "deploy", "~/.ssh/id", `-A -o "ConnectTimeout 5"`, "me@[2001:db8::1]:2222", "", "i-0abc")
	f.Add("web.example.com", "", "", `-o'Tag=a\b' -i key\ file`, "", publicKey+" comment", "i-0abc")
	f.Add("::1", "me@corp", "%d/key", "", "", "", "a b\n")

	f.Fuzz(func(t *testing.T, address, user, keyFile, arguments, jump, key, id string) {
		web := host("web", prod, jump)
		web.Key, web.Machine, web.Via, web.Target = key, id, estate.Via{Type: hostrule.SSM}, Target{ID: id}
		inventory := inventoryOf(web)
		for name, text := range map[string]string{
			"ansible_host": address, "ansible_user": user, "ansible_private_key_file": keyFile,
			"ansible_ssh_extra_args": arguments,
		} {
			inventory.Hosts["web"][name] = jsonvalue.Quote(text)
		}

		routes, err := Find(inventory, []Host{web})
		if err != nil {
			return
		}
		checkCommands(t, routes["web"])

		if file, err := routes.SSHConfig(inventory); err == nil {
			checkIsOneBlock(t, string(file))
		}
	})
}

func checkCommands(t *testing.T, route *Route) {
	for _, option := range route.options {
		if isKeyword(option, "ProxyCommand", "HostKeyAlias") && strings.ContainsAny(option, shellSyntax) {
			t.Errorf("a shell would act on %q", option)
		}
	}

	if route.outside != nil {
		if words := route.outside.arguments(); strings.ContainsAny(words, shellSyntax) {
			t.Errorf("a shell would act on %q", words)
		}
		testkit.Equal(t, testkit.Must(parseOutside(route.outside.proxyJump())), route.outside)
	}
}

func checkIsOneBlock(t *testing.T, file string) {
	options, isWebs := strings.CutPrefix(file, "Host web\n")
	if !isWebs || strings.ContainsAny(file, "\r\x00") {
		t.Fatalf("this is not one host's block:\n%s", file)
	}

	for line := range strings.Lines(options) {
		keyword, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(line, "  ") || isKeyword(keyword, "Host", "Match", "Include") {
			t.Errorf("%q leaves the host's block", line)
		}
	}
}

// FuzzWords holds the splitting of SSH arguments and their quoting to each other.
func FuzzWords(f *testing.F) {
	f.Add(`-o "ProxyCommand=nc \"%h\" \d" -o 'a'"'"'b' c\ d ''`)

	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}

		options, _ := splitWords(text)
		var want []string
		for _, option := range append(options, text) {
			want = append(want, "-o", option)
		}

		words, isClosed := splitWords(asArguments(append(options, text)))
		testkit.Equal(t, []any{words, isClosed}, []any{want, true})
	})
}
