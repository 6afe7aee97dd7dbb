//! A socket that answers as Herdr 0.8.2 does: one JSON line each way, and a stream for events.

use crate::runtime;
use sample::Pane;
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    sync::broadcast,
    task::{JoinHandle, JoinSet},
};

#[derive(Default)]
struct State {
    panes: Vec<Value>,
    workspaces: Vec<Value>,
    requests: Vec<Value>,
    /// By method, a whole reply to give in place of the usual one.
    replies: Vec<(String, Value)>,
    /// By pane id, the stand-in agent that runs there.
    agents: HashMap<String, Arc<Pane>>,
}

pub struct MockHerdr {
    state: Arc<Mutex<State>>,
    events: broadcast::Sender<Value>,
    task: JoinHandle<()>,
}

impl MockHerdr {
    /// The default session of this account.
    pub fn start(account: &Path) -> Self {
        std::fs::create_dir_all(account.join(".config/herdr")).unwrap();
        let listener = runtime()
            .block_on(async { UnixListener::bind(account.join(".config/herdr/herdr.sock")) })
            .unwrap();
        let (state, events) = (Arc::<Mutex<State>>::default(), broadcast::Sender::new(64));
        let shared = (state.clone(), events.clone());
        let task = runtime().spawn(async move {
            let mut clients = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                while clients.try_join_next().is_some() {}
                clients.spawn(serve(stream, shared.0.clone(), shared.1.subscribe()));
            }
        });
        Self {
            state,
            events,
            task,
        }
    }

    /// Adds a workspace with one pane, and returns the pane's id. `fields` are added to the pane.
    pub fn add(&self, workspace: &str, fields: Value) -> String {
        let mut state = self.state.lock().unwrap();
        let id = format!("w{}", state.workspaces.len() + 1);
        let mut pane = json!({
            "pane_id": format!("{id}:p1"),
            "terminal_id": format!("term_{id}"),
            "workspace_id": id,
            "tab_id": format!("{id}:t1"),
            "agent_status": "unknown",
        });
        pane.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        state
            .workspaces
            .push(json!({"workspace_id": id, "label": workspace}));
        state.panes.push(pane);
        let _ = self
            .events
            .send(json!({"event": "pane_created", "data": {"type": "pane_created"}}));
        format!("{id}:p1")
    }

    pub fn add_agent(&self, workspace: &str, cwd: &Path, status: &str) -> String {
        self.add(
            workspace,
            json!({"agent": "claude", "cwd": cwd, "agent_status": status}),
        )
    }

    /// Moves a stand-in agent from tmux into a new pane.
    pub fn take_in(&self, agent: &Arc<Pane>, cwd: &Path) -> String {
        agent.hide_from_tmux().unwrap();
        let id = self.add_agent("agent", cwd, "idle");
        self.state
            .lock()
            .unwrap()
            .agents
            .insert(id.clone(), agent.clone());
        id
    }

    pub fn set_status(&self, pane: &str, status: &str) {
        self.state
            .lock()
            .unwrap()
            .panes
            .iter_mut()
            .find(|known| known["pane_id"] == pane)
            .unwrap()["agent_status"] = status.into();
        let _ = self.events.send(json!({
            "event": "pane.agent_status_changed",
            "data": {"pane_id": pane, "agent_status": status},
        }));
    }

    pub fn reply_with(&self, method: &str, reply: Value) {
        self.state
            .lock()
            .unwrap()
            .replies
            .insert(0, (method.into(), reply));
    }

    /// The params of each request for this method.
    pub fn asked(&self, method: &str) -> Vec<Value> {
        self.state
            .lock()
            .unwrap()
            .requests
            .iter()
            .filter(|request| request["method"] == method)
            .map(|request| request["params"].clone())
            .collect()
    }
}

impl Drop for MockHerdr {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl State {
    fn reply(&mut self, request: &Value) -> Value {
        self.requests.push(request.clone());
        let (method, params) = (request["method"].as_str().unwrap(), &request["params"]);
        if let Some((_, reply)) = self.replies.iter().find(|(fixed, _)| fixed == method) {
            return reply.clone();
        }
        let pane = self
            .panes
            .iter()
            .find(|pane| {
                pane["pane_id"] == params["pane_id"] || pane["pane_id"] == params["target"]
            })
            .cloned()
            .unwrap_or_default();
        let agent = params["pane_id"]
            .as_str()
            .and_then(|id| self.agents.get(id));
        if let Some(result) = agent.and_then(|agent| ask_agent(agent, method, params)) {
            return json!({"id": request["id"], "result": result});
        }
        let result = match method {
            "session.snapshot" => {
                json!({
                    "snapshot": {"version": "0.8.2", "protocol": 20, "workspaces": self.workspaces, "tabs": [], "panes": self.panes},
                })
            }
            "events.subscribe" => json!({"type": "subscription_started"}),
            "pane.read" | "agent.read" => {
                json!({"read": {"text": pane["screen"].as_str().unwrap_or_default()}})
            }
            "pane.process_info" => {
                json!({"process_info": {"foreground_processes": [{"argv": pane["argv"]}]}})
            }
            "workspace.create" => json!({"workspace": {"workspace_id": "w99"}}),
            "plugin.pane.open" => json!({"plugin_pane": {"pane": {"pane_id": "w99:p2"}}}),
            "notification.show" => json!({"shown": true}),
            _ => json!({"type": "ok"}),
        };
        json!({"id": request["id"], "result": result})
    }
}

fn ask_agent(agent: &Pane, method: &str, params: &Value) -> Option<Value> {
    match method {
        "pane.read" => Some(json!({"read": {"text": agent.screen()}})),
        "pane.process_info" => Some(json!({"process_info": {"shell_pid": agent.process()}})),
        "pane.send_input" => {
            let paste = format!("\x1b[200~{}\x1b[201~", params["text"].as_str()?);
            agent
                .press(if params["keys"][0] == "enter" {
                    "\r"
                } else {
                    &paste
                })
                .unwrap();
            Some(json!({"type": "ok"}))
        }
        _ => None,
    }
}

async fn serve(
    stream: UnixStream,
    state: Arc<Mutex<State>>,
    mut events: broadcast::Receiver<Value>,
) -> Option<()> {
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    stream.read_line(&mut line).await.ok()?;
    let request: Value = serde_json::from_str(&line).ok()?;
    let mut next = state.lock().unwrap().reply(&request);
    loop {
        stream
            .write_all(format!("{next}\n").as_bytes())
            .await
            .ok()?;
        let subscriptions = request["params"]["subscriptions"].as_array()?;
        // A status reaches only those who named its pane.
        next = loop {
            let event = events.recv().await.ok()?;
            if subscriptions
                .iter()
                .any(|wanted| wanted["pane_id"] == event["data"]["pane_id"])
            {
                break event;
            }
        };
    }
}
