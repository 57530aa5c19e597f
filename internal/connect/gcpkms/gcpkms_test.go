package gcpkms

import (
	"io"
	"net/http"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func TestKey(t *testing.T) {
	const ring, wrapped = "projects/p/locations/global/keyRings/r/cryptoKeys/", `{"ciphertext": "YmxvYg=="}`
	kms := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer right":
			http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
		case r.URL.Path != "/v1/"+ring+"state:decrypt":
			http.NotFound(w, r)
		default:
			testkit.Equal(t, testkit.DecodeObject(string(testkit.Must(io.ReadAll(r.Body)))),
				testkit.Object{"ciphertext": "YmxvYg==", "additionalAuthenticatedData": "YWFk"})
			testkit.Respond(w, testkit.Object{"plaintext": []byte("the key")})
		}
	})
	testkit.Route(t, "cloudkms.googleapis.com", kms)
	unwrap := func(key, token, metadata string) ([]byte, error) {
		settings := testkit.Object{"kms_encryption_key": ring + key, "additional_authenticated_data": "YWFk"}
		return Key(t.Context(), settings, []byte(metadata), environ.Env{"GOOGLE_OAUTH_ACCESS_TOKEN": token})
	}

	t.Run("is unwrapped", func(t *testing.T) {
		testkit.Equal(t, string(testkit.Must(unwrap("state", "right", wrapped))), "the key")
	})
	t.Run("is refused", func(t *testing.T) {
		_, err := unwrap("state", testkit.Canary, wrapped)
		testkit.Fails(t, err, backends.ErrDenied, "useToDecrypt")
	})
	t.Run("is missing", func(t *testing.T) {
		_, err := unwrap("other", "right", wrapped)
		testkit.Fails(t, err, nil, "no such key")
	})
	t.Run("is damaged", func(t *testing.T) {
		_, err := unwrap("state", "right", "{}")
		testkit.Fails(t, err, connect.ErrDamagedKey)
	})
}
