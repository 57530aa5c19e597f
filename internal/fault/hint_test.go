package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestEachFrontEndSpellsAnOption(t *testing.T) {
	for _, c := range []struct {
		option    Option
		flag, key string
	}{
		{Named("workspace"), "--workspace", "`workspace`"},
		{TurnOn("allow_empty"), "--allow-empty", "`allow_empty: true`"},
		{BackendSetting("region", "eu"), "--backend-config region=eu", "`backend_config: {region: eu}`"},
	} {
		t.Run(c.option.Name, func(t *testing.T) {
			err := fmt.Errorf("wrapped: %w", HintWith(errors.New("cause"), "try %s", c.option))

			if flag, key := HintOf(err, AsFlag), HintOf(err, AsKey); flag != "try "+c.flag || key != "try "+c.key {
				t.Errorf("got %q and %q", flag, key)
			}
		})
	}
}
