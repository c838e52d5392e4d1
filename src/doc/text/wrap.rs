//! Fits paragraphs, commands and names into a number of columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::text::printable;

/// Escapes and wraps a paragraph. Lines break at spaces, so names and keys stay whole for `grep`.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// Continues a shell command on further lines with `\`, so that it can still be pasted.
///
/// A flag stays on one line with its value if the two fit.
pub fn command(command: &str, width: usize) -> Vec<String> {
    const CONTINUED: &str = " \\";
    if command.width() <= width {
        return vec![command.to_owned()];
    }
    let room = width - CONTINUED.len();
    let words = shell_words(command);
    let options = words.chunk_by(|_, next| !starts_option(next));
    let parts = options.flat_map(|words| match words.concat() {
        whole if whole.width() < room => vec![whole],
        _ => words.iter().map(|word| (*word).to_owned()).collect(),
    });
    let mut lines = vec![String::new()];
    for part in parts {
        let line = lines.last_mut().expect("there is a first line");
        if !line.trim().is_empty() && line.width() + part.width() > room {
            *line += CONTINUED;
            lines.push(format!(" {part}"));
        } else {
            *line += &part;
        }
    }
    lines
}

fn starts_option(word: &str) -> bool {
    word.trim_start().starts_with(['-', '>', '|', '&'])
}

/// Splits a command before each space that is outside quotes. A comment stays whole.
fn shell_words(command: &str) -> Vec<&str> {
    let (mut words, mut start, mut quote, mut escaped) = (Vec::new(), 0, None, false);
    for (index, c) in command.char_indices() {
        match (c, quote) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', None | Some('"')) => escaped = true,
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('#', None) if command[start..index].trim().is_empty() => break,
            (' ', None) => {
                words.push(&command[start..index]);
                start = index;
            }
            _ => {}
        }
    }
    words.push(&command[start..]);
    words
}

/// Cuts the middle out of `text` until it fits. The end stays, since a partition's number is there.
pub fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let take = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|r| room = r).is_some();
        chars.take_while(fits).collect()
    };
    let tail = width / 3;
    let start = take(&mut text.chars(), width.saturating_sub(tail + 1));
    let end = take(&mut text.chars().rev(), tail);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continued_command_has_the_same_words() {
        let whole = "kafka-configs.sh --bootstrap-server \"$BROKER\" --alter --entity-name 'a b --c' \
                     --add-config retention.ms=1,segment.ms=2 /a/long/path /another/long/path";
        for width in 20..120 {
            let lines = command(whole, width);
            assert_eq!(::shell_words::split(&lines.join("\n")), ::shell_words::split(whole));
            assert!(width < 32 || lines.iter().all(|line| line.len() <= width), "{lines:?}");
        }
    }
}
