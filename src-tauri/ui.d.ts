/** The type of `ui.js`, which build.rs has wasm-bindgen write, for checking the page's boot script. */
export default function init(): Promise<unknown>;
