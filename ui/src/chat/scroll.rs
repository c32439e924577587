//! Where the log is scrolled to: it follows its end until the user leaves it.

use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::{Chat, observe::on_resize};
use crate::{components::focus, dom};

/// Within this many pixels of the end, the user is at the end.
const NEAR: i32 = 24;

/// How far the log is scrolled, and how far it can be.
#[derive(Clone, Copy, Default)]
struct Position {
    top: i32,
    end: i32,
}

impl Position {
    fn of(frame: &Element) -> Self {
        Self {
            top: frame.scroll_top(),
            end: frame.scroll_height() - frame.client_height(),
        }
    }

    fn distance_to_end(self) -> i32 {
        self.end - self.top
    }
}

/// A message, and how far below the top of the view it is to be.
#[derive(Clone)]
struct Anchor(HtmlElement, i32);

#[derive(Clone, Copy)]
pub struct Scroll {
    chat: Chat,
    pub frame: NodeRef<html::Div>,
    pub content: NodeRef<html::Div>,
    last: StoredValue<Position>,
    /// The user has asked to scroll up, and the view has yet to move.
    is_leaving: StoredValue<bool>,
    anchor: StoredValue<Option<Anchor>, LocalStorage>,
    /// The message that the user is reading, and the log's width, at which the text breaks anew.
    reading: StoredValue<Option<Anchor>, LocalStorage>,
    width: StoredValue<i32>,
}

impl Scroll {
    pub fn new(chat: Chat) -> Self {
        let scroll = Self {
            chat,
            frame: NodeRef::new(),
            content: NodeRef::new(),
            last: StoredValue::default(),
            is_leaving: StoredValue::default(),
            anchor: StoredValue::new_local(None),
            reading: StoredValue::new_local(None),
            width: StoredValue::default(),
        };
        Effect::new(move || {
            if let (Some(frame), Some(content)) = (scroll.frame.get(), scroll.content.get()) {
                on_resize(&[&frame, &content], move || scroll.settle());
            }
        });
        Effect::new(move || {
            if chat.following.get() {
                scroll.settle();
            }
        });
        scroll
    }

    fn element(self) -> Option<web_sys::HtmlDivElement> {
        self.frame.try_get_untracked()?
    }

    fn message(self, selector: &str) -> Option<HtmlElement> {
        self.element()?
            .query_selector(selector)
            .ok()??
            .dyn_into()
            .ok()
    }

    /// The end of what is held is not always the end of the chat.
    fn reached_end(self) {
        let chat = self.chat;
        let is_end = !chat.history.has_later.get_untracked() && !chat.history.is_unread();
        if is_end && !chat.following.get_untracked() {
            chat.following.set(true);
        }
    }

    fn settle(self) {
        let Some(frame) = self.element() else {
            return;
        };
        let width = frame.client_width();
        let has_reflowed = std::mem::replace(&mut *self.width.write_value(), width) != width;
        // It is hidden, and has no position.
        if width == 0 {
            return;
        }
        let reading = self
            .reading
            .get_value()
            .filter(|_| has_reflowed && !self.chat.following.get_untracked());
        let anchor = self.anchor.write_value().take().or(reading);
        if let Some(Anchor(message, below)) = anchor.filter(|anchor| anchor.0.is_connected()) {
            frame.set_scroll_top(message.offset_top() - below);
        } else if self.chat.following.get_untracked() {
            self.is_leaving.set_value(false);
            frame.set_scroll_top(Position::of(&frame).end);
        } else if Position::of(&frame).distance_to_end() <= 1 && !self.is_leaving.get_value() {
            self.reached_end();
        }
        self.last.set_value(Position::of(&frame));
    }

    pub fn scrolled(self) {
        let Some(frame) = self.element() else {
            return;
        };
        // The text has moved, and not the user.
        if frame.client_width() != self.width.get_value() {
            return;
        }
        let (before, now) = (self.last.get_value(), Position::of(&frame));
        self.last.write_value().top = now.top;
        if now.distance_to_end() > NEAR {
            self.is_leaving.set_value(false);
        }
        // Content that shrinks moves the view up too, and that is not the user leaving.
        let went_up = now.top < before.top && now.end == before.end;
        if went_up && now.distance_to_end() > 1 {
            self.chat.following.set(false);
        } else if now.top > before.top && now.distance_to_end() <= NEAR {
            self.reached_end();
        }
        if !self.chat.following.get_untracked() {
            let messages = dom::select_all(&frame, ".messages > *");
            let top = |it: &Element| it.unchecked_ref::<HtmlElement>().offset_top();
            let first = messages.partition_point(|it| top(it) < now.top);
            let read = messages.get(first).or(messages.last());
            self.reading
                .set_value(read.map(|it| Anchor(it.clone().unchecked_into(), top(it) - now.top)));
        }
    }

    /// While text streams the size is seldom still, so a wheel or a key is taken at its word.
    pub fn leave(self) {
        if self.last.get_value().top > 0 {
            self.is_leaving.set_value(true);
            self.chat.following.set(false);
        }
    }

    /// Tab can lead to what is above the view, and more text must not pull the view away from it.
    pub fn focused(self, control: HtmlElement) {
        let is_within = |it: &HtmlElement| it.closest(".log").is_ok_and(|log| log.is_some());
        if !is_within(&control) {
            return;
        }
        let parents =
            std::iter::successors(Some(control), |it| it.offset_parent()?.dyn_into().ok());
        let top: i32 = parents
            .take_while(is_within)
            .map(|it| it.offset_top())
            .sum();
        if top < self.last.get_value().top {
            self.leave();
        }
    }

    /// Keeps a message where it is through the change that is about to be drawn.
    pub fn hold(self, selector: &str) {
        if let (Some(frame), Some(message)) = (self.element(), self.message(selector)) {
            let below = message.offset_top() - frame.scroll_top();
            self.anchor.set_value(Some(Anchor(message, below)));
            request_animation_frame(move || self.settle());
        }
    }

    pub fn reveal(self, selector: &str) {
        if let (Some(frame), Some(message)) = (self.element(), self.message(selector)) {
            focus(&message);
            self.chat.following.set(false);
            self.anchor
                .set_value(Some(Anchor(message, frame.client_height() / 4)));
            self.settle();
        }
    }
}
