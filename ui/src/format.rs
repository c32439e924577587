//! Times, amounts and lists, to and from the way people write them.

mod intl;

use convene_protocol::{AppError, Result, Timestamp, Usage};
use js_sys::Date;
use wasm_bindgen::JsValue;

use self::intl::Style;

pub fn now() -> Timestamp {
    Date::now() as Timestamp
}

fn date(at: Timestamp) -> Date {
    Date::new(&JsValue::from_f64(at as f64))
}

/// The time of day, after the date unless that is today.
pub fn clock(at: Timestamp) -> String {
    let then = date(at);
    if then.to_date_string() == Date::new_0().to_date_string() {
        Style::Time.format(then)
    } else {
        Style::DayAndTime.format(then)
    }
}

pub fn ago(at: Timestamp, now: Timestamp) -> String {
    const DAY: u64 = 24 * 60;
    match now.saturating_sub(at) / 60_000 {
        0 => t!("common.just_now"),
        minutes @ ..60 => t!("common.minutes_ago", count = minutes),
        minutes @ ..DAY => t!("common.hours_ago", count = minutes / 60),
        minutes if minutes < 7 * DAY => t!("common.days_ago", count = minutes / DAY),
        _ => Style::Day.format(date(at)),
    }
}

pub fn duration(millis: u64) -> String {
    match millis {
        ..10_000 => t!(
            "common.seconds",
            seconds = format!("{:.1}", millis as f64 / 1e3)
        ),
        _ => wait(millis / 1000),
    }
}

pub fn wait(seconds: u64) -> String {
    match seconds {
        ..60 => t!("common.seconds", seconds = seconds),
        _ => t!(
            "common.minutes",
            minutes = seconds / 60,
            seconds = seconds % 60
        ),
    }
}

pub fn percent(part: u64, whole: u64) -> u64 {
    part.saturating_mul(100).div_ceil(whole.max(1))
}

pub fn amount(count: u64) -> String {
    // As thousands of tokens are usually written.
    Style::Compact.format(count as f64).replace('K', "k")
}

fn tokens(usage: Usage, budget: Option<u64>) -> String {
    let about = if usage.estimated { "≈" } else { "" };
    let used = |tokens| format!("{about}{}", amount(tokens));
    match budget {
        Some(budget) => t!(
            "common.tokens_of",
            used = used(usage.counted()),
            budget = amount(budget)
        ),
        None => t!("common.tokens", used = used(usage.total())),
    }
}

/// An amount to the cent, and finer while cents would hide most of it.
fn dollars(millionths: u64) -> String {
    let dollars = millionths as f64 / 1e6;
    match millionths {
        0 => Style::Dollars(0).format(0),
        1..100 => format!("<{}", Style::Dollars(4).format(0.0001)),
        100..100_000 => Style::Dollars(4).format(dollars),
        _ => Style::Dollars(2).format(dollars),
    }
}

pub fn money(usage: Usage) -> Option<String> {
    let about = if usage.estimated { "≈" } else { "" };
    let cost = format!("{about}{}", dollars(usage.cost?));
    Some(if usage.unpriced {
        t!("common.at_least", cost = cost)
    } else {
        cost
    })
}

/// Tokens, and money where it is known. `None` before the first call.
pub fn spent(usage: Usage, budget: Option<u64>) -> Option<String> {
    (usage.total() > 0).then(|| caption([Some(tokens(usage, budget)), money(usage)]))
}

pub fn breakdown(usage: Usage) -> String {
    let parts = t!(
        "chat.usage",
        input = amount(usage.input),
        cached = amount(usage.cached),
        output = amount(usage.output)
    );
    caption([Some(parts), usage.estimated.then(|| t!("chat.estimated"))])
}

/// Joins the parts of a caption that have something to say.
pub fn caption(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// A conversation's title, also before it has one.
pub fn title(title: &str) -> String {
    filled(title).unwrap_or_else(|| t!("teams.new_conversation"))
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

/// Input methods type full-width digits.
fn half_width(c: char) -> char {
    match c {
        '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
        '．' | '。' => '.',
        _ => c,
    }
}

/// A typed limit, where nothing means no limit.
pub fn limit<T: std::str::FromStr>(text: &str) -> Result<Option<T>> {
    let digits: String = text
        .chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, ',' | '，' | '_'))
        .map(half_width)
        .collect();
    let number = filled(&digits).map(|digits| digits.parse());
    number.transpose().map_err(|_| AppError::NotPositive.into())
}

/// A typed price. A comma is refused, since it is a decimal point to some.
pub fn rate(text: &str) -> Result<Option<f64>> {
    let read = |text: String| {
        let digits: String = text
            .trim_start_matches('$')
            .chars()
            .map(half_width)
            .collect();
        let rate = digits.parse().ok().filter(|rate: &f64| rate.is_finite());
        rate.ok_or(AppError::BadPrice.into())
    };
    filled(text).map(read).transpose()
}

pub fn limit_text(limit: Option<impl ToString>) -> String {
    limit.map(|limit| limit.to_string()).unwrap_or_default()
}
