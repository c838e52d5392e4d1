//! `klogscan plan --interactive`: the terminal, taken over and given back.

use std::io::{self, IsTerminal, Write};

use ratatui::crossterm::event::{self, Event};

use super::Args;
use super::calculator::Calculator;
use crate::base::error::{Error, Result};
use crate::cli::output::{FailOn, Outcome};
use crate::commands::plan::view::calculator::draw;
use crate::findings::Conclusion;

/// Runs the calculator until the user leaves, and prints its command.
pub fn run(args: &Args) -> Result<Outcome> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::new("--interactive needs a terminal for its input and output")
            .with_help(
                "In a script or a pipe, leave it out: the same flags print the same plan.",
            ));
    }
    let mut calculator = Calculator::new(args)?;
    let session = converse(&mut calculator);
    // The terminal is given back however the session ended. ratatui does the same on a panic.
    let restored = ratatui::try_restore();
    session
        .and(restored)
        .map_err(|cause| Error::new(format_args!("cannot use the terminal: {cause}")))?;
    writeln!(io::stdout(), "{}", calculator.command())?;
    let conclusion = Conclusion::new(calculator.screen().report.findings.clone());
    args.output.outcome(Ok(()), &conclusion, FailOn::Never)
}

fn converse(calculator: &mut Calculator<'_>) -> io::Result<()> {
    let mut terminal = ratatui::try_init()?;
    loop {
        terminal.draw(|frame| draw(frame, &calculator.screen()))?;
        if let Event::Key(key) = event::read()?
            && !key.is_release()
            && !calculator.press(key)
        {
            return Ok(());
        }
    }
}
