// What every request says of this browser besides its cookie. See enter.js for the key.

/** @returns {Record<string, string>} */
export const credentials = () => ({
  "fleet-deck-key": localStorage.getItem("key") ?? "",
  "fleet-deck-zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
});

/**
 * @param {string} path
 * @param {Omit<RequestInit, "headers"> & {headers?: Record<string, string>}} request
 */
export const ask = (path, request = {}) =>
  fetch(path, { ...request, headers: { ...credentials(), ...request.headers } });
