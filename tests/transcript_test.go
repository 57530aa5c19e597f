//go:build linux

package tests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// step is one command of a page, or the saving of one of its files.
type step struct {
	command string
	// shown is what the page says that the command prints.
	shown string
}

var (
	fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	fileName    = regexp.MustCompile(`\A# (\S+)\n`)
)

// stepsOf finds a page's console blocks, and the blocks that start with a file's name.
func stepsOf(page string) (steps []step) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		language, text := block[1], block[2]

		if name := fileName.FindStringSubmatch(text); name != nil {
			save := fmt.Sprintf("mkdir -p \"$(dirname %s)\"; cat > %[1]s <<'END'\n%sEND", name[1], text)
			steps = append(steps, step{command: save})
		}
		if language != "console" {
			continue
		}

		for line := range strings.Lines(text) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				steps = append(steps, step{command: strings.TrimSpace(command)})
			} else {
				steps[len(steps)-1].shown += line
			}
		}
	}
	return steps
}

// follow does what a page says, in one shell, and compares what each command prints with what the page shows.
func (b *box) follow(page string) {
	b.t.Helper()
	steps := stepsOf(page)
	if len(steps) == 0 {
		b.t.Fatal("the page has no commands")
	}

	// After each step come its status and a separator. The next step sees that status as $?.
	script := "exec 2>&1\n"
	for _, step := range steps {
		script += step.command + "\nstatus=$?; printf '\\037%s\\036' $status; (exit $status)\n"
	}
	results := strings.Split(b.run("/bin/bash", "-c", script).stdout, "\036")

	for i, step := range steps {
		printed, status, _ := strings.Cut(results[i], "\037")
		showsStatus := i+1 < len(steps) && steps[i+1].command == "echo $?"
		if status != "0" && !showsStatus {
			b.t.Fatalf("$ %s\nended with status %q:\n%s", step.command, status, printed)
		}
		if !shows(step.shown, printed) {
			b.t.Errorf("$ %s\nthe page shows:\n%sbut it printed:\n%s", step.command, step.shown, printed)
		}
	}
}

// shows reports whether printed is the text that a page shows, in which "..." stands for any text.
func shows(shown, printed string) bool {
	parts := strings.Split(withoutLayout(shown), "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.TrimSpace(part))
	}
	return regexp.MustCompile(`\A` + strings.Join(parts, ".*") + `\z`).MatchString(withoutLayout(printed))
}

// withoutLayout drops what depends on the terminal's width and on the length of paths.
func withoutLayout(text string) string {
	text = regexp.MustCompile(`\*{4,}`).ReplaceAllString(text, "****")
	return strings.Join(strings.Fields(text), " ")
}

func TestShows(t *testing.T) {
	t.Parallel()
	equal(t, shows("a  b\n...\nd ****\n", "a b\nc\nd ********\n"), true)
	equal(t, shows("a\n...\nd\n", "a\nc\n"), false)
	equal(t, shows("a.c\n", "abc\n"), false)
	equal(t, shows("", "a warning\n"), false)
}
