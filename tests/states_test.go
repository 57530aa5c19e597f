//go:build linux

package tests

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/version"
)

func TestEveryPlainStateGivesItsOutputJSON(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"local", "s3", "azurerm"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s, b, count := stores[backend](t), newBox(t), 0
			for _, path := range must(filepath.Glob(repo + "/testdata/states/*.tfstate")) {
				name := strings.TrimSuffix(filepath.Base(path), ".tfstate")
				if strings.Contains(name, "encrypted") {
					continue
				}

				count++
				s.put(name, fixture(name+".tfstate"))
				source := map[string][]string{
					"local": {path},
					"s3":    {"s3://" + s.name + "/" + name},
					"azurerm": {
						"azurerm://" + azureAccount + "/" + s.name + "/" + name, "--backend-config",
						"blob_endpoint=https://" + s.address + "/" + azureAccount,
					},
				}[backend]

				b := b.withS3(s.address).with("ARM_ACCESS_KEY=" + azureKey)
				switch {
				case name == "zero-byte":
					b.tfout(append([]string{"vars", "--allow-empty"}, source...)...).fails(3, "zero bytes")
					continue
				case strings.HasSuffix(name, "destroyed"):
					b.tfout(append([]string{"vars"}, source...)...).fails(3, "no outputs", "--allow-empty")
					source = append(source, "--allow-empty")
				}
				equal(t, b.values(source...), valuesOf(fixture(name+".output.json")))
			}
			equal(t, count, 12)
		})
	}
}

func TestEveryEncryptedStateOpens(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"pbkdf2", "chain", "aad-json", "rotated"} {
		name = "tofu-encrypted-" + name
		b := newBox(t).with("TF_ENCRYPTION=" + fixture(name+".TF_ENCRYPTION.txt")).piping(fixture(name + ".tfstate"))
		equal(t, b.values("-"), valuesOf(fixture(name+".output.json")))
	}
}

func TestRequestsIdentifyThemselves(t *testing.T) {
	t.Parallel()
	for backend, scheme := range map[string]string{
		"s3": "http", "azurerm": "https", "gcs": "http", "http": "http", "consul": "http", "kubernetes": "https",
		"remote": "https",
	} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s := stores[backend](t)
			s.put("state", stateOf(object{"a": "b"}))
			front := serve(t, scheme, forwardTo(scheme+"://"+s.address))
			flags := backendFlags(backend, s.settings(front.Address, "state", s.credential))
			equal(t, newBox(t).with("TF_APPEND_USER_AGENT=deploy/42").values(flags...), object{"a": "b"})
			if backend != "remote" && len(front.Seen("")) > 2 {
				t.Errorf("%d requests, where the lock and the state need two", len(front.Seen("")))
			}

			for _, request := range front.Seen("") {
				agent := request.UserAgent()
				if !strings.HasPrefix(agent, "tfout/"+version.Number) || !strings.HasSuffix(agent, " deploy/42") ||
					request.Method != http.MethodGet && request.Method != http.MethodHead {
					t.Errorf("%s with User-Agent %q", request.Method, agent)
				}
			}
		})
	}
}

func TestS3KeyIsLiteral(t *testing.T) {
	t.Parallel()
	s, key := s3Store(t), "a b/ü+%20?x=1#y&z=.tfstate"
	s.put(key, stateOf(object{"a": "b"}))
	b := newBox(t).withS3(s.address)
	equal(t, b.values("s3://"+s.name+"/"+key), object{"a": "b"})
	b.tfout("list", "--verbose", "s3://"+s.name+"/"+key).ok().
		has("read s3://"+s.name+"/"+key, "access key from the environment").lacks(minioPassword)
}

func TestPointerFromAStoreIsRefused(t *testing.T) {
	t.Parallel()
	s := httpStore(t)
	s.put("state", fixture("tofu-dot-terraform-s3.json"))
	newBox(t).tfout(append([]string{"vars"}, s.flags("state")...)...).
		fails(1, "record of the backend", "only as a local file")
}
