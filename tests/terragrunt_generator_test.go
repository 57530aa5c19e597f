//go:build linux

package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// sample is a small Terragrunt repository that is made from a seed. Each place in it that can name the state names
// another, so that taking the wrong one shows.
type sample struct {
	random *rand.Rand
	files  map[string]string
	env    []string
	style  backendStyle

	// unit is the folder that Terragrunt runs in, and unitSource the one that its files are written in.
	unit, unitSource string
	hasDependency    bool
}

// backendStyle is how a repository gives its units a backend.
type backendStyle int

const (
	byFlags backendStyle = iota
	byRemoteStateFile
	byGenerateBlock
	byVariable
	byDefault
)

func newSample(seed uint64) *sample {
	s := &sample{random: rand.New(rand.NewPCG(seed, 0)), files: map[string]string{}}
	s.style = pick(s, byFlags, byFlags, byRemoteStateFile, byRemoteStateFile, byRemoteStateFile, byGenerateBlock,
		byGenerateBlock, byVariable, byVariable, byDefault)

	s.unit, s.unitSource = "live/prod/app", "live/prod/app"
	if s.chance(45) {
		s.addStack()
	}
	s.files["live/env.hcl"] = `locals { name = "from-env-file" }`
	s.files[s.unitSource+"/name.txt"] = "from-file"

	s.addUnit()
	s.addEnvironment()
	return s
}

func pick[T any](s *sample, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sample) chance(percent int) bool { return s.random.IntN(100) < percent }

// maybe returns a line, or nothing.
func (s *sample) maybe(percent int, line string) string {
	if s.chance(percent) {
		return line + "\n"
	}
	return ""
}

func (s *sample) isStack() bool { return s.unit != s.unitSource }

// place is a template for a state's path. Its tag says which part of the repository it came from.
func (s *sample) place(tag string, parts ...string) string {
	parts = append(parts, `get_env("STAGE", "no-stage")`, "basename(get_terragrunt_dir())", "get_path_from_repo_root()",
		`read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name`, `try(values.name, "no-values")`)
	return fmt.Sprintf("${get_repo_root()}/states/%s/${%s}/${%s}/state", tag, pick(s, parts...), pick(s, parts...))
}

func localBackend(path string) string {
	return fmt.Sprintf("terraform {\nbackend \"local\" {\npath = \"%s\"\nworkspace_dir = \"%[1]s.d\"\n}\n}\n", path)
}

// backend returns what one Terragrunt file says of the backend.
func (s *sample) backend(place string) string {
	config := fmt.Sprintf(`config = { path = "%s", workspace_dir = "%[1]s.d" }`, place)
	ifExists := pick(s, "overwrite", "overwrite", "skip")

	switch s.style {
	case byFlags:
		return "remote_state {\nbackend = \"local\"\n" + config + "\n" + s.maybe(10, "disable_init = true") + "}\n"
	case byRemoteStateFile:
		return fmt.Sprintf(
			"remote_state {\nbackend = \"local\"\n%s\ngenerate = { path = \"backend.tf\", if_exists = %q }\n}\n",
			config, ifExists)
	case byGenerateBlock:
		return fmt.Sprintf("generate \"backend\" {\npath = \"backend.tf\"\nif_exists = %q\n%scontents = <<EOT\n%sEOT\n}\n",
			ifExists, s.maybe(15, "disable = true\nif_disabled = \""+pick(s, "skip", "remove")+`"`), localBackend(place))
	case byVariable:
		return fmt.Sprintf("inputs = { where = \"%s\" }\n", place)
	}
	return ""
}

// extraArguments returns a block that may move the state.
func (s *sample) extraArguments(tag string) string {
	commands := pick(s, `["init", "apply"]`, "get_terraform_commands_that_need_input()", `["plan"]`)
	body := pick(s, `env_vars = { TF_WORKSPACE = "`+tag+`" }`, `arguments = ["-no-color"]`)

	switch {
	case s.chance(30) || s.style == byDefault:
	case s.style == byVariable:
		body = pick(s, `env_vars = { TF_VAR_where = "`+s.place(tag+"-env")+`" }`,
			`arguments = ["-var", "where=`+s.place(tag+"-var")+`"]`)
	default:
		commands = pick(s, `["init"]`, `["plan"]`)
		body = `arguments = ["-backend-config=path=` + s.place(tag+"-flag") + `"]`
	}
	return fmt.Sprintf("extra_arguments %q {\ncommands = %s\n%s\n}\n", pick(s, "a", "b", "c"), commands, body)
}

// configuration returns a Terragrunt file, without its includes.
func (s *sample) configuration(tag, source string, backendChance int, parts ...string) string {
	text := fmt.Sprintf("locals { tag = upper(%q) }\n", tag)
	parts = append(parts, "local.tag")
	if s.chance(30) {
		text += fmt.Sprintf("feature \"colour\" { default = %q }\n", tag)
		parts = append(parts, "feature.colour.value", "feature.colour.value")
	}

	text += s.maybe(backendChance, s.backend(s.place(tag, parts...)))
	text += "terraform {\n" + source + s.maybe(25, s.extraArguments(tag)) + "}\n"
	text += s.maybe(10, `download_dir = "${get_repo_root()}/downloads/`+tag+`"`)
	return text + s.maybe(20, pick(s, "prevent_destroy = false", `terraform_version_constraint = ">= 1.0"`))
}

func (s *sample) includes() (text string) {
	names := []string{"root", "live/shared", "common/more"}[:pick(s, 0, 1, 1, 1, 2, 2, 3)]
	for i, name := range names {
		// The first has a backend, so that most repositories have one.
		backendChance := 50
		if i == 0 {
			backendChance = 100
		}
		s.files[name+".hcl"] = s.configuration(fmt.Sprint("include", i), "", backendChance,
			"path_relative_to_include()", "path_relative_to_include()", "basename(get_parent_terragrunt_dir())")

		label := pick(s, fmt.Sprintf(`"i%d"`, i), fmt.Sprintf(`"i%d"`, i), `"same"`)
		if len(names) == 1 && s.chance(30) {
			label = ""
		}
		strategy := pick(s, "shallow", "deep", "deep", "no_merge")
		text += fmt.Sprintf("include %s {\npath = \"${get_repo_root()}/%s.hcl\"\n%s}\n", label, name,
			s.maybe(50, `merge_strategy = "`+strategy+`"`))
	}
	return text
}

func (s *sample) addUnit() {
	codeDir, source := s.unitSource, ""
	if s.chance(50) {
		codeDir = "modules/app"
		source = pick(s, `source = "${get_repo_root()}/modules//app"`, `source = "ROOT/modules/app"`) + "\n"
	}
	s.addCode(codeDir)

	includes, backendChance := s.includes(), 35
	if includes == "" {
		backendChance = 100
	}
	parts := []string{`trimspace(file("name.txt"))`}
	if s.chance(10) {
		s.addDependency()
		includes += `dependency "names" { config_path = "${get_repo_root()}/names" }` + "\n"
		parts = append(parts, "dependency.names.outputs.name", "dependency.names.outputs.name")
	}
	s.files[s.unitSource+"/terragrunt.hcl"] = includes + s.configuration("own", source, backendChance, parts...)

	if s.chance(12) {
		s.files[s.unitSource+"/other.hcl"] = includes + s.configuration("other", source, 100, parts...)
		s.env = append(s.env, pick(s, "TG_CONFIG", "TERRAGRUNT_CONFIG")+"=other.hcl")
	}
}

func (s *sample) addDependency() {
	s.hasDependency = true
	s.files["names/terragrunt.hcl"] = ""
	s.files["names/main.tf"] = localBackend("ROOT/names.tfstate") + `output "name" { value = "from-dependency" }`
}

func (s *sample) addCode(dir string) {
	s.files[dir+"/main.tf"] = `output "sought" { value = "found" }`
	writtenIn := pick(s, dir, s.unitSource)

	switch s.style {
	case byFlags:
		s.files[dir+"/backend.tf"] = "terraform {\n  backend \"local\" {}\n}"
	case byVariable:
		s.files[dir+"/backend.tf"] = "variable \"where\" { default = \"ROOT/states/default\" }\n" +
			localBackend("${var.where}")
		if s.chance(20) {
			s.files[writtenIn+"/"+pick(s, "terraform.tfvars", "a.auto.tfvars")] = `where = "ROOT/states/tfvars"`
		}
	case byRemoteStateFile, byGenerateBlock:
		if s.chance(40) {
			s.files[writtenIn+"/"+pick(s, "backend.tf", "backend.tf", "override.tf")] = localBackend("ROOT/states/written")
		}
	case byDefault:
		if s.chance(50) {
			s.files[dir+"/backend.tf"] = localBackend(pick(s, "relative", "../../../climbs"))
		}
	}
}

// component returns a block of a stack in dir, and the folder that it is generated in.
func (s *sample) component(kind, dir, source, more string) (block, generated string) {
	path := pick(s, kind, kind, "group/"+kind)
	generated = dir + "/.terragrunt-stack/" + path
	if s.chance(25) {
		generated = dir + "/" + path
		more += "no_dot_terragrunt_stack = true\n"
	}
	block = fmt.Sprintf("%s \"a\" {\nsource = \"${get_repo_root()}/%s\"\npath = %q\n%s}\n", kind, source, path, more)
	return block, generated
}

func (s *sample) addStack() {
	s.unitSource = "catalog/app"
	dir, file, name := "live/prod", "live/prod/terragrunt.stack.hcl", `"from-stack"`
	if s.chance(35) {
		s.files[file], dir = s.component("stack", dir, "catalog/region", `values = { region = "from-outer-stack" }`+"\n")
		file, name = "catalog/region/terragrunt.stack.hcl", "values.region"
	}

	more := s.maybe(75, "values = { name = "+pick(s, "local.name", `get_env("STAGE", "unset")`)+" }")
	if s.chance(30) && s.style != byDefault {
		place := "${get_repo_root()}/states/autoinclude/${" + pick(s, "local.name", "get_path_from_repo_root()") + "}/state"
		more += "autoinclude {\n" + s.backend(place) + "}\n"
		s.env = append(s.env, "TG_EXPERIMENT=stack-dependencies")
	}

	var block string
	block, s.unit = s.component("unit", dir, s.unitSource, more)
	s.files[file] = "locals { name = " + name + " }\n" + block
}

func (s *sample) addEnvironment() {
	for _, variable := range []string{
		"STAGE=prod", pick(s, "TG_FEATURE", "TERRAGRUNT_FEATURE") + "=colour=green", "TF_VAR_where=ROOT/states/variable",
	} {
		if s.chance(35) {
			s.env = append(s.env, variable)
		}
	}

	for _, variable := range []string{
		"TG_DOWNLOAD_DIR=ROOT/downloads/variable", "TF_WORKSPACE=blue", "TG_SOURCE=ROOT/modules/app",
		"TF_CLI_ARGS_init=-backend-config=path=ROOT/states/cli",
	} {
		canApply := !strings.HasPrefix(variable, "TG_SOURCE") || s.files["modules/app/main.tf"] != ""
		if s.chance(7) && canApply && !s.hasDependency {
			s.env = append(s.env, variable)
		}
	}
}
