package format

import (
	"slices"
	"strings"
)

// takesOver reports whether a variable steers a shell, the loader or an interpreter. Whoever can write an output
// could otherwise run code as whoever reads it.
func takesOver(name string) bool {
	upper := strings.ToUpper(name)
	isPrefix := func(prefix string) bool { return strings.HasPrefix(upper, prefix) }
	return slices.Contains(steeringNames, upper) || slices.ContainsFunc(steeringPrefixes, isPrefix)
}

var steeringPrefixes = []string{"LD_", "DYLD_", "BASH_", "ZSH_", "FISH_", "GIT_CONFIG", "TF_CLI_", "LC_", "MALLOC_"}

var steeringNames = []string{
	"PATH", "CDPATH", "FPATH", "MODULE_PATH", "MAILPATH", "IFS", "ENV", "HOME", "SHELL", "PWD", "OLDPWD",
	"TMPDIR", "LANG", "ZDOTDIR", "BASHOPTS", "SHELLOPTS", "POSIXLY_CORRECT", "GLOBIGNORE", "HISTFILE",
	"HISTCMD", "HISTSIZE", "INPUTRC", "NULLCMD", "READNULLCMD", "PS0", "PS1", "PS2", "PS3", "PS4", "PROMPT",
	"PROMPT2", "PROMPT3", "PROMPT4", "RPROMPT", "RPS1", "PROMPT_COMMAND",
	// Read-only, or numbers that a shell evaluates as it assigns them.
	"_", "UID", "EUID", "GID", "EGID", "PPID", "BASHPID", "USERNAME", "GROUPS", "OPTIND", "RANDOM", "SRANDOM",
	"SECONDS", "LINENO", "SHLVL", "MAILCHECK", "TMOUT", "ARGC", "COLUMNS", "LINES", "SAVEHIST", "KEYTIMEOUT",
	"LISTMAX", "FUNCNEST", "TTYIDLE", "EPOCHSECONDS", "EPOCHREALTIME", "GCONV_PATH", "GLIBC_TUNABLES",
	"LOCPATH", "NLSPATH", "HOSTALIASES", "PATHEXT", "COMSPEC", "PSMODULEPATH", "XDG_CONFIG_HOME", "PYTHONPATH",
	"PYTHONHOME", "PYTHONSTARTUP", "PERL5LIB", "PERL5OPT", "RUBYLIB", "RUBYOPT", "NODE_OPTIONS", "NODE_PATH",
	"JAVA_TOOL_OPTIONS", "EDITOR", "VISUAL", "PAGER", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS",
	"SSH_ASKPASS", "SUDO_ASKPASS", "ANSIBLE_CONFIG", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT",
	LoadsVariable,
}
