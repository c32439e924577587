//! Files on their way into a message, and those that a stored message has.

use base64::{Engine, prelude::BASE64_STANDARD};
use convene_protocol::{
    Attachment, DocumentError, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, Received, Upload,
    command::{ChatImage, DROP_EVENT, FilesDropped, FilesPasted},
};
use js_sys::{Array, Uint8Array};
use leptos::{html, prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;

use super::Chat;
use crate::{
    bridge::call,
    components::{Dialog, Icon, IconButton, Note, Problem},
    operation::Operation,
    status::Tone,
    words::words,
};

#[wasm_bindgen]
extern "C" {
    type File;
    #[wasm_bindgen(method, getter)]
    fn name(this: &File) -> String;
    #[wasm_bindgen(method, getter)]
    fn size(this: &File) -> f64;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    async fn array_buffer(this: &File) -> Result<JsValue, JsValue>;

    /// What is pasted, or a file field.
    type Source;
    #[wasm_bindgen(method, getter)]
    fn files(this: &Source) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn types(this: &Source) -> Array;

    type PasteEvent;
    #[wasm_bindgen(method, getter, js_name = clipboardData)]
    fn pasted(this: &PasteEvent) -> Option<Source>;
}

impl Source {
    fn list(&self) -> Vec<File> {
        let files = Array::from(&self.files());
        files.iter().map(JsCast::unchecked_into).collect()
    }

    fn has(&self, kind: &str) -> bool {
        self.types().includes(&kind.into(), 0)
    }
}

#[derive(Clone, Copy)]
pub struct Uploads {
    chat: Chat,
    pub files: RwSignal<Vec<Upload>>,
    /// How many batches are still being read.
    reading: RwSignal<u32>,
    refusals: RwSignal<Vec<String>>,
}

impl Uploads {
    /// Takes what is dropped on the window, for as long as the calling view lives.
    pub fn new(chat: Chat) -> Self {
        let uploads = Self {
            chat,
            files: chat.unsent.get_value().files.into(),
            reading: RwSignal::default(),
            refusals: RwSignal::default(),
        };
        let dropped = window_event_listener_untyped(DROP_EVENT, move |_| {
            uploads.receive(call(FilesDropped {}))
        });
        on_cleanup(move || dropped.remove());
        uploads
    }

    pub fn is_reading(self) -> bool {
        self.reading.get() > 0
    }

    pub fn forget_refusals(self) {
        self.refusals.set(Vec::new());
    }

    pub fn paste(self, event: &web_sys::Event) {
        // Office programs put a picture of the copied text beside the text.
        let is_text = |source: &Source| source.has("text/plain") && source.has("text/html");
        let source = event.unchecked_ref::<PasteEvent>().pasted();
        let files = source
            .as_ref()
            .filter(|source| !is_text(source))
            .map(Source::list);
        match files.filter(|files| !files.is_empty()) {
            Some(files) => self.receive(read_all(files)),
            None if source.is_some_and(|it| it.has("text/plain")) => return,
            None => self.receive(call(FilesPasted {})),
        }
        event.prevent_default();
    }

    fn receive(self, reading: impl Future<Output = convene_protocol::Result<Received>> + 'static) {
        self.forget_refusals();
        self.chat.focus_input();
        *self.reading.write() += 1;
        let held = self.chat.unsent.get_value().files;
        spawn_local(async move {
            let Received { files, mut refused } = reading.await.unwrap_or_else(|error| Received {
                files: Vec::new(),
                refused: vec![error],
            });
            for file in files {
                if held.read_untracked().len() < MAX_ATTACHMENTS {
                    held.write().push(file);
                } else {
                    refused.push(
                        DocumentError::OneTooMany {
                            name: file.name,
                            limit: MAX_ATTACHMENTS as u32,
                        }
                        .into(),
                    );
                }
            }
            self.refusals
                .try_update(|all| all.extend(refused.iter().map(|it| words().error(it))));
            self.reading.try_update(|count| *count -= 1);
        });
    }

    /// Whether any file is an image by its name, which is all that is known before it is sent.
    pub fn has_image(self) -> bool {
        let is_image = |name: &str| {
            matches!(
                name.to_lowercase().rsplit('.').next(),
                Some("png" | "jpg" | "jpeg" | "gif" | "webp")
            )
        };
        self.files.read().iter().any(|file| is_image(&file.name))
    }

    pub fn button(self) -> impl IntoView {
        let field = NodeRef::<html::Input>::new();
        let picked = move |event: web_sys::Event| {
            self.receive(read_all(event_target::<Source>(&event).list()));
            // So that picking the same file again is a change.
            event_target::<web_sys::HtmlInputElement>(&event).set_value("");
        };
        let pick = move || {
            if let Some(field) = field.get_untracked() {
                field.click();
            }
        };
        view! {
            <input type="file" name="files" multiple hidden node_ref=field on:change=picked />
            <IconButton icon=Icon::Plus label=t!("chat.attach") test="attach" on_press=pick />
        }
    }

    pub fn chips(self) -> impl IntoView {
        let names = Memo::new(move |_| {
            Vec::from_iter(self.files.read().iter().map(|file| file.name.clone()))
        });
        let chip = move |(at, name): (usize, String)| {
            let label = t!("chat.detach", name = name);
            let remove = move |_| {
                self.files.update(|files| {
                    if at < files.len() {
                        files.remove(at);
                    }
                });
                self.chat.focus_input();
            };
            view! {
                <button class="chip" data-test="upload" title=label.clone() aria-label=label on:click=remove>
                    {Icon::File.view()}
                    <span class="clip">{name}</span>
                    {Icon::Close.view()}
                </button>
            }
        };
        view! {
            <Show when=move || !self.refusals.read().is_empty()>
                <Note tone=Tone::Bad test="not-attached">
                    <span class="typed" role="alert">{move || self.refusals.read().join("\n")}</span>
                </Note>
            </Show>
            <Show when=move || !names.read().is_empty() || self.is_reading()>
                <div class="row wrap chips uploads">
                    {move || names.get().into_iter().enumerate().map(chip).collect_view()}
                    {move || self.is_reading().then(|| Icon::Spinner.view())}
                </div>
            </Show>
        }
    }
}

async fn read_all(files: Vec<File>) -> convene_protocol::Result<Received> {
    let mut received = Received::default();
    for file in files {
        match read(&file, received.files.len()).await {
            Ok(upload) => received.files.push(upload),
            Err(refusal) => received.refused.push(refusal.into()),
        }
    }
    Ok(received)
}

async fn read(file: &File, earlier: usize) -> Result<Upload, DocumentError> {
    let name = file.name();
    if earlier == MAX_ATTACHMENTS {
        return Err(DocumentError::OneTooMany {
            name,
            limit: MAX_ATTACHMENTS as u32,
        });
    } else if file.size() > MAX_ATTACHMENT_BYTES as f64 {
        let megabytes = (MAX_ATTACHMENT_BYTES / 1_000_000) as u32;
        return Err(DocumentError::TooLarge { name, megabytes });
    }
    match file.array_buffer().await {
        Ok(buffer) => Ok(Upload {
            name,
            base64: BASE64_STANDARD.encode(Uint8Array::new(&buffer).to_vec()),
        }),
        Err(error) => Err(DocumentError::Unreadable {
            name,
            cause: error.unchecked_into::<js_sys::Error>().message().into(),
        }),
    }
}

pub fn attached(attachments: Vec<Attachment>) -> impl IntoView {
    let one = |file: Attachment| match file.image_type {
        Some(_) => view! { <Picture image=file /> }.into_any(),
        None => view! {
            <span class="fact" data-test="attachment">{Icon::File.view()} {file.name}</span>
        }
        .into_any(),
    };
    (!attachments.is_empty()).then(|| {
        view! { <div class="row wrap attached">{attachments.into_iter().map(one).collect_view()}</div> }
    })
}

#[component]
pub fn Picture(image: Attachment) -> impl IntoView {
    let name = StoredValue::new(image.name.clone());
    let (address, open) = (RwSignal::new(None), RwSignal::new(false));
    let reading = Operation::default();
    reading.run(async move {
        address.try_set(Some(call(ChatImage { image }).await?));
        Ok(())
    });
    let picture = move || view! { <img src=move || address.get() alt=name.get_value() /> };
    view! {
        <button class="thumbnail" data-test="attachment" title=name.get_value() on:click=move |_| open.set(true)>
            {picture()}
        </button>
        <Problem error=reading.error />
        <Dialog open title=name.get_value() test="picture" class="large picture">{picture()}</Dialog>
    }
}
