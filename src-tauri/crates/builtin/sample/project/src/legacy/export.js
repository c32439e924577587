/**
 * Old clients parse this byte for byte.
 *
 * @param {string[]} notes
 */
export function exportNotes(notes) {
  return notes.map((note, index) => `${index + 1}|${note}\r\n`).join("");
}
