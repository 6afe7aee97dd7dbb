# Prints one task's state (-v only=ID) or the bearings of a home. Paths come from the environment.
# With LATE set it follows the rules of late 2026, and else those of August.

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
  if (!match(line, "\\(" name " [^)]*\\)")) return ""
  return substr(line, RSTART + length(name) + 2, RLENGTH - length(name) - 3)
}

function meta(id, key,    file, line, value) {
  file = STATE "/" id ".meta"
  while ((getline line < file) > 0) if (index(line, key "=") == 1) value = substr(line, length(key) + 2)
  close(file)
  sub(/\r$/, "", value)
  return value
}

function unbase64(text,    out, i, bits, count) {
  sub(/=+$/, "", text)
  for (i = 1; i <= length(text); i++) {
    bits = bits * 64 + index(BASE64, substr(text, i, 1)) - 1
    if ((count += 6) < 8) continue
    count -= 8
    out = out sprintf("%c", int(bits / 2 ^ count))
    bits %= 2 ^ count
  }
  return out
}

# Seconds since the year 0, for a date with or without a time.
function seconds(time,    part, year, month, days) {
  split(time, part, /[-T:Z]/)
  year = part[1] - (part[2] < 3); month = (part[2] + 9) % 12
  days = 365 * year + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * month + 2) / 5) + part[3]
  return days * 86400 + part[4] * 3600 + part[5] * 60 + part[6]
}

# Sets WORD and DOING from the last status line. August reads no further back than that line.
function state(id,    file, line, verb) {
  file = STATE "/" id ".status"
  WORD = "unknown"; DOING = "no status yet"
  while ((getline line < file) > 0) {
    verb = line; sub(/ *(\[|:).*/, "", verb)
    if (LATE) gsub(/ corr=[0-9a-f]+/, "", verb)
    if (verb in STATES) {
      WORD = STATES[verb]; DOING = line
      sub(/^[^:]*: */, "", DOING); sub(/[ \r]+$/, "", DOING)
    } else if (!LATE && line ~ /[a-z]/) {
      WORD = "unknown"; DOING = "no current-state source available"
    }
  }
  close(file)
}

function add(section, row) {
  ROWS[section, ++TOTAL[section]] = "{" row "}"
}

function bound(section, variable, usual) { BOUND[section] = ENVIRON[variable] == "" ? usual : ENVIRON[variable] + 0 }

function read_backlog(    line, section, id) {
  while ((getline line < (ENVIRON["DATA"] "/backlog.md")) > 0) {
    sub(/^\357\273\277/, "", line); sub(/[ \r]+$/, "", line)
    if (line ~ /^## /) section = substr(line, 4)
    else if (line ~ /^  Captain hold set: /) HELD_AT[id] = substr(line, 21)
    else if (line ~ /^[-*] \[.\] / && section ~ /^(In flight|Queued|Done)$/) {
      id = substr(line, 7); sub(/ .*/, "", id)
      ORDER[++ITEMS] = id; LINE[id] = line; SECTION[id] = section
    }
  }
}

function open_blockers(line,    id, open) {
  while (match(line, /blocked-by: [^ ]+/)) {
    id = substr(line, RSTART + 12, RLENGTH - 12); line = substr(line, RSTART + RLENGTH)
    if (SECTION[id] != "Done") open = open (open == "" ? "" : ",") id
  }
  return open
}

# What leads the reason of a hold that is no call. Empty for one that is.
function why_later(id, blockers,    until, since, age) {
  until = tag(LINE[id], "hold-until:")
  since = id in HELD_AT ? HELD_AT[id] : tag(LINE[id], "since")
  age = since == "" ? 0 : int((seconds(NOW) - seconds(since)) / 86400)
  if (LATE && blockers != "") return "blocked-by " blockers ": "
  if (until > substr(NOW, 1, 10)) return "until " until ": "
  return LATE && until == "" && age >= 14 ? "held " age "d: " : ""
}

function item(id,    line, title, hold, for_captain, blockers, later, artifact) {
  line = LINE[id]; title = substr(line, length(id) + 10)
  sub(/ (\((repo|kind|hold|since|merged|done)[: ]|blocked-by:|https?:|data\/).*/, "", title)
  hold = tag(line, "hold:"); for_captain = tag(line, "hold-kind:") == "captain"
  if (!LATE) sub(/,.*/, "", hold)
  else if (hold ~ /^fm-hold-v1:/) hold = unbase64(substr(hold, 12))
  gsub(/\n/, " ", hold)
  blockers = open_blockers(line); later = for_captain ? why_later(id, blockers) : ""
  if (match(line, /https?:[^ ]+\/pull\/[0-9]+/)) artifact = substr(line, RSTART, RLENGTH)
  if (SECTION[id] == "Done") add("landed", pair("id", id) "," pair("what", title) "," pair("artifact", artifact) "," OWN)
  else if (!LATE && later == "" && tolower(hold) ~ /deferred/) return
  else if (for_captain && later blockers == "" && (LATE || SECTION[id] == "Queued"))
    add("decisions_open", pair("id", id) "," pair("key", id) "," pair("verb", "captain-hold") "," pair("summary", title ": " hold) "," OWN)
  else if (SECTION[id] == "Queued" || (LATE && for_captain) || (hold != "" && !(id in WORKING)))
    add("gates", pair("id", id) "," pair("title", title) "," pair("blocked_by", blockers) "," pair("reason", later hold) "," OWN)
}

function task(id) {
  state(id)
  if (WORD == "working") WORKING[id] = 1
  else if (SECTION[id] == "In flight" && tag(LINE[id], "hold-kind:") != "") return
  add("in_flight", pair("id", id) "," pair("kind", meta(id, "kind") == "scout" ? "scout" : "ship") "," pair("state", WORD) "," pair("doing", DOING))
  add("paths", pair("id", id) "," pair("worktree", meta(id, "worktree")))
}

# A pull request waits for the captain when the file that Firstmate keeps of it says APPROVED.
function pull(id,    file, line, text) {
  file = ENVIRON["DATA"] "/" id "/contributions.json"
  while ((getline line < file) > 0) text = text line
  close(file)
  if (text ~ /"APPROVED"/ && match(text, /https?:[^"]+/))
    PULLS = PULLS ",{" pair("task", id) "," pair("url", substr(text, RSTART, RLENGTH)) "," \
      pair("reason", "checks green; merge approval needed") ",\"hold\":null," OWN "}"
}

BEGIN {
  STATE = ENVIRON["STATE"]; LATE = ENVIRON["LATE"] != ""; NOW = ENVIRON["NOW"]; OWN = pair("owner", "(main)")
  split("working blocked paused done failed", words, " ")
  for (i in words) STATES[words[i]] = words[i]
  STATES["needs-decision"] = "parked"; STATES["resolved"] = "working"
  if (only != "") { state(only); print "state: " WORD " · source: status-log · " DOING; exit }

  BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
  for (i = 1; i < 32; i++) ESCAPE[sprintf("%c", i)] = sprintf("\\u%04x", i)
  ESCAPE["\""] = "\\\""; ESCAPE["\\"] = "\\\\"
  bound("decisions_open", "FM_BEARINGS_DECISIONS", 20); bound("gates", "FM_BEARINGS_GATES", 20)
  bound("landed", "FM_BEARINGS_LANDED", 6)
  BOUND["in_flight"] = BOUND["paths"] = 1e9
  read_backlog()
  for (i = 1; i < ARGC; i++) {
    id = ARGV[i]; sub(/.*\//, "", id); sub(/\.meta$/, "", id)
    if (id == "*" || meta(id, "kind") == "secondmate") continue
    task(id)
    if (LATE) pull(id)
  }
  for (i = 1; i <= ITEMS; i++) item(ORDER[i])
  printf "{\"schema\":\"fm-bearings.v1\""
  if (LATE) printf ",\"contributions\":{\"captain\":[%s]}", substr(PULLS, 2)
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
