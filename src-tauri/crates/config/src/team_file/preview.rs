//! What accepting a team file would let it do.

use std::{collections::HashSet, hash::Hash};

use convene_protocol::{
    RunnerSettings, Sandbox, ServerSettings, TeamPreview, TokenSource, Transport,
};

use super::{TeamFile, value::write_key};

pub fn preview(file: TeamFile, digest: String, sandbox: Sandbox) -> TeamPreview {
    let (settings, services) = (file.settings, file.services);
    let agents: Vec<_> = file.agents.into_iter().map(|(_, agent)| agent).collect();
    let mut commands = Vec::from_iter(settings.setup.iter().chain(&settings.checks).cloned());
    for agent in &agents {
        if let RunnerSettings::Acp(acp) = &agent.runner {
            let given = acp.variables.iter().map(|it| format!("{it}=${{{it}}}"));
            // In some modes the program asks nobody.
            let mode = acp.mode.iter().map(|mode| format!("# acp_mode = {mode:?}"));
            let words = acp.command.iter().map(|it| word(it));
            commands.push(line(given, words.chain(mode)));
        }
    }

    let mut addresses = Vec::new();
    for (_, provider) in &services.providers {
        addresses.push((provider.base_url.clone(), write_key(&provider.key)));
    }
    for (_, gateway) in &services.gateways {
        let source = match &gateway.token {
            TokenSource::Key { key } => write_key(key),
            TokenSource::Config { path } => Some(path.clone()),
        };
        addresses.push((gateway.url.clone(), source));
    }
    for (_, server) in &services.servers {
        let key = write_key(&server.key).unwrap_or_else(|| "KEY".to_owned());
        let named = |text: &str| text.replace("${KEY}", &format!("${{{key}}}"));
        match &server.transport {
            Transport::Stdio {
                command,
                variables,
                folder,
                ..
            } => {
                let start = folder.iter().map(|it| format!("cd {} &&", word(it)));
                let given = variables.iter();
                let given =
                    given.map(|(name, text)| format!("{}={}", word(name), word(&named(text))));
                let words = command.iter().map(|it| word(&named(it)));
                commands.push(line(start.chain(given), words));
            }
            Transport::Http { url, headers } => {
                let texts = [url].into_iter().chain(headers.values());
                let mut sent: Vec<_> = texts.flat_map(|text| mentioned(text, &key)).collect();
                // A key that has no place of its own goes as a bearer token.
                sent.extend(write_key(&server.key));
                if sent.is_empty() {
                    addresses.push((url.clone(), None));
                }
                addresses.extend(sent.into_iter().map(|name| (url.clone(), Some(name))));
            }
        }
    }
    let free = agents.iter().filter(|it| it.runner.is_unconfined(sandbox));
    let servers = services.servers.iter().map(|it| &it.1);
    let is_free = |it: &&ServerSettings| {
        matches!(it.transport, Transport::Stdio { .. }) && !it.transport.is_confined(sandbox)
    };
    let unconfined = free
        .map(|it| &it.name)
        .chain(servers.filter(is_free).map(|it| &it.name));
    TeamPreview {
        unconfined: unconfined.cloned().collect(),
        name: file.name,
        settings,
        agents,
        commands: once_each(commands),
        addresses: once_each(addresses),
        digest,
    }
}

/// The names in each `${NAME}` and `${NAME:-default}`, with `key` for `KEY`.
fn mentioned<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = String> {
    let names = text.split("${").skip(1);
    let names = names.filter_map(|rest| rest.split(['}', ':']).next());
    names.map(move |name| if name == "KEY" { key } else { name }.to_owned())
}

fn line(before: impl Iterator<Item = String>, words: impl Iterator<Item = String>) -> String {
    before.chain(words).collect::<Vec<_>>().join(" ")
}

/// The text in quotes unless it is plainly one word, with what cannot be seen spelt out.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=@,+${}".contains(c);
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("{text:?}"),
    }
}

fn once_each<T: Clone + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}
