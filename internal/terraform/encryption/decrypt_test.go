package encryption

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/testkit"
)

func TestWhatOpenTofuEncryptedIsRead(t *testing.T) {
	for _, name := range []string{"pbkdf2", "aad-json", "chain", "rotated"} {
		t.Run(name, func(t *testing.T) {
			fixture := func(ending string) string { return testkit.Fixture("tofu-encrypted-" + name + ending) }
			config := hcleval.Standalone(environ.Env{variable: fixture(".TF_ENCRYPTION.txt")})

			plain := testkit.Must(Decrypt(t.Context(), config, nil, []byte(fixture(".tfstate"))))

			outputs := testkit.Encode(testkit.DecodeObject(string(plain))["outputs"])
			testkit.Equal(t, testkit.ValuesOf(outputs), testkit.ValuesOf(fixture(".output.json")))
		})
	}
}

// seal encrypts "the state" under a key, whose provider left this metadata.
func seal(key []byte, provider string, meta any) []byte {
	gcm := testkit.Must(cipher.NewGCMWithRandomNonce(testkit.Must(aes.NewCipher(key))))
	return []byte(testkit.Encode(envelopeV0{
		Meta:    map[string][]byte{provider: []byte(testkit.Encode(meta))},
		Data:    gcm.Seal(nil, nil, []byte("the state"), nil),
		Version: "v0",
	}))
}

// sealWithPassphrase uses the passphrase "right", and then changes the parameters that the envelope records.
func sealWithPassphrase(changes testkit.Object) []byte {
	salt := []byte("salt")
	key := testkit.Must(pbkdf2.Key(sha256.New, "right", salt, 1, 32))
	meta := testkit.Object{"salt": salt, "iterations": 1, "hash_function": "sha256", "key_length": 32}
	return seal(key, "key_provider.pbkdf2.main", testkit.With(meta, changes))
}

const usingMain = `
method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
state { method = method.aes_gcm.main }
`

func withProvider(body string) string {
	return `key_provider "pbkdf2" "main" { ` + body + " }" + usingMain
}

func directoryWith(t *testing.T, encryption string, env environ.Env) *hcleval.Config {
	dir := t.TempDir()
	testkit.Write(dir+"/main.tf", "variable \"word\" {}\nterraform {\nencryption {\n"+encryption+"\n}\n}")

	config, _, err := hcleval.Load(dir, env)
	testkit.Check(err)
	return config
}

func TestWhereThePassphraseComesFrom(t *testing.T) {
	for name, c := range map[string]struct {
		block string
		env   environ.Env
	}{
		"a variable": {withProvider("passphrase = var.word"), environ.Env{"TF_VAR_word": "right"}},
		"TF_ENCRYPTION, over the block": {
			withProvider(`passphrase = "wrong"`), environ.Env{variable: `key_provider "pbkdf2" "main" { passphrase = "right" }`},
		},
		"a fallback that was renamed": {`
key_provider "pbkdf2" "new" { passphrase = var.word }
key_provider "pbkdf2" "old" {
  passphrase               = "right"
  encrypted_metadata_alias = "key_provider.pbkdf2.main"
}
method "aes_gcm" "new" { keys = key_provider.pbkdf2.new }
method "aes_gcm" "old" { keys = key_provider.pbkdf2.old }
state {
  method = method.aes_gcm.new
  fallback { method = method.aes_gcm.old }
}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			plain, err := Decrypt(t.Context(), directoryWith(t, c.block, c.env), nil, sealWithPassphrase(nil))
			testkit.Equal(t, string(testkit.Must(plain, err)), "the state")
		})
	}
}

func TestAMistakeInTheConfigurationIsNamed(t *testing.T) {
	right := withProvider(`passphrase = "right"`)
	for message, block := range map[string]string{
		"wrong passphrase":                         withProvider(`passphrase = "` + testkit.Canary + `"`),
		"it has no passphrase":                     withProvider(""),
		"var.word has no value":                    withProvider("passphrase = var.word"),
		"chains to itself":                         withProvider("chain = key_provider.pbkdf2.main"),
		"of the form key_provider.TYPE.NAME":       withProvider(`chain = "` + testkit.Canary + `"`),
		"key_provider.pbkdf2.main is not declared": usingMain,
		"no encryption is configured":              "",
		"no configured method uses":                strings.ReplaceAll(right, "main", "other"),
		"method external is not supported":         strings.ReplaceAll(right, "aes_gcm", "external"),
		"a reference to a key_provider is missing": strings.Replace(right, "keys =", "key =", 1),
		"unsupported block type":                   right + "stat {}",
	} {
		t.Run(message, func(t *testing.T) {
			_, err := Decrypt(t.Context(), directoryWith(t, block, nil), nil, sealWithPassphrase(nil))
			testkit.Fails(t, err, nil, "the state is encrypted", message, "tofu state pull")
		})
	}
}

func TestADamagedEnvelopeIsRefused(t *testing.T) {
	config := directoryWith(t, withProvider(`passphrase = "right"`), nil)
	for name, c := range map[string]struct {
		envelope []byte
		message  string
	}{
		"not an envelope": {[]byte(`{"encrypted_data": 1}`), "malformed"},
		"a newer version": {[]byte(`{"encryption_version": "v1"}`), `"v1" is newer`},
		"endless work":    {sealWithPassphrase(testkit.Object{"iterations": 1e9}), "the limit is 5000000"},
		"an unknown hash": {sealWithPassphrase(testkit.Object{"hash_function": "md5"}), "parameters in the state"},
		"a huge key":      {sealWithPassphrase(testkit.Object{"key_length": 1e9}), "parameters in the state"},
		"an odd key":      {sealWithPassphrase(testkit.Object{"key_length": 5}), "5 bytes, which AES cannot use"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Decrypt(t.Context(), config, nil, c.envelope)
			testkit.Fails(t, err, nil, c.message)
		})
	}
}

func TestAKeyProviderGetsItsSettingsAndMetadata(t *testing.T) {
	key := []byte("sixteen byte key")
	envelope := seal(key, "key_provider.safe.main", "wrapped")
	refusal := errors.New("refused")
	providers := KeyProviders{"safe": func(_ context.Context, settings map[string]any, meta []byte, env environ.Env) (
		[]byte, error,
	) {
		testkit.Equal(t, []any{string(meta), settings["drawer"]}, []any{`"wrapped"`, "top"})
		if env.Get("SAFE_CODE") == "" {
			return nil, fault.Hint(refusal, "set SAFE_CODE")
		}
		return key, nil
	}}
	block := strings.ReplaceAll(withProvider(`drawer = lower("TOP")`), "pbkdf2", "safe")

	plain, err := Decrypt(t.Context(), directoryWith(t, block, environ.Env{"SAFE_CODE": "1"}), providers, envelope)
	testkit.Equal(t, string(testkit.Must(plain, err)), "the state")

	_, err = Decrypt(t.Context(), directoryWith(t, block, nil), providers, envelope)
	testkit.Fails(t, err, refusal, "key_provider.safe.main: refused", "set SAFE_CODE; or use `tofu state pull")

	_, err = Decrypt(t.Context(), directoryWith(t, block, nil), nil, envelope)
	testkit.Fails(t, err, nil, "key provider safe is not supported, only pbkdf2")
}

func TestCheckPlain(t *testing.T) {
	required := withProvider(`passphrase = "right"`)
	testkit.Fails(t, CheckPlain(directoryWith(t, required, nil)), nil, "is not encrypted", "unencrypted fallback")

	migrating := environ.Env{variable: "state {\nfallback { method = method.unencrypted.old }\n}"}
	for name, config := range map[string]*hcleval.Config{
		"an unencrypted fallback":  directoryWith(t, required, migrating),
		"only plans are encrypted": directoryWith(t, strings.Replace(required, "state {", "plan {", 1), nil),
		"TF_ENCRYPTION alone":      hcleval.Standalone(environ.Env{variable: required}),
	} {
		if err := CheckPlain(config); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
