// Shows this browser's key with its pairing, which then takes the place of its earlier one. An app on
// a Home Screen starts with a copy of its browser's cookie, and must not take that browser's place.

for (const field of document.querySelectorAll("input[name=key]")) {
  field.setAttribute("value", localStorage.getItem("key") ?? "");
}
