//go:build linux

package tests

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
)

// What the contract and the differential tests leave out of gcs, http, remote, pg, consul and kubernetes.

func TestGoogleCredentials(t *testing.T) {
	t.Parallel()
	s := gcsStore(t)
	s.put("app", stateOf(object{"a": "b"}))
	forward := forwardTo("http://" + s.address)
	google := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/token"):
			respond(w, object{"access_token": "google-token", "token_type": "Bearer", "expires_in": 3600})
		case strings.HasSuffix(r.URL.Path, "/reader@lab.test:generateAccessToken") &&
			r.Header.Get("Authorization") == "Bearer base-token":
			respond(w, object{"accessToken": "google-token"})
		case strings.HasPrefix(r.URL.Path, "/storage/"):
			forward(w, r)
		default:
			http.NotFound(w, r)
		}
	}
	key := encode(object{"type": "service_account", "client_email": "sa@lab.test", "private_key": keyPEM,
		"token_uri": "https://oauth2.googleapis.com/token"})
	user := encode(object{"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r"})
	source := "gs://" + s.name + "/app/default.tfstate"
	for name, c := range map[string]struct {
		env        []string
		credential string
		exchanges  int
	}{
		"token beats key": {
			[]string{"GOOGLE_OAUTH_ACCESS_TOKEN=google-token", "GOOGLE_CREDENTIALS=junk"}, "an access token", 0,
		},
		"key as JSON":     {[]string{"GOOGLE_BACKEND_CREDENTIALS=" + key, "GOOGLE_CREDENTIALS=junk"}, "a key file", 1},
		"key as path":     {[]string{"GOOGLE_CREDENTIALS=key.json"}, "a key file", 1},
		"default, a user": {[]string{"GOOGLE_APPLICATION_CREDENTIALS=user.json"}, "application default credentials", 1},
		"default, a VM":   {[]string{"GCE_METADATA_HOST=METADATA"}, "application default credentials", 1},
		"impersonation": {
			[]string{"GOOGLE_OAUTH_ACCESS_TOKEN=base-token", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT=reader@lab.test"},
			"impersonating reader@lab.test", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			apis, metadata := serve(t, "https", google), serve(t, "http", google)
			b := newBox(t).with("HTTPS_PROXY=" + tunnel(t, func(string) string { return apis.Address }).URL)
			for _, variable := range c.env {
				b = b.with(strings.Replace(variable, "=METADATA", "="+metadata.Address, 1))
			}
			b.write("key.json", key)
			b.write("user.json", user)
			b.tfout("list", "--verbose", "one="+source, "two="+source).ok().has(c.credential)
			equal(t, len(apis.Seen("oken"))+len(metadata.Seen("/token")), c.exchanges)
		})
	}
	front := serve(t, "http", google)
	b := newBox(t).with("GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + front.URL + "/storage/v1/")
	b.with("GOOGLE_APPLICATION_CREDENTIALS=absent").tfout("vars", source).fails(4, "no Google credentials").promptly()
	b.with("GCE_METADATA_HOST="+serve(t, "http", http.NotFound).Address).tfout("vars", source).
		fails(4, "no Google credentials").promptly()

	// fake-gcs-server does not implement customer keys, so this checks only what is sent.
	raw := []byte(strings.Repeat("k", 32))
	b = b.with("GOOGLE_OAUTH_ACCESS_TOKEN=google-token",
		"GOOGLE_ENCRYPTION_KEY="+b.write("csek", base64.StdEncoding.EncodeToString(raw)+"\n"))
	b.tfout("get", "a", source).prints("b")
	sum := sha256.Sum256(raw)
	equal(t, front.Last("").Header.Get("X-Goog-Encryption-Key-Sha256"), base64.StdEncoding.EncodeToString(sum[:]))
	b.tfout("get", "a", source, "--workspace", "blue").fails(3, "/app/blue.tfstate", "workspaces that exist: default")
}

func TestHTTPBackend(t *testing.T) {
	t.Parallel()
	state := stateOf(object{"a": "b"})
	elsewhere := serve(t, "https", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, state) })
	s := serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/state", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/plain":
			http.Redirect(w, r, "http://127.0.0.1:1/", http.StatusFound)
		case "/login":
			fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>")
		case "/none":
			w.WriteHeader(http.StatusNoContent)
		default:
			fmt.Fprint(w, state)
		}
	})
	b := newBox(t)
	get := func(path string) result {
		return b.tfout("get", "a", "https://user:"+canary+"@"+s.Address+path+"?token="+canary, "--backend-config",
			`headers={PRIVATE-TOKEN="`+canary+`"}`)
	}
	get("/moved").prints("b")
	_, password, _ := s.Last("/state").BasicAuth()
	equal(t, []string{password, s.Last("/state").Header.Get("Private-Token")}, []string{canary, canary})
	get("/away").prints("b")
	if sent := elsewhere.Last("").Header; strings.Contains(fmt.Sprint(sent), canary) || sent.Get("Authorization") != "" {
		t.Errorf("another host got %v", sent)
	}
	get("/plain").fails(1, "from https to plain http")
	get("/login").fails(1, "HTML page, probably a login")
	get("/none").fails(3)

	b = b.with("SSL_CERT_FILE")
	get("/state").fails(1, "certificate")
	b.tfout("get", "a", s.URL, "--backend-config", "skip_cert_verification=true").prints("b")
	b = b.with("TF_HTTP_CLIENT_CA_CERTIFICATE_PEM="+certPEM, "TF_HTTP_CLIENT_CERTIFICATE_PEM="+certPEM,
		"TF_HTTP_CLIENT_PRIVATE_KEY_PEM="+keyPEM)
	get("/state").prints("b")
	equal(t, len(s.Last("/state").TLS.PeerCertificates), 1)
}

func TestTerraformAcceptsTheHCPMock(t *testing.T) {
	t.Parallel()
	h := newHCP(t)
	h.Put("app-dev", fixture("terraform-all-types.tfstate"))
	h.Put("app-prod", fixture("terraform-tainted-deposed.tfstate"))
	for name, c := range map[string]struct{ block, workspace string }{
		"remote by name":   {`backend "remote" {` + "\n%s\n" + `workspaces { name = "app-dev" }`, ""},
		"remote by prefix": {`backend "remote" {` + "\n%s\n" + `workspaces { prefix = "app-" }`, "prod"},
		"cloud by name":    {"cloud {\n%s\n" + `workspaces { name = "app-prod" }`, ""},
		"cloud by tags":    {"cloud {\n%s\n" + `workspaces { tags = ["app"] }`, "app-prod"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t).withTerraform()
			if c.workspace != "" {
				b = b.with("TF_WORKSPACE=" + c.workspace)
			}

			b.write(b.env["HOME"]+"/.terraform.d/credentials.tfrc.json",
				encode(object{"credentials": object{h.Address: object{"token": hcpToken}}}))
			b.write("main.tf",
				"terraform {\n"+fmt.Sprintf(c.block, tfbackend(object{"hostname": h.Address, "organization": "acme"}))+"\n}\n}")
			fresh := b.values()
			want := valuesOf(b.sh("terraform init >&2; terraform output -json").ok().stdout)
			equal(t, fresh, want)
			equal(t, b.values(), want)
			if c.workspace == "" {
				b.tfout("vars", "--workspace", "other").fails(2, "the only one configured")
			} else {
				b.tfout("vars", "--workspace", "other").fails(3, "workspaces that exist:", "dev", "prod")
			}
		})
	}
}

func TestHCPOutputsOnlyToken(t *testing.T) {
	t.Parallel()
	h := newHCP(t)
	h.Put("app", fixture("terraform-all-types.tfstate"))
	source := []string{"remote://" + h.Address + "/acme/app", "--backend-config", "token=" + hcpOutputsToken}
	h.FailNext("/current-state-version-outputs", http.StatusServiceUnavailable)
	h.FailNext("/workspaces/app", http.StatusTooManyRequests)
	b := newBox(t)
	equal(t, b.values(source...), valuesOf(fixture("terraform-all-types.output.json")))
	equal(t, len(h.Seen("/download/")), 0)
	b.tfout(append([]string{"vars"}, source...)...).ok().has("withheld as sensitive: secret, secret_part").lacks("s3cr3t")
	b.tfout(append([]string{"vars", "--lineage", "any"}, source...)...).fails(1, "has none")
	b.tfout(append([]string{"inventory"}, source...)...).fails(1, "the state's hosts cannot be known")
	b.write("variables.yml", "hosts: []")
	b.tfout(append([]string{"inventory", "--config", "variables.yml"}, source...)...).ok().has("tfout_withheld")
	h.FailNext("~secret", http.StatusNotFound)
	b.tfout(append([]string{"vars"}, source...)...).fails(4, `sensitive output "secret"`)
}

func TestHCPTokenLookup(t *testing.T) {
	t.Parallel()
	h := newHCP(t)
	h.Put("app", stateOf(object{"a": "b"}))
	b := newBox(t)
	b = b.with("HOME="+b.dir, "HTTPS_PROXY="+tunnel(t, func(string) string { return h.Address }).URL)
	uses := func(b *box, origin string) {
		t.Helper()
		b.tfout("list", "--verbose", "remote://my-tfe.example.test/acme/app").ok().has(origin)
	}

	b.tfout("vars", "remote://my-tfe.example.test/acme/app").fails(4, "TF_TOKEN_my__tfe_example_test", "terraform login")
	b.write(".terraform.d/plugins/terraform-credentials-vault",
		"#!/bin/sh\n[ \"$*\" = '--quiet get my-tfe.example.test' ] && echo '{\"token\": \""+hcpToken+"\"}'")
	b.write(".terraformrc", `credentials_helper "vault" { args = ["--quiet"] }`)
	uses(b, "the credentials helper vault")
	b.write(".terraformrc", "credentials \"MY-TFE.example.test\" {\n  token = \""+hcpToken+
		"\"\n}\ncredentials \"other.test\" { token = \"wrong\" }")
	uses(b, ".terraformrc")
	b.write(".terraform.d/credentials.tfrc.json",
		encode(object{"credentials": object{"my-tfe.example.test": object{"token": hcpToken}}}))
	uses(b, "credentials.tfrc.json")
	broken := b.with("TF_CLI_CONFIG_FILE=" + b.write(".terraform.d/broken.tfrc", "\ntoken = "+canary))
	uses(b, "credentials.tfrc.json")
	broken.tfout("vars", "remote://my-tfe.example.test/acme/app").fails(1, "broken.tfrc:2: this is not valid")
	uses(b.with("TF_CLI_CONFIG_FILE="+b.path(".terraformrc")), ".terraformrc")
	uses(b.with("TF_TOKEN_my__tfe_example_test="+hcpToken), "TF_TOKEN_my__tfe_example_test")
}

func TestPostgresNeedsOnlySelect(t *testing.T) {
	t.Parallel()
	s := pgStore(t)
	for _, statement := range []string{
		"CREATE USER NAME PASSWORD 'reader-password'", "CREATE SCHEMA NAME",
		"CREATE TABLE NAME.states AS SELECT 'default' AS name, '" + stateOf(object{"a": "b"}) + "' AS data",
		"GRANT USAGE ON SCHEMA NAME TO NAME", "CREATE SEQUENCE NAME.counter",
		"CREATE VIEW NAME.writing AS SELECT 'default' AS name, nextval('NAME.counter')::text AS data",
	} {
		sql(s.address, strings.ReplaceAll(statement, "NAME", s.name))
	}

	b := newBox(t).with("PG_CONN_STR="+pgURL(s.name, "reader-password", s.address), "PG_SCHEMA_NAME="+s.name)
	b.tfout("get", "a", "--backend", "pg").fails(4, "permission denied", "SELECT")
	sql(s.address, "GRANT SELECT ON "+s.name+".states TO "+s.name)
	b.tfout("get", "a", "--backend", "pg").prints("b")
	b = b.with("PG_CONN_STR=" + pgURL("lab", pgPassword, s.address))
	b.with("PG_TABLE_NAME=writing").tfout("vars", "--backend", "pg").fails(1, "read-only transaction")
	b.with(`PG_TABLE_NAME=states"; --`).tfout("vars", "--backend", "pg").fails(3, "does not exist")
	secure := "PG_CONN_STR=postgres://lab:" + pgPassword + "@"
	b.with(secure+s.address+"/postgres?sslmode=verify-full&sslrootcert="+certFile).tfout("get", "a", "--backend", "pg").
		prints("b")
	b.with(secure+refusesTLS(t)+"/postgres").tfout("vars", "--backend", "pg").fails(1, "does not offer TLS")
}

// refusesTLS answers PostgreSQL's opening request as a server without TLS does.
func refusesTLS(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 8))
			_, _ = conn.Write([]byte("N"))
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestConsulChecksTheHash(t *testing.T) {
	t.Parallel()
	s, state := consulStore(t), stateOf(object{"a": "b"})
	s.put("state", encode(
		object{"current-hash": fmt.Sprintf("%x", md5.Sum([]byte(state))), "chunks": []string{s.name + "/z", s.name + "/a"}}))
	s.put("z", state[:20])
	s.put("a", state[20:])
	b := newBox(t)
	b = b.with("CONSUL_HTTP_ADDR=http://"+s.address, "CONSUL_HTTP_TOKEN=wrong",
		"CONSUL_HTTP_TOKEN_FILE="+b.write("token", consulToken+"\n"))
	flags := []string{"get", "a", "--backend", "consul", "--backend-config", "path=" + s.name + "/state"}
	b.tfout(flags...).prints("b")
	s.put("a", strings.Replace(state[20:], `"b"`, `"c"`, 1))
	b.tfout(flags...).fails(1, "do not match their hash")
}

func TestConsulOverTLSAndASocket(t *testing.T) {
	t.Parallel()
	s, b := consulStore(t), newBox(t)
	s.put("state", stateOf(object{"a": "b"}))
	b = b.with("SSL_CERT_FILE", "CONSUL_HTTP_TOKEN="+consulToken)
	flags := []string{"get", "a", "--backend", "consul", "--backend-config", "path=" + s.name + "/state",
		"--backend-config", "datacenter=dc1"}
	front := serve(t, "https", forwardTo("http://"+s.address))
	secure := b.with("CONSUL_HTTP_ADDR="+front.Address, "CONSUL_HTTP_SSL=true")
	secure.tfout(flags...).fails(1, "certificate")
	secure.with("CONSUL_CACERT="+certFile, "CONSUL_CLIENT_CERT="+certFile, "CONSUL_CLIENT_KEY="+keyFile).tfout(flags...).
		prints("b")
	equal(t, []any{len(front.Last("").TLS.PeerCertificates), front.Last("").URL.Query().Get("dc")}, []any{1, "dc1"})

	socket := must(net.Listen("unix", b.path("socket")))
	defer socket.Close()
	go func() { _ = http.Serve(socket, forwardTo("http://"+s.address)) }()
	b.with("CONSUL_HTTP_ADDR=unix://" + b.path("socket")).tfout(flags...).prints("b")
}

func TestKubernetesConnections(t *testing.T) {
	t.Parallel()
	s := kubeStore(t)
	s.put("app", stateOf(object{"a": "b"}))
	rbac := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + s.name
	kube(s.address, "POST", rbac+"/roles", object{"metadata": object{"name": "r"}, "rules": []object{
		{
			"apiGroups": []string{""}, "resources": []string{"secrets"}, "verbs": []string{"get"},
			"resourceNames": []string{"tfstate-default-app"},
		},
	}})
	kube(s.address, "POST", rbac+"/rolebindings", object{
		"metadata": object{"name": "r"}, "roleRef": object{"kind": "Role", "name": "r"},
		"subjects": []object{{"kind": "User", "name": "reader"}},
	})
	b := newBox(t).with("SSL_CERT_FILE", "KUBE_NAMESPACE="+s.name)
	const version = "client.authentication.k8s.io/v1"
	plugin := b.write("plugin", "#!/bin/sh\necho run >> "+b.path("runs")+"\necho '{\"apiVersion\":\""+version+
		"\",\"kind\":\"ExecCredential\",\"status\":{\"token\":\"'$TOKEN'\"}}'")
	users := object{
		"reader": object{"token": "readertoken"}, "wrong": object{"token": canary},
		"certificate": object{"client-certificate": certFile, "client-key": keyFile},
		"plugin": object{
			"exec": object{
				"apiVersion": version, "command": plugin, "interactiveMode": "Never",
				"env": []object{{"name": "TOKEN", "value": kubeToken}},
			},
		},
		"broken": object{
			"exec": object{"apiVersion": version, "command": "echo", "args": []string{canary}, "interactiveMode": "Never"},
		},
	}
	config := object{"current-context": "reader", "clusters": []object{{"name": "c",
		"cluster": object{"server": "https://" + s.address, "certificate-authority": certFile}}}}
	var userList, contexts []object
	for name, user := range users {
		userList, contexts = append(userList, object{"name": name, "user": user}),
			append(contexts, object{"name": name, "context": object{"cluster": "c", "user": name}})
	}
	config["users"], config["contexts"] = userList, contexts
	b.write("tfout.yml", "backend: kubernetes\nbackend_config: {secret_suffix: app}\nstates: [{name: one}, {name: two}]")
	b.with("KUBECONFIG="+b.write("kubeconfig", encode(config))).tfout("vars").fails(2, "no cluster is configured")

	b = b.with("KUBE_CONFIG_PATHS=absent:kubeconfig")
	for context, credential := range map[string]string{"": "a bearer token", "certificate": "a client certificate",
		"plugin": "the exec plugin"} {
		b.with("KUBE_CTX="+context).tfout("list", "--verbose").ok().has(credential)
	}
	equal(t, b.read("runs"), "run\n")
	b.with("KUBE_CTX=wrong").tfout("vars").fails(4, "HTTP 401")
	b.with("KUBE_CTX=broken").tfout("vars").fails(4, "exec plugin")
	b.with("KUBE_CTX=absent").tfout("vars").fails(2, "absent")
	b.with("KUBE_CONFIG_PATHS", "KUBE_HOST=https://"+s.address, "KUBE_INSECURE=true").
		tfout("list", "--backend-config",
			fmt.Sprintf(`exec={api_version=%q,command="./plugin",env={TOKEN=%q}}`, version, kubeToken)).ok()

	// A pod's files are at a fixed path, which a private mount namespace can supply.
	pod := b.with("KUBE_CONFIG_PATHS", "KUBE_IN_CLUSTER_CONFIG=true", "KUBERNETES_SERVICE_HOST=127.0.0.1",
		"KUBERNETES_SERVICE_PORT="+strings.Split(s.address, ":")[1])
	pod.withNamespaces().
		sh(`unshare -rm sh -ec 'mount -t tmpfs none /var/run; d=/var/run/secrets/kubernetes.io/serviceaccount; mkdir -p $d
		printf readertoken > $d/token; cp ` + certFile + ` $d/ca.crt; tfout get one.a
		unset KUBE_IN_CLUSTER_CONFIG; tfout get one.a'`).prints("bb")
}
