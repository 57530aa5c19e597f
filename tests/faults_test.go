//go:build linux

package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// halfOfOldState sends the start of a state that is about to be replaced, and then does something else.
func halfOfOldState(then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		old := stateOf(object{"a": "old", "b": noise(3000), "c": "old"})
		w.Header().Set("Content-Length", strconv.Itoa(len(old)))
		_, _ = io.WriteString(w, old[:len(old)/2])
		_ = http.NewResponseController(w).Flush()
		then(w, r)
	}
}

func reset(w http.ResponseWriter, _ *http.Request) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

func TestPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	faults := map[string]http.HandlerFunc{
		"500": status(500), "503": status(503), "429": status(429), "reset": reset, "stall": hang,
		"cut short": halfOfOldState(func(http.ResponseWriter, *http.Request) {}), "stall in the body": halfOfOldState(hang),
	}
	for backend, scheme := range map[string]string{"http": "http", "s3": "http", "azurerm": "https", "gcs": "http", "consul": "http", "kubernetes": "https"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s, want := stores[backend](t), object{"a": "new", "c": "new"}
			s.put("state", stateOf(want))
			forward := forwardTo(scheme + "://" + s.address)
			through := func(t *testing.T, fault http.HandlerFunc, times int64) (*server, []string) {
				var calls atomic.Int64
				front := serve(t, scheme == "https", func(w http.ResponseWriter, r *http.Request) {
					if calls.Add(1) <= times {
						fault(w, r)
					} else {
						forward(w, r)
					}
				})
				return front, append(backendFlags(backend, s.settings(front.address, "state", s.credential)), "--timeout", "7s")
			}
			for name, fault := range faults {
				// Each stall costs seconds, and these two backends cover both ways of making a client.
				if strings.HasPrefix(name, "stall") && backend != "http" && backend != "s3" {
					continue
				}
				t.Run(name, func(t *testing.T) {
					front, flags := through(t, fault, 1)
					equal(t, newBox(t).values(flags...), want)
					equal(t, len(front.seen("")), 2)
				})
			}
			front, flags := through(t, status(503), 100)
			newBox(t).tfout(append([]string{"vars"}, flags...)...).fails(1, "HTTP 503", "5 times in a row")
			equal(t, len(front.seen("")), 5)
			front, flags = through(t, status(403), 100)
			newBox(t).tfout(append([]string{"vars"}, flags...)...).fails(4, "access denied")
			equal(t, len(front.seen("")), 1)
		})
	}
}

func TestTimeoutBoundsEverything(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	drip := serve(t, false, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, " ")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(50 * time.Millisecond)
		}
	})
	for _, source := range []string{drip.URL, serve(t, false, hang).URL} {
		b.tfout("vars", "--timeout", "0.5", source).fails(1, source, "timed out after 500ms").promptly()
	}
	b.sh("mkfifo fifo; tfout vars --timeout 300ms fifo").fails(1, "timed out").promptly()
	b.write("tfout.yml", "states: [{source: '"+drip.URL+"', timeout: 200ms}]")
	b.tfout("vars").fails(1, "timed out after 200ms")
	busy := serve(t, false, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	b.tfout("vars", busy.URL).fails(1, "a wait of 10m").promptly()
}

func TestLocalStateInMidWriteIsReadAgain(t *testing.T) {
	t.Parallel()
	whole := stateOf(object{"a": "b"})
	for _, partial := range []string{"", whole[:len(whole)/2]} {
		b := newBox(t)
		path := b.write("terraform.tfstate", partial)
		time.AfterFunc(400*time.Millisecond, func() { check(os.WriteFile(path, []byte(whole), 0o600)) })
		b.tfout("get", "a").prints("b")
	}
}

func TestManyStatesAreReadAtOnce(t *testing.T) {
	t.Parallel()
	const count = 40
	var arrived atomic.Int64
	together := make(chan struct{})
	// Nothing is answered until every request is in flight.
	s := serve(t, false, func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == count {
			close(together)
		}
		select {
		case <-together:
			fmt.Fprint(w, stateOf(object{r.URL.Path[1:]: true}))
		case <-r.Context().Done():
		}
	})
	var sources []string
	for i := range count {
		sources = append(sources, fmt.Sprintf("%s/s%d", s.URL, i))
	}
	equal(t, len(newBox(t).values(sources...)), count)
}

// TestLimits runs under a cap on memory and time. The inputs are gzip streams that would fill any machine.
func TestLimits(t *testing.T) {
	t.Parallel()
	const header = `{"version":4,"serial":1,"lineage":"l",`
	endless := func(start, filler string, mebibytes int) string {
		return gzipped(start) + strings.Repeat(gzipped(string(bytes.Repeat([]byte(filler), 1<<20/len(filler)))), mebibytes)
	}
	for name, c := range map[string]struct {
		input, message string
		capMB          int
	}{
		"one output":   {endless(header+`"outputs":{"a":{"value":"`, "x", 4000), "the outputs", 600},
		"many outputs": {endless(header+`"outputs":{`, `"a":{"value":1},`, 4000), "the outputs", 600},
		"white space":  {endless(`{`, " ", 4000), "is 64 MiB", 600},
		"whole state":  {endless(header+`"resources":[`, `"`+strings.Repeat("x", 4093)+`",`, 4000), "a state is 2048 MiB", 300},
		"envelope":     {endless(`{"encrypted_data":"`, "A", 4000), "read whole is 512 MiB", 3000},
		"resources":    {endless(header+`"resources":`, "[", 100), "nested too deeply", 300},
		"nested value": {header + `"outputs":{"a":{"value":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `}}}`, "the limit is 100 levels", 300},
		"lists":        {endless(header, `"k":[],`, 4000), "twice", 300},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("s", c.input)
			b.sh(fmt.Sprintf("ulimit -d %d; ulimit -t 40; tfout vars s", c.capMB<<10)).fails(1, c.message)
		})
	}
}

func TestDeepHCLIsRefused(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	for _, opening := range []string{"[", "!", "f("} {
		b.write("deep.tfbackend", "path = "+strings.Repeat(opening, 4_000_000))
		b.tfout("vars", "--backend", "local", "--backend-config", "deep.tfbackend").fails(2, "nested too deeply")
	}
}

func TestCanaryCredentialAppearsInNoMessage(t *testing.T) {
	t.Parallel()
	echo := func(secure bool, code int) *server {
		return serve(t, secure, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			said := fmt.Sprint(password, r.Header, r.URL, r.PostForm)
			w.Header().Set("X-Ms-Error-Message", canary)
			w.WriteHeader(code)
			fmt.Fprintf(w, "<Error><Code>Refused</Code><Message>%s %s</Message></Error>", canary, said)
		})
	}
	b := newBox(t)
	b.write("unquoted.tfbackend", "secret_key = "+canary)
	b.write("broken.tfbackend", `secret_key = "`+canary)
	b.write("dir/main.tf", "terraform {\nbackend \"s3\" {\nsecret_key = ["+canary+"\n}}")
	b.write("process", "#!/bin/sh\necho '{\"SecretAccessKey\": \""+canary+"'")
	b.write("aws-config", "[default]\ncredential_process = "+b.path("process"))
	b.write("kubeconfig", "users: [{user: {token: "+canary+"}\n: "+canary)
	b.write("terraformrc", `credentials "example.test" { token = `+canary+` }`)
	for i, text := range []string{"*" + canary, "[" + canary, "{secret_key:" + canary + "}", "!vault " + canary, "{secret_key: [" + canary + "]}"} {
		b.write(fmt.Sprintf("%d.yml", i), "source: s3://b/k\nbackend_config: "+text)
	}
	cases := []string{
		"vars s3://b/k --backend-config unquoted.tfbackend", "vars s3://b/k --backend-config broken.tfbackend", "vars dir",
		"vars --config 0.yml", "vars --config 1.yml", "vars --config 2.yml", "vars --config 3.yml", "vars --config 4.yml",
		"vars s3://b/k --backend-config secret_kee=C", "vars s3://b/k --backend-config assume_role={external_id=C}", "vars --secret-key=C", "vars -secret=C",
		"vars s3://user:C@b/k", "vars ftp://user:C@127.0.0.1/k", "vars 1=https://user:C@127.0.0.1/k", "vars https://user:C@127.0.0.1:bad/k",
		"https://user:C@127.0.0.1/k", "get https://user:C@127.0.0.1/k", "vars azurerm://a/c/k?sig=C", "vars remote://C@host/org/ws",
		"AWS_CONFIG_FILE=aws-config vars s3://b/k",
		"vars --backend pg --backend-config conn_str=postgres://u:C@127.0.0.1:1/db", "vars --backend pg --backend-config conn_str=postgres://u:C%zz@127.0.0.1/db",
		"PGPASSWORD=C vars --backend pg --backend-config conn_str=host=127.0.0.1\tport=1",
		"KUBE_CONFIG_PATH=kubeconfig vars --backend kubernetes --backend-config secret_suffix=s",
		"TF_CLI_CONFIG_FILE=terraformrc vars remote://example.test/org/ws",
		"TF_ENCRYPTION=key_provider\t\"pbkdf2\"\t\"main\"\t{passphrase=C} vars " + repo + "/testdata/states/tofu-encrypted-pbkdf2.tfstate",
		"TF_ENCRYPTION={\"passphrase\":C} vars " + repo + "/testdata/states/tofu-encrypted-pbkdf2.tfstate",
	}
	for _, code := range []int{400, 403, 404} {
		plain, secure := echo(false, code), echo(true, code)
		for _, line := range []string{
			"vars http://user:C@PLAIN/k?token=C", "TF_HTTP_USERNAME=u TF_HTTP_PASSWORD=C vars http://PLAIN/k", `vars http://PLAIN/k --backend-config headers={A="C"}`,
			"AWS_ENDPOINT_URL=http://PLAIN AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=C AWS_SESSION_TOKEN=C vars s3://b/k",
			`AWS_ENDPOINT_URL=http://PLAIN vars s3://b/k --backend-config assume_role_with_web_identity={role_arn="arn:aws:iam::1:role/reader",web_identity_token="C"}`,
			"ARM_SAS_TOKEN=sv=1&sig=C vars azurerm://a/c/k --backend-config blob_endpoint=https://SECURE/a",
			"AZURE_STORAGE_CONNECTION_STRING=AccountName=a;BlobEndpoint=https://SECURE/a;SharedAccessSignature=sig=C vars azurerm://a/c/k",
			"AZURE_AUTHORITY_HOST=https://SECURE ARM_TENANT_ID=t ARM_CLIENT_ID=c ARM_CLIENT_SECRET=C vars azurerm://a/c/k --backend-config blob_endpoint=https://SECURE/a --backend-config resource_group_name=g",
			"GOOGLE_OAUTH_ACCESS_TOKEN=C vars gs://b/o --backend-config storage_custom_endpoint=http://PLAIN/",
			`GOOGLE_CREDENTIALS={"type":"authorized_user","client_id":"i","refresh_token":"C" vars gs://b/o`,
			"CONSUL_HTTP_TOKEN=C CONSUL_HTTP_AUTH=u:C CONSUL_HTTP_ADDR=PLAIN vars --backend consul --backend-config path=p",
			"KUBE_HOST=https://SECURE KUBE_TOKEN=C vars --backend kubernetes --backend-config secret_suffix=s",
			"vars remote://SECURE/org/ws --backend-config token=C",
		} {
			cases = append(cases, strings.NewReplacer("PLAIN", plain.address, "SECURE", secure.address).Replace(line))
		}
	}
	withCanary := strings.NewReplacer("=C", "="+canary, ":C", ":"+canary, "/C", "/"+canary, `"C"`, `"`+canary+`"`)
	for _, line := range cases {
		run, words := b, strings.Split(withCanary.Replace(line), " ")
		for ; words[0][0] >= 'A' && words[0][0] <= 'Z'; words = words[1:] {
			run = run.with(words[0])
		}
		if words[0] == "vars" {
			words = append(words, "--timeout", "0.5")
		}
		if r := run.tfout(words...); r.fails(r.status).status == 0 {
			t.Errorf("did not fail: %s", line)
		}
	}
}

func TestHugeConfigurationUnderAMemoryLimit(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	limited := func(args string) result { return b.sh("ulimit -v 2900000; ulimit -t 2; tfout " + args) }
	backend := func(path string) string { return "terraform {\nbackend \"local\" { path = " + path + " }\n}\n" }

	b.write("list.yml", "only: ["+strings.Repeat("a,", 7_500_000)+"]")
	limited("vars --config list.yml").fails(2, "list.yml is too large", "200000 keys and values")

	b.write("nots/main.tf", backend("("+strings.Repeat("!\n", 1_000_000)+"true)"))
	limited("vars nots").fails(1, "nested too deeply")

	b.write("dense/main.tf", backend("["+strings.Repeat("1,", 500_000)+"]"))
	b.sh("ulimit -v 2900000; tfout vars dense").fails(1, "too large")

	resource := "resource \"aws_instance\" \"a\" {\n  ami  = \"ami-1\"\n  tags = { By = \"terraform\" }\n}\n"
	b.write("large/main.tf", strings.Repeat(resource, 140_000)+backend(`"s"`))
	b.write("large/s", stateOf(object{"a": "b"}))
	limited("get a large").prints("b")
}

func TestEachStateHasItsOwnTimeout(t *testing.T) {
	t.Parallel()
	answerAfter := func(delay time.Duration) *server {
		return serve(t, false, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(delay)
			fmt.Fprint(w, stateOf(object{"a": "b"}))
		})
	}

	t.Run("a longer one", func(t *testing.T) {
		t.Parallel()
		b := newBox(t)
		b.write("tfout.yml", "timeout: 1s\nstates: [{source: '"+answerAfter(2500*time.Millisecond).URL+"', timeout: 30s}]")
		b.tfout("get", "a").prints("b")
	})
	t.Run("a shorter one beside it", func(t *testing.T) {
		t.Parallel()
		b, slow := newBox(t), answerAfter(2500*time.Millisecond)
		quick := "{source: '" + answerAfter(0).URL + "', timeout: 5s}, "
		b.write("tfout.yml", "states: ["+strings.Repeat(quick, 20)+slow.URL+", "+strings.Repeat(quick, 20)+"]")
		b.tfout("get", "a").prints("b")
		equal(t, len(slow.seen("")), 1)
	})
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
			s := serve(t, false, func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = io.WriteString(conn, c.reply)
				_ = conn.Close()
			})
			b := newBox(t).withS3(s.address).with("ARM_ACCESS_KEY=" + azureKey)

			b.tfout("vars", s.URL).fails(1, c.message)
			b.tfout("vars", "s3://b/k").fails(1, c.message)
			b.tfout("vars", "azurerm://a/c/k", "--backend-config", "blob_endpoint="+s.URL).fails(1, c.message)
		})
	}
}
