//! A real DSH, running in a scratch home, between a model and a user that a scene plays.

mod chat;
mod launch;
mod model;
mod overlay;
mod process;
mod profile;
mod scratch;
mod seen;

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::contract::Release;
use super::table::Check;
use super::{Error, Subject};
pub use chat::Chat;
use launch::Launcher;
pub use model::ToolCall;
use model::{Model, Turn};
pub use overlay::{Composition, USUAL_SHELL};
use process::Process;
use scratch::{Folders, Scratch};
pub use seen::{Schema, Seen};

/// How often a wait looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// What every start of one DSH shares.
pub struct Stage<'a> {
    subject: &'a Subject<'a>,
    launcher: Launcher,
    scratch: Scratch,
    limits: Limits<'a>,
}

/// When to stop waiting for DSH.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// For any one answer.
    pub timeout: Duration,
    pub interrupted: &'a AtomicBool,
}

impl Limits<'_> {
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

pub struct Dsh<'a> {
    pub composition: Composition,
    pub folders: Folders,
    process: RefCell<Process>,
    events: Receiver<Event>,
    /// Events that came before anyone waited for them.
    backlog: RefCell<Vec<Event>>,
    /// Chats whose scenes are over. A job or a subagent that ends late may still wake one.
    closed: RefCell<Vec<usize>>,
    /// Why DSH will say no more.
    ended: RefCell<Option<String>>,
    serial: Cell<usize>,
    limits: Limits<'a>,
    _model: Model,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Answer(Result<Value, String>),
    /// A turn ended in an error.
    Broken {
        chat: usize,
        reason: String,
    },
    #[serde(skip)]
    Turn(Box<Turn>),
    #[serde(skip)]
    Exited,
}

impl<'a> Stage<'a> {
    pub fn new(subject: &'a Subject, limits: Limits<'a>) -> Result<Self, Error> {
        Ok(Self { subject, launcher: Launcher::new(&subject.launch)?, scratch: Scratch::new()?, limits })
    }

    pub fn start(&self, name: &str, composition: Composition) -> anyhow::Result<(Dsh<'a>, Release)> {
        let folders = self.scratch.folders(name)?;
        let (overlay, errors) = (folders.file("overlay.yml"), folders.file("stderr"));
        let rows = self.furnish(&folders, composition)?;
        let stderr = fs::write(&overlay, rows.to_string()).and_then(|()| File::create(&errors));
        let stderr = stderr.map_err(|source| folders.error(source))?;

        let (sender, events) = mpsc::channel();
        let turns = sender.clone();
        let model = Model::listen(move |turn| drop(turns.send(Event::Turn(Box::new(turn)))))?;
        let command = self.launcher.command(&folders, &overlay, &model.url(), &self.scratch.compile_cache());
        let on_line = move |line: Option<&[u8]>| drop(Event::read(line).map(|event| sender.send(event)));
        let process = Process::spawn(command, stderr, on_line);
        let process = RefCell::new(process.map_err(|error| Error::DoesNotBoot { output: error.to_string() })?);
        let (backlog, closed, ended, serial) = Default::default();
        let dsh = Dsh {
            composition,
            folders,
            process,
            events,
            backlog,
            closed,
            ended,
            serial,
            limits: self.limits,
            _model: model,
        };
        let release = dsh.answer().map_err(|fault| Error::DoesNotBoot { output: fault.1 })?;
        Ok((dsh, release))
    }

    /// Fills the home, and returns the rows to lay over it.
    fn furnish(&self, folders: &Folders, composition: Composition) -> anyhow::Result<Value> {
        let mut rows = composition.overlay(&self.scratch.plugin());
        // A plugin may need the very service that another composition takes away.
        if let Some(dir) = self.subject.profile.as_ref().filter(|_| composition == Composition::Usual) {
            profile::carry(dir, &folders.home()).map_err(|source| Error::Profile { dir: dir.into(), source })?;
            rows.extend(profile::model_rows());
        }
        self.subject.prepare_home.map(|prepare| prepare(&folders.home())).transpose()?;
        Ok(rows.into())
    }
}

impl Event {
    /// Any line but our plugin's is DSH's own output.
    fn read(line: Option<&[u8]>) -> Option<Self> {
        line.map_or(Some(Self::Exited), |line| serde_json::from_slice(line.strip_prefix(b"verify ")?).ok())
    }

    fn chat(&self) -> Option<usize> {
        match self {
            Self::Turn(turn) => chat::cued_in(&turn.seen),
            Self::Broken { chat, .. } => Some(*chat),
            Self::Answer(_) | Self::Exited => None,
        }
    }
}

impl Dsh<'_> {
    /// A number that nothing else in this run has.
    pub fn serial(&self) -> usize {
        self.serial.update(|serial| serial + 1);
        self.serial.get()
    }

    /// Has the plugin carry out `request`, whose `op` names one of its functions.
    pub fn ask<T: DeserializeOwned>(&self, request: Value) -> Check<T> {
        // If DSH has gone, waiting for the answer says why.
        let _ = self.process.borrow_mut().write_line(&request.to_string());
        self.answer()
    }

    fn answer<T: DeserializeOwned>(&self) -> Check<T> {
        let Event::Answer(answer) = self.wait_for(|event| matches!(event, Event::Answer(_)))? else { unreachable!() };
        Ok(serde_json::from_value(answer?).map_err(|error| error.to_string())?)
    }

    /// The next request that this chat's agent makes of the model.
    fn turn_of(&self, id: usize) -> Check<Turn> {
        match self.wait_for(|event| event.chat() == Some(id))? {
            Event::Turn(turn) => Ok(*turn),
            Event::Broken { reason, .. } => Err(format!("the turn broke off: {reason}").into()),
            _ => unreachable!("no other event belongs to a chat"),
        }
    }

    /// Waits until one of two chats has something for [`Dsh::turn_of`], and says which.
    fn first_of(&self, one: usize, other: usize) -> Check<usize> {
        let event = self.wait_for(|event| [Some(one), Some(other)].contains(&event.chat()))?;
        let chat = event.chat().unwrap_or(one);
        self.backlog.borrow_mut().insert(0, event);
        Ok(chat)
    }

    fn wait_for(&self, is_wanted: impl Fn(&Event) -> bool) -> Check<Event> {
        let (mut backlog, mut ended) = (self.backlog.borrow_mut(), self.ended.borrow_mut());
        let deadline = Instant::now() + self.limits.timeout;
        loop {
            if let Some(why) = &*ended {
                return Err(why.as_str().into());
            }
            let is_stray = |event: &mut Event| event.chat().is_some_and(|chat| self.closed.borrow().contains(&chat));
            for event in backlog.extract_if(.., is_stray) {
                if let Event::Turn(turn) = event {
                    turn.reply(&[]);
                }
            }
            if let Some(index) = backlog.iter().position(&is_wanted) {
                return Ok(backlog.remove(index));
            }
            match self.events.recv_timeout(POLL) {
                _ if self.limits.is_interrupted() => *ended = Some("interrupted".into()),
                Ok(Event::Exited) => *ended = Some(self.last_words("DSH ended")),
                Ok(event) => backlog.push(event),
                Err(_) if Instant::now() > deadline => {
                    *ended = Some(self.last_words(&format!("DSH gave no answer in {:?}", self.limits.timeout)));
                }
                Err(_) => {}
            }
        }
    }

    fn last_words(&self, what: &str) -> String {
        let errors = fs::read(self.folders.file("stderr")).unwrap_or_default();
        let errors = String::from_utf8_lossy(&errors);
        let telling = errors.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at "));
        Vec::from_iter([what].into_iter().chain(telling.take(12))).join("\n")
    }
}
