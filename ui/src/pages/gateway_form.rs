//! Connecting an OpenClaw gateway, on this computer or another.

use convene_protocol::{
    Error, Gateway, GatewayOffer, GatewaySettings, TokenSource,
    command::{GatewayFind, GatewaySave, GatewayTest},
};
use leptos::prelude::*;

use super::{
    connection::Connecting,
    key_fields::{self, KeyFields, KeyInputs},
};
use crate::{
    app::App,
    bridge::call,
    components::{Button, Dialog, Form, Note, Problem, TextField, TextKind, codes},
    format,
    operation::Operation,
    status::Tone,
    words::words,
};

#[derive(Clone, Copy, Default)]
struct Fields {
    name: RwSignal<String>,
    url: RwSignal<String>,
    /// OpenClaw's config file, and the address that it gave. Its token goes to no other.
    config: RwSignal<Option<(String, String)>>,
    token: KeyFields,
    fingerprint: RwSignal<String>,
}

impl Fields {
    fn load(self, settings: GatewaySettings) {
        let url = settings.url;
        self.name.set(settings.name);
        self.url.set(url.clone());
        self.fingerprint
            .set(settings.fingerprint.unwrap_or_default());
        match settings.token {
            TokenSource::Config { path } => self.config.set(Some((path, url))),
            TokenSource::Key { key } => self.token.load(key),
        }
    }

    fn is_encrypted(self) -> bool {
        self.url.read().trim().to_lowercase().starts_with("wss:")
    }

    fn config_file(self) -> Option<String> {
        let (path, url) = self.config.get()?;
        (url == self.url.read().trim()).then_some(path)
    }
}

#[component]
pub fn GatewayDialog(
    open: RwSignal<bool>,
    #[prop(optional)] gateway: Option<Memo<Gateway>>,
    #[prop(optional)] on_saved: Option<Callback<Gateway>>,
) -> impl IntoView {
    let title = match gateway {
        Some(_) => t!("settings.edit_gateway"),
        None => t!("settings.add_gateway"),
    };
    view! {
        <Dialog open title test="gateway-dialog">
            <GatewayForm open gateway=gateway.map(|gateway| gateway.get()) on_saved />
        </Dialog>
    }
}

#[component]
fn GatewayForm(
    open: RwSignal<bool>,
    gateway: Option<Gateway>,
    on_saved: Option<Callback<Gateway>>,
) -> impl IntoView {
    let app = App::get();
    let (id, settings) = gateway.map(|it| (it.id, it.settings)).unzip();
    let is_new = id.is_none();
    let id = StoredValue::new(id);
    let fields = Fields::default();
    fields.name.set("OpenClaw".to_owned());
    fields.token.load(key_fields::safest(app));
    if let Some(settings) = settings {
        fields.load(settings);
    }
    let read = move || {
        let (source, token) = match (fields.config_file(), fields.token.read()) {
            (Some(path), _) => (TokenSource::Config { path }, None),
            (None, (key, token)) => (TokenSource::Key { key }, token),
        };
        let settings = GatewaySettings {
            name: fields.name.read().trim().to_owned(),
            url: fields.url.read().trim().to_owned(),
            token: source,
            fingerprint: format::filled(&fields.fingerprint.read())
                .filter(|_| fields.is_encrypted()),
        };
        GatewayTest {
            id: id.get_value(),
            settings,
            token,
        }
    };
    let form = Connecting::new(open);
    let save = move || {
        let GatewayTest {
            id,
            settings,
            token,
        } = read();
        let request = GatewaySave {
            id,
            settings,
            token,
        };
        form.save(app, Ok(request), move |saved| {
            on_saved.inspect(|on_saved| on_saved.run(saved));
        });
    };
    let result = move || {
        let offer = form.reply(&read())?;
        let agents: Vec<_> = offer.agents.iter().map(|agent| agent.id.clone()).collect();
        Some(view! {
            <Note tone=Tone::Ok test="test-result">
                <b>{t!("settings.gateway_connected", version = offer.version)}</b>
                <div class="model-list" tabindex="0">{codes(&agents)}</div>
            </Note>
        })
    };
    let config_file = Memo::new(move |_| fields.config_file());
    let token = move || match config_file.get() {
        Some(path) => view! {
            <Note tone=Tone::Neutral test="token-in-config">
                <span class="typed">{t!("settings.token_in_config", path = path)}</span>
            </Note>
        }
        .into_any(),
        None => {
            view! { <KeyInputs fields=fields.token label=t!("settings.token") is_new /> }.into_any()
        }
    };
    view! {
        <Form test="gateway-form" operation=form.saving on_submit=save>
            {is_new.then(|| view! { <FindLocal fields /> })}
            <TextField name="name" label=t!("common.name") value=fields.name />
            <TextField
                name="url"
                label=t!("settings.address")
                hint=t!("settings.gateway_address_hint")
                value=fields.url
                kind=TextKind::Code
            />
            <Show when=move || fields.is_encrypted()>
                <TextField
                    name="fingerprint"
                    label=t!("settings.fingerprint")
                    hint=t!("settings.fingerprint_hint")
                    value=fields.fingerprint
                    kind=TextKind::Code
                />
            </Show>
            {token}
            <div class="inset stack tight" data-test="pairing">
                <span class="label">{t!("settings.pairing")}</span>
                <small>{t!("settings.pairing_text")}</small>
                <code>"openclaw devices approve <requestId>"</code>
            </div>
            {result}
            {move || read_only(form.reply(&read()).and_then(|offer| offer.read_only).as_ref())}
            {form.actions(["test-gateway", "save-gateway"], move || form.test(Ok(read())))}
        </Form>
    }
}

#[component]
fn FindLocal(fields: Fields) -> impl IntoView {
    let app = App::get();
    let finding = Operation::default();
    let absent = RwSignal::new(false);
    let find = move || {
        finding.run(async move {
            let found = call(GatewayFind {}).await?;
            let is_open = absent.try_set(found.is_none()).is_none();
            if let Some(mut settings) = found.filter(|_| is_open) {
                if let TokenSource::Key { key } = &mut settings.token {
                    key_fields::fit(app, key);
                }
                fields.load(settings);
            }
            Ok(())
        });
    };
    view! {
        <div>
            <Button
                label=t!("settings.find_gateway")
                test="find-gateway"
                disabled=finding.busy
                on_press=find
            />
        </div>
        <Problem error=finding.error />
        <Show when=move || absent.get()>
            <Note tone=Tone::Neutral test="no-gateway">{t!("settings.no_local_gateway")}</Note>
        </Show>
    }
}

/// Why a gateway's agents cannot write, or nothing.
pub fn read_only(cause: Option<&Error>) -> impl IntoView + use<> {
    let cause = cause.map(|cause| words().error(cause));
    cause.map(|cause| {
        view! {
            <Note tone=Tone::Warn test="read-only">
                <b>{t!("settings.gateway_read_only")}</b>
                <p class="typed">{cause}</p>
            </Note>
        }
    })
}

pub async fn offer_of(Gateway { id, settings }: Gateway) -> Result<GatewayOffer, Error> {
    let request = GatewayTest {
        id: Some(id),
        settings,
        token: None,
    };
    call(request).await
}
