//! Tables of text cells.

/// A table with its column titles.
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Vec<String>>,
    /// Text and Markdown show this many rows, unless all are asked for.
    pub(super) limit: usize,
    /// What one row describes.
    pub(super) noun: &'static str,
    /// The rows only make sense in their order, so a page does not sort them.
    pub(super) is_ordered: bool,
}

pub(super) struct Column {
    pub title: String,
    pub is_right_aligned: bool,
    pub wraps: bool,
    pub is_optional: bool,
}

impl Table {
    /// A table whose most important rows come first, since text may show only the first few.
    ///
    /// A title may start with these marks:
    /// - `>` aligns the column to the right.
    /// - `~` wraps long cells. Other cells lose their middle if the table is too wide.
    /// - `?` lets text leave the column out if the table is too wide.
    pub fn new(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let column = |spec: &&str| {
            let title = spec.trim_start_matches(['>', '~', '?']);
            let marks = &spec[..spec.len() - title.len()];
            Column {
                title: title.to_owned(),
                is_right_aligned: marks.contains('>'),
                wraps: marks.contains('~'),
                is_optional: marks.contains('?'),
            }
        };
        let full = |mut row: Vec<String>| {
            row.resize(titles.len(), String::new());
            row
        };
        Self {
            columns: titles.iter().map(column).collect(),
            rows: rows.into_iter().map(full).collect(),
            limit: usize::MAX,
            noun: "row",
            is_ordered: false,
        }
    }

    /// Shows only the first `rows` by default. `noun` says what one row describes.
    pub fn first(self, rows: usize, noun: &'static str) -> Self {
        Self { limit: rows, noun, ..self }
    }

    /// Keeps a page from sorting the rows.
    pub fn ordered(self) -> Self {
        Self { is_ordered: true, ..self }
    }
}
