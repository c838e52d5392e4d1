//! `klogscan explain`.

use serde::Serialize;

use super::output::{Outcome, print_doc, print_json};
use crate::base::error::{Error, Result};
use crate::base::text::closest;
use crate::doc::Doc;
use crate::findings::Conclusion;
use crate::findings::{Code, registry};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  klogscan explain\n  klogscan explain future-timestamp")]
pub struct Args {
    /// A finding's code. Without one, all are listed
    code: Option<String>,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Explanation {
    code: &'static str,
    summary: &'static str,
    meaning: &'static str,
    action: &'static str,
}

#[derive(Serialize)]
struct Explanations {
    codes: Vec<Explanation>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let codes = match &args.code {
        Some(name) => vec![find(name)?],
        None => registry::codes(),
    };
    if args.json {
        let explain = |&Code { name, summary, meaning, action }: &Code| Explanation {
            code: name,
            summary,
            meaning,
            action,
        };
        print_json(
            &Explanations { codes: codes.into_iter().map(explain).collect() },
            &Conclusion::new(Vec::new()),
        )?;
        return Ok(Outcome::Clean);
    }
    let mut doc = Doc::new(true);
    if let [code] = codes[..] {
        doc.verdict(format!("{}: {}", code.name, code.summary));
        doc.gap();
        doc.text(code.meaning);
        doc.heading("What to do");
        doc.text(code.action);
    } else {
        codes.iter().for_each(|code| doc.line(code.name, code.summary));
    }
    print_doc(&doc)?;
    Ok(Outcome::Clean)
}

fn find(name: &str) -> Result<&'static Code> {
    let codes = registry::codes();
    let wanted = name.trim().to_lowercase().replace('_', "-");
    codes.iter().copied().find(|code| code.name == wanted).ok_or_else(|| {
        let names = || codes.iter().map(|code| code.name);
        let guess =
            closest(&wanted, names()).or_else(|| names().find(|known| known.contains(&wanted)));
        let guess = guess.map_or(String::new(), |guess| format!("Did you mean {guess}? "));
        Error::new(format_args!("no finding has the code {name}"))
            .with_help(guess + "`klogscan explain` lists them all.")
    })
}
