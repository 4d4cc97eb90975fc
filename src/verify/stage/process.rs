//! A child process that speaks in lines, and that ends, with all that it started, when dropped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::dsh::end_within;

/// How long it gets to end its own children, some of which leave its process group.
const GRACE: Duration = Duration::from_secs(2);

pub struct Process(Box<dyn ChildWrapper>);

impl Process {
    /// `on_line` gets each line of stdout, and then `None`.
    pub fn spawn(
        mut command: Command,
        stderr: File,
        on_line: impl Fn(Option<&[u8]>) + Send + 'static,
    ) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command.spawn()?;
        let stdout = BufReader::new(child.stdout().take().expect("stdout is piped"));
        std::thread::spawn(move || {
            stdout.split(b'\n').map_while(Result::ok).for_each(|line| on_line(Some(&line)));
            on_line(None);
        });
        Ok(Self(child))
    }

    pub fn write_line(&mut self, line: &str) -> io::Result<()> {
        self.0.stdin().as_mut().expect("stdin is piped").write_all(format!("{line}\n").as_bytes())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.stdin().take();
        end_within(&mut *self.0, GRACE);
    }
}
