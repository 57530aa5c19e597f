package azureauth

import (
	"encoding/base64"
	"errors"
	"net/http"
	"os"
	"runtime"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) {
	// So that no test runs a real Azure CLI.
	testkit.Check(os.Setenv("PATH", ""))
	testkit.RunIsolated(m)
}

const audience = "https://vault.azure.test"

func configOf(values testkit.Object, env environ.Env) backends.Config {
	return testkit.Must(settings.Resolve(Settings(), settings.Given{Values: values, Env: env}))
}

func application(values testkit.Object) testkit.Object {
	return testkit.With(testkit.Object{"tenant_id": "tenant", "client_id": "client"}, values)
}

// signInToCLI puts an az on the path that has a subscription.
func signInToCLI(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	testkit.Check(os.Chmod(testkit.Write(dir+"/az", "#!/bin/sh\necho '{\"id\": \"from-cli\"}'\n"), 0o700))
	t.Setenv("PATH", dir)
}

// tokenFrom signs in to a mock of Azure.
func tokenFrom(t *testing.T, azure *testkit.Server, values testkit.Object, env environ.Env) (string, error) {
	config := configOf(testkit.With(testkit.Object{"metadata_host": azure.Address}, values), env)
	cloud := testkit.Must(FindCloud(t.Context(), azure.Client(), config))
	return testkit.Must(FindIdentity(t.Context(), config, cloud)).Tokens(config).For(t.Context(), audience)
}

func TestFindCloud(t *testing.T) {
	for name, suffix := range map[string]string{
		"": "core.windows.net", "DoD": "core.usgovcloudapi.net", "china": "core.chinacloudapi.cn",
	} {
		cloud := testkit.Must(FindCloud(t.Context(), nil, configOf(testkit.Object{"environment": name}, nil)))
		testkit.Equal(t, cloud.StorageSuffix, suffix)
	}

	_, err := FindCloud(t.Context(), nil, configOf(testkit.Object{"environment": "mars"}, nil))
	testkit.Fails(t, err, fault.ErrUsage, `unknown Azure environment "mars"`)

	other := testkit.Serve(t, "https", testkit.Status(http.StatusNotFound))
	_, err = FindCloud(t.Context(), other.Client(), configOf(testkit.Object{"metadata_host": other.URL}, nil))
	testkit.Fails(t, err, nil, "does not describe an Azure cloud")
	testkit.Equal(t, errors.Is(err, backends.ErrNotFound), false)
}

func TestEnvironmentOfHost(t *testing.T) {
	for host, want := range map[string]string{
		"a.blob.core.chinacloudapi.cn": "china", "a.z1.blob.storage.azure.net": "public",
		"a.blob.core.windows.net.example.test": "",
	} {
		testkit.Equal(t, EnvironmentOfHost(host), want)
	}
}

func TestTheFirstCompleteIdentityIsChosen(t *testing.T) {
	sdk := environ.Env{"AZURE_TENANT_ID": "other", "AZURE_CLIENT_ID": "c", "AZURE_CLIENT_SECRET": "s"}
	awx := environ.Env{"AZURE_TENANT": "t", "AZURE_CLIENT_ID": "c", "AZURE_SECRET": "s"}
	pod := environ.Env{
		"AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "c", federatedFileVariable: testkit.Write(t.TempDir()+"/token", "pod"),
	}
	type choice struct {
		values testkit.Object
		env    environ.Env
		want   string
	}
	check := func(t *testing.T, choices ...choice) {
		for _, c := range choices {
			who := testkit.Must(FindIdentity(t.Context(), configOf(c.values, c.env), Cloud{}))
			testkit.Equal(t, who.String(), c.want)
		}
	}

	t.Run("without the CLI", func(t *testing.T) {
		check(t,
			choice{application(testkit.Object{"client_certificate": "YQ==", "client_secret": "s"}), nil, viaCertificate},
			choice{application(testkit.Object{"client_secret": "s", "use_oidc": true, "oidc_token": "t"}), sdk, viaSecret},
			choice{testkit.Object{"use_aks_workload_identity": true}, pod, viaOIDC},
			choice{
				testkit.Object{"client_secret": "s", "use_msi": true}, nil,
				"a managed identity, passing over a client secret (it needs tenant_id and client_id)",
			},
			choice{nil, sdk, "the AZURE_* variables, passing over the Azure CLI"},
			choice{testkit.Object{"use_cli": false}, pod, viaWorkload},
			choice{nil, awx, viaAWX},
			choice{testkit.Object{"use_cli": false}, nil, viaNothing},
		)
	})
	t.Run("with the CLI signed in", func(t *testing.T) {
		signInToCLI(t)
		check(t,
			choice{nil, awx, viaCLI},
			choice{
				testkit.Object{"tenant_id": "tenant"}, sdk,
				"the Azure CLI, passing over the AZURE_* variables (of another tenant than tenant_id)",
			},
		)
	})
}

func TestMistakesInTheSettings(t *testing.T) {
	dir := t.TempDir()
	for message, values := range map[string]testkit.Object{
		"differs from what": {
			"client_secret": testkit.Canary, "client_secret_file_path": testkit.Write(dir+"/secret", testkit.Canary+"2"),
		},
		"should hold client_id, is empty": {"client_id_file_path": testkit.Write(dir+"/empty", "\n")},
		"reading oidc_token from":         {"use_oidc": true, "oidc_token_file_path": dir + "/absent"},
		"is not base64":                   {"client_certificate": testkit.Canary},
		"client_certificate_path":         {"client_certificate_path": dir + "/absent"},
		"AZURE_CLIENT_ID, which the AKS":  {"use_aks_workload_identity": true, "client_id": "other"},
	} {
		t.Run(message, func(t *testing.T) {
			_, err := FindIdentity(t.Context(), configOf(values, environ.Env{"AZURE_CLIENT_ID": "pods"}), Cloud{})
			testkit.Fails(t, err, fault.ErrUsage, message)
		})
	}
}

func TestEachProofReachesEntraID(t *testing.T) {
	azure, pair := testkit.NewAzure(t), testkit.Certificate()
	archive := testkit.Must(pkcs12.Modern.Encode(pair.PrivateKey, pair.Leaf, nil, "word"))
	request := func(path string) testkit.Object {
		return application(testkit.Object{
			"use_oidc": true, "oidc_request_url": azure.URL + path, "oidc_request_token": "job",
		})
	}

	for name, c := range map[string]struct {
		values testkit.Object
		env    environ.Env
		sent   string
	}{
		"a secret": {application(testkit.Object{"client_secret": "right-secret"}), nil, "client_secret=right-secret"},
		"a certificate as OpenSSL 3 writes it": {
			application(testkit.Object{
				"client_certificate": base64.StdEncoding.EncodeToString(archive), "client_certificate_password": "word",
			}),
			nil, "client_assertion=ey",
		},
		"a given token": {application(testkit.Object{"use_oidc": true, "oidc_token": "given"}), nil, "assertion=given"},
		"GitHub":        {request("/github"), nil, "assertion=from-github"},
		"Azure DevOps": {
			testkit.With(request("/devops"), testkit.Object{"ado_service_connection_id": "c"}), nil, "assertion=from-devops",
		},
		"the SDK's variables": {nil, environ.Env{
			"AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "from-sdk",
			"AZURE_CLIENT_CERTIFICATE_PATH": testkit.Write(t.TempDir()+"/both.pem", pair.CertPEM+pair.KeyPEM),
		}, "client_id=from-sdk"},
	} {
		t.Run(name, func(t *testing.T) {
			token := testkit.Must(tokenFrom(t, azure, c.values, c.env))

			testkit.Has(t, token, "eyJ")
			testkit.Has(t, azure.Last("/token").PostForm.Encode(), c.sent, "vault.azure.test")
		})
	}
}

func TestRefusals(t *testing.T) {
	azure := testkit.NewAzure(t)
	for message, values := range map[string]testkit.Object{
		"invalid_client AADSTS7000215": application(testkit.Object{"client_secret": testkit.Canary}),
		"asking the CI system for a token": application(testkit.Object{
			"use_oidc": true, "oidc_request_url": azure.URL + "/absent", "oidc_request_token": testkit.Canary,
		}),
		"passed over a client secret": {"client_secret": testkit.Canary, "use_cli": false},
	} {
		t.Run(message, func(t *testing.T) {
			_, err := tokenFrom(t, azure, values, nil)

			testkit.Fails(t, err, backends.ErrDenied, message)
			testkit.Equal(t, errors.Is(err, backends.ErrNotFound), false)
		})
	}
}

func TestARunSignsInOnceForEachAudience(t *testing.T) {
	azure, run := testkit.NewAzure(t), connect.WithRun(t.Context(), time.Minute)
	config := configOf(application(testkit.Object{"client_secret": "right-secret", "metadata_host": azure.Address}), nil)

	for _, wanted := range []string{audience, audience, "https://storage.azure.test"} {
		who := testkit.Must(FindIdentity(run, config, testkit.Must(FindCloud(run, azure.Client(), config))))
		testkit.Must(who.Tokens(config).For(run, wanted))
	}

	testkit.Equal(t, len(azure.Seen("/metadata/endpoints")), 1)
	testkit.Equal(t, len(azure.Seen("/token")), 2)
}

func TestSubscription(t *testing.T) {
	find := func(values testkit.Object) (string, error) {
		config := configOf(values, nil)
		return testkit.Must(FindIdentity(t.Context(), config, Cloud{})).Subscription(t.Context(), config)
	}

	_, err := find(nil)
	testkit.Fails(t, err, backends.ErrDenied, "az login")

	signInToCLI(t)
	testkit.Equal(t, testkit.Must(find(nil)), "from-cli")
	testkit.Equal(t, testkit.Must(find(testkit.Object{"subscription_id": "given"})), "given")

	// The CLI's subscription may not be the application's.
	_, err = find(application(testkit.Object{"client_secret": "s"}))
	testkit.Fails(t, err, fault.ErrUsage, "ARM_SUBSCRIPTION_ID")
}
