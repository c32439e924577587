//! Tells the internet's addresses from those of this machine and its networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Endings of names that only a local network gives out.
const LOCAL_DOMAINS: &[&str] = &[
    "arpa",
    "corp",
    "home",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "localhost",
    "private",
];

/// Whether a name is public, given the addresses that it resolved to. A fake one says nothing of the host, which is
/// then judged by its name.
pub fn leads_to_public(name: &str, ips: &[IpAddr]) -> bool {
    let is_outside = |ip: &IpAddr| is_public(*ip) || is_fake(*ip) && is_public_name(name);
    ips.iter().all(is_outside)
}

/// Whether a host is public, as far as its name alone tells. One without a dot is looked up in the local network.
pub fn is_public_name(name: &str) -> bool {
    let ending = name.trim_end_matches('.').rsplit_once('.');
    ending.is_some_and(|(_, ending)| !LOCAL_DOMAINS.contains(&ending))
}

/// A fake-IP proxy answers every look-up from these ranges, and takes the connections to them.
fn is_fake(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => matches!(ip.octets(), [198, 18..=19, ..]),
        IpAddr::V6(ip) => matches!(
            ip.segments(),
            // Those of Clash Verge, sing-box, mihomo and Surge.
            [0x2001, 2, 0, ..]
                | [0xfc00, 0..=0x3fff, ..]
                | [0xfdfe, 0xdcba, 0x9876, 0, ..]
                | [0xfd00, 0x6152, ..]
        ),
    }
}

pub fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => is_public_v4(ip),
        IpAddr::V6(ip) => is_public_v6(ip),
    }
}

fn is_public_v4(ip: Ipv4Addr) -> bool {
    // This network; carrier-grade NAT; protocol assignments; benchmarking; multicast and beyond.
    let special = matches!(
        ip.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
    );
    !(special || ip.is_loopback() || ip.is_private() || ip.is_link_local())
}

fn is_public_v6(ip: Ipv6Addr) -> bool {
    let v4 = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match ip.segments() {
        // NAT64 and 6to4 lead to the IPv4 address inside them.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(v4(high, low))
        }
        // So does Teredo, which hides it.
        [0x2001, 0, ..] => false,
        // Benchmarking.
        [0x2001, 2, 0, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::{is_public, leads_to_public};

    /// Only classifies: nothing here is connected to.
    #[test]
    fn a_fake_address_is_judged_by_its_name() {
        let leads = |name: &str, ips: &str| {
            let ips: Vec<_> = ips.split(' ').map(|ip| ip.parse().unwrap()).collect();
            leads_to_public(name, &ips)
        };
        let fake = "198.18.0.9 198.19.255.9 2001:2::9 fc00::9 fdfe:dcba:9876::9 fd00:6152::9";
        assert!(leads("docs.example", fake) && leads("docs.example.", fake));
        for name in ["router", "router.", "nas.lan", "a.local.", "a.home.arpa"] {
            assert!(!leads(name, "198.18.0.9"), "{name}");
        }
        for real in [
            "10.1.2.3",
            "127.0.0.1",
            "fe80::9",
            "fc00:4000::9",
            "fd12::9",
        ] {
            assert!(!leads("docs.example", &format!("{fake} {real}")), "{real}");
        }
    }

    /// Only classifies: nothing here is connected to.
    #[test]
    fn private_ranges_are_known_in_each_of_their_forms() {
        let private = "127.9.9.9 0.0.0.0 10.1.2.3 172.31.0.9 192.168.7.7 169.254.7.7 100.64.0.9 \
                       224.0.0.9 :: ::1 fe80::9 fd12::9 ff02::9 ::ffff:10.1.2.3 64:ff9b::a01:203 \
                       2002:a01:203::9 198.18.0.9 2001:2::9";
        let public = "203.0.113.9 172.32.0.9 100.128.0.9 2001:db8::9 64:ff9b::cb00:7109";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
