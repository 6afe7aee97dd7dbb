# Prints one task's state (-v only=ID) or the bearings of a home. Paths come from the environment.

function json(text,    out, i, c) {
  if (text !~ /[\\"\001-\037]/) return "\"" text "\""
  for (i = 1; i <= length(text); i++) {
    c = substr(text, i, 1)
    out = out (c in ESCAPE ? ESCAPE[c] : c)
  }
  return "\"" out "\""
}

function pair(name, value) { return "\"" name "\":" json(value == "" ? "-" : value) }

function tag(line, name) {
  if (!match(line, "\\(" name ": [^)]*\\)")) return ""
  return substr(line, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function meta(id, key,    file, line, value) {
  file = STATE "/" id ".meta"
  while ((getline line < file) > 0) if (index(line, key "=") == 1) value = substr(line, length(key) + 2)
  close(file)
  sub(/\r$/, "", value)
  return value
}

# Sets WORD and DOING from the last status line.
function state(id,    file, line, verb) {
  file = STATE "/" id ".status"
  WORD = "unknown"; DOING = "no status yet"
  while ((getline line < file) > 0) {
    verb = line; sub(/ *(\[|:).*/, "", verb)
    if (!(verb in STATES)) continue
    WORD = STATES[verb]; DOING = line
    sub(/^[^:]*: */, "", DOING); sub(/[ \r]+$/, "", DOING)
  }
  close(file)
}

function add(section, row) {
  ROWS[section, ++TOTAL[section]] = "{" row "}"
}

function bound(section, variable, usual) { BOUND[section] = ENVIRON[variable] == "" ? usual : ENVIRON[variable] + 0 }

function item(section, line,    id, title, hold, blocker, artifact) {
  id = substr(line, 7); sub(/ .*/, "", id)
  title = substr(line, length(id) + 10); sub(/ (\((repo|kind|hold|since|merged|done)[: ]|blocked-by:|https?:).*/, "", title)
  hold = tag(line, "hold")
  if (match(line, /blocked-by: [^ ]+/)) blocker = substr(line, RSTART + 12, RLENGTH - 12)
  if (match(line, /https?:[^ ]+/)) artifact = substr(line, RSTART, RLENGTH)
  if (section == "done") add("landed", pair("id", id) "," pair("what", title) "," pair("artifact", artifact) "," OWN)
  else if (hold ~ /deferred/) return
  else if (section == "queued" && tag(line, "hold-kind") == "captain" && blocker == "")
    add("decisions_open", pair("id", id) "," pair("key", id) "," pair("verb", "captain-hold") "," pair("summary", title ": " hold) "," OWN)
  else if (section == "queued")
    add("gates", pair("id", id) "," pair("title", title) "," pair("blocked_by", blocker) "," pair("reason", hold) "," OWN)
}

BEGIN {
  STATE = ENVIRON["STATE"]; OWN = pair("owner", "(main)")
  split("working blocked paused done failed", words, " ")
  for (i in words) STATES[words[i]] = words[i]
  STATES["needs-decision"] = "parked"; STATES["resolved"] = "working"
  if (only != "") { state(only); print "state: " WORD " · source: status-log · " DOING; exit }

  for (i = 1; i < 32; i++) ESCAPE[sprintf("%c", i)] = sprintf("\\u%04x", i)
  ESCAPE["\""] = "\\\""; ESCAPE["\\"] = "\\\\"
  bound("decisions_open", "FM_BEARINGS_DECISIONS", 20); bound("gates", "FM_BEARINGS_GATES", 20)
  bound("landed", "FM_BEARINGS_LANDED", 6)
  BOUND["in_flight"] = BOUND["paths"] = 1e9
  for (i = 1; i < ARGC; i++) {
    id = ARGV[i]; sub(/.*\//, "", id); sub(/\.meta$/, "", id)
    if (id == "*" || meta(id, "kind") == "secondmate") continue
    state(id)
    add("in_flight", pair("id", id) "," pair("kind", "ship") "," pair("state", WORD) "," pair("doing", DOING))
    add("paths", pair("id", id) "," pair("worktree", meta(id, "worktree")))
  }
  while ((getline line < (ENVIRON["DATA"] "/backlog.md")) > 0) {
    sub(/^\357\273\277/, "", line); sub(/[ \r]+$/, "", line)
    if (line ~ /^## /) section = tolower(substr(line, 4))
    else if (line ~ /^- \[.\] /) item(section, line)
  }
  printf "{\"schema\":\"fm-bearings.v1\""
  split("in_flight decisions_open gates landed paths", names, " ")
  for (i = 1; i <= 5; i++) {
    printf ",\"%s\":[", names[i]
    for (n = 1; n <= TOTAL[names[i]] && n <= BOUND[names[i]]; n++) printf "%s%s", (n > 1 ? "," : ""), ROWS[names[i], n]
    printf "]"
    if (TOTAL[names[i]] > BOUND[names[i]]) cut = cut ",{" pair("surface", names[i] " showing " BOUND[names[i]] " of " TOTAL[names[i]]) "}"
  }
  print ",\"omitted\":[" substr(cut, 2) "]}"
  exit
}
