package workdir

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

// backendFile is an archive's file with a backend block, whose settings are separated by commas.
func backendFile(name, backend, settings string) string {
	return "-- " + name + " --\nterraform {\nbackend \"" + backend + "\" {\n" + strings.ReplaceAll(settings, ",", "\n") +
		"\n}\n}\n"
}

func s3Block(settings string) string { return backendFile("main.tf", "s3", `bucket = "b",`+settings) }

// s3Record is what init left, when it was given a key and a profile.
const s3Record = `-- .terraform/terraform.tfstate --
{"backend": {"type": "s3", "config": {"bucket": "b", "key": "recorded", "profile": "dev"}}}
`

type situation struct {
	name, files string
	env         environ.Env
	// given are --backend-config's values.
	given []string
	want  string
}

func (s situation) find(t *testing.T) (location string, err error) {
	dir := t.TempDir()
	testkit.Unpack(dir, s.files)

	// A nil environment would mean the process's.
	query := Query{Drivers: all.Drivers(), Env: s.env.Without()}
	for _, text := range s.given {
		override, err := ParseOverride(text, t.TempDir(), "the test")
		if err != nil {
			return "", err
		}
		query.Overrides = append(query.Overrides, override)
	}

	found, err := query.Directory(dir)
	return filepath.ToSlash(strings.TrimPrefix(query.Describe(found), dir)), err
}

func TestDirectory(t *testing.T) {
	const prodFile = "-- prod.tfbackend --\nkey = \"prod\"\n"
	for _, s := range []situation{
		{name: "no backend", files: "-- main.tf --\n", want: "/terraform.tfstate"},
		{name: "a block", files: s3Block(`key = "k"`), want: "s3://b/k"},
		{name: "the selected workspace", files: s3Block(`key = "k"`) + "-- .terraform/environment --\nblue\n",
			want: "s3://b/env:/blue/k"},
		{name: "an override file", files: s3Block(`key = "k"`) + backendFile("a_override.tf", "gcs", `bucket = "g"`),
			want: "gs://g/default.tfstate"},
		{name: "a local beside what cannot be computed",
			files: s3Block("key = local.site.key") + `locals { site = { key = "k", net = cidrsubnet("10.0.0.0/8", 8, 1) } }`,
			want:  "s3://b/k"},
		{name: "the record completes the block", files: s3Block("") + s3Record, want: "s3://b/recorded"},
		{name: "the record has what cannot be computed", files: s3Block("key = var.absent") + s3Record,
			want: "s3://b/recorded"},
		{name: "TF_DATA_DIR", files: s3Block("") + strings.Replace(s3Record, ".terraform", "data", 1),
			env: environ.Env{"TF_DATA_DIR": "data"}, want: "s3://b/recorded"},
		{name: "init's variable", files: s3Block("") + prodFile,
			env: environ.Env{"TF_CLI_ARGS_init": "-backend-config prod.tfbackend"}, want: "s3://b/prod"},
		{name: "the last setting wins", files: s3Block("key = var.absent") + prodFile,
			given: []string{"prod.tfbackend", "key=last"}, want: "s3://b/last"},
		{name: "an edit that is given anyway", files: s3Block(`key = "edited"`) + s3Record,
			given: []string{"key=given"}, want: "s3://b/given"},
		{name: "an object as text", files: s3Block(`key = "k"`),
			given: []string{`assume_role={role_arn="a"}`}, want: "s3://b/k"},
		{name: "only OpenTofu has a backend", files: "-- main.tf --\n" + backendFile("main.tofu", "gcs", `bucket = "g"`),
			want: "gs://g/default.tfstate"},
		{name: "the record says which tool",
			files: s3Block("") + backendFile("main.tofu", "gcs", `bucket = "g"`) + s3Record, want: "s3://b/recorded"},
	} {
		t.Run(s.name, func(t *testing.T) { testkit.Equal(t, testkit.Must(s.find(t)), s.want) })
	}
}

func TestWhereTheStateIsNotCertain(t *testing.T) {
	for _, s := range []situation{
		{name: "an empty folder", want: "no Terraform configuration or state"},
		{name: "an edit since init", files: s3Block(`key = "edited"`) + s3Record, want: "key changed at"},
		{name: "a block that is gone", files: "-- main.tf --\n" + s3Record, want: "the configuration now has none"},
		{name: "another backend", files: backendFile("main.tf", "gcs", "") + s3Record, want: "now has gcs"},
		{name: "a damaged record", files: "-- .terraform/terraform.tfstate --\n{", want: "init -reconfigure"},
		{name: "two backends", files: s3Block("") + backendFile("other.tf", "gcs", ""), want: "two backends"},
		{name: "two tools", files: s3Block(`key = "k"`) + backendFile("main.tofu", "gcs", `bucket = "g"`),
			want: "different states: gs://g/default.tfstate and s3://b/k"},
		{name: "an unknown function", files: s3Block("key = uuid()"), want: "pass --backend-config key=VALUE"},
		{name: "an empty settings file", files: s3Block("") + "-- e.tfbackend --\n", given: []string{"e.tfbackend"},
			want: "e.tfbackend is empty"},
		{name: "a colon for the equals sign", files: s3Block(""), given: []string{"token:" + testkit.Canary},
			want: `starts "token" is neither KEY=VALUE nor a file`},
		{name: "a colon before it", given: []string{"token:" + testkit.Canary + "=="}, want: "has no valid name"},
		{name: "an object that is not HCL", files: s3Block(""), given: []string{"assume_role={" + testkit.Canary},
			want: "not an HCL value"},
		{name: "a store that speaks S3", files: backendFile("main.tf", "oss", `bucket = "b",region = "r"`),
			want: "s3://b/env:/terraform.tfstate --backend-config endpoint=https://s3.oss-r.aliyuncs.com"},
	} {
		t.Run(s.name, func(t *testing.T) {
			_, err := s.find(t)
			testkit.Fails(t, err, nil, s.want)
		})
	}
}

func TestAnotherEnvironmentsFileIsNotMixedWithTheRecord(t *testing.T) {
	dir := t.TempDir()
	testkit.Unpack(dir, s3Block("")+s3Record+"-- dev --\nkey = \"recorded\"\n-- prod --\nkey = \"prod\"\n")

	for file, profile := range map[string]any{"dev": "dev", "prod": nil} {
		query := Query{Drivers: all.Drivers(), Overrides: []Override{{File: file, Dir: dir}}}
		testkit.Equal(t, testkit.Must(query.Directory(dir)).Source.Settings["profile"], profile)
	}
}

func TestARecordGivenAsTheSource(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(dir+"/.terraform/environment", "blue")
	query := Query{Drivers: all.Drivers(), Env: environ.Env{}}

	found := testkit.Must(query.Pointer(dir+"/.terraform/terraform.tfstate", []byte(`{"type": "local"}`)))
	testkit.Equal(t, query.Describe(found), filepath.Join(dir, "terraform.tfstate.d", "blue", StateFile))

	_, err := query.Pointer(dir+"/record", []byte(`{"type": 1}`))
	testkit.Fails(t, err, nil, "damaged")
}

func TestIsRoot(t *testing.T) {
	for files, want := range map[string]bool{
		s3Block(""): true, "-- terraform.tfstate --\n": true, "-- main.tf --\nterraform { backend": true,
		"-- main.tf --\nvariable \"a\" {}": false,
	} {
		dir := t.TempDir()
		testkit.Unpack(dir, files)
		if got := (Query{}).IsRoot(dir); got != want {
			t.Errorf("got %v for %s", got, files)
		}
	}
}

func TestSettingsTakeTheirDeclaredTypes(t *testing.T) {
	driver := backends.Driver{Settings: []backends.Setting{{Name: "text"}, {Name: "list", Type: backends.List}}}

	got := testkit.Must(Settings([]Override{{Name: "text", Value: `["a"]`}, {Name: "list", Value: `["a"]`}}, driver, nil))
	testkit.Equal(t, got, testkit.Object{"text": `["a"]`, "list": []any{"a"}})

	_, err := Settings([]Override{{File: "absent.tfbackend", Dir: t.TempDir()}}, driver, nil)
	testkit.Fails(t, err, fault.ErrUsage, "absent.tfbackend")
}
