//go:build linux

package tests

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestTheStateBeforeARealApplyThatSavesInTheMiddle(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tool, backend string
		newStore      func(testing.TB) store
		extra         object
	}{
		{"terraform", "local", localStore, nil},
		{"tofu", "local", localStore, nil},
		{"terraform", "s3", versionedS3Store, object{"use_lockfile": true}},
		{"tofu", "s3", versionedS3Store, object{"use_lockfile": true}},
		{"tofu", "gcs", versionedGCSStore, nil},
		{"terraform", "azurerm", azureStore, object{"snapshot": true}},
		{"tofu", "azurerm", azureStore, object{"snapshot": true}},
	} {
		t.Run(c.tool+" "+c.backend, func(t *testing.T) {
			t.Parallel()
			b, s, driver := newBox(t).withTerraform(), c.newStore(t), must(all.Drivers().Find(c.backend))
			state, settings := backends.Source{Settings: s.at("app")}, testkit.With(s.at("app"), c.extra)
			if c.backend == "azurerm" {
				b = b.inCustomCloud(settings)
			}
			read := func(version backends.Version) string {
				state.Version = version.ID
				content, _, err := testkit.Read(t, driver, state)
				return must(content, err)
			}

			b.write("main.tf", fmt.Sprintf(savingStack, c.backend))
			b.write("prod.tfbackend", tfbackend(settings))
			b.write("resume", "")
			b.sh(c.tool + " init -backend-config=prod.tfbackend; " + c.tool + " apply -auto-approve").ok()
			before, countBefore := read(backends.Version{}), len(must(testkit.AllVersions(t, driver, state)))

			// The plan and the second apply take the lock, and write nothing.
			for _, command := range []string{"apply -auto-approve", "plan", "apply -auto-approve"} {
				b.sh(c.tool + " " + command + " -var release=new").ok()
			}

			versions := must(testkit.AllVersions(t, driver, state))
			if c.backend != "local" {
				equal(t, len(versions) >= countBefore+2, true)
				equal(t, []string{versions[1].Run, versions[1].Operation}, []string{versions[0].Run, "apply"})
				testkit.Has(t, versions[0].Holder, "@")
			}
			for run, err := range backends.Runs(testkit.Versions(t, driver, state)) {
				check(err)
				equal(t, []string{read(run.Before), read(run.After)}, []string{before, read(backends.Version{})})
				return
			}
			t.Error("there is no run")
		})
	}
}

func TestAStoreThatIsNotSetUpToKeepVersions(t *testing.T) {
	t.Parallel()
	for backend, fix := range map[string]string{"s3": "versioning", "gcs": "versioning", "azurerm": "snapshot"} {
		s := stores[backend](t)
		s.put("app", "first")
		s.put("app", "second")

		_, err := testkit.AllVersions(t, must(all.Drivers().Find(backend)), backends.Source{Settings: s.at("app")})
		testkit.Fails(t, err, backends.ErrNoHistory, fix)
	}
}

func TestS3VersionsAcrossPages(t *testing.T) {
	t.Parallel()
	const key, runs = "an odd+key%41", 230
	s, driver := versionedS3Store(t), must(all.Drivers().Find("s3"))
	for serial := range runs {
		s.apply(key, drivertest.Serial(serial))
	}

	var oldest backends.Version
	count := 0
	for run, err := range backends.Runs(testkit.Versions(t, driver, backends.Source{Settings: s.at(key)})) {
		check(err)
		oldest = run.Before
		count++
	}
	equal(t, count, runs-1)
	testkit.Reads(t, driver, backends.Source{Settings: s.at(key), Version: oldest.ID}, drivertest.Serial(0), "")
}

func TestS3VersionsNeedNoMoreThanTheManualSays(t *testing.T) {
	t.Parallel()
	s, driver := versionedS3Store(t), must(all.Drivers().Find("s3"))
	s.apply("app", drivertest.Serial(1))
	s.apply("app", drivertest.Serial(2))
	allowedOnly := func(actions ...string) backends.Source {
		policy := encode(object{"Version": "2012-10-17", "Statement": []object{
			{"Effect": "Allow", "Action": actions, "Resource": []string{"arn:aws:s3:::*"}},
		}})
		return backends.Source{Settings: testkit.With(s.at("app"), object{
			"sts_endpoint": "http://" + s.address,
			"assume_role":  object{"role_arn": "arn:aws:iam::123456789012:role/reader", "policy": policy},
		})}
	}

	_, err := testkit.AllVersions(t, driver, allowedOnly("s3:GetObject"))
	testkit.Fails(t, err, backends.ErrDenied, "s3:ListBucketVersions")

	// A lock that cannot be read still shows where its run began.
	lister := allowedOnly("s3:ListBucketVersions")
	earlier := must(testkit.AllVersions(t, driver, lister))[1]
	equal(t, []any{earlier.EndsRun, earlier.Holder}, []any{true, ""})
	lister.Version = earlier.ID
	testkit.Refuses(t, driver, lister, backends.ErrDenied, "s3:GetObjectVersion")

	reader := allowedOnly("s3:GetObjectVersion")
	reader.Version = earlier.ID
	testkit.Reads(t, driver, reader, drivertest.Serial(1), "")
}
