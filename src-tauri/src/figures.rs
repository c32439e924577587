//! Draws the maths and diagrams in Markdown. A model writes them, so the libraries run in a child
//! process, within limits. That also keeps them out of the page's module and the window's memory.

use std::{
    panic::catch_unwind,
    time::{Duration, Instant},
};

use convene_documents::{Unreadable, run_job, serve_jobs};
use convene_protocol::{AppError, Figure, Result, command::FiguresDraw};
use mermaid_rs_renderer::RenderOptions;
use pulldown_latex::{
    Parser, RenderConfig, Storage,
    config::DisplayMode,
    event::{Content, Event},
};
use tauri::async_runtime::spawn_blocking;

const FLAG: &str = "--draw-figures";
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_SOURCE_BYTES: usize = 20_000;

/// In a child, draws what it is given and exits.
pub fn draw_if_child() {
    serve_jobs(FLAG, |(), figures| {
        let figures: Vec<Figure> =
            serde_json::from_slice(figures).map_err(|_| Unreadable::Damaged)?;
        let drawn = figures
            .iter()
            .map(|it| catch_unwind(|| draw(it)).ok().flatten());
        serde_json::to_string(&Vec::from_iter(drawn)).map_err(|_| Unreadable::Damaged)
    });
}

#[tauri::command]
#[specta::specta]
pub async fn figures_draw(request: FiguresDraw) -> Result<Vec<Option<String>>> {
    let internal = |cause: String| AppError::Internal { cause };
    let figures = serde_json::to_vec(&request.figures).map_err(|it| internal(it.to_string()))?;
    let drawn = spawn_blocking(move || run_job(FLAG, (), &figures, Instant::now() + TIME_LIMIT));
    match drawn.await.map_err(|it| internal(it.to_string()))? {
        Ok(drawn) => Ok(serde_json::from_str(&drawn).map_err(|it| internal(it.to_string()))?),
        Err(Unreadable::NotStarted { cause }) => Err(internal(cause).into()),
        Err(_) => Ok(vec![None; request.figures.len()]),
    }
}

fn draw(figure: &Figure) -> Option<String> {
    match figure {
        Figure::Math { source, .. } | Figure::Diagram { source }
            if source.len() > MAX_SOURCE_BYTES =>
        {
            None
        }
        Figure::Math { source, is_block } => {
            let storage = Storage::new();
            let events = Parser::new(source, &storage)
                .collect::<Result<Vec<_>, _>>()
                .ok()?;
            // The library writes the name of an `\operatorname` as it is, markup included.
            if events.iter().any(|it| matches!(it, Event::Content(Content::Function(name)) if name.contains(['<', '&']))) {
                return None;
            }
            let display_mode = if *is_block {
                DisplayMode::Block
            } else {
                DisplayMode::Inline
            };
            let mut math = String::new();
            let config = RenderConfig {
                display_mode,
                ..RenderConfig::default()
            };
            let events = events.into_iter().map(Ok::<_, std::convert::Infallible>);
            pulldown_latex::push_mathml(&mut math, events, config)
                .ok()
                .map(|()| math)
        }
        Figure::Diagram { source } => {
            let mut options = RenderOptions::default();
            options.layout.fast_text_metrics = true;
            mermaid_rs_renderer::render_with_options(source, options).ok()
        }
    }
}
