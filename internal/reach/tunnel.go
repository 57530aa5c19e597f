package reach

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
)

// This file writes the command that opens a cloud's tunnel.

// Target is what a state says of the machine that a tunnel leads to. None of it has been checked.
type Target struct {
	// Type is that of a machine which tfout knows, and empty for any other host.
	Type                            string
	ID, Region, Name, Zone, Project string
}

var patterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	place := regexp.MustCompile(`^[a-z]+(-[a-z0-9]+)+$`)
	return map[string]*regexp.Regexp{
		"id": regexp.MustCompile(`^m?i-[0-9a-z]+$`), "region": place, "zone": place,
		"profile": regexp.MustCompile(`^\w[\w.@+/:-]*$`),
		"name":    regexp.MustCompile(`^[a-z][a-z0-9-]*$`),
		// An old project has its domain in front.
		"project": regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`),
	}
})

// command gathers the words of a tunnel's command, and keeps the first complaint about them.
type command struct {
	host  Host
	words []string
	err   error
}

func (c *command) add(words ...string) { c.words = append(c.words, words...) }

// checked returns the value, which must be one of its kind.
func (c *command) checked(kind, value string) string {
	problem := "is not one that " + c.host.Via.Type + " takes"
	if value == "" {
		problem = "is not in the state, and " + c.host.Via.Type + " needs it"
	}
	if !patterns()[kind].MatchString(value) && c.err == nil {
		c.err = fault.Hint(fmt.Errorf("via: the %s of host %q, from %s, %s", kind, c.host.Name, c.host, problem),
			"correct it, or give the host a rule with `via: null`")
	}
	return value
}

func (c *command) addIfKnown(kind, value string) {
	if value != "" {
		c.add("--"+kind, c.checked(kind, value))
	}
}

func tunnelCommand(h Host) (string, error) {
	provider := "aws_"
	if h.Via.Type == hostrule.IAP {
		provider = "google_"
	}
	if h.Target.Type != "" && !strings.HasPrefix(h.Target.Type, provider) {
		return "", fault.Hint(fmt.Errorf("via: %s does not lead to host %q, from %s", h.Via.Type, h.Name, h),
			"put `via` on the rules or states that it is for, or give this host a rule with `via: null`")
	}

	c, target := &command{host: h}, h.Target
	switch h.Via.Type {
	case hostrule.IAP:
		// With no project, gcloud would take its default one, where another machine may have this name.
		c.add("gcloud compute start-iap-tunnel", c.checked("name", target.Name), "%p --listen-on-stdin",
			"--zone="+c.checked("zone", target.Zone), "--project="+c.checked("project", cmp.Or(target.Project, h.Via.Project)))
	case hostrule.SSM:
		c.add("aws ssm start-session --target", c.checked("id", target.ID))
		c.addIfKnown("region", cmp.Or(target.Region, h.Via.Region))
		c.add("--document-name AWS-StartSSHSession --parameters portNumber=%p")
	default:
		c.add("aws ec2-instance-connect open-tunnel --instance-id", c.checked("id", target.ID), "--remote-port %p")
		c.addIfKnown("region", cmp.Or(target.Region, h.Via.Region))
	}

	c.addIfKnown("profile", h.Via.Profile)
	return strings.Join(c.words, " "), c.err
}
