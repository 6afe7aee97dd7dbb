// Opens a page on a shared name. A browser sends its cookie to every port of this host, so the board
// also asks for a key that only its own pages can read.
//
// It blocks on purpose: the page then loads, and is scrolled, like any other.

{
  const random = () => crypto.randomUUID() + crypto.randomUUID();
  const key = localStorage.getItem("key") ?? random();
  localStorage.setItem("key", key);
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("fleet-deck-key", key);
  request.send();
  document.write(request.responseText);
}
