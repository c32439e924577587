//! What an MCP server would start or call.

use convene_protocol::Transport;
use leptos::prelude::*;

use crate::command_line;

/// Its command or its address.
pub fn target(transport: &Transport) -> String {
    match transport {
        Transport::Stdio { command, .. } => command_line::join(command),
        Transport::Http { url, .. } => url.clone(),
    }
}

/// All that the user consents to, never clipped: a variable can change what a command runs.
pub fn in_full(transport: &Transport) -> impl IntoView + use<> {
    let mut lines = Vec::new();
    let is_free = !transport.is_confined(crate::app::App::get().sandbox());
    let folder = match transport {
        Transport::Stdio {
            variables, folder, ..
        } => {
            let set = |(name, value)| command_line::join(&[format!("{name}={value}")]);
            lines.extend(variables.iter().map(set));
            lines.push(target(transport));
            folder.as_ref()
        }
        Transport::Http { headers, .. } => {
            let header = |(name, value)| format!("{name}: {value}");
            lines.push(target(transport));
            lines.extend(headers.iter().map(header));
            None
        }
    };
    view! {
        <pre class="whole-text" data-test="command">{lines.join("\n")}</pre>
        {folder.map(|folder| view! {
            <small class="typed">{t!("settings.starts_in", folder = folder)}</small>
        })}
        {is_free.then(|| view! { <small>{t!("settings.server_unconfined")}</small> })}
    }
}
