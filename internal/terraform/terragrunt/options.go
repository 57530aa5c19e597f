package terragrunt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/environ"
)

// option is one of Terragrunt's own settings, as the variables that give it. The names after the first are older
// ones, which Terragrunt still takes.
type option []string

var (
	configOption         = option{"TG_CONFIG", "TERRAGRUNT_CONFIG"}
	authProviderOption   = option{"TG_AUTH_PROVIDER_CMD", "TERRAGRUNT_AUTH_PROVIDER_CMD"}
	noGenerateOption     = option{"TG_NO_STACK_GENERATE"}
	experimentModeOption = option{"TG_EXPERIMENT_MODE", "TERRAGRUNT_EXPERIMENT_MODE"}
	experimentOption     = option{"TG_EXPERIMENT", "TERRAGRUNT_EXPERIMENT"}
	downloadOption       = option{"TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD"}
	featureOption        = option{"TG_FEATURE", "TERRAGRUNT_FEATURE"}
	sourceOption         = option{"TG_SOURCE", "TERRAGRUNT_SOURCE"}
	sourceMapOption      = option{"TG_SOURCE_MAP", "TERRAGRUNT_SOURCE_MAP"}

	roleOption         = option{"TG_IAM_ASSUME_ROLE", "TERRAGRUNT_IAM_ROLE"}
	roleSessionOption  = option{"TG_IAM_ASSUME_ROLE_SESSION_NAME", "TERRAGRUNT_IAM_ASSUME_ROLE_SESSION_NAME"}
	roleDurationOption = option{"TG_IAM_ASSUME_ROLE_DURATION", "TERRAGRUNT_IAM_ASSUME_ROLE_DURATION"}
	roleTokenOption    = option{
		"TG_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN", "TERRAGRUNT_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN",
		"TERRAGRUNT_IAM_WEB_IDENTITY_TOKEN",
	}
)

// variable returns the name that is in force, which is the first if none is set.
func (o option) variable(env environ.Env) string {
	for _, name := range o {
		if env.Get(name) != "" {
			return name
		}
	}
	return o[0]
}

func (o option) value(env environ.Env) string { return env.Get(o.variable(env)) }

func (o option) isOn(env environ.Env) bool {
	isOn, _ := strconv.ParseBool(o.value(env))
	return isOn
}

// lookUp returns what a list such as a=1,b=2 gives a key.
func (o option) lookUp(env environ.Env, key string) (value string, isSet bool) {
	for pair := range strings.SplitSeq(o.value(env), ",") {
		if text, isThis := strings.CutPrefix(strings.TrimSpace(pair), key+"="); isThis {
			value, isSet = text, true
		}
	}
	return value, isSet
}

func hasExperiment(env environ.Env, name string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(experimentOption.value(env), " ", ""), ","), name)
}
