//go:build linux

package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
)

func TestListingPagesToTheEnd(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"s3", "azurerm"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s := stores[backend](t)
			scheme, root, flags := "http", "s3://"+s.name, []string{"--json"}
			if backend == "azurerm" {
				scheme, root = "https", "azurerm://"+azureAccount+"/"+s.name
			}
			// Azure's pages are of 5,000 unless the request says otherwise.
			forward := forwardTo(scheme + "://" + s.address)
			front := serve(t, scheme, func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("comp") == "list" {
					r.URL.RawQuery += "&maxresults=400"
				}
				forward(w, r)
			})
			b := newBox(t).withS3(front.Address)
			if backend == "azurerm" {
				b = b.with("ARM_SAS_TOKEN=" + containerSAS(s, sas.ContainerPermissions{Read: true, List: true}))
				flags = append(flags, "--backend-config", "blob_endpoint="+front.URL+"/"+azureAccount)
			}

			var want []string
			for i := range 1010 {
				key := fmt.Sprintf("prod/u%04d/terraform.tfstate", i)
				s.put(key, stateOf(object{"n": i}))
				want = append(want, root+"/"+key)
				if i%100 == 0 {
					s.put(key+".tflock", `{"ID": "1"}`)
					s.put(key+".backup", stateOf(object{"n": "old"}))
				}
			}
			s.put("prod/locked-first/terraform.tfstate", "")
			s.put("prod/README.md", "not a state")
			s.put("production/terraform.tfstate", stateOf(object{"n": "beside the prefix"}))

			listing := b.tfout(append([]string{"states", root + "/prod"}, flags...)...).ok().has(`"written": "20`)
			equal(t, locationsOf(listing), want)
			listings := slices.DeleteFunc(front.Seen(""), func(r *http.Request) bool { return r.FormValue("prefix") != "prod/" })
			equal(t, len(listings) > 1, true)
			b.with("TFOUT_IF_LOCKED=ignore").
				tfout(append([]string{"get", "u1009.n", root + "/prod/*/terraform.tfstate"}, flags[1:]...)...).prints("1009\n")
		})
	}
}

func containerSAS(s store, permissions sas.ContainerPermissions) string {
	container := azureClient(s.address).ServiceClient().NewContainerClient(s.name)
	_, token, _ := strings.Cut(must(container.GetSASURL(permissions, time.Now().Add(time.Hour), nil)), "?")
	return token
}

func TestListingWithoutTheRight(t *testing.T) {
	t.Parallel()
	t.Run("azurerm", func(t *testing.T) {
		s := azureStore(t)
		s.put("a*b", stateOf(object{"a": "b"}))
		b := newBox(t).with("ARM_SAS_TOKEN=" + containerSAS(s, sas.ContainerPermissions{Read: true}))
		root, endpoint := "azurerm://"+azureAccount+"/"+s.name, "blob_endpoint=https://"+s.address+"/"+azureAccount

		b.tfout("states", root, "--backend-config", endpoint).fails(4, "the list permission")
		b.tfout("vars", root+"/*", "--optional", "--backend-config", endpoint).fails(4, "the list permission")
		b.tfout("get", "a", root+"/a*b", "--backend-config", endpoint).prints("b")
	})
	t.Run("s3", func(t *testing.T) {
		s := s3Store(t)
		s.put("state", stateOf(object{"a": "b"}))
		onlyGet := encode(object{"Version": "2012-10-17", "Statement": []object{
			{"Effect": "Allow", "Action": []string{"s3:GetObject"}, "Resource": []string{"arn:aws:s3:::*"}},
		}})
		role := "assume_role=" + encode(object{"role_arn": "arn:aws:iam::123456789012:role/reader", "policy": onlyGet})
		b := newBox(t).withS3(s.address).with("AWS_ENDPOINT_URL_STS=http://" + s.address)

		b.tfout("get", "a", "s3://"+s.name+"/state", "--backend-config", role).prints("b")
		b.tfout("states", "s3://"+s.name, "--backend-config", role).fails(4, "s3:ListBucket")
	})
}

func TestPatternsOnTheOtherStores(t *testing.T) {
	t.Parallel()
	t.Run("gs", func(t *testing.T) {
		s := gcsStore(t)
		s.put("net", stateOf(object{"a": 1}))
		s.put("db", stateOf(object{"a": 2}))
		b := newBox(t).
			with("GOOGLE_OAUTH_ACCESS_TOKEN="+s.credential, "GOOGLE_STORAGE_CUSTOM_ENDPOINT=http://"+s.address+"/storage/v1/")

		equal(t, encode(b.values("gs://"+s.name+"/*/default.tfstate")), `{"db":{"a":2},"net":{"a":1}}`)
	})
	t.Run("remote", func(t *testing.T) {
		h := newHCP(t)
		for i := range 25 {
			h.Put(fmt.Sprint("prod-", i), stateOf(object{"a": i}))
		}
		h.Put("not-prod-1", stateOf(object{"a": "other"}))

		values := newBox(t).values("remote://"+h.Address+"/acme/prod-*", "--backend-config", "token="+hcpToken)
		equal(t, []any{len(values), encode(values["tf_24"])}, []any{25, `{"a":24}`})
		listing := newBox(t).tfout("states", "--json", "remote://"+h.Address+"/acme", "--backend-config", "token="+hcpToken)
		equal(t, len(locationsOf(listing.ok())), 26)
	})
}

func TestStatesShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	slow := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		fmt.Fprint(w, stateOf(object{"a": "b"}))
	})
	b := newBox(t)

	b.onTerminal(80, "states", slow.URL, b.write("s", stateOf(nil))).ok().has("reading 2 states, 1 done", "\r\x1b[KNAME")
}

func TestAListingShowsALockThatHasNoStateYet(t *testing.T) {
	t.Parallel()
	describe := func(t *testing.T, s store, settings object) (described []string) {
		pattern := backends.Source{Backend: s.backend, Settings: settings}
		for _, state := range must(all.Drivers().List(t.Context(), pattern)) {
			_, name, _ := strings.Cut(state.Location, s.name+"/")
			described = append(described, fmt.Sprintf("%q empty=%t locked=%t", name, state.Empty, state.Locked))
		}
		return slices.Sorted(slices.Values(described))
	}

	t.Run("s3", func(t *testing.T) {
		s := s3Store(t)
		for _, key := range []string{"busy", "busy.tflock", "first.tflock", "odd +%41\x01"} {
			s.put(key, "{}")
		}

		equal(t, describe(t, s, s.at("*")), []string{
			`"busy" empty=false locked=true`, `"first" empty=true locked=true`, `"odd +%41\x01" empty=false locked=false`,
		})
	})
	t.Run("azurerm", func(t *testing.T) {
		s := azureStore(t)
		s.put("first", "")
		s.put("idle", "{}")
		first := azureClient(s.address).ServiceClient().NewContainerClient(s.name).NewBlobClient("first")
		must(must(lease.NewBlobClient(first, nil)).AcquireLease(t.Context(), -1, nil))

		equal(t, describe(t, s, s.at("*")), []string{`"first" empty=true locked=true`, `"idle" empty=false locked=false`})
	})
	t.Run("gcs", func(t *testing.T) {
		s := gcsStore(t)
		s.put("idle", "{}")
		putInGCS(t, s.name, "first/default.tflock", "{}")

		equal(t, describe(t, s, s.at("*")), []string{
			`"first/default.tfstate" empty=true locked=true`, `"idle/default.tfstate" empty=false locked=false`,
		})
	})
}

func TestAStalledListingNamesItsPattern(t *testing.T) {
	t.Parallel()
	newBox(t).withS3(serve(t, "http", hang).Address).tfout("vars", "s3://acme/prod/*", "--timeout", "1s").
		fails(1, "listing s3://acme/prod/*: timed out").lacks("pipe")
}

func TestAStateInABucketIsNamedWithoutWhatEveryKeyHas(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	for _, key := range []string{"env:/prod/monitoring.tfstate", "live/app/terraform.tfstate"} {
		s.put(key, stateOf(object{"a": 1}))
	}
	newBox(t).withS3(s.address).tfout("states", "s3://"+s.name, "--json").ok().
		has(`"name": "prod_monitoring"`, `"name": "live_app"`)
}
