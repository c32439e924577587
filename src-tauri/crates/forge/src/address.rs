//! The addresses of remotes, issues and pull requests.

use url::Url;

/// The place of a remote on its forge. It holds none of the credentials that the remote's address may have.
#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub host: String,
    /// The port of its pages, where the remote tells.
    pub(crate) port: Option<u16>,
    pub(crate) scheme: String,
    /// Such as `owner/name`.
    pub path: String,
}

impl Repository {
    /// `None` for a remote on this machine's disk.
    pub fn of_remote(address: &str) -> Option<Self> {
        let url = match address.split_once(':') {
            _ if address.contains("://") => Url::parse(address).ok()?,
            // A single letter is a drive.
            Some((host, path)) if host.len() > 1 && !host.contains('/') => {
                Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
            }
            _ => return None,
        };
        let path = url.path().trim_matches('/');
        Self::at(&url, path.strip_suffix(".git").unwrap_or(path))
    }

    fn at(url: &Url, path: &str) -> Option<Self> {
        let is_web = matches!(url.scheme(), "http" | "https");
        let host = url
            .host_str()
            .filter(|it| !it.starts_with('-') && path.contains('/'))?;
        Some(Self {
            host: host.to_lowercase(),
            port: url.port().filter(|_| is_web),
            scheme: url.scheme().to_owned(),
            path: path.to_owned(),
        })
    }

    pub(crate) fn is_web(&self) -> bool {
        self.scheme.starts_with("http")
    }

    pub fn authority(&self) -> String {
        self.port
            .map_or(self.host.clone(), |port| format!("{}:{port}", self.host))
    }

    /// Whether both are on one forge. An SSH address does not tell the port of the pages.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.host == other.host && (self.port == other.port || !self.is_web() || !other.is_web())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkKind {
    Issue,
    Pull,
}

/// The page of an issue or a pull request.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub address: String,
    pub repository: Repository,
    pub kind: LinkKind,
    pub number: u64,
}

impl Link {
    /// The links in a text, each once and in their order.
    pub fn all_in(text: &str) -> Vec<Self> {
        let words = text.split(|c: char| !c.is_ascii_graphic() || "<>()[]\"'`".contains(c));
        let mut links = Vec::<Self>::new();
        for link in words.filter_map(|word| {
            Self::parse(word[word.find("http")?..].trim_end_matches(['.', ',', ';', ':', '!', '?']))
        }) {
            if !links.iter().any(|it| {
                (&it.repository, it.kind, it.number) == (&link.repository, link.kind, link.number)
            }) {
                links.push(link);
            }
        }
        links
    }

    fn parse(address: &str) -> Option<Self> {
        let url = Url::parse(address)
            .ok()
            .filter(|it| matches!(it.scheme(), "http" | "https"))?;
        let parts = Vec::from_iter(url.path_segments()?);
        let (at, kind, number) = parts
            .windows(2)
            .enumerate()
            .skip(2)
            .find_map(|(at, pair)| {
                let kind = match pair[0] {
                    "issues" | "work_items" => LinkKind::Issue,
                    "pull" | "pulls" | "merge_requests" => LinkKind::Pull,
                    _ => return None,
                };
                Some((at, kind, pair[1].parse().ok()?))
            })?;
        let path = parts[..at].join("/");
        Some(Self {
            address: address.to_owned(),
            repository: Repository::at(&url, path.trim_end_matches("/-"))?,
            kind,
            number,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_read_in_each_of_its_forms_without_its_credentials() {
        for (address, expected) in [
            ("git@Example.com:a/b.git", Some("example.com a/b")),
            (
                "ssh://git@example.com:2222/a/b/c.git/",
                Some("example.com a/b/c"),
            ),
            (
                "https://me:made-up@example.com:8443/a/b",
                Some("example.com:8443 a/b"),
            ),
            ("../a/b.git", None),
            ("C:/a/b", None),
            ("file:///a/b", None),
        ] {
            let read =
                Repository::of_remote(address).map(|it| format!("{} {}", it.authority(), it.path));
            assert_eq!(read.as_deref(), expected, "{address}");
        }
    }

    #[test]
    fn links_are_found_in_running_text() {
        let text = "修复https://example.com/a/b/issues/3。 See (https://example.com/g/s/p/-/merge_requests/4/diffs), \
            https://example.com/a/b/issues/3#issuecomment-1 and https://example.com/a/b/issues.";
        let found = Link::all_in(text)
            .into_iter()
            .map(|it| (it.repository.path, it.kind, it.number));
        assert_eq!(
            Vec::from_iter(found),
            [
                ("a/b".to_owned(), LinkKind::Issue, 3),
                ("g/s/p".to_owned(), LinkKind::Pull, 4)
            ]
        );
    }
}
