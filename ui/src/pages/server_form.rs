//! Adding or editing an MCP server. Saving is the user's consent to start it.

use convene_protocol::{
    KeySource, Server, ServerId, ServerSettings, Transport,
    command::{ServerSave, ServerTest},
};
use leptos::prelude::*;

use super::{
    connection::Connecting,
    key_fields::{self, KeyFields, KeyInputs},
};
use crate::{
    app::App,
    command_line,
    components::{
        Dialog, Field, Form, Note, PairTable, Pairs, Select, Switch, TextField, TextKind, codes,
    },
    format,
    status::Tone,
};

#[derive(Clone, Copy, Default)]
struct Fields {
    name: RwSignal<String>,
    is_http: RwSignal<bool>,
    command: RwSignal<String>,
    variables: Pairs,
    folder: RwSignal<String>,
    unconfined: RwSignal<bool>,
    url: RwSignal<String>,
    headers: Pairs,
    key: KeyFields,
}

impl Fields {
    fn load(self, settings: ServerSettings) {
        self.name.set(settings.name);
        self.key.load(settings.key);
        match settings.transport {
            Transport::Stdio {
                command,
                variables,
                folder,
                unconfined,
            } => {
                self.unconfined.set(unconfined);
                self.command.set(command_line::join(&command));
                self.variables.load(variables);
                self.folder.set(folder.unwrap_or_default());
            }
            Transport::Http { url, headers } => {
                self.is_http.set(true);
                self.url.set(url);
                self.headers.load(headers);
            }
        }
    }

    fn read(self, id: Option<ServerId>) -> ServerTest {
        let transport = if self.is_http.get() {
            Transport::Http {
                url: self.url.read().trim().to_owned(),
                headers: self.headers.read(),
            }
        } else {
            Transport::Stdio {
                command: command_line::split(&self.command.read()),
                variables: self.variables.read(),
                folder: format::filled(&self.folder.read()),
                unconfined: self.unconfined.get(),
            }
        };
        let (source, key) = self.key.read();
        let settings = ServerSettings {
            name: self.name.read().trim().to_owned(),
            transport,
            key: source,
        };
        ServerTest { id, settings, key }
    }
}

/// Whether it cannot be saved until the user has typed its key.
pub fn needs_key(settings: &ServerSettings) -> bool {
    matches!(settings.key, KeySource::Keychain | KeySource::UntilQuit)
}

#[component]
pub fn ServerDialog(
    open: RwSignal<bool>,
    #[prop(optional)] server: Option<Memo<Server>>,
    /// What a new one begins with.
    #[prop(optional)]
    found: Option<ServerSettings>,
    #[prop(optional)] on_saved: Option<Callback<Server>>,
) -> impl IntoView {
    let app = App::get();
    let title = match server {
        Some(_) => t!("settings.edit_server"),
        None => t!("settings.add_server"),
    };
    let form = move || {
        let (id, settings) = server.map(|it| (it.get().id, it.get().settings)).unzip();
        let mut found = found.clone();
        if let Some(found) = &mut found {
            key_fields::fit(app, &mut found.key);
        }
        view! { <ServerForm open id settings=settings.or(found) on_saved /> }
    };
    view! { <Dialog open title test="server-dialog">{form()}</Dialog> }
}

#[component]
fn ServerForm(
    open: RwSignal<bool>,
    id: Option<ServerId>,
    settings: Option<ServerSettings>,
    on_saved: Option<Callback<Server>>,
) -> impl IntoView {
    let app = App::get();
    let is_new = id.is_none();
    let id = StoredValue::new(id);
    let fields = Fields::default();
    if let Some(settings) = settings {
        fields.load(settings);
    }
    let read = move || fields.read(id.get_value());
    let form = Connecting::new(open);
    let save = move || {
        let ServerTest { id, settings, key } = read();
        form.save(app, Ok(ServerSave { id, settings, key }), move |saved| {
            on_saved.inspect(|on_saved| on_saved.run(saved));
        });
    };
    let result = move || {
        let tools = form.reply(&read())?;
        Some(view! {
            <Note tone=Tone::Ok test="test-result">
                <b>{t!("settings.server_connected", count = tools.len())}</b>
                <div class="model-list" tabindex="0">{codes(&tools)}</div>
            </Note>
        })
    };
    let transports = || {
        vec![
            ("stdio".to_owned(), t!("settings.transport_stdio")),
            ("http".to_owned(), t!("settings.transport_http")),
        ]
    };
    let program = move || {
        view! {
            <TextField
                name="command"
                label=t!("common.command")
                hint=t!("settings.server_command_hint")
                value=fields.command
                kind=TextKind::Code
            />
            <TextField
                name="folder"
                label=t!("settings.server_folder")
                placeholder=t!("settings.server_folder_placeholder")
                value=fields.folder
                kind=TextKind::Code
            />
            <PairTable pairs=fields.variables add=t!("settings.add_variable") />
            <Switch
                name="unconfined"
                label=t!("agents.outside_sandbox")
                hint=t!("settings.server_outside_hint")
                value=fields.unconfined
            />
        }
    };
    view! {
        <Form test="server-form" operation=form.saving on_submit=save>
            <div class="pair">
                <TextField name="name" label=t!("common.name") value=fields.name />
                <Field label=t!("settings.transport")>
                    <Select
                        name="transport"
                        choices=transports
                        chosen=move || if fields.is_http.get() { "http" } else { "stdio" }.into()
                        on_choose=move |id| fields.is_http.set(id == "http")
                    />
                </Field>
            </div>
            <Show when=move || fields.is_http.get() fallback=program>
                <TextField
                    name="url"
                    label=t!("settings.address")
                    value=fields.url
                    kind=TextKind::Code
                />
                <PairTable pairs=fields.headers add=t!("settings.add_header") />
            </Show>
            <small>{t!("settings.server_key_hint", key = "${KEY}", variable = "${NAME}")}</small>
            <KeyInputs fields=fields.key label=t!("settings.key") is_new />
            {result}
            {form.actions(["test-server", "save-server"], move || form.test(Ok(read())))}
        </Form>
    }
}
