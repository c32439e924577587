//! Tells the internet's addresses from those of this machine and its networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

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
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::is_public;

    /// Only classifies: nothing here is connected to.
    #[test]
    fn private_ranges_are_known_in_each_of_their_forms() {
        let private = "127.9.9.9 0.0.0.0 10.1.2.3 172.31.0.9 192.168.7.7 169.254.7.7 100.64.0.9 \
                       224.0.0.9 :: ::1 fe80::9 fd12::9 ff02::9 ::ffff:10.1.2.3 64:ff9b::a01:203 \
                       2002:a01:203::9";
        let public = "203.0.113.9 172.32.0.9 100.128.0.9 2001:db8::9 64:ff9b::cb00:7109";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
