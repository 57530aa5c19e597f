package hostrule

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/estate"
)

// The kinds of tunnel.
const (
	SSM             = "ssm"
	InstanceConnect = "instance-connect"
	IAP             = "iap"
)

// ViaTypes lists them, and ViaKeys are the keys of a `via` that is a map.
var (
	ViaTypes = []string{SSM, InstanceConnect, IAP}
	ViaKeys  = []string{"type", "profile", "region", "project"}
)

// ParseVia reads a kind of tunnel, a map that has one, or null for none.
func ParseVia(node document.Node) (via estate.Via, err error) {
	switch {
	case node.IsNull():
		return via, nil
	case node.IsMap():
		var texts map[string]string
		if _, err = node.Members(ViaKeys); err == nil {
			texts, err = document.MapOf(node, document.Node.NameText)
		}
		via = estate.Via{Type: texts["type"], Profile: texts["profile"], Region: texts["region"], Project: texts["project"]}
	default:
		via.Type, err = node.RequiredText()
	}

	switch {
	case err != nil:
	case !slices.Contains(ViaTypes, via.Type):
		err = node.Errorf("expected one of %s", strings.Join(ViaTypes, ", "))
	case via.Type == IAP && via.Profile+via.Region != "", via.Type != IAP && via.Project != "":
		err = node.Errorf("profile and region are for AWS's tunnels, and project for Google's")
	}
	return via, err
}
