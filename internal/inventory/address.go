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
	// doubts has that of each, in the order of addressFields.
	doubts [3]doubt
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

// offer keeps what is already there, unless that is more doubtful.
func (a *addresses) offer(field, address string, level doubt) {
	earlier := &a.doubts[slices.Index(addressFields, field)]
	if address != "" && level < surelyABridge && (a.of(field) == "" || level < *earlier) {
		*a.field(field), *earlier = address, level
	}
}

func (a *addresses) fillFrom(other addresses) {
	for i, field := range addressFields {
		a.offer(field, other.of(field), other.doubts[i])
	}
	a.marked = slices.Concat(a.marked, other.marked)
	a.awaitsPublic = a.awaitsPublic || other.awaitsPublic
}

// read takes the addresses that fields point at. Nil for doubts believes them all.
func (a *addresses) read(attributes estate.Fields, from hostrule.Fields, doubts func(netip.Addr) doubt) {
	for _, field := range addressFields {
		for _, path := range from[field] {
			a.readPath(attributes, field, path, doubts)
		}
	}
}

// readPath counts an IPv6 address as such in any field. An IPv4 address in the ipv6 field is a provider's mistake.
func (a *addresses) readPath(
	attributes estate.Fields, field string, path jsonvalue.Path, doubts func(netip.Addr) doubt,
) {
	for _, text := range attributes.Whole().Texts(path) {
		for _, address := range guestAddresses(text) {
			level := noDoubt
			if doubts != nil {
				level = doubts(address)
			}

			switch {
			case address.Is6():
				a.offer(hostrule.IPv6, address.String(), level)
			case field == hostrule.IPv6, field == anyField && sharedSpace.Contains(address):
			case field != anyField:
				a.offer(field, address.String(), level)
			case address.IsPrivate():
				a.offer(hostrule.PrivateIP, address.String(), level)
			default:
				a.offer(hostrule.PublicIP, address.String(), level)
			}
		}
	}

	if marks := attributes.MarksAt(path); marks != nil {
		a.noteMarked(attributes, path, marks)
	}
}

// anyField is for addresses whose range says whether they are public. Those in sharedSpace are behind a provider's own
// NAT, and so are neither.
const anyField = ""

var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// ownAddresses reads a machine's own attributes.
func (m *machine) ownAddresses() (own addresses) {
	var doubts func(netip.Addr) doubt
	if m.guest != nil {
		doubts = m.guest.doubts(m.attributes)
	}

	for _, field := range addressFields {
		for _, path := range m.kind.fields[field] {
			isReported := func(reported jsonvalue.Path) bool { return slices.Equal(reported, path) }
			if slices.ContainsFunc(m.kind.reported, isReported) {
				own.readPath(m.attributes, field, path, doubts)
			} else {
				own.readPath(m.attributes, field, path, nil)
			}
		}
	}
	for _, path := range m.kind.mixed {
		own.readPath(m.attributes, anyField, path, nil)
	}
	return own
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
		if inside := guestAddresses(text); strings.Contains(text, "=") && len(inside) > 0 {
			// As in Proxmox's ipconfig0.
			return inside[0].String()
		}

		address, _, ok := parseAddress(text)
		if ip, err := netip.ParseAddr(address); ok && (len(texts) == 1 || err != nil || ip.IsGlobalUnicast()) {
			return text
		}
	}
	return ""
}
