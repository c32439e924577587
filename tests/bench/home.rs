//! What the home page and Needs you cost among many conversations, over a few.

use std::time::Instant;

use crate::{
    Options,
    chat::PAINTED,
    desk::*,
    desktop::Desktop,
    page::Page,
    table::{Figure, Unit, medians},
    team,
};

const FEW: usize = 10;
/// Of either number, so many wait for the user.
const WAITING: usize = 3;
const MOST: f64 = 1.5;

/// The page keeps what it has read, so this reads it again first.
const OPEN: &str = "
    const [command, link, shown] = arguments;
    const find = (test) => document.querySelector(`[data-test=${test}]`);
    return (async () => {
        await painted();
        const began = performance.now();
        await window.__TAURI_INTERNALS__.invoke(command, { request: {} });
        find(link).click();
        for (let isThere = false; !isThere; ) {
            requestAnimationFrame(() => { isThere = !!find(shown); });
            await painted();
        }
        return (performance.now() - began) / 1000;
    })();";

pub async fn pages(options: &Options) -> Vec<Figure> {
    let size = options.size(1_000, 30);
    let (many, few) = (used(size).await, used(FEW).await);
    let rounds = options.repeats(15);
    let cold = medians(rounds, async || {
        [first_read(&many).await, first_read(&few).await]
    })
    .await;

    let desktops = [
        Desktop::start(&many.stage).await,
        Desktop::start(&few.stage).await,
    ];
    let pages = [desktops[0].open().await, desktops[1].open().await];
    let both = async |page: &Page| {
        [
            show(page, ["needs", "nav-needs", "need"]).await,
            show(page, ["workspace", "nav-workspace", "team-card"]).await,
        ]
    };
    let [needs, few_needs, home, few_home] = medians(rounds, async || {
        let (many, few) = (both(&pages[0]).await, both(&pages[1]).await);
        [many[0], few[0], many[1], few[1]]
    })
    .await;
    let figure = |measure: String, sides| Figure::at_most(MOST, measure, sides, Unit::Seconds);
    vec![
        figure(
            format!("Opening the home page with {size} conversations, over {FEW}"),
            [home, few_home],
        ),
        figure("The same for Needs you".into(), [needs, few_needs]),
        figure(
            "The engine's first answer for both after a start".into(),
            cold,
        ),
    ]
}

/// Each conversation takes a goal to its result. The engine has quit when this returns.
async fn used(conversations: usize) -> Desk {
    let desk = team::desk(|_| None).await;
    for left in (0..conversations).rev() {
        let run = desk.work_in(&desk.new_chat(None).await.chat, GOAL).await.id;
        if left >= WAITING {
            desk.run_discard(RunDiscard { run })
                .await
                .expect("it is discarded");
        }
        // As the window does on each change.
        desk.needs(GetNeeds {}).await.expect("what waits");
    }
    desk.shutdown().await;
    desk
}

async fn first_read(desk: &Desk) -> f64 {
    let engine = open(&desk.stage).await;
    let began = Instant::now();
    engine
        .workspace(GetWorkspace {})
        .await
        .expect("the workspace");
    let needs = engine.needs(GetNeeds {}).await.expect("what waits");
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(needs.len(), WAITING);
    engine.shutdown().await;
    seconds
}

async fn show(page: &Page, names: [&str; 3]) -> f64 {
    let seconds = page
        .script(
            &format!("{PAINTED}{OPEN}"),
            names.map(|it| json!(it)).into(),
        )
        .await;
    seconds.as_f64().expect("a number")
}
