//! The state of `plan --interactive`: a form whose fields are the words of a command line.
//!
//! Each edit parses those words again, so the command printed on leaving gives the same figures.

use clap::{Args as _, FromArgMatches};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Args;
use super::flags::Flags;
use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::cli::settings_args::SettingsArgs;
use crate::commands::plan::Report;
use crate::commands::plan::view::calculator::{Field, Screen};
use crate::findings::action::option;
use crate::settings::Settings;

/// The form. A name with a dot is a topic key, and any other is a flag.
const FIELDS: [&str; 22] = [
    "rate",
    "batch-size",
    "partitions",
    "replicas",
    "brokers",
    "retention.ms",
    "retention.bytes",
    "segment.ms",
    "segment.bytes",
    "segment.index.bytes",
    "index.interval.bytes",
    "cleanup.policy",
    "skew",
    "spike",
    "growth",
    "outage",
    "deadline",
    "keep-at-least",
    "disk",
    "headroom",
    "max-files",
    "max-maps",
];
const FIRST_RATE: &str = "1MiB/s";
const LONGEST_TEXT: usize = 64;

fn is_key(name: &str) -> bool {
    name.contains('.')
}

/// The form, and the plan of the last state of it that made sense.
pub struct Calculator<'a> {
    args: &'a Args,
    /// The user's settings, less those that became fields.
    settings: Settings,
    /// The rest of the user's command line, already quoted.
    kept_words: Vec<String>,
    texts: [String; FIELDS.len()],
    selected: usize,
    /// The selected field has been edited since it was selected, so typing adds to its text.
    is_editing: bool,
    error: Option<String>,
    planned: Planned,
}

struct Planned {
    report: Report,
    command: String,
    /// For each field, what applies while it is empty.
    otherwise: [String; FIELDS.len()],
}

impl<'a> Calculator<'a> {
    /// Fills the form from the command line.
    pub fn new(args: &'a Args) -> Result<Self> {
        let mut texts: [String; FIELDS.len()] = Default::default();
        let mut fill = |name: &str, text: &str| {
            let field = FIELDS.iter().position(|field| *field == name.trim());
            field.map(|field| texts[field] = text.to_owned()).is_some()
        };
        fill("rate", FIRST_RATE);
        args.flags.written().for_each(|(flag, text)| _ = fill(flag, text));
        let assignments = args.settings.set.iter().flat_map(|argument| assignments(argument));
        let set = assignments.filter(|one| {
            !one.split_once('=').is_some_and(|(key, text)| is_key(key) && fill(key, text))
        });
        let rest = SettingsArgs { set: set.map(str::to_owned).collect(), ..args.settings.clone() };

        let config = rest.config.iter().map(|path| option("--config", &path.to_string_lossy()));
        let kept_words: Vec<_> = config
            .chain(
                rest.kafka_version.map(|version| option("--kafka-version", &version.to_string())),
            )
            .chain(args.input.topic.iter().map(|glob| option("--topic", glob.glob())))
            .chain(rest.set.iter().map(|assignment| option("--set", assignment)))
            .collect();
        let settings = rest.load()?;
        let planned = plan(args, &settings, &kept_words, &texts)?;
        if planned.report.topics.len() > 1 {
            let topics = count(planned.report.topics.len(), "topic");
            return Err(Error::new(format_args!(
                "the calculator plans one topic, and the settings have {topics}"
            ))
            .with_help("Choose one with --topic NAME."));
        }
        Ok(Self {
            args,
            settings,
            kept_words,
            texts,
            selected: 0,
            is_editing: false,
            error: None,
            planned,
        })
    }

    /// Acts on a key. Returns false if it is one that leaves.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let (field, text) = (self.selected, &mut self.texts[self.selected]);
        match key.code {
            KeyCode::Esc | KeyCode::Char('q') => return false,
            KeyCode::Char('c' | 'd') if control => return false,
            KeyCode::Up | KeyCode::BackTab => {
                self.selected = (self.selected + FIELDS.len() - 1) % FIELDS.len()
            }
            KeyCode::Down | KeyCode::Tab | KeyCode::Enter => {
                self.selected = (self.selected + 1) % FIELDS.len()
            }
            KeyCode::Char('u' | 'w') if control => text.clear(),
            KeyCode::Delete => text.clear(),
            KeyCode::Char('h') if control => _ = text.pop(),
            KeyCode::Backspace => _ = text.pop(),
            KeyCode::Char(c) if !control && !self.is_editing => *text = c.to_string(),
            KeyCode::Char(c) if !control && text.len() < LONGEST_TEXT => text.push(c),
            KeyCode::Right | KeyCode::End => {}
            _ => return true,
        }
        self.is_editing = self.selected == field;
        match plan(self.args, &self.settings, &self.kept_words, &self.texts) {
            Ok(planned) => (self.planned, self.error) = (planned, None),
            Err(error) => self.error = Some(error.to_string()),
        }
        true
    }

    /// What to draw.
    pub fn screen(&self) -> Screen<'_> {
        let field = |(index, label): (usize, _)| Field {
            label,
            text: &self.texts[index],
            otherwise: &self.planned.otherwise[index],
        };
        Screen {
            fields: FIELDS.into_iter().enumerate().map(field).collect(),
            selected: self.selected,
            error: self.error.as_deref(),
            report: &self.planned.report,
        }
    }

    /// The command that gives the figures on the screen.
    pub fn command(&self) -> &str {
        &self.planned.command
    }
}

/// Splits `a=1,b=2`, but not a list such as `cleanup.policy=compact,delete`.
fn assignments(argument: &str) -> Vec<&str> {
    let parts: Vec<_> = argument.split(',').collect();
    if parts.iter().all(|part| part.contains('=')) { parts } else { vec![argument] }
}

fn plan(
    args: &Args,
    settings: &Settings,
    kept_words: &[String],
    texts: &[String],
) -> Result<Planned> {
    let filled = FIELDS
        .into_iter()
        .zip(texts.iter().map(|text| text.trim()))
        .filter(|(_, text)| !text.is_empty());
    let (keys, mut flags): (Vec<_>, Vec<_>) = filled.partition(|(name, _)| is_key(name));
    flags.extend(args.flags.written().filter(|(flag, _)| !FIELDS.contains(flag)));

    let mut words = [&["klogscan plan".to_owned()], kept_words].concat();
    let mut settings = settings.clone();
    for (key, text) in keys {
        settings.set(&format!("{key}={text}"))?;
        words.push(option("--set", &format!("{key}={text}")));
    }
    words.extend(flags.iter().map(|(flag, text)| option(&format!("--{flag}"), text)));

    let flags = parse_flags(&flags)?;
    let workload = args.workload(&settings, &flags.given()?)?;
    let (report, topic) = (Report::of(workload.clone(), &flags.goals()), &workload.topics[0]);
    let otherwise = FIELDS.map(|name| match name {
        "batch-size" => topic
            .inflow
            .load
            .traffic
            .map_or("-".into(), |traffic| Amount::from(traffic.batch_bytes).size()),
        "partitions" => topic.partitions.to_string(),
        "replicas" => topic.replicas.to_string(),
        "brokers" => workload.brokers.to_string(),
        key => topic.settings.get(key).map_or("-".into(), |setting| setting.winner.human()),
    });
    Ok(Planned { report, command: words.join(" "), otherwise })
}

fn parse_flags(flags: &[(&str, &str)]) -> Result<Flags> {
    let parser = Flags::augment_args(clap::Command::new("plan").no_binary_name(true));
    let matches =
        parser.try_get_matches_from(flags.iter().map(|(flag, text)| format!("--{flag}={text}")));
    matches.and_then(|matches| Flags::from_arg_matches(&matches)).map_err(|error| {
        // The cause is the parser's own sentence, without clap's usage text.
        Error::new(
            std::error::Error::source(&error).map_or(error.kind().to_string(), ToString::to_string),
        )
    })
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;
    use crate::commands::plan::view::calculator::draw;

    fn args(words: &[&str]) -> Args {
        let parser = Args::augment_args(clap::Command::new("plan").no_binary_name(true));
        Args::from_arg_matches(&parser.get_matches_from(words)).unwrap()
    }

    fn shown(calculator: &Calculator<'_>, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw(frame, &calculator.screen())).unwrap();
        let rows = terminal.backend().buffer().content.chunks(usize::from(width).max(1));
        rows.flat_map(|row| row.iter().map(|cell| cell.symbol()).chain(["\n"])).collect()
    }

    fn retype(calculator: &mut Calculator<'_>, field: &str, text: &str) {
        while FIELDS[calculator.selected] != field {
            calculator.press(KeyCode::Down.into());
        }
        text.chars().for_each(|c| assert!(calculator.press(KeyCode::Char(c).into())));
    }

    #[test]
    fn figures_timeline_and_trade_off_follow_the_typing() {
        let args =
            args(&["--set", "retention.ms=10m,file.delete.delay.ms=0", "--batch-size", "144"]);
        let mut calculator = Calculator::new(&args).unwrap();
        retype(&mut calculator, "rate", "1/min");
        retype(&mut calculator, "segment.ms", "1h");
        let screen = shown(&calculator, 80, 24);
        for expected in
            ["by time every 1h 1m, at 8.58 KiB", "at worst 1h 15m", "▓ 1h 15m", "1h (now)"]
        {
            assert!(screen.contains(expected), "no {expected:?} in\n{screen}");
        }
        assert!(!calculator.press(KeyCode::Esc.into()));
        assert_eq!(
            calculator.command(),
            "klogscan plan --set file.delete.delay.ms=0 --set retention.ms=10m --set \
             segment.ms=1h --rate 1/min --batch-size 144"
        );
    }

    #[test]
    fn typing_replaces_a_value_and_backspace_edits_it() {
        let args = args(&["--set", "retention.ms=3d,segment.ms=12h", "--partitions", "2"]);
        let mut calculator = Calculator::new(&args).unwrap();
        retype(&mut calculator, "retention.ms", "7d");
        retype(&mut calculator, "segment.ms", "");
        calculator.press(KeyCode::Backspace.into());
        calculator.press(KeyCode::Char('d').into());
        retype(&mut calculator, "segment.index.bytes", "3MiB");
        assert!(calculator.command().contains("retention.ms=7d --set segment.ms=12d"));
        assert!(shown(&calculator, 80, 24).contains("12 MiB preallocated"));
    }

    #[test]
    fn a_bad_field_is_explained_and_left_out_of_the_command() {
        let args = args(&[]);
        let mut calculator = Calculator::new(&args).unwrap();
        retype(&mut calculator, "disk", "5x");
        assert!(shown(&calculator, 80, 24).contains("`5x` is not a size"));
        assert_eq!(calculator.command(), "klogscan plan --rate 1MiB/s --disk 5");
    }

    #[test]
    fn any_window_is_large_enough() {
        let args = args(&["--set", "cleanup.policy=compact,delete"]);
        let mut calculator = Calculator::new(&args).unwrap();
        retype(&mut calculator, "max-maps", "鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵鍵");
        for width in [0, 1, 2, 17, 40, 71, 72, 200] {
            for height in [0, 1, 2, 3, 9, 13, 60] {
                let screen = shown(&calculator, width, height);
                assert!(width < 17 || height == 0 || screen.contains("max-maps"), "{screen}");
            }
        }
    }
}
