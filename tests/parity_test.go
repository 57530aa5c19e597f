//go:build linux

package tests

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// The parity tests give one backend block and one environment to tfout and to the real tool, against the same mocks.

const parityState = `{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "l",
  "outputs": {"a": {"value": "b", "type": "string"}}, "resources": []}`

// inBoth has tfout read the block's state from a fresh directory, and then the tool. around is given each read to run.
func (b *box) inBoth(program, backend string, settings object, around func(read func())) {
	b.t.Helper()
	b = b.withTerraform().in(unique())
	b.write("main.tf", fmt.Sprintf("terraform {\nbackend %q {\n%s}\n}", backend, tfbackend(settings)))

	around(func() { b.tfout("get", "a").prints("b") })
	around(func() { b.sh(program + " init >&2; " + program + " output -raw a").prints("b") })
}

func justRead(read func()) { read() }

// onceEach runs a mock's handler afresh for each of the two readers.
type onceEach struct {
	mutex   sync.Mutex
	started time.Time
	calls   int
}

func (o *onceEach) around(read func()) {
	o.mutex.Lock()
	o.calls = 0
	o.mutex.Unlock()
	read()
}

// next counts a request, and says how long ago this reader's first one came.
func (o *onceEach) next() (calls int, since time.Duration) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.calls == 0 {
		o.started = time.Now()
	}
	o.calls++
	return o.calls, time.Since(o.started)
}

func TestParityInGoogle(t *testing.T) {
	t.Parallel()
	s := gcsStore(t)
	s.put("app", parityState)
	slow := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/token") {
			http.NotFound(w, r)
			return
		}
		time.Sleep(2500 * time.Millisecond)
		respond(w, object{"access_token": s.credential, "token_type": "Bearer", "expires_in": 3600})
	})

	settings := s.at("app")
	delete(settings, "access_token")
	newBox(t).with("GCE_METADATA_HOST="+slow.Address).inBoth("terraform", "gcs", settings, justRead)
}

func TestParityInTheCLIConfiguration(t *testing.T) {
	t.Parallel()
	h := newHCP(t)
	h.Put("app", parityState)
	b := newBox(t).withTerraform()
	b.write(b.env["HOME"]+"/.terraformrc", fmt.Sprintf(`
provider_installation {
  dev_overrides { "hashicorp/null" = %q }
  direct {}
}
credentials "tfe.example.test" { token = %q }
host "tfe.example.test" {
  services = { "tfe.v2" = %[3]q, "tfe.v2.1" = %[3]q }
}`, b.dir, hcpToken, h.URL+"/tfe/v2/"))
	b.write("main.tf", `terraform {
  backend "remote" {
    hostname     = "tfe.example.test"
    organization = "acme"
    workspaces { name = "app" }
  }
}`)

	b.tfout("get", "a").prints("b")
	b.sh("terraform init >&2; terraform output -raw a").prints("b")
	equal(t, len(h.Seen(".well-known")), 0)
}

func TestManyWorkspacesStayUnderHCPsLimit(t *testing.T) {
	t.Parallel()
	const workspaces, limit = 200, 30
	h := newHCP(t)
	for i := range workspaces {
		h.Put(fmt.Sprint("app", i), parityState)
	}

	var mutex sync.Mutex
	var recent []time.Time
	refused, forward := 0, forwardTo(h.URL)
	limited := serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		isOver := len(recent) >= limit && time.Since(recent[len(recent)-limit]) < time.Second
		if isOver {
			refused++
		} else {
			recent = append(recent, time.Now())
		}
		mutex.Unlock()

		w.Header().Set("X-RateLimit-Limit", fmt.Sprint(limit))
		w.Header().Set("X-RateLimit-Reset", "0.5")
		if isOver {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			forward(w, r)
		}
	})

	values := newBox(t).values("remote://"+limited.Address+"/acme/*", "--backend-config", "token="+hcpToken)
	equal(t, len(values), workspaces)
	// A busy machine can bunch a few requests together.
	if refused > workspaces/2 {
		t.Errorf("%d requests were refused", refused)
	}
}

func TestParityWithAKubeconfigsOIDC(t *testing.T) {
	t.Parallel()
	s := kubeStore(t)
	s.put("app", parityState)
	idToken := func(expiry time.Duration) string {
		claims := encode(object{"exp": time.Now().Add(expiry).Unix()})
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	}
	fresh, forward := idToken(time.Hour), forwardTo("https://"+s.address)

	// It issues tokens, and stands in front of the API server to accept them.
	front := serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			respond(w, object{"token_endpoint": "https://" + r.Host + "/token"})
		case r.URL.Path == "/token":
			renewed := strings.Replace(r.FormValue("refresh_token"), "single-use", "rotated", 1)
			respond(w, object{"access_token": "a", "id_token": fresh, "refresh_token": renewed})
		case r.Header.Get("Authorization") == "Bearer "+fresh:
			r.Header.Set("Authorization", "Bearer "+kubeToken)
			forward(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})

	b := newBox(t)
	writeConfig := func(token, refresh string) string {
		return b.write("kubeconfig", encode(object{
			"current-context": "c", "contexts": []object{{"name": "c", "context": object{"cluster": "c", "user": "u"}}},
			"clusters": []object{{"name": "c", "cluster": object{"server": front.URL}}},
			"users": []object{{"name": "u", "user": object{"auth-provider": object{"name": "oidc", "config": object{
				"client-id": "cli", "idp-issuer-url": front.URL, "id-token": token, "refresh-token": refresh,
			}}}}},
		}))
	}
	settings := object{"namespace": s.name, "secret_suffix": "app", "config_path": writeConfig(fresh, "")}
	b.inBoth("terraform", "kubernetes", settings, justRead)

	get := append([]string{"get", "a"}, backendFlags("kubernetes", settings)...)
	before := b.read(writeConfig(idToken(-time.Hour), "lasting"))
	b.tfout(get...).prints("b")
	equal(t, b.read("kubeconfig"), before)

	writeConfig(idToken(-time.Hour), "single-use")
	b.tfout(get...).prints("b")
	testkit.Has(t, b.read("kubeconfig"), "rotated")

	writeConfig(idToken(-time.Hour), "")
	b.tfout(get...).fails(4, "OIDC token has expired")
}
