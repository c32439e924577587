import init from "./ui.js";

init();
// Loaded beside the module, the font does not make the first page draw twice.
document.fonts.load('1em "Convene Inter"');
