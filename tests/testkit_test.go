//go:build linux

package tests

import "github.com/tfout/tfout/internal/testkit"

// Short names for the parts of testkit that most tests here use.

type (
	object    = testkit.Object
	server    = testkit.Server
	inventory = testkit.Inventory
)

const (
	canary                    = testkit.Canary
	hcpToken, hcpOutputsToken = testkit.HCPToken, testkit.HCPOutputsToken
)

var (
	check, equal                   = testkit.Check, testkit.Equal
	encode, decodeObject, valuesOf = testkit.Encode, testkit.DecodeObject, testkit.ValuesOf
	stateOf, stateIn, resource     = testkit.StateOf, testkit.StateIn, testkit.Resource
	fixture, gzipped, noise        = testkit.Fixture, testkit.Gzipped, testkit.Noise

	serve, respond, status, hang = testkit.Serve, testkit.Respond, testkit.Status, testkit.Hang
	newHCP                       = testkit.NewHCP
	certificate                  = testkit.Certificate()
	certPEM, keyPEM              = certificate.CertPEM, certificate.KeyPEM
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func keysOf[V any](m map[string]V) []string { return testkit.KeysOf(m) }
