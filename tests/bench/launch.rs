//! What the window costs to start and to leave open, over an empty window.

use std::time::Duration;

use tokio::time::sleep;

use crate::{
    Options,
    desk::{Desk, Stage},
    desktop::Desktop,
    screen::Screen,
    seed,
    table::{Figure, Unit, medians},
};

const EMPTY: &str = "empty-window";
const OURS: &str = "convene-desktop";
/// For WebKit to finish compiling and collecting.
const SETTLING: Duration = Duration::from_secs(7);
const QUIET: Duration = Duration::from_secs(5);

pub async fn start(options: &Options) -> Vec<Figure> {
    let (teams, messages) = (options.size(100, 10), options.size(100_000, 2_000));
    let (few, many) = (used(&[0]).await, used(&vec![messages / teams; teams]).await);
    let (screen, bare) = (Screen::start().await, Stage::default());
    // Ours have been started once, too.
    screen.launch(&bare, EMPTY).await;
    let [empty, few, many] = medians(options.repeats(5), async || {
        let seconds = async |stage, name| screen.launch(stage, name).await.seconds;
        [
            seconds(&bare, EMPTY).await,
            seconds(&few.stage, OURS).await,
            seconds(&many.stage, OURS).await,
        ]
    })
    .await;
    let stored = format!("The same with {teams} teams and {messages} messages");
    let measure = "Start to a usable workspace, over the empty window";
    vec![
        Figure::at_most(1.3, measure, [few, empty], Unit::Seconds),
        Figure::at_most(1.3, stored, [many, empty], Unit::Seconds),
    ]
}

pub async fn idle(options: &Options) -> Vec<Figure> {
    let (desk, bare, screen) = (used(&[0]).await, Stage::default(), Screen::start().await);
    let rest = async |stage: &Stage, name: &str| {
        let app = screen.launch(stage, name).await;
        sleep(SETTLING).await;
        let before = app.group.processor_seconds();
        sleep(QUIET).await;
        let used = app.group.processor_seconds() - before;
        [app.group.proportional_bytes(), used]
    };
    let [memory, empty_memory, used, empty_used] = medians(options.repeats(3), async || {
        let (ours, empty) = (rest(&desk.stage, OURS).await, rest(&bare, EMPTY).await);
        [ours[0], empty[0], ours[1], empty[1]]
    })
    .await;
    let measure = "Idle memory with WebKit's processes, over the empty window";
    vec![
        Figure::at_most(1.2, measure, [memory, empty_memory], Unit::Bytes),
        Figure {
            measure: format!("Processor time in {} idle seconds", QUIET.as_secs()),
            figure: format!("{:.0} ms", used * 1e3),
            from: format!("the empty window: {:.0} ms", empty_used * 1e3),
            target: Some(("none".into(), used == 0.0)),
        },
    ]
}

/// Pixels cannot say what they show, so this makes sure that it is the workspace with its teams.
async fn used(chats: &[usize]) -> Desk {
    let desk = seed::teams(chats).await;
    let desktop = Desktop::start(&desk.stage).await;
    desktop.open().await.sees("@team-card", "Team").await;
    desk
}
