//! How a chat answers: to being opened, and to keys while agents write.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::{
    Options,
    desk::*,
    desktop::Desktop,
    seed,
    table::{Figure, Unit, medians, percentile},
    team,
};

const AGENTS: usize = 16;
const TOKEN_TIME: Duration = Duration::from_millis(10);
const STREAMED: &str = "The handler answers **before** it checks the limit, so a client that sends \
many requests at once gets through. I would move the check up, and keep one bucket for each key.\n\n\
- `src/app.js` takes a token first\n- the test sends eleven requests\n\n";
const KEYS: &str = "thequickbrownfoxjumpsoverthelazydogagain";

/// A message that is posted from a frame's callback arrives once that frame is painted.
pub const PAINTED: &str = "
    const painted = () => new Promise((done) => requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = done;
        channel.port2.postMessage(0);
    }));";

const OPEN: &str = "
    const [team, last] = arguments;
    const find = (test, text) => [...document.querySelectorAll(`[data-test=${test}]`)]
        .find((element) => element.textContent.includes(text));
    return (async () => {
        await painted();
        const began = performance.now();
        find('team-card', team).click();
        for (let isThere = false; !isThere; ) {
            requestAnimationFrame(() => { isThere = !!find('log', last); });
            await painted();
        }
        return (performance.now() - began) / 1000;
    })();";

/// An event's time is the display server's, so a wait for a busy page counts.
const LISTEN: &str = "
    window.delays = [];
    addEventListener('keydown', async (event) => {
        await painted();
        window.delays.push((performance.now() - event.timeStamp) / 1000);
    }, true);";

pub async fn opening(options: &Options) -> Vec<Figure> {
    let sizes = [options.size(100_000, 2_000), 100];
    let desk = seed::teams(&sizes).await;
    let desktop = Desktop::start(&desk.stage).await;
    let page = desktop.open().await;
    let open = async |team: usize| {
        let name = seed::name_of(team);
        page.click("@nav-workspace").await;
        page.sees("@team-card", &name).await;
        let script = format!("{PAINTED}{OPEN}");
        let seconds = page
            .script(&script, vec![json!(name), json!(SUMMARY)])
            .await;
        seconds.as_f64().expect("a number")
    };
    let sides = medians(options.repeats(9), async || [open(0).await, open(1).await]).await;
    let measure = format!(
        "Opening a chat of {} messages, over one of {}",
        sizes[0], sizes[1]
    );
    vec![Figure::at_most(1.5, measure, sides, Unit::Seconds)]
}

pub async fn typing(options: &Options) -> Vec<Figure> {
    let ending = Arc::<Mutex<Gate>>::default();
    let current = ending.clone();
    let mut desk = team::desk(move |call| {
        let gate = current.lock().expect("not poisoned");
        (call.kind == "discuss").then(|| Answer::text(STREAMED).repeating(TOKEN_TIME, &gate))
    })
    .await;
    team::enlarge(&mut desk, AGENTS).await;
    desk.shutdown().await;
    let desktop = Desktop::start(&desk.stage).await;
    let page = desktop.open().await;
    page.click("@team-card").await;
    page.script(&format!("{PAINTED}{LISTEN}"), Vec::new()).await;
    let focus = "search --onlyvisible --name Convene windowfocus";
    desktop.windows(&desk.stage, focus).await;

    let type_keys = async || -> Vec<f64> {
        page.click("[name=message]").await;
        let typing = format!("type --delay 170 {KEYS}");
        desktop.windows(&desk.stage, &typing).await;
        let count = async || page.script("return delays.length", Vec::new()).await;
        page.until("each key to be painted", async || {
            count().await == KEYS.len()
        })
        .await;
        let delays = page.script("return delays.splice(0)", Vec::new()).await;
        serde_json::from_value(delays).expect("numbers")
    };
    // The first keys wait for WebKit to compile their code, which would flatter the busy side.
    type_keys().await;
    let (mut idle, mut busy) = (Vec::new(), Vec::new());
    for _ in 0..options.repeats(3) {
        idle.extend(type_keys().await);
        let gate = Gate::default();
        *ending.lock().expect("not poisoned") = gate.clone();
        page.click("@send").await;
        soon("all to stream", gate.reached_by(AGENTS)).await;
        page.sees("@live-turn", "eleven requests").await;
        busy.extend(type_keys().await);
        gate.open();
        page.sees("@converge", "").await;
        page.counts("@live-turn", 0).await;
    }
    let sides = [busy, idle].map(|delays| percentile(delays, 0.95));
    let measure =
        format!("Key press to paint while {AGENTS} agents stream, over idle (95th percentile)");
    vec![Figure::at_most(2.0, measure, sides, Unit::Seconds)]
}
