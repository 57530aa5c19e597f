package plugin

import (
	"fmt"
	"strings"
	"testing"
)

func TestOldActionPluginGetsSecretsOnlyWhereSafe(t *testing.T) {
	for harm, versions := range map[string]string{
		"<nil>":      "2.14.18 2.15.13 2.16.13 2.16.14 2.17.6 2.17.7rc1 2.18.0 2.19.0b1 2.20.3",
		"under -v":   "2.13.9 2.14.17 2.15.12 2.16.3 2.16.12 2.17.5 2.17.6rc1 2.18.0b1",
		"fact cache": "2.21.0 2.21.0.dev0 2.22.0b2 3.0.0 unknown",
	} {
		for version := range strings.FieldsSeq(versions) {
			t.Run(version, func(t *testing.T) {
				action := legacyAction{core: parseCoreVersion(version)}
				if got := fmt.Sprint(action.check([]string{"password"})); !strings.Contains(got, harm) {
					t.Errorf("got %s, want %s", got, harm)
				}
				if err := action.check(nil); err != nil {
					t.Errorf("refused without a secret: %v", err)
				}
			})
		}
	}
}

func TestOldActionPluginMayCacheWhatTheTaskAskedToCache(t *testing.T) {
	action := legacyAction{core: parseCoreVersion("2.22.0"), cacheable: true}
	if err := action.check([]string{"password"}); err != nil {
		t.Error(err)
	}
}
