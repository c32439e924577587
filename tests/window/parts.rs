//! The parts of the front end that are fetched when they are first shown.

use crate::{desktop::Desktop, support::stage::Stage};

const REFUSE_PARTS: &str = "
    const fetch = window.fetch;
    window.release = () => { window.fetch = fetch; };
    window.fetch = (address, options) =>
        String(address).endsWith('.wasm') ? Promise.reject(new Error('refused')) : fetch(address, options);";

#[tokio::test]
async fn a_page_whose_code_does_not_arrive_says_so_and_opens_at_the_next_try() {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.sees("@welcome", "").await;

    page.script(REFUSE_PARTS, Vec::new()).await;
    page.click("@nav-needs").await;
    page.sees("@error", "Try again").await;
    page.release().await;
    page.click("@nav-workspace").await;
    page.sees("@welcome", "").await;
    page.click("@nav-needs").await;
    page.sees("h1", "Needs you").await;
    page.has_focus("h1").await;
}
