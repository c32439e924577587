//! Follows the operators of one page, as far as they place text and pictures.

use std::{iter, ptr, rc::Rc};

use lopdf::{Dictionary, Document, Object, ObjectId, Stream, content::Content, decode_text_string};

use super::{
    MAX_STREAM_BYTES, entry,
    font::{Font, Fonts},
    layout::{Matrix, Pen, Place},
    unreadable,
};
use crate::text::{Unreadable, transcript::Transcript};

const MAX_NESTED_FORMS: usize = 12;
const MAX_SAVED_STATES: usize = 64;
const MAX_ANCESTORS: usize = 64;
/// In square points: a fifth of an A4 page.
const PICTURE_AREA: f32 = 100_000.0;

pub(super) struct Page<'a, 'b> {
    document: &'a Document,
    fonts: &'b mut Fonts<'a>,
    out: &'b mut Transcript,
    /// Those being drawn. A damaged one can contain itself.
    forms: Vec<&'a Stream>,
    covered: f32,
    pub pen: Pen,
    pub is_picture: bool,
}

#[derive(Clone)]
struct State<'a> {
    page: Matrix,
    line: Matrix,
    text: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f32,
    leading: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
}

impl<'a, 'b> Page<'a, 'b> {
    pub fn new(document: &'a Document, fonts: &'b mut Fonts<'a>, out: &'b mut Transcript) -> Self {
        Self {
            document,
            fonts,
            out,
            forms: Vec::new(),
            covered: 0.0,
            pen: Pen::default(),
            is_picture: false,
        }
    }

    pub fn read(&mut self, id: ObjectId) -> Result<(), Unreadable> {
        let document = self.document;
        let page = document.get_dictionary(id).map_err(unreadable)?;
        let ancestors = iter::successors(Some(page), |node| self.dictionary(node, "Parent"));
        let resources =
            (ancestors.take(MAX_ANCESTORS)).find_map(|node| self.dictionary(node, "Resources"));
        let mut content = Vec::new();
        for part in document.get_page_contents(id) {
            self.out.go_on()?;
            let part = document.get_object(part).and_then(Object::as_stream);
            let room = MAX_STREAM_BYTES.saturating_sub(content.len());
            let part = part.and_then(|part| part.get_plain_content_with_limit(room));
            content.extend(part.map_err(unreadable)?);
            content.push(b'\n');
        }
        let state = State {
            page: Matrix::IDENTITY,
            line: Matrix::IDENTITY,
            text: Matrix::IDENTITY,
            font: None,
            size: 1.0,
            leading: 0.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
        };
        self.follow(&content, resources, state)?;
        self.read_annotations(page)
    }

    /// What has been typed into a form, and comments.
    fn read_annotations(&mut self, page: &'a Dictionary) -> Result<(), Unreadable> {
        let document = self.document;
        let annotations = entry(document, page, "Annots").and_then(|list| list.as_array().ok());
        for annotation in annotations.into_iter().flatten() {
            self.out.go_on()?;
            let Ok((_, Object::Dictionary(annotation))) = document.dereference(annotation) else {
                continue;
            };
            let text = |key| decode_text_string(entry(document, annotation, key)?).ok();
            let said = text("V").or_else(|| text("Contents"));
            if let (Some(name), Some(said)) = (text("T"), said.filter(|said| !said.is_empty())) {
                self.out.note(&format!("{name}: {said}"));
                self.pen.letters += said.len();
            }
        }
        Ok(())
    }

    fn dictionary(&self, of: &'a Dictionary, key: &str) -> Option<&'a Dictionary> {
        entry(self.document, of, key)?.as_dict().ok()
    }

    fn resource(&self, all: Option<&'a Dictionary>, kind: &str, name: &[u8]) -> Option<&'a Object> {
        let named = self.dictionary(all?, kind)?;
        named.get_deref(name, self.document).ok()
    }

    fn follow(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
    ) -> Result<(), Unreadable> {
        let mut saved = Vec::new();
        for operation in Content::decode_iter(content) {
            self.out.go_on()?;
            let operation = operation.map_err(unreadable)?;
            let (operator, operands) = (&*operation.operator, &operation.operands[..]);
            state.adjust(operator, &numbers(operands));
            match (operator, operands) {
                ("q", _) if saved.len() < MAX_SAVED_STATES => saved.push(state.clone()),
                ("Q", _) => state = saved.pop().unwrap_or(state),
                ("Tf", [Object::Name(name), ..]) => {
                    let font = self.resource(resources, "Font", name);
                    let font = font.and_then(|font| font.as_dict().ok());
                    state.font = font.map(|font| self.fonts.get(self.document, font));
                }
                ("Tj" | "'" | "\"", [.., Object::String(bytes, _)]) => {
                    self.show(bytes, &mut state)?
                }
                ("TJ", [Object::Array(items)]) => {
                    for item in items {
                        match item {
                            Object::String(bytes, _) => self.show(bytes, &mut state)?,
                            kern => state.kern(kern.as_float().unwrap_or_default()),
                        }
                    }
                }
                ("BI", _) => self.cover(&state),
                ("Do", [Object::Name(name)]) => {
                    if let Some(Object::Stream(object)) = self.resource(resources, "XObject", name)
                    {
                        self.draw(object, resources, state.clone())?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A scan can come in strips.
    fn cover(&mut self, state: &State) {
        self.covered += state.page.area();
        self.is_picture = self.covered >= PICTURE_AREA;
    }

    fn draw(
        &mut self,
        object: &'a Stream,
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
    ) -> Result<(), Unreadable> {
        let get = |key| entry(self.document, &object.dict, key);
        if get("Subtype").and_then(|kind| kind.as_name().ok()) != Some(b"Form") {
            self.cover(&state);
            return Ok(());
        }
        let is_circle = self.forms.iter().any(|outer| ptr::eq(*outer, object));
        if is_circle || self.forms.len() == MAX_NESTED_FORMS {
            return Err(Unreadable::Damaged);
        }
        if let Some(Object::Array(matrix)) = get("Matrix") {
            state.adjust("cm", &numbers(matrix));
        }
        let content = object.get_plain_content_with_limit(MAX_STREAM_BYTES);
        let resources = self.dictionary(&object.dict, "Resources").or(resources);
        self.forms.push(object);
        self.follow(&content.map_err(unreadable)?, resources, state)?;
        self.forms.pop();
        Ok(())
    }

    fn show(&mut self, bytes: &[u8], state: &mut State) -> Result<(), Unreadable> {
        let Some(font) = state.font.clone() else {
            self.pen.unknown += bytes.len();
            return Ok(());
        };
        font.glyphs(bytes, |glyph| {
            let [a, b, c, d, x, y] = state.text.then(state.page).0;
            let (direction, width) = match font.is_vertical {
                true => ((-c, -d), state.size),
                false => ((a, b), glyph.width * state.size * state.stretch),
            };
            let place = Place {
                start: (x, y),
                end: (x + direction.0 * width, y + direction.1 * width),
                direction,
                height: (state.size * font.height).abs() * c.hypot(d),
            };
            self.pen.write(glyph.text, place, self.out);
            let spacing =
                state.letter_spacing + f32::from(glyph.takes_word_spacing) * state.word_spacing;
            state.advance(width + spacing * state.stretch);
            self.out.go_on()
        })
    }
}

impl State<'_> {
    fn adjust(&mut self, operator: &str, numbers: &[f32]) {
        match (operator, numbers) {
            ("cm", &[a, b, c, d, e, f]) => self.page = Matrix([a, b, c, d, e, f]).then(self.page),
            ("BT", _) => self.begin_line(Matrix::IDENTITY),
            ("Tm", &[a, b, c, d, e, f]) => self.begin_line(Matrix([a, b, c, d, e, f])),
            ("Td", &[x, y]) => self.begin_line(self.line.moved(x, y)),
            ("TD", &[x, y]) => {
                self.leading = -y;
                self.begin_line(self.line.moved(x, y));
            }
            ("T*" | "'", _) => self.begin_line(self.line.moved(0.0, -self.leading)),
            ("\"", &[word, letter]) => {
                (self.word_spacing, self.letter_spacing) = (word, letter);
                self.adjust("T*", &[]);
            }
            ("Tf", &[size]) => self.size = size,
            ("TL", &[leading]) => self.leading = leading,
            ("Tc", &[spacing]) => self.letter_spacing = spacing,
            ("Tw", &[spacing]) => self.word_spacing = spacing,
            ("Tz", &[percent]) => self.stretch = percent / 100.0,
            _ => {}
        }
    }

    fn begin_line(&mut self, at: Matrix) {
        (self.line, self.text) = (at, at);
    }

    fn is_vertical(&self) -> bool {
        self.font.as_ref().is_some_and(|font| font.is_vertical)
    }

    fn kern(&mut self, thousandths: f32) {
        let scale = if self.is_vertical() {
            1.0
        } else {
            -self.stretch
        };
        self.advance(thousandths / 1000.0 * self.size * scale);
    }

    fn advance(&mut self, distance: f32) {
        self.text = match self.is_vertical() {
            true => self.text.moved(0.0, -distance),
            false => self.text.moved(distance, 0.0),
        };
    }
}

fn numbers(objects: &[Object]) -> Vec<f32> {
    let numbers = objects.iter().filter_map(|object| object.as_float().ok());
    numbers.collect()
}
