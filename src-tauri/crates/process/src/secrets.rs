//! Tells a secret by its name, or by the rule set of `redact-secret`.

use std::{ops::Range, sync::LazyLock};

use redact_secret::{BuiltInRegistry, DefaultPolicy, SecretScanError};

/// A word of a name that ends in one of these marks a credential.
const SECRET_ENDINGS: &[&str] = &[
    "KEY",
    "KEYS",
    "TOKEN",
    "TOKENS",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTH",
    "COOKIE",
    "DSN",
    "WEBHOOK",
    "WEBHOOKS",
];

static DETECTORS: LazyLock<Result<BuiltInRegistry, SecretScanError>> =
    LazyLock::new(BuiltInRegistry::with_built_in);

/// Whether a variable or setting is a credential. `name` is in capitals.
pub fn is_secret(name: &str, value: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    let authority = value
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next());
    let has_password = authority
        .and_then(|host| host.rsplit_once('@'))
        .is_some_and(|(user, _)| user.contains(':'));
    // Behind a proxy, nothing can be fetched without its address.
    (has_password && !name.ends_with("_PROXY"))
        || words.any(|word| {
            matches!(word, "PAT" | "PW" | "PWD")
                || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
        })
}

/// The values that the rule set is sure of. A text that it cannot scan is secret throughout.
pub fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let findings = DETECTORS.as_ref().map(|it| it.scan(text, &DefaultPolicy));
    let Ok(Ok(findings)) = findings else {
        tracing::warn!("a text could not be scanned for secrets, and is withheld");
        return Vec::from_iter(Some(0..text.len()));
    };
    let sure = findings.iter().filter(|it| it.action().replaces_text());
    sure.map(|it| it.range().start()..it.range().end())
        .collect()
}

pub(crate) fn holds_secret(text: &str) -> bool {
    !find_secrets(text).is_empty()
}
