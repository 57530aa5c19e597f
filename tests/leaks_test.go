//go:build linux

package tests

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/tfout/tfout/internal/cli"
)

// Each case names the failure that it must reach, so that it cannot pass by failing before the secret is in play.

// withCanary runs a line of VARIABLE=VALUE words and then arguments, in which a lone C is the canary.
func (b *box) withCanary(line string) result {
	b.t.Helper()
	plant := strings.NewReplacer("=C", "="+canary, ":C", ":"+canary, "/C", "/"+canary, `"C"`, `"`+canary+`"`)
	words := strings.Split(plant.Replace(line), " ")
	for unicode.IsUpper(rune(words[0][0])) {
		b, words = b.with(words[0]), words[1:]
	}
	return b.tfout(words...)
}

func TestAMistypedCredentialAppearsInNoMessage(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("unquoted.tfbackend", "secret_key = "+canary)
	b.write("broken.tfbackend", `secret_key = "`+canary)
	b.write("dir/main.tf", "terraform {\nbackend \"s3\" {\nsecret_key = ["+canary+"\n}}")
	b.write("process", "#!/bin/sh\necho '{\"SecretAccessKey\": \""+canary+"'")
	b.write("aws-config", "[default]\ncredential_process = "+b.path("process"))
	b.write("kubeconfig", "users: [{user: {token: "+canary+"}\n: "+canary)
	b.write("terraformrc", `credentials "example.test" { token = `+canary+` }`)
	for i, text := range []string{"*" + canary, "[" + canary, "{secret_key:" + canary + "}", "!vault " + canary,
		"{secret_key: [" + canary + "]}", "!other " + canary} {
		b.write(fmt.Sprintf("%d.yml", i), "source: s3://b/k\nbackend_config: "+text)
	}
	b.write("encrypted", fixture("tofu-encrypted-pbkdf2.tfstate"))

	const pg = "vars --timeout 2 --backend pg --backend-config conn_str="
	for _, c := range []struct {
		line    string
		status  int
		message string
	}{
		{"vars s3://b/k --backend-config unquoted.tfbackend", 2, "cannot evaluate secret_key"},
		{"vars s3://b/k --backend-config broken.tfbackend", 2, "unterminated template string"},
		{"vars dir", 1, "main.tf:4: missing item separator"},
		{"vars --config 0.yml", 2, "names no anchor"},
		{"vars --config 1.yml", 2, "did not find expected"},
		{"vars --config 2.yml", 2, "has no valid name"},
		{"vars --config 3.yml", 2, "under Ansible Vault"},
		{"vars --config 4.yml", 2, "must be of type string"},
		{"vars --config 5.yml", 2, "a YAML tag other than !vault"},
		{"vars s3://b/k --backend-config secret_kee=C", 2, `unknown setting "secret_kee"`},
		{"vars s3://b/k --backend-config assume_role={external_id=C}", 2, "not an HCL value"},
		{"vars --secret-key=C", 2, "unknown flag --secret-key"},
		{"vars -secret=C", 2, "unknown flag -secret"},
		{"vars s3://user:C@b/k", 2, "s3://BUCKET/KEY"},
		{"vars ftp://user:C@127.0.0.1/k", 2, "no backend reads ftp://"},
		{"vars 1=https://user:C@127.0.0.1/k", 2, "neither a valid URL nor NAME=URL"},
		{"vars https://user:C@127.0.0.1:bad/k", 2, "not a valid http or https URL"},
		{"https://user:C@127.0.0.1/k", 2, "a command must come before"},
		{"get https://user:C@127.0.0.1/k", 2, "needs an output's name"},
		{"vars azurerm://a/c/k?sig=C", 2, "takes no credential"},
		{"vars remote://C@host/org/ws", 2, "remote://HOST/ORGANIZATION/WORKSPACE"},
		{"AWS_CONFIG_FILE=aws-config vars s3://b/k", 4, "the process failed"},
		{pg + "postgres://u:C@127.0.0.1:1/db", 1, "connection refused"},
		{pg + "postgres://u:C%zz@127.0.0.1/db", 2, "not a valid connection string"},
		{"PGPASSWORD=C " + pg + "host=127.0.0.1\tport=1", 1, "connection refused"},
		{"KUBE_CONFIG_PATH=kubeconfig vars --backend kubernetes --backend-config secret_suffix=s", 2, "cannot be parsed"},
		{"TF_CLI_CONFIG_FILE=terraformrc vars remote://example.test/org/ws", 1, "not valid CLI configuration"},
		{`GOOGLE_CREDENTIALS={"type":"authorized_user","refresh_token":"C" vars gs://b/o`, 4, "nor its JSON"},
		{"TF_ENCRYPTION=key_provider\t\"pbkdf2\"\t\"main\"\t{passphrase=C} vars encrypted", 1, "no encryption is configured"},
		{`TF_ENCRYPTION={"passphrase":C} vars encrypted`, 1, "invalid JSON keyword"},
	} {
		t.Run(c.message, func(t *testing.T) { b.under(t).withCanary(c.line).fails(c.status, c.message) })
	}
}

func TestAnEchoedCredentialAppearsInNoMessage(t *testing.T) {
	t.Parallel()
	echo := func(scheme string, code int) *server {
		return serve(t, scheme, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			said := fmt.Sprint(password, r.Header, r.URL, r.PostForm)
			w.Header().Set("X-Ms-Error-Message", canary)
			w.WriteHeader(code)
			fmt.Fprintf(w, "<Error><Code>Refused</Code><Message>%s %s</Message></Error>", canary, said)
		})
	}

	const azure = " vars azurerm://a/c/k --backend-config blob_endpoint=https://SECURE/a"
	reads := map[string]string{
		"URL":    "vars http://user:C@PLAIN/k?token=C",
		"basic":  "TF_HTTP_USERNAME=u TF_HTTP_PASSWORD=C vars http://PLAIN/k",
		"header": `vars http://PLAIN/k --backend-config headers={A="C"}`,
		"s3":     "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=C AWS_SESSION_TOKEN=C vars s3://b/k",
		"SAS":    "ARM_SAS_TOKEN=sv=1&sig=C" + azure,
		"connection string": "AZURE_STORAGE_CONNECTION_STRING=AccountName=a;BlobEndpoint=https://SECURE/a;" +
			"SharedAccessSignature=sig=C vars azurerm://a/c/k",
		"gcs": "GOOGLE_OAUTH_ACCESS_TOKEN=C vars gs://b/o --backend-config storage_custom_endpoint=http://PLAIN/",
		"consul": "CONSUL_HTTP_TOKEN=C CONSUL_HTTP_AUTH=u:C CONSUL_HTTP_ADDR=PLAIN " +
			"vars --backend consul --backend-config path=p",
		"kubernetes": "KUBE_HOST=https://SECURE KUBE_TOKEN=C vars --backend kubernetes --backend-config secret_suffix=s",
	}
	signIns := map[string]string{
		"web identity": "vars s3://b/k --backend-config " +
			`assume_role_with_web_identity={role_arn="arn:aws:iam::1:role/reader",web_identity_token="C"}`,
		"client secret": "AZURE_AUTHORITY_HOST=https://SECURE ARM_TENANT_ID=t ARM_CLIENT_ID=c ARM_CLIENT_SECRET=C" +
			azure + " --backend-config resource_group_name=g",
	}

	for code, status := range map[int]int{400: 1, 403: 4, 404: 3} {
		plain, secure := echo("http", code), echo("https", code)
		refused := func(name, line string, status int, message string) {
			t.Run(fmt.Sprint(name, " ", code), func(t *testing.T) {
				line = strings.NewReplacer("PLAIN", plain.Address, "SECURE", secure.Address).Replace(line)
				newBox(t).with("AWS_ENDPOINT_URL="+plain.URL).withCanary(line).fails(status, message)
			})
		}

		message := fmt.Sprint("HTTP ", code)
		for name, line := range reads {
			refused(name, line, status, message)
		}
		for name, line := range signIns {
			refused(name, line, 4, message)
		}
		if code == http.StatusNotFound {
			status, message = 1, "does not offer Terraform's remote state API"
		}
		refused("remote", "vars remote://SECURE/org/ws --backend-config token=C", status, message)
	}
}

func TestAMalformedReplyIsNotQuoted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ reply, message string }{
		"Location":       {"HTTP/1.1 302 Found\r\nLocation: http://%zz/" + canary + "\r\n\r\n", "Location header"},
		"status line":    {canary + "\r\n\r\n", "malformed HTTP response"},
		"header":         {"HTTP/1.1 200 OK\r\n" + canary + "\r\n\r\n", "malformed header"},
		"Content-Length": {"HTTP/1.1 200 OK\r\nContent-Length: " + canary + "\r\n\r\n", "Content-Length"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = io.WriteString(conn, c.reply)
				_ = conn.Close()
			})
			b := newBox(t).withS3(s.Address).with("ARM_ACCESS_KEY=" + azureKey)

			b.tfout("vars", s.URL).fails(1, c.message)
			b.tfout("vars", "s3://b/k").fails(1, c.message)
			b.tfout("vars", "azurerm://a/c/k", "--backend-config", "blob_endpoint="+s.URL).fails(1, c.message)
		})
	}
}

// A URL with a credential may land in any flag or argument, through a missing word or an unset variable.
func TestAURLInTheWrongPlaceIsNotRepeated(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("terraform.tfstate", stateIn("4", resource("aws_instance.a", `{"private_ip":"10.0.0.1"}`)))
	b.write(
		"terraform.tfstate",
		strings.Replace(b.read("terraform.tfstate"), `"outputs":{}`, `"outputs":{"a":{"value":1}}`, 1),
	)
	b.write("tfout.yml", "expect: {a: any}")
	arguments := map[string][]string{"get": {"a"}, "exec": {"--", "true"}}

	for _, url := range []string{
		"https://u:" + canary + "@127.0.0.1:1/s", "u:" + canary + "@host", "https://127.0.0.1:1/s?sig=" + canary,
	} {
		b.tfout(url).lacks(canary)
		b.tfout("get", url).lacks(canary)
		b.tfout("get", "--resource", url).lacks(canary)
		b.tfout("get", "a", "--config", "tfout.yml", url, url, "--timeout", "50ms").lacks(canary)
		b.tfout("exec", "--", url).lacks(canary)

		for _, command := range cli.NewRoot(nil).Commands() {
			command.Flags().VisitAll(func(flag *pflag.Flag) {
				// A file that really has such a name may be named.
				defer os.Remove(b.path(url))

				line := []string{command.Name(), "--" + flag.Name + "=" + url}
				if command.Flags().Lookup("verbose") != nil {
					line = append(line, "--verbose")
				}
				b.tfout(append(line, arguments[command.Name()]...)...).lacks(canary)
			})
		}
	}
}
