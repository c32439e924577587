//! What a server's settings must be like to be stored.

use std::collections::{BTreeMap, HashMap};

use convene_protocol::{KeySource, Secret, ServerSettings, ToolError, Transport};
use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

use crate::{
    Result, credential,
    template::{self, KEY},
};

/// Tidies the settings. A credential that is written out in them gives way to `${KEY}`, and is
/// returned for the caller to keep as the server's key.
pub fn check(settings: &mut ServerSettings) -> Result<Option<Secret>> {
    let server = settings.name.clone();
    match &mut settings.transport {
        Transport::Stdio {
            command,
            variables,
            folder,
            ..
        } => {
            match command.first_mut() {
                Some(program) if !program.trim().is_empty() => *program = program.trim().into(),
                _ => return Err(ToolError::NoCommand { server }),
            }
            trim_names(variables);
            let is_bad = |name: &String| name.is_empty() || name.contains(['=', ' ', '\0']);
            if variables.keys().any(is_bad) {
                return Err(ToolError::BadVariable { server });
            }
            folder.take_if(|folder| folder.trim().is_empty());
        }
        Transport::Http { url, headers } => {
            *url = url.trim().to_owned();
            if !template::has_variable(url) {
                address(&server, url)?;
            }
            trim_names(headers);
            header_map(&server, headers)?;
        }
    }
    let taken = credential::take(settings)?;
    let placeholder = KEY.to_owned();
    let has_key = settings.key != KeySource::None;
    match (template::uses_key(&settings.transport), has_key) {
        (true, false) if taken.is_none() => Err(ToolError::KeyNotChosen {
            server,
            placeholder,
        }),
        (false, true) if !takes_bearer(&settings.transport) => Err(ToolError::KeyUnused {
            server,
            placeholder,
        }),
        _ => Ok(taken),
    }
}

/// Whether a key that has no place of its own can be sent as a bearer token.
pub fn takes_bearer(transport: &Transport) -> bool {
    let authorizes = |name: &String| name.eq_ignore_ascii_case("authorization");
    matches!(transport, Transport::Http { headers, .. } if !headers.keys().any(authorizes))
}

pub fn address(server: &str, url: &str) -> Result<Url> {
    let url = Url::parse(url).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ToolError::BadAddress {
        server: server.to_owned(),
    })
}

pub fn header_map(
    server: &str,
    headers: &BTreeMap<String, String>,
) -> Result<HashMap<HeaderName, HeaderValue>> {
    let header = |(name, value): (&String, &String)| {
        let mut value = HeaderValue::try_from(value.trim()).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers = headers.iter().map(header).collect::<Option<_>>();
    headers.ok_or_else(|| ToolError::BadHeader {
        server: server.to_owned(),
    })
}

fn trim_names(values: &mut BTreeMap<String, String>) {
    let trimmed = |(name, value): (String, String)| (name.trim().to_owned(), value);
    *values = std::mem::take(values).into_iter().map(trimmed).collect();
}
