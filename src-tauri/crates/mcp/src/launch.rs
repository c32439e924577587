//! A server's settings with their references filled in, which are never stored.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use convene_agent::{Turn, net::is_loopback};
use convene_process::user_env;
use convene_protocol::{
    Reach, Sandbox, Secret, ServerId, ServerSettings, ToolError, Transport, text::clip,
};
use convene_workspace::{Confinement, Needs, Owner, View, Worktree};
use url::Url;

use crate::{
    Result, credential,
    settings::takes_bearer,
    template::{self, KEY_NAME},
};

/// Characters of what a server says about its failure.
const SHOWN_CAUSE: usize = 1000;
/// Redacting a shorter one would mangle the words around it.
const SHORTEST_SECRET: usize = 6;
const SHORTEST_PASSWORD: usize = 8;

#[derive(Clone)]
pub struct Launch {
    pub(crate) name: String,
    pub(crate) transport: Transport,
    /// The variables that hold other keys, which its process does not inherit.
    pub(crate) hidden_variables: Vec<String>,
    secrets: Vec<Secret>,
    pub(crate) confinement: Option<Confinement>,
    /// The turn's, through which the user is asked for what the sandbox lacks.
    pub(crate) copy: Option<Worktree>,
}

impl Launch {
    pub fn new(
        settings: &ServerSettings,
        key: Option<Secret>,
        hidden_variables: Vec<String>,
    ) -> Result<Self> {
        let mut transport = settings.transport.clone();
        let as_bearer = takes_bearer(&transport) && !template::uses_key(&transport);
        let mut secrets = Vec::from_iter(key.clone());
        let mut lookup = |name: &str| {
            if name == KEY_NAME {
                return key.as_ref().map(|key| key.expose().to_owned());
            }
            let value = user_env::var(name)?;
            if credential::is_one(name, &value) || hidden_variables.iter().any(|it| it == name) {
                secrets.push(Secret::new(&value));
            }
            Some(value)
        };
        for value in template::values(&mut transport) {
            *value = template::expand(value, &mut lookup).map_err(|variable| {
                let server = settings.name.clone();
                ToolError::VariableMissing { server, variable }
            })?;
        }
        if let (Transport::Http { headers, .. }, Some(key), true) =
            (&mut transport, &key, as_bearer)
        {
            headers.insert("Authorization".into(), format!("Bearer {}", key.expose()));
        }
        Ok(Self {
            name: settings.name.clone(),
            secrets: [secrets, credential::all(&transport)].concat(),
            transport,
            hidden_variables,
            confinement: None,
            copy: None,
        })
    }

    /// Puts it in the sandbox, where it can be. One that works on the turn's project has the turn's copy in its place.
    pub async fn confine(
        &mut self,
        id: &ServerId,
        data: &Path,
        turn: Option<&Turn>,
        local_only: bool,
    ) -> convene_protocol::Result<()> {
        if !self.transport.is_confined(Sandbox::Bubblewrap) {
            return Ok(());
        }
        let copy = turn.and_then(|it| it.worktree.as_ref());
        let view = match copy.is_some_and(|it| works_on(&self.transport, it.project_folder())) {
            true => View::Project {
                is_writable: turn.is_some_and(|it| it.writing_task),
            },
            false => View::Nothing,
        };
        let mut hosts = named_hosts(&mut self.transport);
        hosts.retain(|it| !local_only || it.local_port().is_some());
        let needs = Needs {
            owner: Owner::Server(id.to_string()),
            home: None,
            state: Vec::new(),
            hosts,
            ignored_hosts: Vec::new(),
        };
        self.confinement = Confinement::new(data, copy, view, needs).await?;
        self.copy = copy.cloned();
        Ok(())
    }

    /// Equal where one process of a server can serve both.
    pub(crate) fn place(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.confinement.hash(&mut hasher);
        hasher.finish()
    }

    /// Its key, and the credentials that variables gave it.
    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        // Passwords are shorter than keys, but redacting a plain word would mangle ordinary text.
        let redact = |text: String, secret: &Secret| match secret.expose() {
            password
                if password.len() >= SHORTEST_PASSWORD
                    && !password.chars().all(char::is_alphabetic) =>
            {
                text.replace(password, "[key]")
            }
            _ => secret.redact(&text),
        };
        self.secrets.iter().fold(text.to_owned(), redact)
    }

    /// The end of a server's words, fit to be stored. An error may quote even a short password.
    pub(crate) fn quote(&self, words: &str) -> String {
        let secrets = self.secrets.iter().map(Secret::expose);
        let secrets = secrets.filter(|secret| secret.len() >= SHORTEST_SECRET);
        let words = secrets.fold(words.to_owned(), |words, it| words.replace(it, "[key]"));
        let backwards: String = words.trim().chars().rev().collect();
        clip(&backwards, SHOWN_CAUSE).chars().rev().collect()
    }
}

/// An address that cannot be made out counts as remote.
pub fn is_remote(settings: &ServerSettings) -> bool {
    let Transport::Http { url, .. } = &settings.transport else {
        return false;
    };
    let lookup = |name: &str| match name {
        // In a host's name, this leaves no local one.
        KEY_NAME => Some("key.invalid".to_owned()),
        _ => user_env::var(name),
    };
    let url = template::expand(url, lookup).ok();
    !url.and_then(|url| Url::parse(&url).ok())
        .is_some_and(|url| is_loopback(&url))
}

/// Those of the addresses in its command and its variables.
fn named_hosts(transport: &mut Transport) -> Vec<Reach> {
    let host = |text: &str| {
        let (before, rest) = text.split_once("://")?;
        let url = Url::parse(&format!("{}://{rest}", before.rsplit(['=', ':']).next()?)).ok()?;
        let usual = match url.scheme().split('+').next()? {
            "postgres" | "postgresql" => Some(5432),
            "mysql" | "mariadb" => Some(3306),
            "redis" => Some(6379),
            "mongodb" => Some(27017),
            _ => None,
        };
        Reach::of_host(url.host_str()?, url.port_or_known_default().or(usual)?)
    };
    template::values(transport)
        .into_iter()
        .filter_map(|it| host(it))
        .collect()
}

/// Whether a server's process starts in `project`, or is given that or a folder around it.
fn works_on(transport: &Transport, project: &Path) -> bool {
    let Transport::Stdio {
        command,
        variables,
        folder,
        ..
    } = transport
    else {
        return false;
    };
    let arguments = command
        .iter()
        .skip(1)
        .filter_map(|it| it.rsplit('=').next());
    let values = variables.values().chain(folder).map(String::as_str);
    let paths = arguments
        .chain(values)
        .map(Path::new)
        .filter(|it| it.is_absolute());
    let mut real = paths.filter_map(|it| dunce::canonicalize(it).ok());
    real.any(|it| it.starts_with(project) || project.starts_with(&it))
}
