package awskms

import (
	"io"
	"net/http"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func TestKey(t *testing.T) {
	kms := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		request := testkit.DecodeObject(string(testkit.Must(io.ReadAll(r.Body))))
		if request["KeyId"] != "alias/state" || request["CiphertextBlob"] != "YmxvYg==" {
			w.WriteHeader(http.StatusBadRequest)
			testkit.Respond(w, testkit.Object{"__type": "AccessDeniedException", "message": testkit.Canary})
			return
		}
		testkit.Respond(w, testkit.Object{"Plaintext": []byte("the key")})
	})
	unwrap := func(keyID, metadata string) ([]byte, error) {
		settings := testkit.Object{"kms_key_id": keyID, "region": "us-east-1", "access_key": "a", "secret_key": "s"}
		return Key(t.Context(), settings, []byte(metadata), environ.Env{"AWS_ENDPOINT_URL_KMS": kms.URL})
	}
	const wrapped = `{"ciphertext_blob": "YmxvYg=="}`

	t.Run("is unwrapped", func(t *testing.T) {
		testkit.Equal(t, string(testkit.Must(unwrap("alias/state", wrapped))), "the key")
	})
	t.Run("is refused", func(t *testing.T) {
		_, err := unwrap("alias/other", wrapped)
		testkit.Fails(t, err, backends.ErrDenied, "AccessDeniedException", "kms:Decrypt")
	})
	t.Run("is damaged", func(t *testing.T) {
		_, err := unwrap("alias/state", "{}")
		testkit.Fails(t, err, nil, "damaged")
	})
}

func TestTheInstanceRoleIsUsedAsOpenTofuUsesIt(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "")
	kms, instance := testkit.Serve(t, "http", testkit.Text(`{"Plaintext": "a2V5"}`)), testkit.NewAWSIdentity(t)
	settings := testkit.Object{
		"kms_key_id": "k", "region": "us-east-1", "skip_metadata_api_check": true,
		"ec2_metadata_service_endpoint": instance.URL,
	}

	key, err := Key(t.Context(), settings, []byte(`{"ciphertext_blob": "YmxvYg=="}`),
		environ.Env{"AWS_ENDPOINT_URL_KMS": kms.URL})
	testkit.Equal(t, string(testkit.Must(key, err)), "key")
}
