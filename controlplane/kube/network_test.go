package kube

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"
)

// This reads the policy, and calls none of the addresses.
func TestThePolicyAllowsOnlyPublicAddresses(t *testing.T) {
	for _, more := range []string{"", "openShift: true"} {
		policy := config(t, more).session("id", "shop").networkPolicy().(*networkingv1.NetworkPolicy)
		assert.Contains(t, policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		for address, want := range map[string]bool{
			"203.0.113.7": true, "2001:db8::7": true,
			"169.254.0.1": false, "169.254.169.254": false, "169.254.255.254": false, "fe80::1": false, "fd00:ec2::254": false,
			"10.96.0.1": false, "172.31.0.1": false, "192.168.0.1": false, "100.100.100.200": false, "127.0.0.1": false, "::1": false,
		} {
			assert.Equal(t, want, allowsEgress(policy, netip.MustParseAddr(address)), address)
		}
	}
}

func allowsEgress(policy *networkingv1.NetworkPolicy, address netip.Addr) bool {
	covers := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) }
	return slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
			return peer.IPBlock != nil && covers(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, covers)
		})
	})
}
