//! Tools' settings files, which name the user's mirrors and often hold a password for them.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use convene_protocol::Reach;
use regex::{Captures, Regex};

use crate::{
    places,
    secrets::{holds_secret, is_secret},
    user_env,
};

/// From the home folder.
const OF_PACKAGES: &[&str] = &[
    ".bundle/config",
    ".bunfig.toml",
    ".cabal/config",
    ".cargo/config",
    ".cargo/config.toml",
    ".condarc",
    ".config/go/env",
    ".config/pip/pip.conf",
    ".config/pnpm/rc",
    ".config/pypoetry/config.toml",
    ".config/uv/uv.toml",
    ".gemrc",
    ".gradle/gradle.properties",
    ".gradle/init.gradle",
    ".gradle/init.gradle.kts",
    ".m2/settings.xml",
    ".npmrc",
    ".nuget/NuGet/NuGet.Config",
    ".pip/pip.conf",
    ".yarnrc",
    ".yarnrc.yml",
];
/// These name no registry.
const OTHERS: &[&str] = &[
    ".config/git/config",
    ".config/mise/config.toml",
    ".gitconfig",
];
/// These count in each folder above a project, too.
const OF_MISE: [&str; 2] = [".mise.toml", "mise.toml"];
/// Folders, and how the names of more settings in them begin. Backups are among them.
const GROUPS: &[(&str, &str)] = &[
    (".cargo", "config"),
    (".config/mise/conf.d", ""),
    (".gradle", "gradle.properties"),
    (".gradle", "init.gradle"),
    (".gradle/init.d", ""),
    (".m2", "settings"),
];
const OF_SYSTEM: &[&str] = &[
    "/etc/npmrc",
    "/etc/pip.conf",
    "/etc/uv/uv.toml",
    "/usr/local/etc/npmrc",
];
/// Each names one more file.
const VARIABLES: &[&str] = &[
    "GOENV",
    "NPM_CONFIG_USERCONFIG",
    "PIP_CONFIG_FILE",
    "UV_CONFIG_FILE",
    "npm_config_userconfig",
];
const MAX_BYTES: u64 = 256 << 10;
const WITHHELD: &str = "withheld";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(https?://)(?:[^/ \t\r\n"'<>]*@)?([A-Za-z0-9._-]+(?::[0-9]+)?)"#));
static XML_ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)<!--.*?-->|<packageSourceCredentials>.*?</packageSourceCredentials>|<apikeys>.*?</apikeys>|<servers>.*?</servers>",
    )
});
static XML_PROXIES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<proxies>.*?</proxies>"));
static XML_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<([A-Za-z0-9._-]+)>([^<]+)</"));

/// A name and a string, as in `def name = "…"`, `name '…'` and `set("name", "…")`.
static SCRIPT_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(([A-Za-z0-9_.]+)["']?[ \t=:,(\]]+)("[^"\n]*"|'[^'\n]*')"#));
static CERTIFICATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?mi)^\s*(?:cafile|cainfo|cert|(?:https)?caFilePath|sslCAInfo)\s*[=: ]\s*(.+)$")
});
static GIT_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^\s*path\s*=\s*"?([^"\r\n]+)"#));

pub struct Settings {
    /// As its tool looks for it.
    pub named: PathBuf,
    pub real: PathBuf,
    text: String,
    names_registries: bool,
}

impl Settings {
    /// Those that the user has.
    pub(crate) fn all() -> Vec<Self> {
        let usual = |paths: &'static [&str]| paths.iter().flat_map(|it| places::candidates(it));
        let named = VARIABLES.iter().filter_map(|name| user_env::var_os(name));
        let of_packages = usual(OF_PACKAGES).chain(named.map(PathBuf::from));
        let mut all = Vec::from_iter(of_packages.filter_map(|it| Self::read(it, true)));
        let others = Vec::from_iter(usual(OTHERS).filter_map(|it| Self::read(it, false)));
        let included = Vec::from_iter(others.iter().flat_map(Self::includes));
        all.extend(others);
        let grouped = GROUPS.iter().flat_map(|&(folder, start)| {
            let entries = places::candidates(folder)
                .flat_map(fs::read_dir)
                .flatten()
                .flatten();
            let entries =
                entries.filter(move |it| it.file_name().to_string_lossy().starts_with(start));
            entries.map(|it| it.path())
        });
        let credentials = places::credentials();
        for path in grouped.chain(included) {
            let is_read = path.parent().is_some_and(|it| it.ends_with("init.d"));
            let is_new = |new: &Self| {
                !credentials.contains(&new.real) && all.iter().all(|it| it.real != new.real)
            };
            let new = Self::read(path, is_read).filter(is_new);
            all.extend(new);
        }
        all
    }

    pub(crate) fn above(project: &Path) -> impl Iterator<Item = Self> {
        let files = (project.ancestors().skip(1)).flat_map(|it| OF_MISE.map(|name| it.join(name)));
        files.filter_map(|it| Self::read(it, false))
    }

    /// The files of a company's own certificate authority.
    pub(crate) fn certificates(&self) -> impl Iterator<Item = PathBuf> {
        let named = CERTIFICATES
            .captures_iter(&self.text)
            .filter_map(|it| places::expanded(&it[1]));
        named.filter(|it| it.is_absolute() && it.is_file())
    }

    /// The files that git's settings take in.
    fn includes(&self) -> impl Iterator<Item = PathBuf> {
        GIT_INCLUDE.captures_iter(&self.text).filter_map(|found| {
            match found[1].trim().strip_prefix("~/") {
                Some(path) => Some(std::env::home_dir()?.join(path)),
                None => Some(self.named.parent()?.join(found[1].trim())),
            }
        })
    }

    pub(crate) fn of_system() -> impl Iterator<Item = Self> {
        OF_SYSTEM
            .iter()
            .filter_map(|it| Self::read(it.into(), true))
    }

    fn read(named: PathBuf, names_registries: bool) -> Option<Self> {
        let real = dunce::canonicalize(&named).ok().filter(|it| it.is_file())?;
        let mut bytes = Vec::new();
        let read = File::open(&real).and_then(|it| it.take(MAX_BYTES).read_to_end(&mut bytes));
        if let Err(error) = read {
            tracing::warn!(%error, ?named, "commands get these settings empty");
        }
        Some(Self {
            named,
            real,
            text: convene_documents::decode(&bytes).into_owned(),
            names_registries,
        })
    }

    /// The text without its secrets, and with `has_proxy` without a proxy of its own, which a tool would prefer to
    /// ours.
    pub fn without_secrets(&self, has_proxy: bool) -> String {
        let text = URL.replace_all(&self.text, "$1$2");
        if text.trim_start().starts_with('<') {
            let text = XML_ASIDE.replace_all(&text, "");
            let text = if has_proxy {
                XML_PROXIES.replace_all(&text, "")
            } else {
                text.clone()
            };
            let emptied = |element: &Captures| match is_credential(&element[1])
                || holds_secret(&element[2])
            {
                true => format!("<{}>{WITHHELD}</", &element[1]),
                false => element[0].to_owned(),
            };
            return XML_VALUE.replace_all(&text, emptied).into_owned();
        }
        let name = self.named.file_name().unwrap_or_default().to_string_lossy();
        let is_properties = name.contains(".properties");
        if name.contains(".gradle") {
            return text
                .split_inclusive('\n')
                .filter_map(kept_of_script)
                .collect();
        }
        let entries = continued_lines(&text).into_iter();
        entries
            .filter_map(|line| kept(&line, is_properties, has_proxy))
            .collect()
    }

    /// Whether it holds more than [`Self::without_secrets`] gives, comments aside.
    pub fn has_secrets(&self) -> bool {
        let plain = self.without_secrets(false);
        let is_comment = |line: &str| line.starts_with(['#', ';']) || line.starts_with("// ");
        let mut lines = self.text.lines().map(str::trim);
        holds_secret(&self.text) || lines.any(|line| !is_comment(line) && !plain.contains(line))
    }

    pub(crate) fn registries(&self) -> Vec<Reach> {
        let text = self.without_secrets(true);
        let is_address = |line: &&str| {
            !line.contains("xmlns") && !line.contains(".xsd") && !line.contains("schemaLocation")
        };
        let lines = text
            .lines()
            .filter(|_| self.names_registries)
            .filter(is_address);
        lines.flat_map(hosts_in).collect()
    }

    /// Whether a registry of its has refused a command, which lacked the password that is here.
    pub(crate) fn is_missed_in(&self, output: &str) -> bool {
        let is_refused = ["401", "Unauthorized", "ENEEDAUTH"]
            .iter()
            .any(|it| output.contains(it));
        let is_named = |registry: &Reach| match (registry.local_port(), registry.host()) {
            (Some(port), _) => output.contains(&format!(":{port}")),
            (None, host) => host.is_some_and(|(host, _)| output.contains(host)),
        };
        // npm names no host when it is refused.
        let is_npms = output.contains("npm") && self.named.ends_with(Path::new(".npmrc"));
        is_refused
            && self.without_secrets(false) != self.text
            && (is_npms || self.registries().iter().any(is_named))
    }
}

/// Those of the HTTP addresses in a text.
pub fn hosts_in(text: &str) -> impl Iterator<Item = Reach> {
    URL.captures_iter(text)
        .filter_map(|url| Reach::parse(&format!("{}{}", &url[1], &url[2])))
}

fn is_credential(name: &str) -> bool {
    let name = name.to_uppercase();
    is_secret(&name, "")
        || name.ends_with("PW")
        || name.contains("AUTHIDENT")
        || name.ends_with("HEADER")
}

/// Each line with those that a backslash joins to it.
fn continued_lines(text: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for line in text.split_inclusive('\n') {
        match lines
            .last_mut()
            .filter(|it| it.trim_end_matches(['\r', '\n']).ends_with('\\') && !it.starts_with('#'))
        {
            Some(earlier) => *earlier += line,
            None => lines.push(line.to_owned()),
        }
    }
    lines
}

/// A line of a Gradle script, which must still compile.
fn kept_of_script(line: &str) -> Option<String> {
    let emptied = |found: &Captures| {
        // A string with a variable in it gets its value elsewhere.
        let is_withheld =
            is_credential(&found[2]) && !found[3].contains("${") || holds_secret(&found[3]);
        match is_withheld {
            true => format!("{}\"{WITHHELD}\"", &found[1]),
            false => found[0].to_owned(),
        }
    };
    (!line.trim_start().starts_with("//"))
        .then(|| SCRIPT_VALUE.replace_all(line, emptied).into_owned())
}

/// A line of an INI, TOML, YAML or properties file.
fn kept(line: &str, is_properties: bool, has_proxy: bool) -> Option<String> {
    let content = line.trim();
    // An old password is often left behind as a comment.
    if content.starts_with(['#', ';', '!']) || content.starts_with("// ") {
        return None;
    }
    let (name, value) = content
        .split_once(['=', ' ', '\t'])
        .unwrap_or((content, ""));
    if content.starts_with('[') || content.ends_with('{') || !value.contains(char::is_alphanumeric)
    {
        return (!holds_secret(line)).then(|| line.to_owned());
    }
    let lower = name.to_lowercase();
    if has_proxy && lower.contains("proxy") && lower != "goproxy" && lower != "gonoproxy" {
        return None;
    }
    // A build names its own properties, so only Gradle's and addresses are known to be harmless.
    let starts = ["android.", "kotlin.", "org.gradle.", "systemProp."];
    let is_known = starts.iter().any(|it| name.starts_with(it)) || URL.is_match(value);
    let is_switch = matches!(value.trim_start_matches(['=', ' ']), "true" | "false");
    // A registry's address comes before the name of its setting.
    let own_name = name
        .trim_end_matches(':')
        .rsplit(':')
        .next()
        .unwrap_or(name);
    let has_inline = value
        .split([',', '{', ';'])
        .skip(1)
        .any(|it| is_credential(it.trim().split([' ', '=']).next().unwrap_or_default()));
    let is_withheld = !is_switch
        && (is_credential(own_name)
            || name.starts_with("BUNDLE_")
                && name.contains("__")
                && value.contains(':')
                && !URL.is_match(value)
            || has_inline
            || holds_secret(line)
            || is_properties && !is_known);
    match (is_withheld, is_properties) {
        (false, _) => Some(line.to_owned()),
        // A build fails on a property that is missing, even if only publishing needs it.
        (true, true) => Some(format!("{name}={WITHHELD}\n")),
        (true, false) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(name: &str, text: &str) -> Settings {
        Settings {
            named: name.into(),
            real: name.into(),
            text: text.to_owned(),
            names_registries: true,
        }
    }

    #[test]
    fn a_file_that_powershell_saved_as_utf16_loses_its_password_too() {
        let text = "\u{feff}[global]\r\nindex-url = https://me:PLANTED@m.example/simple\r\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        fs::write(&file, bytes).unwrap();
        let settings = Settings::read(file.path().into(), true).unwrap();
        assert!(settings.has_secrets());
        assert_eq!(
            settings.without_secrets(true),
            "[global]\r\nindex-url = https://m.example/simple\r\n"
        );
    }

    #[test]
    fn each_tools_settings_keep_their_mirror_and_lose_their_password() {
        for (name, text, shown) in [
            (
                ".npmrc",
                "registry=https://m.example/npm/\n//m.example/npm/:_authToken=PLANTED\n; _auth=PLANTED\nproxy=http://p.example:1\nfund=false\n",
                "registry=https://m.example/npm/\nfund=false\n",
            ),
            (
                "pip.conf",
                "[global]\nindex-url = https://me:PLANTED@m.example/simple\n",
                "[global]\nindex-url = https://m.example/simple\n",
            ),
            (
                ".yarnrc.yml",
                "npmRegistryServer: \"https://m.example\"\nnpmAuthToken: PLANTED\nnpmAuthIdent: PLANTED\nnpmAlwaysAuth: true\n",
                "npmRegistryServer: \"https://m.example\"\nnpmAlwaysAuth: true\n",
            ),
            (
                "gradle.properties",
                "org.gradle.jvmargs=-Xmx2g\nnexusPw=PLANTED\nmirror=https://m.example\n",
                "org.gradle.jvmargs=-Xmx2g\nnexusPw=withheld\nmirror=https://m.example\n",
            ),
            (
                "init.gradle",
                "def nexusPassword = \"PLANTED\"\nmaven {\n url 'https://m.example'\n credentials { password 'PLANTED' }\n}\n",
                "def nexusPassword = \"withheld\"\nmaven {\n url 'https://m.example'\n credentials { password \"withheld\" }\n}\n",
            ),
            (
                ".gitconfig",
                "[alias]\n token = !a \\\n PLANTED\n b = c \\\n # d\n[url \"https://m.example\"]\n",
                "[alias]\n b = c \\\n # d\n[url \"https://m.example\"]\n",
            ),
            (
                ".bunfig.toml",
                "a = { url = \"https://m.example\", token = \"PLANTED\" }\nregistry = \"https://m.example\"\n",
                "registry = \"https://m.example\"\n",
            ),
            (
                "settings.xml",
                "<settings xmlns=\"http://maven.apache.org/SETTINGS\">\n<!-- http://old.example -->\
                 <servers><server><password>PLANTED</password></server></servers>\
                 <gpg.passphrase>PLANTED</gpg.passphrase><url>https://m.example/maven</url></settings>",
                "<settings xmlns=\"http://maven.apache.org/SETTINGS\">\n\
                 <gpg.passphrase>withheld</gpg.passphrase><url>https://m.example/maven</url></settings>",
            ),
            (
                "env",
                "GOPROXY=https://m.example,direct\n",
                "GOPROXY=https://m.example,direct\n",
            ),
        ] {
            let settings = settings(name, text);
            assert_eq!(settings.without_secrets(true), shown);
            assert_eq!(
                settings.registries(),
                Vec::from_iter(Reach::parse("m.example")),
                "{name}"
            );
        }
    }
}
