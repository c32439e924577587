//! Finding a gateway in OpenClaw's config. Nothing here connects.

use std::fs;

use convene_openclaw::{
    Target,
    config::{Variables, find},
};
use tempfile::TempDir;

use super::*;

const CONFIG: &str = ".openclaw/openclaw.json";

struct Home {
    folder: TempDir,
    variables: Variables,
}

impl Home {
    fn with(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().expect("a folder")).expect("it is writable");
            fs::write(path, content).expect("it is writable");
        }
        let owned = |(name, value): &(&str, &str)| (name.to_string(), value.to_string());
        let variables = Variables::new(folder.path(), variables.iter().map(owned));
        Self { folder, variables }
    }

    fn settings(&self) -> GatewaySettings {
        let found = find(&self.variables).expect("it is readable");
        found.expect("it is there")
    }

    fn target(&self, settings: &GatewaySettings) -> Result<Target> {
        Target::new(settings, None, &self.variables)
    }

    #[track_caller]
    fn leads_to(&self, url: &str, token: &str) {
        let settings = self.settings();
        let target = self.target(&settings).expect("its token is readable");
        let found = (settings.url.as_str(), target.token().map(Secret::expose));
        assert_eq!(found, (url, Some(token).filter(|it| !it.is_empty())));
    }
}

#[test]
fn json5_is_read_as_editors_save_it() {
    let config =
        "\u{feff}// Mine\r\n{gateway: {port: 0xFA0, /* x */ auth: {token: 'it\\'s',},},}\r\n";
    Home::with(&[(CONFIG, config)], &[]).leads_to("ws://127.0.0.1:4000", "it's");
}

#[test]
fn includes_are_merged_in_order_beneath_their_siblings() {
    let files = [
        (
            CONFIG,
            "{$include: './parts/all.json5', agents: {$include: 'gone.json5'}}",
        ),
        (
            ".openclaw/parts/all.json5",
            "{gateway: {$include: ['a.json5', 'b.json5'], port: 4003}}",
        ),
        (
            ".openclaw/parts/a.json5",
            "{port: 4001, auth: {mode: 'password', password: 'a'}}",
        ),
        (
            ".openclaw/parts/b.json5",
            "{port: 4002, auth: {password: 'b', token: 'unused'}}",
        ),
    ];
    Home::with(&files, &[]).leads_to("ws://127.0.0.1:4003", "b");
}

#[test]
fn a_token_is_followed_to_where_it_is_kept() {
    for (written, token) in [
        ("'${OWN}'", "process"),
        ("'$OWN'", "process"),
        ("'a-${FILED}-${INLINE}'", "a-dot # env-inline"),
        ("'$${OWN} ${lower}'", "${OWN} ${lower}"),
        ("{source: 'env', provider: 'default', id: 'BARE'}", "bare"),
        (
            "{source: 'file', provider: 'many', id: '/a~1b/c'}",
            "pointed",
        ),
        ("{source: 'file', provider: 'one', id: 'value'}", "single"),
        ("null", "usual"),
    ] {
        let config = format!(
            "{{gateway: {{port: 4000, auth: {{token: {written}}}}},
              env: {{vars: {{INLINE: 'inline', FILED: 'no'}}}},
              secrets: {{providers: {{
                many: {{source: 'file', path: '~/many.json'}},
                one: {{source: 'file', path: '~/one', mode: 'singleValue'}}}}}}}}"
        );
        let dot_env = "# BARE=no\r\nOWN=no\r\nexport FILED = \"dot # env\"\r\nBARE=bare # why\r\n\
                       OPENCLAW_GATEWAY_TOKEN=usual";
        let files = [
            (CONFIG, config.as_str()),
            (".openclaw/.env", dot_env),
            ("many.json", r#"{"a/b": {"c": "pointed"}}"#),
            ("one", "single\n"),
        ];
        Home::with(&files, &[("OWN", "process")]).leads_to("ws://127.0.0.1:4000", token);
    }
}

#[test]
fn a_token_that_cannot_be_read_is_left_to_be_pasted() {
    for written in [
        "'${UNSET}'",
        "{source: 'exec', provider: 'vault', id: 'x'}",
        "null",
    ] {
        let config = format!("{{gateway: {{auth: {{token: {written}}}}}}}");
        let settings = Home::with(&[(CONFIG, &config)], &[]).settings();
        let key = KeySource::Keychain;
        assert_eq!(settings.token, TokenSource::Key { key }, "{written}");
    }
    let open = "{gateway: {port: 4000, auth: {mode: 'none', token: 'old'}}}";
    Home::with(&[(CONFIG, open)], &[]).leads_to("ws://127.0.0.1:4000", "");
}

#[test]
fn variables_and_profiles_choose_the_file_and_the_port() {
    let config = |port| format!("{{gateway: {{port: {port}, auth: {{token: 't'}}}}}}");
    let configs = [4000, 4001, 4002, 4003].map(config);
    let files = [
        (CONFIG, configs[0].as_str()),
        (".openclaw-work/openclaw.json", &configs[1]),
        ("state/openclaw.json", &configs[2]),
        ("other/.openclaw/openclaw.json", &configs[3]),
    ];
    for (variable, port) in [
        (("OPENCLAW_PROFILE", "Default"), 4000),
        (("OPENCLAW_STATE_DIR", " "), 4000),
        (("OPENCLAW_PROFILE", "work"), 4001),
        (("OPENCLAW_STATE_DIR", "~/state"), 4002),
        (("OPENCLAW_CONFIG_PATH", "~/state/openclaw.json"), 4002),
        (("OPENCLAW_HOME", "~/other"), 4003),
        (("OPENCLAW_GATEWAY_PORT", "4004"), 4004),
    ] {
        Home::with(&files, &[variable]).leads_to(&format!("ws://127.0.0.1:{port}"), "t");
    }
    let only_profile = Home::with(&files[1..], &[]).settings();
    assert_eq!(only_profile.name, "OpenClaw (work)");
    assert_eq!(find(&Home::with(&files[2..], &[]).variables), Ok(None));

    let url = |file| Home::with(&[(file, "{}")], &[]).settings().url;
    assert_eq!(url(CONFIG), "ws://127.0.0.1:18789");
    assert_eq!(url(".openclaw-work/openclaw.json"), "ws://127.0.0.1:41984");
}

#[test]
fn a_configs_token_goes_to_no_other_machine_than_its_own() {
    let pin = "ab".repeat(32);
    let remote = format!(
        "{{gateway: {{mode: 'remote', auth: {{token: 'local'}},
          remote: {{url: 'wss://claw.invalid', token: 'far', tlsFingerprint: 'sha256:{pin}'}}}}}}"
    );
    let home = Home::with(&[(CONFIG, &remote)], &[]);
    home.leads_to("wss://claw.invalid", "far");
    assert_eq!(home.settings().fingerprint, Some(pin));

    let address = "wss://other.invalid".to_owned();
    let elsewhere = GatewaySettings {
        url: address.clone(),
        ..home.settings()
    };
    let path = home.folder.path().join(CONFIG).display().to_string();
    refused(
        home.target(&elsewhere),
        GatewayError::OtherAddress { path, address },
    );
}

#[test]
fn a_broken_config_is_named_with_its_cause_and_without_its_token() {
    for (config, cause) in [
        ("{gateway: {auth: {token: 'hidden'\n port: }}", "line 2"),
        ("{gateway: {auth: {token: hidden}}}", "line 1"),
        ("{$include: 'openclaw.json'}", "circle"),
        ("{gateway: {$include: 'gone.json5'}}", "gone.json5"),
        ("{gateway: {port: 70000}}", "gateway.port"),
        ("{gateway: {mode: 'remote'}}", "gateway.remote.url"),
        ("[]", "no object"),
        ("", "no object"),
    ] {
        let error = find(&Home::with(&[(CONFIG, config)], &[]).variables).expect_err(config);
        let error = format!("{error:?}");
        has(&error, "Config { path: ");
        has(&error, cause);
        assert!(!error.contains("hidden"), "{error}");
    }
}
