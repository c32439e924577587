//! How a large result scrolls.

use crate::{
    Options,
    desk::*,
    desktop::Desktop,
    table::{Figure, Unit, percentile},
};

/// The time between frames, while the diffs move by 40 pixels in each. In the first 40 the tab is still opening.
const SCROLL: &str = "
    const files = document.querySelector('[data-test=files]');
    return (async () => {
        const times = [];
        for (let last = await new Promise(requestAnimationFrame); times.length < 280; ) {
            files.scrollTop += 40;
            const now = await new Promise(requestAnimationFrame);
            times.push((now - last) / 1000);
            last = now;
        }
        return times.slice(40);
    })();";

pub async fn scrolling(_: &Options) -> Vec<Figure> {
    let sizes = [500, 20];
    let mut sides = [0.0; 2];
    for (side, files) in sides.iter_mut().zip(sizes) {
        let command = format!(
            "for n in $(seq {files}); do seq 30 | sed 's/.*/const a& = add(&, 1);/' > $n.js; done"
        );
        let plan = [scoped("A", &["**"], &[])];
        let desk = Desk::planning(&plan, move |call| {
            works_on(call, "A").then(|| run_command(call, &command))
        })
        .await;
        desk.work().await;
        desk.shutdown().await;
        let desktop = Desktop::start(&desk.stage).await;
        let page = desktop.open().await;
        page.click("@team-card").await;
        page.click("@view-changes").await;
        page.sees("@diff-line", "add").await;
        let times = serde_json::from_value(page.script(SCROLL, Vec::new()).await);
        *side = percentile(times.expect("numbers"), 0.95);
    }
    let measure = format!(
        "Time between frames while {} files' diffs scroll, over {} (95th percentile)",
        sizes[0], sizes[1]
    );
    vec![Figure::at_most(1.5, measure, sides, Unit::Seconds)]
}
