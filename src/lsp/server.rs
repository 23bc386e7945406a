//! The main loop, and the server's life cycle from `initialize` to `exit`.
//!
//! One thread reads the input, and each check has a thread. They all send events to the main loop,
//! which alone holds the state and writes the output. The loop takes in all that has arrived before
//! it starts on anything. So a burst of edits is checked once, and a request that was cancelled
//! while it waited is not worked on.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Notification, Request};
use lsp_types::notification::{Cancel, Exit, Notification as _};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use serde_json::{Value, json};

use super::checks::Finished;
use super::failure::{Failure, catching_panics};
use super::requests;
use super::session::{Session, log_failure};
use super::transport::{self, Incoming};
use super::uris::escape_uris;

/// How long after an edit a request waits for that edit's diagnostics to go out first. Most checks
/// are far quicker, so the client sees the same order as from a server with one thread.
const PATIENCE: Duration = Duration::from_millis(250);

pub enum Ending {
    AfterShutdown,
    /// The client sent `exit`, or went away, with no `shutdown` before.
    Abrupt,
}

enum Event {
    Received(Incoming),
    Checked(Finished),
}

enum State {
    Uninitialized,
    Serving(Box<Session>),
    ShutDown,
}

/// Serves one client. It must run on a large stack.
pub fn serve() -> Ending {
    let (sender, events) = mpsc::channel();
    let reader_sender = sender.clone();
    thread::spawn(move || read_input(&reader_sender));
    let mut server = Server {
        state: State::Uninitialized,
        sender,
        events,
        inbox: VecDeque::new(),
        last_notification: Instant::now(),
    };
    // An error means that the output has closed, which ends the server as `exit` does.
    let _ = server.run();
    match server.state {
        State::ShutDown => Ending::AfterShutdown,
        State::Uninitialized | State::Serving(_) => Ending::Abrupt,
    }
}

fn read_input(sender: &Sender<Event>) {
    let mut input = io::stdin().lock();
    loop {
        let incoming = transport::read(&mut input);
        let is_last = matches!(incoming, Incoming::EndOfInput);
        if sender.send(Event::Received(incoming)).is_err() || is_last {
            return;
        }
    }
}

struct Server {
    state: State,
    sender: Sender<Event>,
    events: Receiver<Event>,
    /// The messages that have arrived and are still to be handled.
    inbox: VecDeque<Incoming>,
    last_notification: Instant,
}

impl Server {
    fn run(&mut self) -> io::Result<()> {
        loop {
            match self.next_message()? {
                Incoming::EndOfInput => return Ok(()),
                Incoming::Malformed { id, failure } => transport::respond(id, Err(failure))?,
                Incoming::Request(request) => {
                    let id = request.id.clone();
                    transport::respond(id, catching_panics(|| self.answer(request)))?;
                }
                Incoming::Notification(notification) => {
                    if notification.method == Exit::METHOD {
                        return Ok(());
                    }
                    self.take_notification(notification)?;
                }
                Incoming::Response => {}
            }
        }
    }

    /// Waits until it is time to handle a message. Meanwhile it starts and finishes checks.
    fn next_message(&mut self) -> io::Result<Incoming> {
        loop {
            while let Ok(event) = self.events.try_recv() {
                self.take_event(event)?;
            }
            let is_notification = |next: &mut Incoming| matches!(next, Incoming::Notification(_));
            if let Some(notification) = self.inbox.pop_front_if(is_notification) {
                return Ok(notification);
            }

            let mut patience = Duration::ZERO;
            if let State::Serving(session) = &mut self.state {
                session.checks.start_waiting(&session.workspace);
                if session.checks.is_busy() {
                    patience = PATIENCE.saturating_sub(self.last_notification.elapsed());
                }
            }
            if let Some(message) = self.inbox.pop_front_if(|_| patience.is_zero()) {
                return Ok(message);
            }
            let event = if self.inbox.is_empty() {
                self.events.recv().ok()
            } else {
                self.events.recv_timeout(patience).ok()
            };
            if let Some(event) = event {
                self.take_event(event)?;
            }
        }
    }

    fn take_event(&mut self, event: Event) -> io::Result<()> {
        match (event, &mut self.state) {
            (Event::Received(incoming), _) => self.inbox.push_back(incoming),
            (Event::Checked(finished), State::Serving(session)) => {
                session.finish_check(finished)?
            }
            (Event::Checked(_), _) => {}
        }
        Ok(())
    }

    /// Before `initialize` and after `shutdown`, notifications are dropped.
    fn take_notification(&mut self, mut notification: Notification) -> io::Result<()> {
        let State::Serving(session) = &mut self.state else {
            return Ok(());
        };
        if notification.method.starts_with("$/") {
            return Ok(());
        }
        self.last_notification = Instant::now();
        escape_uris(&mut notification.params);
        let activity = format!("`{}`", notification.method);
        match catching_panics(|| session.handle(notification)) {
            Ok(()) => Ok(()),
            Err(failure) => log_failure(&activity, &failure),
        }
    }

    fn answer(&mut self, mut request: Request) -> Result<Value, Failure> {
        escape_uris(&mut request.params);
        let refuse = |code, why| Err(Failure::new(code, why));
        match (&self.state, request.method.as_str()) {
            (State::Uninitialized, Initialize::METHOD) => self.initialize(&request.params),
            (State::Uninitialized, _) => refuse(
                ErrorCode::ServerNotInitialized,
                "`initialize` must be first",
            ),
            (State::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has shut down"),
            (State::Serving(_), Initialize::METHOD) => {
                refuse(ErrorCode::InvalidRequest, "`initialize` was sent before")
            }
            (State::Serving(_), Shutdown::METHOD) => {
                self.state = State::ShutDown;
                Ok(Value::Null)
            }
            (State::Serving(_), _) if self.is_cancelled(&request) => {
                refuse(ErrorCode::RequestCanceled, "the request was cancelled")
            }
            (State::Serving(session), method) => requests::answer(session, method, request.params),
        }
    }

    fn initialize(&mut self, params: &Value) -> Result<Value, Failure> {
        if !params.is_object() {
            let why = "the parameters of `initialize` must be an object";
            return Err(Failure::new(ErrorCode::InvalidParams, why));
        }
        let sender = self.sender.clone();
        // Sending fails only once the server has ended, and then the report is of no use.
        let on_finish = move |finished| drop(sender.send(Event::Checked(finished)));
        let session = Session::new(params, Arc::new(on_finish));
        let result = json!(session.client.initialize_result());
        self.state = State::Serving(Box::new(session));
        Ok(result)
    }

    fn is_cancelled(&self, request: &Request) -> bool {
        let id = json!(request.id);
        self.inbox.iter().any(|later| match later {
            Incoming::Notification(notification) => {
                notification.method == Cancel::METHOD && notification.params["id"] == id
            }
            _ => false,
        })
    }
}
