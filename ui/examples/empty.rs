//! The page of the benchmark's empty window.

use leptos::prelude::*;

fn main() {
    mount_to_body(|| {
        let teams = RwSignal::new(Vec::<usize>::new());
        view! {
            <h1>"Agents 工作空间"</h1>
            <textarea></textarea>
            <button on:click=move |_| teams.update(|all| all.push(all.len()))>"New team"</button>
            <For each=move || teams.get() key=|team| *team let:team>
                <p>{team}</p>
            </For>
        }
    });
}
