package inventory

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/query"
)

// addresses holds a host's best address of each kind.
type addresses struct {
	public, private, ipv6 string
	// hidden names the fields whose best address was marked sensitive, and secrets holds the marked values.
	hidden  []string
	secrets query.Secrets
	// awaitsPublic is true if an Azure public IP is attached, and the state does not have its address yet.
	awaitsPublic bool
}

var addressFields = []string{hostrule.PublicIP, hostrule.PrivateIP, hostrule.IPv6}

func (a *addresses) field(name string) *string {
	switch name {
	case hostrule.PublicIP:
		return &a.public
	case hostrule.PrivateIP:
		return &a.private
	}
	return &a.ipv6
}

func (a *addresses) of(field string) string { return *a.field(field) }

// isOpen is false once a field has an address, or would have but for a mark.
func (a *addresses) isOpen(field string) bool {
	return a.of(field) == "" && !slices.Contains(a.hidden, field)
}

func (a *addresses) offer(field, address string) {
	if a.isOpen(field) {
		*a.field(field) = address
	}
}

func (a *addresses) offerHidden(field string) {
	if a.isOpen(field) {
		a.hidden = append(a.hidden, field)
	}
}

// add takes what a field holds, keeping what is already there. An IPv6 address counts as such in any field; an IPv4
// address in the ipv6 field is a provider's mistake.
func (a *addresses) add(field string, texts []string) {
	for _, text := range texts {
		for _, address := range guestAddresses(text) {
			if address.Is6() {
				a.offer(hostrule.IPv6, address.String())
			} else if field != hostrule.IPv6 {
				a.offer(field, address.String())
			}
		}
	}
}

func (a *addresses) fillFrom(other addresses) {
	for _, field := range addressFields {
		a.offer(field, other.of(field))
	}
	for _, field := range other.hidden {
		if field == hostrule.Address {
			a.hidden = append(a.hidden, field)
		} else {
			a.offerHidden(field)
		}
	}
	a.secrets = append(a.secrets, other.secrets...)
	a.awaitsPublic = a.awaitsPublic || other.awaitsPublic
}

func (a *addresses) read(attributes query.Attributes, from hostrule.Fields) {
	for _, field := range addressFields {
		for _, path := range from[field] {
			a.add(field, attributes.Texts(path))
			if attributes.Hides(path) {
				a.offerHidden(field)
				a.secrets = append(a.secrets, attributes.HiddenAt(path)...)
			}
		}
	}
}

// hideCopies takes out an address that another attribute or resource has with a mark.
func (a *addresses) hideCopies() {
	for _, field := range addressFields {
		if a.of(field) != "" && a.secrets.Hold(a.of(field)) {
			*a.field(field) = ""
			a.offerHidden(field)
		}
	}
}

// addressOrder lists the fields to try. The others follow the preferred one, since a host that cannot be reached fails
// loudly and one that is left out does not. hostrule.Address is an output's address of unknown kind.
func addressOrder(prefer string) []string {
	switch prefer {
	case "private":
		return []string{hostrule.PrivateIP, hostrule.Address, hostrule.PublicIP, hostrule.IPv6}
	case "ipv6":
		return []string{hostrule.IPv6, hostrule.PublicIP, hostrule.Address, hostrule.PrivateIP}
	}
	return []string{hostrule.PublicIP, hostrule.Address, hostrule.PrivateIP, hostrule.IPv6}
}

// guestAddresses returns the addresses in text that can be reached from elsewhere. It takes 10.0.0.5/24, [::1] and
// Proxmox's ip=10.0.0.5/24,gw=10.0.0.1.
func guestAddresses(text string) (found []netip.Addr) {
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(part), "ip="), "ip6=")
		part, _, _ = strings.Cut(part, "/")
		if address, err := netip.ParseAddr(strings.Trim(part, "[]")); err == nil && address.IsGlobalUnicast() {
			found = append(found, address.Unmap())
		}
	}
	return found
}

var hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })

// parseAddress reads an address that a user supplied: an IP address, one with its prefix length, or a DNS name, each
// with an optional port. Loopback is allowed, since it may be the end of a tunnel.
func parseAddress(text string) (address string, port int, ok bool) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Addr().String(), 0, prefix.IsSingleIP() || prefix.Masked() != prefix
	}
	if host, portText, err := net.SplitHostPort(text); err == nil {
		port, err = strconv.Atoi(portText)
		if err != nil || port < 1 || port > 65535 {
			return "", 0, false
		}
		text = host
	}

	if _, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return strings.Trim(text, "[]"), port, true
	}
	_, err := strconv.ParseFloat(text, 64)
	return text, port, err != nil && text != "true" && text != "false" && hostName().MatchString(text)
}

// namedAddress chooses among what a rule's own address path holds. A lone value is taken as it is; among several,
// those that only the guest itself can reach are passed over.
func namedAddress(texts []string) string {
	for _, text := range texts {
		address, _, ok := parseAddress(text)
		if ip, err := netip.ParseAddr(address); ok && (len(texts) == 1 || err != nil || ip.IsGlobalUnicast()) {
			return text
		}
	}
	return ""
}
