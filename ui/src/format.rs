//! Times, amounts and lists, to and from the way people write them.

use convene_protocol::{AppError, Result, Timestamp, Usage};
use js_sys::Date;
use wasm_bindgen::JsValue;

use crate::words::locale;

pub fn now() -> Timestamp {
    Date::now() as Timestamp
}

fn date(at: Timestamp) -> Date {
    Date::new(&JsValue::from_f64(at as f64))
}

fn day(date: &Date) -> String {
    date.to_locale_date_string(locale(), &JsValue::UNDEFINED)
        .into()
}

/// The time of day, after the date unless that is today.
pub fn clock(at: Timestamp) -> String {
    let then = date(at);
    let time = format!("{:02}:{:02}", then.get_hours(), then.get_minutes());
    if then.to_date_string() == Date::new_0().to_date_string() {
        time
    } else {
        format!("{} {time}", day(&then))
    }
}

pub fn clock_with_seconds(at: Timestamp) -> String {
    format!("{}:{:02}", clock(at), date(at).get_seconds())
}

pub fn ago(at: Timestamp, now: Timestamp) -> String {
    const DAY: u64 = 24 * 60;
    match now.saturating_sub(at) / 60_000 {
        0 => t!("common.just_now"),
        minutes @ ..60 => t!("common.minutes_ago", count = minutes),
        minutes @ ..DAY => t!("common.hours_ago", count = minutes / 60),
        minutes if minutes < 7 * DAY => t!("common.days_ago", count = minutes / DAY),
        _ => day(&date(at)),
    }
}

pub fn duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        ..10 => t!(
            "common.seconds",
            seconds = format!("{:.1}", millis as f64 / 1e3)
        ),
        10..60 => t!("common.seconds", seconds = seconds),
        _ => t!(
            "common.minutes",
            minutes = seconds / 60,
            seconds = seconds % 60
        ),
    }
}

pub fn amount(count: u64) -> String {
    let (scaled, unit) = match count {
        ..1000 => return count.to_string(),
        1000..999_950 => (count as f64 / 1e3, "k"),
        _ => (count as f64 / 1e6, "M"),
    };
    format!("{}{unit}", format!("{scaled:.1}").trim_end_matches(".0"))
}

pub fn tokens(usage: Usage, budget: Option<u64>) -> String {
    let about = if usage.estimated { "≈" } else { "" };
    let used = format!("{about}{}", amount(usage.total()));
    match budget {
        Some(budget) => t!("common.tokens_of", used = used, budget = amount(budget)),
        None => t!("common.tokens", used = used),
    }
}

/// Joins the parts of a caption that have something to say.
pub fn caption(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// A list that was typed one item to a line.
pub fn lines(text: &str) -> Vec<String> {
    text.lines().filter_map(filled).collect()
}

pub fn filled(text: &str) -> Option<String> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

/// A typed limit, where nothing means no limit. Input methods type full-width digits.
pub fn limit<T: std::str::FromStr>(text: &str) -> Result<Option<T>> {
    let digits: String = text
        .chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, ',' | '，' | '_'))
        .map(|c| match c {
            '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
            _ => c,
        })
        .collect();
    let number = filled(&digits).map(|digits| digits.parse());
    number.transpose().map_err(|_| AppError::NotPositive.into())
}

pub fn limit_text(limit: Option<impl ToString>) -> String {
    limit.map(|limit| limit.to_string()).unwrap_or_default()
}
