//! When a provider says that a limit will end.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::refusal::Refusal;

/// A server that asks for a longer wait has run into a usage limit, which is for the user to see.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// No limit lasts longer, so a later time is about something else.
const LONGEST: Duration = Duration::from_secs(32 * 24 * 3600);
/// GLM names times in Beijing's zone, and does not say so.
const BEIJING: Duration = Duration::from_secs(8 * 3600);
const DAILY: &[&str] = &["perday", "per day", "per-day"];

#[derive(Clone, Copy)]
pub enum Reset {
    /// Nothing says that it will be long.
    Unsaid,
    After(Duration),
    /// Not soon, at a time that is not known.
    Later,
}

impl Reset {
    pub fn of(refusal: &Refusal) -> Self {
        let is_daily = refusal.status == 429 && is_daily(refusal);
        // Gemini names a wait of seconds even for a quota that lasts the day.
        let delay = || retry_delay(refusal).filter(|wait| !is_daily || *wait > LONGEST_WAIT);
        let wait = in_headers(refusal).or_else(|| in_body(refusal));
        match wait.or_else(delay) {
            // No short wait brings credit back.
            Some(wait) if refusal.status == 402 && wait <= LONGEST_WAIT => Self::Unsaid,
            Some(wait) if wait <= LONGEST => Self::After(wait),
            Some(_) => Self::Later,
            None if is_daily => Self::Later,
            None => Self::Unsaid,
        }
    }
}

/// Gemini names the quota only in the details, which can follow a long message.
fn is_daily(refusal: &Refusal) -> bool {
    let details = refusal.body["error"]["details"].to_string().to_lowercase();
    refusal.says(DAILY) || DAILY.iter().any(|words| details.contains(words))
}

fn in_headers(refusal: &Refusal) -> Option<Duration> {
    let header = |name| Some(refusal.headers?.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok();
    let date = || until(httpdate::parse_http_date(header("retry-after")?).ok()?);
    let after = (number("retry-after-ms").map(|ms| ms / 1e3)).or(number("retry-after"));
    after.and_then(seconds).or_else(date).or_else(|| {
        // OpenRouter's, which comes with other errors too.
        let reset = number("x-ratelimit-reset").filter(|_| refusal.status == 429)?;
        until_epoch(reset / 1e3)
    })
}

fn in_body(refusal: &Refusal) -> Option<Duration> {
    let number = |at| match refusal.body["error"].pointer(at)? {
        Value::String(text) => text.parse().ok(),
        other => other.as_f64(),
    };
    (number("/resets_in_seconds").and_then(seconds))
        .or_else(|| until_epoch(number("/resets_at")?))
        .or_else(|| until_epoch(number("/metadata/headers/X-RateLimit-Reset")? / 1e3))
        .or_else(|| in_words(refusal))
}

fn in_words(refusal: &Refusal) -> Option<Duration> {
    let message = &refusal.message;
    let after = |words| Some(message.split_once(words)?.1);
    if refusal.has_code("1308") || refusal.has_code("1310") {
        let stamp = after("reset at ").or(after("将在 "))?.get(..19)?;
        let local = humantime::parse_rfc3339_weak(stamp).ok()?;
        return until(local.checked_sub(BEIJING)?);
    }
    if let Some(rest) = after("regain access on ") {
        let (day, time) = rest.split_once(" UTC")?.0.split_once(" at ")?;
        return until(humantime::parse_rfc3339_weak(&format!("{day} {time}:00")).ok()?);
    }
    let wait = after("try again in ")?.split(". ").next()?;
    humantime::parse_duration(wait.trim_end_matches('.')).ok()
}

fn retry_delay(refusal: &Refusal) -> Option<Duration> {
    let mut details = refusal.body["error"]["details"].as_array()?.iter();
    let delay = details.find_map(|detail| detail["retryDelay"].as_str())?;
    seconds(delay.strip_suffix('s')?.parse().ok()?)
}

fn seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok()
}

fn until_epoch(since: f64) -> Option<Duration> {
    until(UNIX_EPOCH.checked_add(seconds(since)?)?)
}

fn until(time: SystemTime) -> Option<Duration> {
    time.duration_since(SystemTime::now()).ok()
}
