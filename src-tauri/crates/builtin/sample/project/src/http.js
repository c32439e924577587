/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} path
 * @property {string} address Where it came from.
 * @property {string} [user] Absent when nobody is signed in.
 * @property {string} [body]
 */

/**
 * @typedef {object} Reply
 * @property {number} status
 * @property {Record<string, string>} headers
 * @property {string} body
 */

/**
 * @param {number} status
 * @param {unknown} value
 * @param {Record<string, string>} [headers]
 * @returns {Reply}
 */
export function json(status, value, headers = {}) {
  return {
    status,
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(value),
  };
}
