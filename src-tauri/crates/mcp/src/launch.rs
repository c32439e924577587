//! A server's settings with their references filled in, which are never stored.

use std::{ffi::OsString, path::Path};

use convene_process::user_env;
use convene_protocol::{Secret, ServerSettings, ToolError, Transport};
use convene_runtime::{clip, net::is_loopback};
use url::Url;

use crate::{
    Result, credential,
    settings::takes_bearer,
    template::{self, KEY_NAME},
};

/// Characters of what a server says about its failure.
const SHOWN_CAUSE: usize = 1000;
/// Blanking a shorter one would mangle the words around it.
const SHORTEST_SECRET: usize = 6;
const SHORTEST_PASSWORD: usize = 8;

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub(crate) name: String,
    pub(crate) transport: Transport,
    /// The variables that hold other keys, which its process does not inherit.
    pub(crate) hidden_variables: Vec<String>,
    secrets: Vec<Secret>,
    /// Starts its process, if it has one.
    pub wrapper: Vec<OsString>,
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
            wrapper: Vec::new(),
        })
    }

    pub fn works_on(&self, project: &Path) -> bool {
        works_on(&self.transport, project)
    }

    /// Its key, and the credentials that variables gave it.
    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub(crate) fn blank(&self, text: &str) -> String {
        // Passwords are shorter than keys, but blanking a plain word would mangle ordinary text.
        let blank = |text: String, secret: &Secret| match secret.expose() {
            password
                if password.len() >= SHORTEST_PASSWORD
                    && !password.chars().all(char::is_alphabetic) =>
            {
                text.replace(password, "[key]")
            }
            _ => secret.blank(&text),
        };
        self.secrets.iter().fold(text.to_owned(), blank)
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

/// Whether a server's process starts in `project`, or is given that or a folder around it.
pub fn works_on(transport: &Transport, project: &Path) -> bool {
    let Transport::Stdio {
        command,
        variables,
        folder,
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
    let mut real = paths.filter_map(|it| it.canonicalize().ok());
    real.any(|it| it.starts_with(project) || project.starts_with(&it))
}
