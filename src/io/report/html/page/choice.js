// The choice: the operators that the user has picked, which every pane lights up.

/** `origin` is the pane in which the choice was made, if any. That pane does not scroll to it. */
let choice = { title: "", members: [], origin: null };
const choiceListeners = [];

/** Has `listener` called after each new choice. */
function onChoice(listener) {
  choiceListeners.push(listener);
}

function choose(title, members, origin = null) {
  choice = { title, members, origin };
  for (const listener of choiceListeners) listener();
}

function clearChoice() {
  choose("", []);
}
