//! Dates and numbers as the window's language writes them, by the web view's `Intl`.

use std::{cell::RefCell, collections::HashMap};

use js_sys::{
    Array, Function,
    Intl::{DateTimeFormat, NumberFormat},
    JSON,
};
use serde_json::json;
use wasm_bindgen::{JsCast, JsValue};

use crate::words::locale;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Style {
    Day,
    Time,
    DayAndTime,
    /// Such as 12K, or 1.2万.
    Compact,
    /// With so many decimals.
    Dollars(u8),
}

thread_local! {
    /// Making one costs far more than using it.
    static FORMATTERS: RefCell<HashMap<(&'static str, Style), Function>> = RefCell::default();
}

impl Style {
    pub fn format(self, value: impl Into<JsValue>) -> String {
        let text = FORMATTERS.with_borrow_mut(|formatters| {
            let formatter = formatters
                .entry((locale(), self))
                .or_insert_with(|| self.formatter());
            formatter.call1(&JsValue::NULL, &value.into())
        });
        // Only a date outside the calendar is refused.
        text.ok()
            .and_then(|text| text.as_string())
            .unwrap_or_default()
    }

    fn formatter(self) -> Function {
        let options = match self {
            Self::Day => json!({ "dateStyle": "medium" }),
            Self::Time => json!({ "timeStyle": "short" }),
            Self::DayAndTime => json!({ "dateStyle": "medium", "timeStyle": "short" }),
            Self::Compact => json!({ "notation": "compact", "maximumFractionDigits": 1 }),
            Self::Dollars(decimals) => json!({
                "style": "currency", "currency": "USD",
                "minimumFractionDigits": decimals, "maximumFractionDigits": decimals,
            }),
        };
        let options = JSON::parse(&options.to_string()).unwrap_or_default();
        let (locales, options) = (Array::of1(&locale().into()), options.unchecked_ref());
        match self {
            Self::Day | Self::Time | Self::DayAndTime => {
                DateTimeFormat::new(&locales, options).format()
            }
            Self::Compact | Self::Dollars(_) => NumberFormat::new(&locales, options).format(),
        }
    }
}
