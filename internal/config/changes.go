package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
)

// This file reads the options that name another moment than now.

const (
	sinceVariable = "TFOUT_SINCE"
	planVariable  = "TFOUT_PLAN"
)

// Base is what a state is compared with. State is its name, or empty for the only one.
type Base struct {
	State string
	// Moment is now for `none`, which counts everything as new. Its File may also be a baseline or a plan.
	load.Moment
}

// PlanFile is a plan in JSON, and the name of the state that it is for. The zero value is no plan.
type PlanFile struct{ State, Path string }

var (
	readAt    = into(func(l *Layer) *given[load.Moment] { return &l.at }, parseMoment)
	readSince = into(func(l *Layer) *given[[]Base] { return &l.since }, parseBases)
	readPlans = into(func(l *Layer) *given[[]PlanFile] { return &l.plans }, parsePlanFiles)
)

func parseMoment(node document.Node) (load.Moment, error) {
	text, err := node.NameText()
	if err != nil {
		return load.Moment{}, err
	}

	moment, err := load.ParseMoment(text)
	if err != nil {
		return moment, node.Errorf("%w", err)
	}
	return moment, nil
}

func parseBases(node document.Node) (bases []Base, err error) {
	err = eachForState(node, func(state, text, path string) error {
		moment, err := load.ParseMoment(text)
		isFile := moment.ID != "" || err != nil

		switch {
		case text == "none":
			moment = load.Moment{}
		case isFile && fileio.Exists(path):
			moment, err = load.Moment{File: path}, nil
		case isFile && looksLikePath(text):
			err = fault.Hint(fault.Usage("there is no file %s", fault.Argument(path)),
				"for a first run with no baseline yet, `none` counts everything as new")
		}
		bases = append(bases, Base{state, moment})
		return err
	})
	return bases, err
}

// looksLikePath tells a missing file from a version's ID, which may have dots and slashes too.
func looksLikePath(text string) bool {
	endings := []string{".json", ".tfstate", ".backup", ".baseline", ".out", ".plan", ".tfplan", ".yml", ".txt"}
	return slices.Contains(endings, filepath.Ext(text)) || filepath.IsAbs(text) || strings.ContainsAny(text[:1], ".~")
}

func parsePlanFiles(node document.Node) (plans []PlanFile, err error) {
	err = eachForState(node, func(state, text, path string) error {
		if text == load.Stdin {
			path = text
		}
		plans = append(plans, PlanFile{state, path})
		return nil
	})
	return plans, err
}

// eachForState reads VALUE, NAME=VALUE, several of those with commas between them, or a map. It also gives each value
// as a path.
func eachForState(node document.Node, visit func(state, text, path string) error) error {
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable)
	}

	take := func(item document.Node, state, text string) error {
		if text == "" {
			return fault.Hint(item.Errorf("a value is empty"), fault.UnsetVariable)
		}
		if err := visit(state, text, fileio.Resolve(node.Dir(), text)); err != nil {
			return item.Errorf("%w", err)
		}
		return nil
	}

	for _, item := range node.Items() {
		if err := eachInItem(item, take); err != nil {
			return err
		}
	}
	return nil
}

func eachInItem(item document.Node, take func(item document.Node, state, text string) error) error {
	if item.IsMap() {
		return eachPairInItem(item, "NAME=VALUE", take)
	}
	text, err := item.NameText()
	if err != nil {
		return err
	}

	parts := []string{text}
	if !fileio.Exists(fileio.Resolve(item.Dir(), text)) {
		parts = strings.Split(text, ",")
	}
	for _, part := range parts {
		state, value := SplitForState(strings.TrimSpace(part))
		if err := take(item, state, value); err != nil {
			return err
		}
	}
	return nil
}

// SplitForState reads VALUE or NAME=VALUE. The name of a file may have an equals sign.
func SplitForState(text string) (state, value string) {
	state, value, hasName := strings.Cut(text, "=")
	if !hasName || strings.ContainsAny(state, ":/?") || fileio.Exists(text) {
		return "", text
	}
	return state, value
}

// readChangeVariables keeps a mistake with its option, since the call may override it.
func (l *Layer) readChangeVariables(env environ.Env) {
	if text, isSet := env.Lookup(sinceVariable); isSet {
		_ = l.set(Option{Name: "since", compares: true, read: readSince}, document.FromFlag(sinceVariable, text))
	}
	if text, isSet := env.Lookup(planVariable); isSet {
		_ = l.set(Option{Name: "plan", compares: true, read: readPlans}, document.FromFlag(planVariable, text))
	}
}

// decidingVariable returns the name of an option's variable, if that is set and the call does not override it.
func decidingVariable[T any](call, env given[T]) string {
	if call.isGiven {
		return ""
	}
	return env.origin
}
