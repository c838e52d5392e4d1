//! Sizes as `ls`, `du` and `df` print them.

/// Bytes, and whether they are rounded: `150`, `1,048,576`, `150B`, `9.1K`, `9,1K`.
pub fn parse_size(word: &str) -> Option<(u64, bool)> {
    let number = word.trim_end_matches(char::is_alphabetic);
    let unit = word[number.len()..].trim_end_matches('B').trim_end_matches('i');
    if !number.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let bytes = match unit {
        "" => number.replace([',', '.', '\''], "").parse::<i64>().ok()?.unsigned_abs(),
        _ => {
            crate::base::units::parse_size(&format!("{}{unit}iB", number.replace(',', "."))).ok()?
        }
    };
    Some((bytes, !unit.is_empty()))
}
