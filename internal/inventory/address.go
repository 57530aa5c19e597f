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
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// addresses holds a host's best address of each kind.
type addresses struct {
	public, private, ipv6 string
	// marked has every address that was secret where it was found. It is so wherever else it is, too.
	marked []markedText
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

// marksOf returns nil unless a field's address is secret.
func (a *addresses) marksOf(field string) *estate.Marks {
	for _, secret := range a.marked {
		if secret.text == a.of(field) {
			return secret.marks
		}
	}
	return nil
}

func (a *addresses) offer(field, address string) {
	if a.of(field) == "" {
		*a.field(field) = address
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
	a.marked = slices.Concat(a.marked, other.marked)
	a.awaitsPublic = a.awaitsPublic || other.awaitsPublic
}

func (a *addresses) read(attributes estate.Fields, from hostrule.Fields) {
	for _, field := range addressFields {
		for _, path := range from[field] {
			a.add(field, attributes.Whole().Texts(path))
			if marks := attributes.MarksAt(path); marks != nil {
				a.noteMarked(attributes, path, marks)
			}
		}
	}
}

func (a *addresses) noteMarked(attributes estate.Fields, path jsonvalue.Path, marks *estate.Marks) {
	public := attributes.Texts(path)
	for _, text := range attributes.Whole().Texts(path) {
		if slices.Contains(public, text) {
			continue
		}
		for _, address := range guestAddresses(text) {
			a.marked = append(a.marked, markedText{address.String(), marks})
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
